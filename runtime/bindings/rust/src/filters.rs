//! The steps of spot before labelling. A NaN or infinite pixel is missing, and harms no other.

use crate::array::{Array, Element, View};
use crate::call::Call;
use crate::context::Context;
use crate::error::{bound, signed, Result};
use crate::options::{fields, options, Options};
use crate::sys;

/// How [`Context::threshold`] finds a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ThresholdMethod {
    /// Otsu's, raised if need be to keep clear of the noise.
    Auto,
    /// Otsu's, as scikit-image finds it: for two classes of brightness.
    Otsu,
    /// The median + `snr` times the noise: for faint, sparse objects.
    Noise,
}

fields! {
    ThresholdMethod as i32 {
        from: |_| Self::Auto,
        to: |method, _, _| match method {
            Self::Auto => sys::FOVEAL_THRESHOLD_AUTO,
            Self::Otsu => sys::FOVEAL_THRESHOLD_OTSU,
            Self::Noise => sys::FOVEAL_THRESHOLD_NOISE,
        },
    }
}

options! {
    /// For [`Context::threshold`].
    pub struct ThresholdOptions(foveal_threshold_options, foveal_threshold_options_init) {
        /// How the level is found.
        method: ThresholdMethod,
        /// 2 or 3: how many trailing axes make one image.
        ndim: usize,
        /// For [`ThresholdMethod::Noise`].
        snr: f64,
    }
}

impl Context {
    /// Blurs with the edge repeated. `sigma` has an entry for each of the two or three trailing axes
    /// that make one image.
    pub fn gaussian<T: Element>(
        &mut self,
        image: View<T>,
        sigma: &[f64],
    ) -> Result<Array<T::Real>> {
        let mut call = Call::new(self);
        let (image, ndim) =
            (call.input(image.untyped)?, signed("the length of sigma", sigma.len())?);
        // SAFETY: the call keeps the tensors alive, and `sigma` goes with its length.
        unsafe {
            call.result(
                |spec| sys::foveal_gaussian_query(image, sigma.as_ptr(), ndim, spec),
                |context, output| {
                    sys::foveal_gaussian(context, image, sigma.as_ptr(), ndim, output)
                },
            )
        }
    }

    /// The smooth level that objects stand on, from the medians of cells. `size` is a cell's, along
    /// each of the two or three trailing axes that make one image.
    pub fn background<T: Element>(
        &mut self,
        image: View<T>,
        size: &[usize],
    ) -> Result<Array<T::Real>> {
        let mut call = Call::new(self);
        let (image, ndim) = (call.input(image.untyped)?, signed("the length of size", size.len())?);
        let size: Vec<i64> = size.iter().copied().map(bound).collect();
        // SAFETY: the call keeps the tensors alive, and `size` goes with its length.
        unsafe {
            call.result(
                |spec| sys::foveal_background_query(image, size.as_ptr(), ndim, spec),
                |context, output| {
                    sys::foveal_background(context, image, size.as_ptr(), ndim, output)
                },
            )
        }
    }

    /// The level that each image's objects lie above, in the batch's shape.
    pub fn threshold<T: Element>(
        &mut self,
        image: View<T>,
        options: &ThresholdOptions,
    ) -> Result<Array<T::Real>> {
        let mut call = Call::new(self);
        let (image, c) = (call.input(image.untyped)?, options.to_c(&mut call)?);
        // SAFETY: the call keeps the tensors alive.
        unsafe {
            call.result(
                |spec| sys::foveal_threshold_query(image, &c, spec),
                |context, output| sys::foveal_threshold(context, image, output, &c),
            )
        }
    }
}
