//! Labelling with a filter, and an image for a result.

use crate::array::{Array, Element, View};
use crate::call::Call;
use crate::context::Context;
use crate::error::{bound, check, invalid, Result};
use crate::label::Foreground;
use crate::options::options;
use crate::sys;

options! {
    /// For [`Context::remove_small`] and [`Context::keep_largest`].
    pub struct CleanupOptions<'a> {
        /// 4 or 8 for the last two axes; 6, 18 or 26 for the last three.
        connectivity: u8 = 8,
        /// Which pixels belong to components.
        foreground: Foreground<'a> = Foreground::Nonzero,
    }
}

options! {
    /// For [`Context::fill_holes`].
    pub struct FillHolesOptions<'a> {
        /// The background's: 4 or 8 for the last two axes; 6, 18 or 26 for the last three.
        connectivity: u8 = 4,
        /// Which pixels are not background.
        foreground: Foreground<'a> = Foreground::Nonzero,
        /// Larger holes stay.
        max_area: Option<usize> = None,
        /// Holes may touch the border.
        border: bool = false,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Mask,
    Multivalue,
    MaskWithBorder,
}

impl Context {
    /// A mask of the components of at least `min_area` pixels.
    pub fn remove_small<T: Element>(
        &mut self,
        image: View<T>,
        min_area: usize,
        options: &CleanupOptions,
    ) -> Result<Array<bool>> {
        self.clean(sys::foveal_remove_small, image, min_area, options, Mode::Mask)
    }

    /// The image, zero in components under `min_area` pixels. Only equal integers join.
    pub fn remove_small_multivalue<T: Element>(
        &mut self,
        image: View<T>,
        min_area: usize,
        options: &CleanupOptions,
    ) -> Result<Array<T>> {
        self.clean(sys::foveal_remove_small, image, min_area, options, Mode::Multivalue)
    }

    /// A mask of the `k` largest components. Ties go to the lower label.
    pub fn keep_largest<T: Element>(
        &mut self,
        image: View<T>,
        k: usize,
        options: &CleanupOptions,
    ) -> Result<Array<bool>> {
        self.clean(sys::foveal_keep_largest, image, k, options, Mode::Mask)
    }

    /// A class map with only the `k` largest components of each value.
    pub fn keep_largest_multivalue(
        &mut self,
        image: View<u8>,
        k: usize,
        options: &CleanupOptions,
    ) -> Result<Array<u8>> {
        self.clean(sys::foveal_keep_largest, image, k, options, Mode::Multivalue)
    }

    /// A mask of the foreground, and of the background's components that touch no border.
    pub fn fill_holes<T: Element>(
        &mut self,
        image: View<T>,
        options: &FillHolesOptions,
    ) -> Result<Array<bool>> {
        let FillHolesOptions { connectivity, foreground, max_area, border } = *options;
        let mode = if border { Mode::MaskWithBorder } else { Mode::Mask };
        let options = CleanupOptions { connectivity, foreground };
        self.clean(sys::foveal_fill_holes, image, max_area.unwrap_or(usize::MAX), &options, mode)
    }

    fn clean<T: Element, Out: Element>(
        &mut self,
        cleanup: sys::Cleanup,
        image: View<T>,
        number: usize,
        options: &CleanupOptions,
        mode: Mode,
    ) -> Result<Array<Out>> {
        if options.connectivity == 0 {
            // In C that means the default.
            return invalid("connectivity is 0, but must be 4 or 8, or 6, 18 or 26".into());
        }
        let mut call = Call::new(self);
        let image = call.input(image.untyped)?;
        let (use_threshold, threshold, thresholds) = options.foreground.fields(&mut call)?;
        let raw = sys::foveal_cleanup_options {
            struct_size: sys::size::<sys::foveal_cleanup_options>(),
            connectivity: options.connectivity.into(),
            use_threshold,
            multivalue: (mode == Mode::Multivalue).into(),
            threshold,
            thresholds,
            border: (mode == Mode::MaskWithBorder).into(),
        };
        // SAFETY: the call and the output keep the tensors alive.
        unsafe {
            let output = call.output(|spec| sys::foveal_cleanup_query(image, &raw, spec))?;
            check(cleanup(call.context(), image, bound(number), output.tensor, &raw))?;
            call.finish(output)
        }
    }
}
