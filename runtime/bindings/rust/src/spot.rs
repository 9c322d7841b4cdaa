//! The whole chain: filter, threshold, label, and look at the largest objects.

use std::ptr;

use crate::array::{Array, Element, Layout, Untyped, View};
use crate::call::{Call, Tensor};
use crate::context::Context;
use crate::error::{invalid, Result};
use crate::measure::{Properties, Property};
use crate::options::{choices, fields, init, options, require_spacing, Options, UNSET};
use crate::sys;
use crate::table::{with_table, Tabled};

/// What an object's score lies above.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum SpotThreshold<'a> {
    /// This quantile of each image's score, NaN omitted.
    Quantile(f64),
    /// One value for all images.
    Fixed(f64),
    /// One value for each, in the batch's shape.
    FixedEach(&'a View<'a, f32>),
    /// Otsu's, as scikit-image finds it in each image's finite scores.
    Otsu,
    /// Otsu's, raised if need be to keep clear of the noise. This is the default.
    Auto,
    /// The median + `snr` times the noise: for faint, sparse objects.
    Noise,
}

fields! {
    SpotThreshold<'_> as (i32, f64, f64, Tensor) {
        from: |_| Self::Auto,
        to: |threshold, _, call| match threshold {
            Self::Quantile(q) if q == UNSET => return invalid(format!("q is {q}, but must be from 0 to 1")),
            Self::Quantile(q) => (sys::FOVEAL_THRESHOLD_QUANTILE, q, 0.0, ptr::null()),
            Self::Fixed(value) => (sys::FOVEAL_THRESHOLD_FIXED, 0.0, value, ptr::null()),
            Self::FixedEach(all) => (sys::FOVEAL_THRESHOLD_FIXED, 0.0, 0.0, call.input(all.untyped)?),
            Self::Otsu => (sys::FOVEAL_THRESHOLD_OTSU, 0.0, 0.0, ptr::null()),
            Self::Auto => (sys::FOVEAL_THRESHOLD_AUTO, UNSET, 0.0, ptr::null()),
            Self::Noise => (sys::FOVEAL_THRESHOLD_NOISE, UNSET, 0.0, ptr::null()),
        },
    }
    Split as i64 { from: |_| Self::None, to: |split, _, _| split as i64 }
}

choices! {
    /// How [`Context::spot`] parts objects that touch.
    pub enum Split {
        /// Not at all.
        None = FOVEAL_SPLIT_NONE,
        /// At the necks between round ones.
        Shape = FOVEAL_SPLIT_SHAPE,
        /// Between the peaks of the score.
        Peaks = FOVEAL_SPLIT_PEAKS,
    }
}

options! {
    /// For [`Context::spot`].
    pub struct SpotOptions<'a>(foveal_spot_options, foveal_spot_options_init) {
        /// Of the images and the patches.
        layout: Layout,
        /// Of the blur; 0 is none.
        sigma: f64,
        /// In place of `sigma`, one for each axis, outermost first.
        sigmas: &'a [f64],
        /// Of a second blur, which is subtracted to remove uneven light.
        background_sigma: Option<f64>,
        /// Subtracts the [`Context::background`] of this size first: one entry, or one for each axis.
        background_size: &'a [usize],
        /// One for each channel, in place of their mean without alpha.
        channel_weights: Option<&'a [f32]>,
        /// `[1, C, kh, kw]`: the score is this convolution, in place of all the above.
        weight: Option<View<'a, f32>>,
        /// The score is negated.
        dark: bool,
        /// What an object's score lies above.
        threshold: SpotThreshold<'a> => (threshold_mode, q, threshold, thresholds),
        /// For [`SpotThreshold::Noise`].
        snr: f64,
        /// Parts objects that touch. The limits on area and border act after it.
        split: Split,
        /// Of the split's watershed, in the units of the distance or the score. `None`, the default,
        /// is 0.75 of a pixel's shortest side, or the score's noise.
        depth: Option<f64> => (),
        /// A pixel's size along each axis. It shapes the split and scales the properties.
        spacing: &'a [f64],
        /// Columns to measure, on the mix of the channels less any background.
        properties: &'a [Property] => (),
        /// 4 or 8; for volumes `[D, H, W]` or `[N, D, H, W]`, 6, 18 or 26.
        connectivity: u8,
        /// Objects on the border become background.
        clear_border: bool,
        /// Smaller objects become background.
        min_area: usize,
        /// Larger objects become background.
        max_area: Option<usize>,
        /// The table's rows per image, M. `None`, the default, fits the largest count.
        max_components: Option<usize> => (),
        /// How many objects get a patch, K.
        top_k: usize,
        /// A patch's side, P.
        patch_size: usize,
        /// A gaze's radius over the longer side of its object's box.
        extent: f64,
    }
}

/// What [`Context::spot`] finds. N and C are there if the images have them. Unused rows and patches
/// are zero. `R` is the [`Element::Real`] of the images. Volumes have a depth before H, z before y, and
/// no gazes or patches: their K is 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spots<R = f32> {
    /// `[N, H, W]`
    pub score: Array<R>,
    /// `[N]`
    pub threshold: Array<R>,
    /// `[N, H, W]`; 0 is background.
    pub labels: Array<i32>,
    /// `[N]`: the true count, even above M.
    pub count: Array<i32>,
    /// `[N, M]`
    pub area: Array<i32>,
    /// `[N, M, 4]`: top, left, bottom + 1 and right + 1.
    pub bbox: Array<i32>,
    /// `[N, M, 2]`: y and x.
    pub centroid: Array<f64>,
    /// `[N, K]`: labels, largest first, ties to the lower.
    pub chosen: Array<i32>,
    /// `[N, K]`
    pub chosen_area: Array<i32>,
    /// `[N, K, 4]`
    pub chosen_bbox: Array<i32>,
    /// `[N, K, 5]`, as [`Context::foveate`] takes them.
    pub gazes: Array<f32>,
    /// `[N, K, C, P, P]` or `[N, K, P, P, C]`
    pub patches: Array<f32>,
    /// Those that the options name.
    pub properties: Properties<R>,
}

impl<R: Element> Tabled for Spots<R> {
    fn count(&self) -> &Array<i32> {
        &self.count
    }

    fn has_table(&self) -> bool {
        true
    }

    fn keep_rows(&mut self, axis: usize, rows: usize) {
        self.area.truncate(axis, rows);
        self.bbox.truncate(axis, rows);
        self.centroid.truncate(axis, rows);
        self.properties.keep_rows(axis, rows);
    }
}

fn spot_once<'a, R: Element>(
    mut call: Call<'a>,
    images: Untyped<'a>,
    options: &SpotOptions<'a>,
    max_components: i64,
) -> Result<Spots<R>> {
    let (images, mut c) = (call.input(images)?, options.to_c(&mut call)?);
    c.max_components = max_components;
    if options.depth == Some(UNSET) {
        return invalid(format!("depth is {UNSET}, but must be at least 0"));
    }
    c.depth = options.depth.unwrap_or(UNSET);
    if options.spacing.is_empty() {
        c.spacing = [1.0; 3]; // So that the area among the properties has one type.
    }
    // SAFETY: the call keeps the tensors alive.
    let query = |id| move |spec| unsafe { sys::foveal_spot_query(images, &c, id, spec) };
    let mut to = init(sys::foveal_spot_outputs_init);
    let mut columns = init(sys::foveal_measure_outputs_init);
    let spots = Spots {
        properties: Properties::allocate(
            &mut call,
            &mut columns,
            Some(options.properties),
            |id, spec| query(sys::FOVEAL_OUTPUT_PROPERTIES + id)(spec),
        )?,
        score: call.output(&mut to.score, query(sys::FOVEAL_OUTPUT_SCORE))?,
        threshold: call.output(&mut to.threshold, query(sys::FOVEAL_OUTPUT_THRESHOLD))?,
        labels: call.output(&mut to.labels, query(sys::FOVEAL_OUTPUT_LABELS))?,
        count: call.output(&mut to.count, query(sys::FOVEAL_OUTPUT_COUNT))?,
        area: call.output(&mut to.area, query(sys::FOVEAL_OUTPUT_AREA))?,
        bbox: call.output(&mut to.bbox, query(sys::FOVEAL_OUTPUT_BBOX))?,
        centroid: call.output(&mut to.centroid, query(sys::FOVEAL_OUTPUT_CENTROID))?,
        chosen: call.output(&mut to.chosen, query(sys::FOVEAL_OUTPUT_CHOSEN))?,
        chosen_area: call.output(&mut to.chosen_area, query(sys::FOVEAL_OUTPUT_CHOSEN_AREA))?,
        chosen_bbox: call.output(&mut to.chosen_bbox, query(sys::FOVEAL_OUTPUT_CHOSEN_BBOX))?,
        gazes: call.output(&mut to.gazes, query(sys::FOVEAL_OUTPUT_GAZES))?,
        patches: call.output(&mut to.patches, query(sys::FOVEAL_OUTPUT_PATCHES))?,
    };
    to.properties = &columns;
    // SAFETY: the call keeps the tensors alive, and `spots` the arrays.
    unsafe { call.run(|context| sys::foveal_spot(context, images, &to, &c)) }?;
    Ok(spots)
}

impl Context {
    /// Finds, measures and looks at the objects of images: `[H, W]`, one image with channels, or a
    /// batch of those.
    pub fn spot<T: Element>(
        &mut self,
        images: View<T>,
        options: &SpotOptions,
    ) -> Result<Spots<T::Real>> {
        let ends_in_channels = options.layout == Layout::ChannelsLast && images.untyped.rank > 2;
        let axes = if matches!(options.connectivity, 4 | 8) { 2 } else { 3 };
        require_spacing(options.spacing, axes)?;
        let pixels = images.untyped.pixels(axes, ends_in_channels.into());
        with_table(options.max_components, pixels, |rows| {
            spot_once(Call::new(self), images.untyped, options, rows)
        })
    }
}
