//! Image pyramids, and foveated patches of them.

use crate::array::{Array, Element, Layout, Untyped, View};
use crate::call::{Call, Output};
use crate::context::Context;
use crate::error::{check, invalid, signed, Result};
use crate::options::options;
use crate::sys;

/// What a pyramid's levels hold.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(i32)]
pub enum PyramidKind {
    /// The images, each level blurred and halved from the one before.
    #[default]
    Gaussian = sys::FOVEAL_GAUSSIAN,
    /// What each such level adds to the next; the last is the same.
    Laplacian = sys::FOVEAL_LAPLACIAN,
}

options! {
    /// For [`Context::pyramid`] and [`Pyramid::from_levels`].
    pub struct PyramidOptions {
        /// Of the images, the levels and their patches.
        layout: Layout = Layout::ChannelsFirst,
        /// What the levels hold.
        kind: PyramidKind = PyramidKind::Gaussian,
    }
}

/// How a patch samples a pyramid.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(i32)]
pub enum FoveateMode {
    /// Sharp in the middle, and compressed and blurred towards the rim.
    #[default]
    Warped = sys::FOVEAL_WARPED,
    /// A fade between plain crops of two levels.
    Patched = sys::FOVEAL_PATCHED,
}

options! {
    /// For [`Context::foveate`].
    pub struct FoveateOptions {
        /// Height and width.
        patch_size: (usize, usize) = (64, 64),
        /// How a patch samples the pyramid.
        mode: FoveateMode = FoveateMode::Warped,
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
    /// Builds 1 to 8 levels of `f32`, `u8` or `u16` images: `[H, W]`, one image with channels, or a
    /// batch of those. Sizes halve, rounding down, and stay at 1.
    pub fn pyramid<'a, T: Element>(
        &mut self,
        images: View<'a, T>,
        level_count: usize,
        options: &PyramidOptions,
    ) -> Result<Pyramid<'a>> {
        let most = sys::FOVEAL_MAX_LEVELS;
        let count = match i32::try_from(level_count) {
            Ok(count) if (1..=most).contains(&count) => count,
            _ => {
                return invalid(format!(
                    "level_count is {level_count}, but must be from 1 to {most}"
                ))
            }
        };
        let raw = sys::foveal_pyramid_options {
            struct_size: sys::size::<sys::foveal_pyramid_options>(),
            layout: options.layout as i32,
            kind: options.kind as i32,
        };
        let borrowed = match options.kind {
            PyramidKind::Gaussian => vec![images.untyped],
            PyramidKind::Laplacian => Vec::new(),
        };
        let mut call = Call::new(self);
        let images = call.input(images.untyped)?;
        // SAFETY: the call and the outputs keep the tensors alive, and there are `count` levels.
        // Level 0 of a Gaussian pyramid is not written.
        let outputs = unsafe {
            let outputs: Vec<Output<f32>> = (borrowed.len() as i32..count)
                .map(|level| {
                    call.output(|spec| sys::foveal_pyramid_query(images, &raw, level, spec))
                })
                .collect::<Result<_>>()?;
            let mut levels = vec![*images; borrowed.len()];
            levels.extend(outputs.iter().map(|output| *output.tensor));
            check(sys::foveal_pyramid(call.context(), images, levels.as_ptr(), count, &raw))?;
            outputs
        };
        let computed = outputs.into_iter().map(|output| call.finish(output));
        Ok(Pyramid { borrowed, computed: computed.collect::<Result<_>>()?, options: *options })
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
        let raw = sys::foveal_foveate_options {
            struct_size: sys::size::<sys::foveal_foveate_options>(),
            layout: pyramid.options.layout as i32,
            kind: pyramid.options.kind as i32,
            mode: options.mode as i32,
            patch_height: signed("the patch's height", options.patch_size.0)?,
            patch_width: signed("the patch's width", options.patch_size.1)?,
        };
        let count = signed("the number of levels", pyramid.level_count())?;
        let mut call = Call::new(self);
        let gazes = call.input(gazes.untyped)?;
        let computed = pyramid.computed.iter().map(|level| level.view().untyped);
        // SAFETY: the call and the output keep the tensors alive, and there are `count` levels.
        unsafe {
            let mut array = Vec::new();
            for level in pyramid.borrowed.iter().copied().chain(computed) {
                array.push(*call.input(level)?);
            }
            let levels = array.as_ptr();
            let patches =
                call.output(|spec| sys::foveal_foveate_query(levels, count, gazes, &raw, spec))?;
            check(sys::foveal_foveate(call.context(), levels, count, gazes, patches.tensor, &raw))?;
            call.finish(patches)
        }
    }
}
