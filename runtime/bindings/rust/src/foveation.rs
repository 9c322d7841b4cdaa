//! Image pyramids, and foveated patches of them.

use std::ptr;

use crate::array::{Array, Element, Layout, Untyped, View};
use crate::call::Call;
use crate::context::Context;
use crate::error::{check, invalid, signed, Result};
use crate::options::{choices, options, Options};
use crate::sys;

choices! {
    /// What a pyramid's levels hold.
    pub enum PyramidKind {
        /// The images, each level blurred and halved from the one before.
        Gaussian = FOVEAL_GAUSSIAN,
        /// What each such level adds to the next; the last is the same.
        Laplacian = FOVEAL_LAPLACIAN,
    }
}

options! {
    /// For [`Context::pyramid`] and [`Pyramid::from_levels`].
    pub struct PyramidOptions(foveal_pyramid_options, foveal_pyramid_options_init) {
        /// Of the images, the levels and their patches.
        layout: Layout,
        /// What the levels hold.
        kind: PyramidKind,
    }
}

choices! {
    /// How a patch samples a pyramid.
    pub enum FoveateMode {
        /// Sharp in the middle, and compressed and blurred towards the rim.
        Warped = FOVEAL_WARPED,
        /// A fade between plain crops of two levels.
        Patched = FOVEAL_PATCHED,
    }
}

options! {
    /// For [`Context::foveate`].
    pub struct FoveateOptions(foveal_foveate_options, foveal_foveate_options_init) {
        /// Height and width.
        patch_size: (usize, usize) => (patch_height, patch_width),
        /// How a patch samples the pyramid.
        mode: FoveateMode,
    }
}

/// Levels to sample many times. A Gaussian pyramid borrows its images as level 0.
#[derive(Clone, Debug)]
pub struct Pyramid<'a> {
    // The levels are these, and then the computed ones.
    borrowed: Vec<Untyped<'a>>,
    computed: Vec<Array<f32>>,
    options: PyramidOptions,
}

impl<'a> Pyramid<'a> {
    /// Borrows planes that the caller built, with the shapes that [`Context::pyramid`] gives.
    pub fn from_levels<T: Element>(
        finest: View<'a, T>,
        coarser: &[View<'a, f32>],
        options: &PyramidOptions,
    ) -> Self {
        let coarser = coarser.iter().map(|level| level.untyped);
        let borrowed = std::iter::once(finest.untyped).chain(coarser).collect();
        Self { borrowed, computed: Vec::new(), options: *options }
    }

    /// How many levels there are, borrowed ones too.
    pub fn level_count(&self) -> usize {
        self.borrowed.len() + self.computed.len()
    }

    /// A level, where 0 is the finest. `None` for one that is borrowed, or past the last.
    pub fn level(&self, index: usize) -> Option<&Array<f32>> {
        self.computed.get(index.checked_sub(self.borrowed.len())?)
    }

    fn to_c<'c>(&'c self, call: &mut Call<'c>) -> Result<(Vec<sys::foveal_tensor>, i32)> {
        let computed = self.computed.iter().map(|level| level.view().untyped);
        let mut array = Vec::new();
        for level in self.borrowed.iter().copied().chain(computed) {
            // SAFETY: the call keeps the tensor alive.
            array.push(unsafe { *call.input(level)? });
        }
        Ok((array, signed("the number of levels", self.level_count())?))
    }

    /// The levels, their number and the options, as sampling and its gradients take them.
    fn sampled_with<'c>(
        &'c self,
        options: &'c FoveateOptions,
        call: &mut Call<'c>,
    ) -> Result<(Vec<sys::foveal_tensor>, i32, sys::foveal_foveate_options)> {
        let mut c = options.to_c(call)?;
        (c.layout, c.kind) = (self.options.layout as i32, self.options.kind as i32);
        let (array, count) = self.to_c(call)?;
        Ok((array, count, c))
    }
}

/// A gaze for [`Context::foveate`], from fractions of an image: `centre` is (x, y), of its width
/// and height, and `sigma` and `radius` are of its shorter side.
pub fn gaze(
    height: usize,
    width: usize,
    centre: (f64, f64),
    sigma: f64,
    radius: f64,
) -> Result<[f32; 5]> {
    let (height, width) = (signed("height", height)?, signed("width", width)?);
    let (x, y) = centre;
    let mut numbers = [0.0; 5];
    // SAFETY: it writes five floats.
    check(unsafe { sys::foveal_gaze(height, width, x, y, sigma, radius, numbers.as_mut_ptr()) })?;
    Ok(numbers)
}

impl Context {
    /// Builds 1 to 8 levels of images: `[H, W]`, one image with channels, or a batch of those.
    /// Sizes halve, rounding down, and stay at 1.
    pub fn pyramid<'a, T: Element>(
        &mut self,
        images: View<'a, T>,
        level_count: usize,
        options: &PyramidOptions,
    ) -> Result<Pyramid<'a>> {
        // The levels are allocated before the library sees their number.
        let most = sys::FOVEAL_MAX_LEVELS;
        if !(1..=most as usize).contains(&level_count) {
            return invalid(format!("level_count is {level_count}, but must be from 1 to {most}"));
        }
        let count = level_count as i32;
        let borrowed = match options.kind {
            PyramidKind::Gaussian => vec![images.untyped],
            PyramidKind::Laplacian => Vec::new(),
        };
        let mut call = Call::new(self);
        let (images, c) = (call.input(images.untyped)?, options.to_c(&mut call)?);
        // SAFETY: the call keeps the tensors alive, `computed` the arrays, and there are `count`
        // levels. Level 0 of a Gaussian pyramid is not written.
        unsafe {
            let (mut levels, mut computed) = (vec![*images; borrowed.len()], Vec::new());
            for level in borrowed.len() as i32..count {
                let query = |spec| sys::foveal_pyramid_query(images, &c, level, spec);
                let mut tensor = ptr::null();
                computed.push(call.output(&mut tensor, query)?);
                levels.push(*tensor);
            }
            call.run(|context| sys::foveal_pyramid(context, images, levels.as_ptr(), count, &c))?;
            Ok(Pyramid { borrowed, computed, options: *options })
        }
    }

    /// Cuts a patch around each gaze.
    ///
    /// `gazes` is `[N, 5]` or `[N, K, 5]`, without N if the images lack it: x, y, sigma and radius
    /// in pixels, then lod_sigma in levels. The result has its leading axes, then one image's.
    pub fn foveate(
        &mut self,
        pyramid: &Pyramid,
        gazes: View<f32>,
        options: &FoveateOptions,
    ) -> Result<Array<f32>> {
        let mut call = Call::new(self);
        let gazes = call.input(gazes.untyped)?;
        let (array, count, c) = pyramid.sampled_with(options, &mut call)?;
        let levels = array.as_ptr();
        // SAFETY: the call keeps the tensors alive, and there are `count` levels.
        unsafe {
            call.result(
                |spec| sys::foveal_foveate_query(levels, count, gazes, &c, spec),
                |context, patches| sys::foveal_foveate(context, levels, count, gazes, patches, &c),
            )
        }
    }

    /// The gradient of a loss with respect to the images of [`Context::pyramid`], from those with
    /// respect to all its levels.
    pub fn pyramid_backward(&mut self, gradients: &Pyramid) -> Result<Array<f32>> {
        let mut call = Call::new(self);
        let c = gradients.options.to_c(&mut call)?;
        let (array, count) = gradients.to_c(&mut call)?;
        let levels = array.as_ptr();
        // SAFETY: as for `foveate`.
        unsafe {
            call.result(
                |spec| sys::foveal_pyramid_backward_query(levels, count, &c, spec),
                |context, output| sys::foveal_pyramid_backward(context, levels, count, output, &c),
            )
        }
    }

    /// The gradient of a loss with respect to the gazes of [`Context::foveate`], from that with
    /// respect to its patches.
    pub fn foveate_backward_gazes(
        &mut self,
        pyramid: &Pyramid,
        gazes: View<f32>,
        gradient: View<f32>,
        options: &FoveateOptions,
    ) -> Result<Array<f32>> {
        let mut call = Call::new(self);
        let (gazes, gradient) = (call.input(gazes.untyped)?, call.input(gradient.untyped)?);
        let (array, count, c) = pyramid.sampled_with(options, &mut call)?;
        let levels = array.as_ptr();
        // SAFETY: as for `foveate`.
        unsafe {
            call.result(
                |spec| sys::foveal_foveate_backward_gazes_query(levels, count, gazes, &c, spec),
                |context, output| {
                    sys::foveal_foveate_backward_gazes(
                        context, levels, count, gazes, gradient, output, &c,
                    )
                },
            )
        }
    }

    /// Likewise with respect to one level.
    pub fn foveate_backward_level(
        &mut self,
        pyramid: &Pyramid,
        gazes: View<f32>,
        gradient: View<f32>,
        level: usize,
        options: &FoveateOptions,
    ) -> Result<Array<f32>> {
        let level = signed("level", level)?;
        let mut call = Call::new(self);
        let (gazes, gradient) = (call.input(gazes.untyped)?, call.input(gradient.untyped)?);
        let (array, count, c) = pyramid.sampled_with(options, &mut call)?;
        let levels = array.as_ptr();
        // SAFETY: as for `foveate`.
        unsafe {
            call.result(
                |spec| {
                    sys::foveal_foveate_backward_level_query(levels, count, gazes, level, &c, spec)
                },
                |context, output| {
                    sys::foveal_foveate_backward_level(
                        context, levels, count, gazes, gradient, level, output, &c,
                    )
                },
            )
        }
    }
}
