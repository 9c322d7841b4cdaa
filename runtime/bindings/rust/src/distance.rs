//! Exact Euclidean distances, and labels that grow by them.

use crate::array::{Array, Element, View};
use crate::call::Call;
use crate::context::Context;
use crate::error::{invalid, Result};
use crate::options::{init, options, require_spacing, Options};
use crate::sys;

options! {
    /// For [`Context::distance`] and [`Context::expand`].
    pub struct DistanceOptions<'a>(foveal_distance_options, foveal_distance_options_init) {
        /// 2 or 3: how many trailing axes make one image.
        ndim: usize,
        /// A pixel's size along each of those. Empty, the default, is 1.
        spacing: &'a [f64],
    }
}

impl Context {
    /// The distance to the nearest zero or NaN. It is infinite in an image without one.
    pub fn distance<T: Element>(
        &mut self,
        mask: View<T>,
        options: &DistanceOptions,
    ) -> Result<Array<f32>> {
        self.distance_as(mask, options, false)
    }

    /// Its exact square, which takes no spacing. `i64::MAX` stands for infinity.
    pub fn squared_distance<T: Element>(
        &mut self,
        mask: View<T>,
        options: &DistanceOptions,
    ) -> Result<Array<i64>> {
        if !options.spacing.is_empty() {
            return invalid(
                "spacing is set, but squares are whole numbers only without one".into(),
            );
        }
        self.distance_as(mask, options, true)
    }

    /// Gives each zero within `distance` of an object the label of the nearest.
    pub fn expand<T: Element>(
        &mut self,
        labels: View<T>,
        distance: f64,
        options: &DistanceOptions,
    ) -> Result<Array<T>> {
        require_spacing(options.spacing, options.ndim)?;
        let mut call = Call::new(self);
        let (labels, given) = (call.input(labels.untyped)?, options.to_c(&mut call)?);
        let mut c = init(sys::foveal_expand_options_init);
        (c.ndim, c.spacing) = (given.ndim, given.spacing);
        // SAFETY: the call keeps the tensors alive.
        unsafe {
            call.result(
                |spec| sys::foveal_expand_query(labels, &c, spec),
                |context, output| sys::foveal_expand(context, labels, distance, output, &c),
            )
        }
    }

    fn distance_as<T: Element, Out: Element>(
        &mut self,
        mask: View<T>,
        options: &DistanceOptions,
        squared: bool,
    ) -> Result<Array<Out>> {
        require_spacing(options.spacing, options.ndim)?;
        let mut call = Call::new(self);
        let (mask, mut c) = (call.input(mask.untyped)?, options.to_c(&mut call)?);
        c.squared = squared.into();
        // SAFETY: the call keeps the tensors alive.
        unsafe {
            call.result(
                |spec| sys::foveal_distance_query(mask, &c, spec),
                |context, output| sys::foveal_distance(context, mask, output, &c),
            )
        }
    }
}
