//! The shape and the light of labelled objects.

use std::mem;

use crate::array::{Array, Element, Untyped, View};
use crate::call::Call;
use crate::context::Context;
use crate::error::{invalid, signed, Result};
use crate::options::{init, options, require_spacing, Options};
use crate::sys;

/// Declares each column once: its variant, its field, its element and its constant.
macro_rules! columns {
    ($($(#[$about:meta])* $variant:ident, $field:ident: $element:ty = $constant:ident;)*) => {
        /// A column of [`Properties`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Property {
            $($(#[$about])* $variant,)*
        }

        /// The columns that were asked for, with the names and values of scikit-image's
        /// `regionprops`. Each is `[..., M]` unless it says otherwise. Row i describes label i + 1, and
        /// is zero if that is absent. `I` is the intensity's element.
        #[derive(Clone, Debug, PartialEq)]
        #[non_exhaustive]
        pub struct Properties<I = f32> {
            $($(#[$about])* pub $field: Option<Array<$element>>,)*
        }

        impl<I: Element> Properties<I> {
            /// Points `to` at the wanted columns, or for `None` at all that `query` accepts.
            pub(crate) fn allocate(
                call: &mut Call,
                to: &mut sys::foveal_measure_outputs,
                wanted: Option<&[Property]>,
                query: impl Fn(i32, *mut sys::foveal_spec) -> i32,
            ) -> Result<Self> {
                // SAFETY: a spec is all integers.
                let mut spec = unsafe { mem::zeroed() };
                let mut takes = |property, id| match wanted {
                    Some(list) => list.contains(&property),
                    None => query(id, &mut spec) == sys::FOVEAL_OK,
                };
                Ok(Self {$(
                    $field: takes(Property::$variant, sys::$constant)
                        .then(|| call.output(&mut to.$field, |spec| query(sys::$constant, spec)))
                        .transpose()?,
                )*})
            }

            pub(crate) fn keep_rows(&mut self, axis: usize, rows: usize) {$(
                if let Some(column) = &mut self.$field {
                    column.truncate(axis, rows);
                }
            )*}
        }
    };
}

columns! {
    /// In the units of the spacing.
    Area, area: f64 = FOVEAL_OUTPUT_AREA;
    /// `[..., M, 4 or 6]`: minima, then maxima + 1, in pixels.
    Bbox, bbox: i32 = FOVEAL_OUTPUT_BBOX;
    /// `[..., M, 2 or 3]`
    Centroid, centroid: f64 = FOVEAL_OUTPUT_CENTROID;
    /// This and the next five need an intensity, and leave out its NaN and infinite pixels.
    IntensityMin, intensity_min: I = FOVEAL_OUTPUT_INTENSITY_MIN;
    /// The highest intensity.
    IntensityMax, intensity_max: I = FOVEAL_OUTPUT_INTENSITY_MAX;
    /// The mean intensity.
    IntensityMean, intensity_mean: f64 = FOVEAL_OUTPUT_INTENSITY_MEAN;
    /// The intensities' standard deviation.
    IntensityStd, intensity_std: f64 = FOVEAL_OUTPUT_INTENSITY_STD;
    /// The flux.
    IntensitySum, intensity_sum: f64 = FOVEAL_OUTPUT_INTENSITY_SUM;
    /// `[..., M, 2 or 3]`: the centre of the light.
    CentroidWeighted, centroid_weighted: f64 = FOVEAL_OUTPUT_CENTROID_WEIGHTED;
    /// Of the ellipse or ellipsoid with the object's covariance.
    AxisMajorLength, axis_major_length: f64 = FOVEAL_OUTPUT_AXIS_MAJOR_LENGTH;
    /// Likewise.
    AxisMinorLength, axis_minor_length: f64 = FOVEAL_OUTPUT_AXIS_MINOR_LENGTH;
    /// Of the disc or ball of the same size.
    EquivalentDiameterArea, equivalent_diameter_area: f64 = FOVEAL_OUTPUT_EQUIVALENT_DIAMETER_AREA;
    /// The share of its box that the object fills.
    Extent, extent: f64 = FOVEAL_OUTPUT_EXTENT;
    /// This and the next three are not for volumes.
    Eccentricity, eccentricity: f64 = FOVEAL_OUTPUT_ECCENTRICITY;
    /// From the y axis to the major one, in radians.
    Orientation, orientation: f64 = FOVEAL_OUTPUT_ORIENTATION;
    /// It needs square pixels.
    PerimeterCrofton, perimeter_crofton: f64 = FOVEAL_OUTPUT_PERIMETER_CROFTON;
    /// 8-connected parts, less holes.
    EulerNumber, euler_number: i32 = FOVEAL_OUTPUT_EULER_NUMBER;
}

options! {
    /// For [`Context::measure`].
    pub struct MeasureOptions<'a>(foveal_measure_options, foveal_measure_options_init) {
        /// 2 or 3: how many trailing axes make one image.
        ndim: usize,
        /// A pixel's size along each of those. Empty, the default, is 1.
        spacing: &'a [f64],
        /// `None`, the default, is all that apply.
        properties: Option<&'a [Property]> => (),
        /// The table's rows per image, M. `None`, the default, fits the largest label.
        max_label: Option<usize> => (),
    }
}

/// A table of more rows than this, and than pixels, is most likely one of sparse ids.
const PLAUSIBLE_ROWS: i64 = 1 << 24;

impl Context {
    /// Describes the shape of each label's pixels, which need not touch.
    pub fn measure<T: Element>(
        &mut self,
        labels: View<T>,
        options: &MeasureOptions,
    ) -> Result<Properties> {
        self.measure_any(labels.untyped, None, options)
    }

    /// Also describes an intensity of the same shape.
    pub fn measure_with_intensity<T: Element, I: Element>(
        &mut self,
        labels: View<T>,
        intensity: View<I>,
        options: &MeasureOptions,
    ) -> Result<Properties<I>> {
        self.measure_any(labels.untyped, Some(intensity), options)
    }

    fn measure_any<I: Element>(
        &mut self,
        labels: Untyped,
        intensity: Option<View<I>>,
        options: &MeasureOptions,
    ) -> Result<Properties<I>> {
        require_spacing(options.spacing, options.ndim)?;
        let rows = match options.max_label {
            Some(rows) => signed("max_label", rows)?,
            None => self.rows_for(labels, options)?,
        };
        let mut call = Call::new(self);
        let (labels, mut c) = (call.input(labels)?, options.to_c(&mut call)?);
        (c.max_label, c.intensity) = (rows, call.optional(intensity)?);
        if options.spacing.is_empty() {
            c.spacing = [1.0; 3]; // So that the area has one type.
        }
        let mut to = init(sys::foveal_measure_outputs_init);
        // SAFETY: the call keeps the tensors alive.
        let query = |id, spec| unsafe { sys::foveal_measure_query(labels, &c, id, spec) };
        let found = Properties::allocate(&mut call, &mut to, options.properties, query)?;
        // SAFETY: the call keeps the tensors alive, and `found` the arrays.
        unsafe { call.run(|context| sys::foveal_measure(context, labels, &to, &c)) }?;
        Ok(found)
    }

    fn rows_for(&mut self, labels: Untyped, options: &MeasureOptions) -> Result<i64> {
        let mut call = Call::new(self);
        let (tensor, c) = (call.input(labels)?, options.to_c(&mut call)?);
        let none = init(sys::foveal_measure_outputs_init);
        // SAFETY: the call keeps the tensors alive.
        let largest: Array<i32> = unsafe {
            call.result(
                |spec| sys::foveal_measure_query(tensor, &c, sys::FOVEAL_OUTPUT_LARGEST, spec),
                |context, largest| {
                    sys::foveal_measure(
                        context,
                        tensor,
                        &sys::foveal_measure_outputs { largest, ..none },
                        &c,
                    )
                },
            )
        }?;
        let rows = largest.as_slice().iter().copied().max().unwrap_or(0).into();
        if rows > PLAUSIBLE_ROWS.max(labels.pixels(options.ndim, 0)) {
            return invalid(format!(
                "labels reach {rows} or more: renumber them, or set max_label"
            ));
        }
        Ok(rows)
    }
}
