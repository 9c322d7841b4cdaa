//! The whole chain: filter, threshold, label, and look at the largest objects.

use crate::array::{Array, Element, Layout, Untyped, View};
use crate::call::Call;
use crate::context::Context;
use crate::error::{bound, check, signed, Result};
use crate::options::options;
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
    /// Otsu's, from 256 bins over the range of each image's finite scores.
    Otsu,
}

options! {
    /// For [`Context::spot`].
    pub struct SpotOptions<'a> {
        /// Of the images and the patches.
        layout: Layout = Layout::ChannelsFirst,
        /// Of the blur, 0 (none) to 128.
        sigma: f64 = 1.5,
        /// Of a second blur, which is subtracted to remove uneven light.
        background_sigma: Option<f64> = None,
        /// One for each channel, in place of their mean.
        channel_weights: Option<&'a [f32]> = None,
        /// `[1, C, kh, kw]`: the score is this convolution, in place of the three above.
        weight: Option<View<'a, f32>> = None,
        /// The score is negated.
        dark: bool = false,
        /// What an object's score lies above.
        threshold: SpotThreshold<'a> = SpotThreshold::Quantile(0.95),
        /// 4 or 8.
        connectivity: u8 = 8,
        /// Objects on the border become background.
        clear_border: bool = false,
        /// Smaller objects become background.
        min_area: usize = 9,
        /// Larger objects become background.
        max_area: Option<usize> = None,
        /// The table's rows per image, M. `None` fits the largest count.
        max_components: Option<usize> = None,
        /// How many objects get a patch, K.
        top_k: usize = 16,
        /// A patch's side, P.
        patch_size: usize = 64,
        /// A gaze's radius over the longer side of its object's box.
        extent: f64 = 0.75,
    }
}

/// What [`Context::spot`] finds. N and C are there if the images have them. Unused rows and patches
/// are zero.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Spots {
    /// `[N, H, W]`
    pub score: Array<f32>,
    /// `[N]`
    pub threshold: Array<f32>,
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
}

impl Tabled for Spots {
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
    }
}

impl<'a> SpotOptions<'a> {
    fn for_call(
        &self,
        call: &mut Call<'a>,
        max_components: i64,
    ) -> Result<sys::foveal_spot_options> {
        // The library checks q in every mode.
        let (mut q, mut threshold, mut thresholds) = (0.5, 0.0, None);
        let mut threshold_mode = sys::FOVEAL_THRESHOLD_FIXED;
        match self.threshold {
            SpotThreshold::Quantile(value) => {
                (threshold_mode, q) = (sys::FOVEAL_THRESHOLD_QUANTILE, value)
            }
            SpotThreshold::Fixed(value) => threshold = value,
            SpotThreshold::FixedEach(values) => thresholds = Some(*values),
            SpotThreshold::Otsu => threshold_mode = sys::FOVEAL_THRESHOLD_OTSU,
        }
        let channel_weights = self.channel_weights.map(|values| View::new(values, &[values.len()]));
        Ok(sys::foveal_spot_options {
            struct_size: sys::size::<sys::foveal_spot_options>(),
            layout: self.layout as i32,
            sigma: self.sigma,
            background_sigma: self.background_sigma.unwrap_or(0.0),
            channel_weights: call.optional_input(channel_weights.transpose()?)?,
            weight: call.optional_input(self.weight)?,
            threshold_mode,
            dark: self.dark.into(),
            q,
            connectivity: self.connectivity.into(),
            clear_border: self.clear_border.into(),
            min_area: bound(self.min_area),
            max_area: self.max_area.map_or(i64::MAX, bound),
            max_components,
            top_k: signed("top_k", self.top_k)?,
            patch_size: signed("patch_size", self.patch_size)?,
            extent: self.extent,
            threshold,
            thresholds: call.optional_input(thresholds)?,
        })
    }
}

fn spot_once<'a>(
    mut call: Call<'a>,
    images: Untyped<'a>,
    options: &SpotOptions<'a>,
    max_components: i64,
) -> Result<Spots> {
    let images = call.input(images)?;
    let raw = options.for_call(&mut call, max_components)?;
    // SAFETY: the call keeps the tensors alive.
    let query = |id| move |spec| unsafe { sys::foveal_spot_query(images, &raw, id, spec) };
    // Each output is allocated, named to the library and collected, under the same name.
    macro_rules! run {
        ($($name:ident: $id:ident),* $(,)?) => {{
            $(let $name = call.output(query(sys::$id))?;)*
            let struct_size = sys::size::<sys::foveal_spot_outputs>();
            let outputs = sys::foveal_spot_outputs { struct_size, reserved: 0, $($name: $name.tensor),* };
            // SAFETY: the call and the outputs keep the tensors alive.
            check(unsafe { sys::foveal_spot(call.context(), images, &outputs, &raw) })?;
            Ok(Spots { $($name: call.finish($name)?),* })
        }};
    }
    run! {
        score: FOVEAL_OUTPUT_SCORE,
        threshold: FOVEAL_OUTPUT_THRESHOLD,
        labels: FOVEAL_OUTPUT_LABELS,
        count: FOVEAL_OUTPUT_COUNT,
        area: FOVEAL_OUTPUT_AREA,
        bbox: FOVEAL_OUTPUT_BBOX,
        centroid: FOVEAL_OUTPUT_CENTROID,
        chosen: FOVEAL_OUTPUT_CHOSEN,
        chosen_area: FOVEAL_OUTPUT_CHOSEN_AREA,
        chosen_bbox: FOVEAL_OUTPUT_CHOSEN_BBOX,
        gazes: FOVEAL_OUTPUT_GAZES,
        patches: FOVEAL_OUTPUT_PATCHES,
    }
}

impl Context {
    /// Finds, measures and looks at the objects of `f32`, `u8` or `u16` images: `[H, W]`, one image
    /// with channels, or a batch of those.
    pub fn spot<T: Element>(&mut self, images: View<T>, options: &SpotOptions) -> Result<Spots> {
        let ends_in_channels = options.layout == Layout::ChannelsLast && images.untyped.rank > 2;
        let pixels = images.untyped.pixels(2, ends_in_channels.into());
        with_table(options.max_components, pixels, |rows| {
            spot_once(Call::new(self), images.untyped, options, rows)
        })
    }
}
