//! Exact quantiles.

use crate::array::{Array, Element, View};
use crate::call::Call;
use crate::context::Context;
use crate::error::{check, signed, Result};
use crate::options::options;
use crate::sys;

/// What a rank between two elements gives, as in NumPy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(i32)]
pub enum QuantileMethod {
    /// Their interpolation.
    #[default]
    Linear = sys::FOVEAL_METHOD_LINEAR,
    /// The lower.
    Lower = sys::FOVEAL_METHOD_LOWER,
    /// The higher.
    Higher = sys::FOVEAL_METHOD_HIGHER,
    /// The nearer, half to even.
    Nearest = sys::FOVEAL_METHOD_NEAREST,
    /// Their mean.
    Midpoint = sys::FOVEAL_METHOD_MIDPOINT,
}

/// What NaN does to a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(i32)]
pub enum NanPolicy {
    /// The result is NaN.
    #[default]
    Propagate = sys::FOVEAL_NAN_PROPAGATE,
    /// It is left out.
    Omit = sys::FOVEAL_NAN_OMIT,
    /// It counts as 0, and an infinity as the largest float. `q` is clamped; an empty row gives 0.
    Sanitize = sys::FOVEAL_NAN_SANITIZE,
}

options! {
    /// For [`Context::quantile`].
    pub struct QuantileOptions<'a> {
        /// Those to reduce; negative counts from the end.
        axes: &'a [i32] = &[-1],
        /// What a rank between two elements gives.
        method: QuantileMethod = QuantileMethod::Linear,
        /// What NaN does to a row.
        nan_policy: NanPolicy = NanPolicy::Propagate,
    }
}

impl Context {
    /// Exact quantiles of `u8`, `u16`, `i16` or `f32`, for each `q` from 0 to 1. The result is
    /// `[q.len(), the axes that remain...]`.
    pub fn quantile<T: Element>(
        &mut self,
        x: View<T>,
        q: &[f64],
        options: &QuantileOptions,
    ) -> Result<Array<f32>> {
        let raw = sys::foveal_quantile_options {
            struct_size: sys::size::<sys::foveal_quantile_options>(),
            method: options.method as i32,
            nan_policy: options.nan_policy as i32,
            axis_count: signed("the length of axes", options.axes.len())?,
            axes: options.axes.as_ptr(),
        };
        let mut call = Call::new(self);
        let x = call.input(x.untyped)?;
        // SAFETY: the call and the output keep the tensors alive, and slices go with their lengths.
        unsafe {
            let output = call.output(|spec| sys::foveal_quantile_query(x, q.len(), &raw, spec))?;
            check(sys::foveal_quantile(
                call.context(),
                x,
                q.as_ptr(),
                q.len(),
                output.tensor,
                &raw,
            ))?;
            call.finish(output)
        }
    }
}
