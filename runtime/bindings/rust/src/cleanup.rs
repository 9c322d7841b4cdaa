//! Labelling with a filter, and an image for a result.

use crate::array::{Array, Element, View};
use crate::call::{Call, Tensor};
use crate::context::Context;
use crate::error::{bound, invalid, Result};
use crate::label::{Foreground, LabelOptions};
use crate::options::{options, Options};
use crate::sys;

options! {
    /// For [`Context::remove_small`] and [`Context::keep_largest`].
    pub struct CleanupOptions<'a>(foveal_cleanup_options, foveal_cleanup_options_init) {
        /// 4 or 8 for the last two axes; 6, 18 or 26 for the last three.
        connectivity: u8 = LabelOptions::default().connectivity,
        /// Which pixels belong to components.
        foreground: Foreground<'a> => (use_threshold, threshold, thresholds),
    }
}

options! {
    /// For [`Context::fill_holes`].
    pub struct FillHolesOptions<'a>(foveal_cleanup_options, foveal_cleanup_options_init) {
        /// The background's: 4 (default) or 8 for the last two axes; 6, 18 or 26 for the last three.
        connectivity: u8 = 4,
        /// Which pixels are not background.
        foreground: Foreground<'a> => (use_threshold, threshold, thresholds),
        /// Larger holes stay.
        max_area: Option<usize> => (),
        /// Holes may touch the border.
        border: bool,
    }
}

type Cleanup = unsafe extern "C" fn(
    *mut sys::foveal_context,
    Tensor,
    i64,
    Tensor,
    *const sys::foveal_cleanup_options,
) -> i32;

impl Context {
    /// A mask of the components of at least `min_area` pixels.
    pub fn remove_small<T: Element>(
        &mut self,
        image: View<T>,
        min_area: usize,
        options: &CleanupOptions,
    ) -> Result<Array<bool>> {
        self.clean(sys::foveal_remove_small, image, min_area, options, false)
    }

    /// The image, zero in components under `min_area` pixels. Only equal integers join.
    pub fn remove_small_multivalue<T: Element>(
        &mut self,
        image: View<T>,
        min_area: usize,
        options: &CleanupOptions,
    ) -> Result<Array<T>> {
        self.clean(sys::foveal_remove_small, image, min_area, options, true)
    }

    /// A mask of the `k` largest components. Ties go to the lower label.
    pub fn keep_largest<T: Element>(
        &mut self,
        image: View<T>,
        k: usize,
        options: &CleanupOptions,
    ) -> Result<Array<bool>> {
        self.clean(sys::foveal_keep_largest, image, k, options, false)
    }

    /// A class map of integers with only the `k` largest components of each value.
    pub fn keep_largest_multivalue<T: Element>(
        &mut self,
        image: View<T>,
        k: usize,
        options: &CleanupOptions,
    ) -> Result<Array<T>> {
        self.clean(sys::foveal_keep_largest, image, k, options, true)
    }

    /// A mask of the foreground, and of the background's components that touch no border.
    pub fn fill_holes<T: Element>(
        &mut self,
        image: View<T>,
        options: &FillHolesOptions,
    ) -> Result<Array<bool>> {
        let max_area = options.max_area.unwrap_or(usize::MAX);
        self.clean(sys::foveal_fill_holes, image, max_area, options, false)
    }

    /// Labels in which each such hole has the label that it touches, if that is only one.
    pub fn fill_holes_multivalue<T: Element>(
        &mut self,
        labels: View<T>,
        options: &FillHolesOptions,
    ) -> Result<Array<T>> {
        let max_area = options.max_area.unwrap_or(usize::MAX);
        self.clean(sys::foveal_fill_holes, labels, max_area, options, true)
    }

    fn clean<T: Element, Out: Element>(
        &mut self,
        cleanup: Cleanup,
        image: View<T>,
        number: usize,
        options: &impl Options<C = sys::foveal_cleanup_options>,
        multivalue: bool,
    ) -> Result<Array<Out>> {
        let mut call = Call::new(self);
        let (image, mut c) = (call.input(image.untyped)?, options.to_c(&mut call)?);
        if c.connectivity == 0 {
            // The library would take it for the default.
            return invalid("connectivity is 0, but must be one that label takes".into());
        }
        c.multivalue = multivalue.into();
        // SAFETY: the call keeps the tensors alive.
        unsafe {
            call.result(
                |spec| sys::foveal_cleanup_query(image, &c, spec),
                |context, output| cleanup(context, image, bound(number), output, &c),
            )
        }
    }
}
