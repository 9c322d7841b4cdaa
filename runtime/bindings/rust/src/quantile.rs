//! Exact quantiles.

use std::mem::size_of;

use crate::array::{sealed::Number, Array, Element, View};
use crate::call::Call;
use crate::context::Context;
use crate::error::{invalid, Result};
use crate::options::{choices, options, Options};
use crate::sys;

choices! {
    /// What a rank between two elements gives, as in NumPy.
    pub enum QuantileMethod {
        /// Their interpolation.
        Linear = FOVEAL_METHOD_LINEAR,
        /// The lower.
        Lower = FOVEAL_METHOD_LOWER,
        /// The higher.
        Higher = FOVEAL_METHOD_HIGHER,
        /// The nearer, half to even.
        Nearest = FOVEAL_METHOD_NEAREST,
        /// Their mean.
        Midpoint = FOVEAL_METHOD_MIDPOINT,
    }
}

choices! {
    /// What NaN does to a row.
    pub enum NanPolicy {
        /// The result is NaN.
        Propagate = FOVEAL_NAN_PROPAGATE,
        /// It is left out.
        Omit = FOVEAL_NAN_OMIT,
        /// It counts as 0, and an infinity as the largest float. `q` is clamped; an empty row gives 0.
        Sanitize = FOVEAL_NAN_SANITIZE,
    }
}

options! {
    /// For [`Context::quantile`].
    pub struct QuantileOptions<'a>(foveal_quantile_options, foveal_quantile_options_init) {
        /// Those to reduce; negative counts from the end. The default is the last.
        axes: &'a [i32] => (axis_count, axes) = &[-1],
        /// What a rank between two elements gives.
        method: QuantileMethod,
        /// What NaN does to a row.
        nan_policy: NanPolicy,
    }
}

impl QuantileMethod {
    fn gives_an_element(self) -> bool {
        matches!(self, Self::Lower | Self::Higher | Self::Nearest)
    }
}

/// Whether the library gives such a type's elements as they are, and not as real numbers.
fn is_kept<T: Element>() -> bool {
    size_of::<T>() >= 4
}

impl Context {
    /// Exact quantiles, for each `q` from 0 to 1. The result is `[q.len(), the axes that
    /// remain...]`.
    ///
    /// Where the method picks a 64-bit integer that `f64` does not hold, this is an error:
    /// [`quantile_elements`](Self::quantile_elements) gives it.
    pub fn quantile<T: Element>(
        &mut self,
        x: View<T>,
        q: &[f64],
        options: &QuantileOptions,
    ) -> Result<Array<T::Real>> {
        if !(options.method.gives_an_element() && is_kept::<T>()) {
            return self.select_ranks(x, q, options);
        }
        self.select_ranks::<T, T>(x, q, options)?.try_map(|element| match element.held_by_f64() {
            Ok(real) => Ok(T::Real::from_held_f64(real)),
            Err(integer) => invalid(format!(
                "a quantile is {integer}, which f64 does not hold: call quantile_elements"
            )),
        })
    }

    /// As [`quantile`](Self::quantile), but in the type of `x`. The method must be `Lower`,
    /// `Higher` or `Nearest`.
    pub fn quantile_elements<T: Element>(
        &mut self,
        x: View<T>,
        q: &[f64],
        options: &QuantileOptions,
    ) -> Result<Array<T>> {
        let method = options.method;
        if !method.gives_an_element() {
            return invalid(format!("method is {method:?}, but must be Lower, Higher or Nearest"));
        }
        if is_kept::<T>() {
            return self.select_ranks(x, q, options);
        }
        self.select_ranks::<T, f32>(x, q, options)?
            .try_map(|real| Ok(T::from_held_f64(real.into())))
    }

    fn select_ranks<T: Element, Out: Element>(
        &mut self,
        x: View<T>,
        q: &[f64],
        options: &QuantileOptions,
    ) -> Result<Array<Out>> {
        let mut call = Call::new(self);
        let (x, c) = (call.input(x.untyped)?, options.to_c(&mut call)?);
        // SAFETY: the call keeps the tensors alive, and `q` goes with its length.
        unsafe {
            call.result(
                |spec| sys::foveal_quantile_query(x, q.len(), &c, spec),
                |context, output| sys::foveal_quantile(context, x, q.as_ptr(), q.len(), output, &c),
            )
        }
    }
}
