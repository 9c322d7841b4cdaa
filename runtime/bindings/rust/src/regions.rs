//! Labels from a watershed, and from a choice among other labels.

use crate::array::{Array, Element, View};
use crate::call::{Call, Tensor};
use crate::context::Context;
use crate::error::{signed, Result};
use crate::options::{fields, init, options, Options};
use crate::sys;

fields! {
    Option<View<'_, bool>> as Tensor { from: |_| None, to: |view, _, call| call.optional(view)? }
}

options! {
    /// For [`Context::watershed`].
    pub struct WatershedOptions<'a>(foveal_watershed_options, foveal_watershed_options_init) {
        /// 4 or 8 for the last two axes; 6, 18 or 26 for three.
        connectivity: u8,
        /// Two basins stay apart only if both reach more than this below the pass between them. Not
        /// with markers.
        depth: f64,
        /// In the image's shape. Pixels outside it get 0.
        mask: Option<View<'a, bool>>,
    }
}

/// Numbered regions.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Regions {
    /// In the image's shape; 0 is background.
    pub labels: Array<i32>,
    /// In the batch's shape.
    pub count: Array<i32>,
}

fn regions(
    mut call: Call,
    query: impl Fn(i32, *mut sys::foveal_spec) -> i32,
    operation: impl FnOnce(*mut sys::foveal_context, &sys::foveal_regions_outputs) -> i32,
) -> Result<Regions> {
    let mut to = init(sys::foveal_regions_outputs_init);
    let labels = call.output(&mut to.labels, |spec| query(sys::FOVEAL_OUTPUT_LABELS, spec))?;
    let count = call.output(&mut to.count, |spec| query(sys::FOVEAL_OUTPUT_COUNT, spec))?;
    // SAFETY: both arrays are alive.
    unsafe { call.run(|context| operation(context, &to)) }?;
    Ok(Regions { labels, count })
}

impl Context {
    /// Cuts the mask into basins around the image's minima, numbered as [`Context::label`] numbers.
    pub fn watershed<T: Element>(
        &mut self,
        image: View<T>,
        options: &WatershedOptions,
    ) -> Result<Regions> {
        let mut call = Call::new(self);
        let (image, c) = (call.input(image.untyped)?, options.to_c(&mut call)?);
        // SAFETY: the call keeps the tensors alive.
        unsafe {
            regions(
                call,
                |id, spec| sys::foveal_watershed_query(image, &c, id, spec),
                |context, to| sys::foveal_watershed(context, image, to, &c),
            )
        }
    }

    /// Cuts it into basins around the markers, whose numbers they take.
    pub fn watershed_from_markers<T: Element, M: Element>(
        &mut self,
        image: View<T>,
        markers: View<M>,
        options: &WatershedOptions,
    ) -> Result<Array<M>> {
        let mut call = Call::new(self);
        let (image, mut c) = (call.input(image.untyped)?, options.to_c(&mut call)?);
        c.markers = call.input(markers.untyped)?;
        let none = init(sys::foveal_regions_outputs_init);
        // SAFETY: the call keeps the tensors alive.
        unsafe {
            call.result(
                |spec| sys::foveal_watershed_query(image, &c, sys::FOVEAL_OUTPUT_LABELS, spec),
                |context, labels| {
                    sys::foveal_watershed(
                        context,
                        image,
                        &sys::foveal_regions_outputs { labels, ..none },
                        &c,
                    )
                },
            )
        }
    }

    /// Keeps some labels, and numbers them from 1. `keep` is `[..., M]`, and its entry i is for label
    /// i + 1. The last `ndim` axes of `labels` make one image.
    pub fn select<T: Element>(
        &mut self,
        labels: View<T>,
        keep: View<bool>,
        ndim: usize,
    ) -> Result<Regions> {
        let mut call = Call::new(self);
        let (labels, keep) = (call.input(labels.untyped)?, call.input(keep.untyped)?);
        let ndim = signed("ndim", ndim)?;
        // SAFETY: the call keeps the tensors alive.
        unsafe {
            regions(
                call,
                |id, spec| sys::foveal_select_query(labels, keep, ndim, id, spec),
                |context, to| sys::foveal_select(context, labels, keep, ndim, to),
            )
        }
    }
}
