//! Convolution, its plans, and im2col.

use std::ptr;

use crate::array::{Array, Element, Layout, View};
use crate::call::Call;
use crate::context::Context;
use crate::error::{invalid, signed, Result};
use crate::options::{choices, options, Options};
use crate::sys;

/// How far the input is extended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Padding<'a> {
    /// Not at all.
    #[default]
    Valid,
    /// So that output = ⌈input / stride⌉, with the odd element after.
    Same,
    /// By (before, after): one pair for all spatial axes, or one for each.
    Explicit(&'a [(usize, usize)]),
}

choices! {
    /// What the input is extended with.
    pub enum PaddingMode {
        /// Zeros.
        Zeros = FOVEAL_PAD_ZEROS,
        /// The element at the edge.
        Replicate = FOVEAL_PAD_REPLICATE,
        /// A mirror image about that element, which must be smaller than its axis.
        Reflect = FOVEAL_PAD_REFLECT,
    }
}

choices! {
    /// What follows the bias.
    pub enum Activation {
        /// Nothing.
        None = FOVEAL_ACTIVATION_NONE,
        /// Negative values become 0.
        Relu = FOVEAL_ACTIVATION_RELU,
        /// Values are held to 0 to 6.
        Relu6 = FOVEAL_ACTIVATION_RELU6,
    }
}

choices! {
    /// How a GPU may multiply `f32` values.
    pub enum Precision {
        /// With their full accuracy.
        Full = FOVEAL_PRECISION_FULL,
        /// Rounded to 11 bits, which is faster on tensor cores.
        Tf32 = FOVEAL_PRECISION_TF32,
    }
}

options! {
    /// For [`Context::conv`], [`ConvPlan`] and [`Context::im2col`].
    pub struct ConvOptions<'a>(foveal_conv_options, foveal_conv_options_init) {
        /// Of the input and the output.
        layout: Layout,
        /// One for all spatial axes, or one for each, outermost first.
        stride: &'a [usize] => () = &[1],
        /// Likewise.
        dilation: &'a [usize] => () = &[1],
        /// How far the input is extended.
        padding: Padding<'a> => (),
        /// What it is extended with.
        padding_mode: PaddingMode,
        /// How many groups the channels fall into.
        groups: usize,
        /// What follows the bias.
        activation: Activation,
        /// How a GPU may multiply.
        precision: Precision,
    }
}

fn per_axis(
    name: &str,
    axes: usize,
    values: impl ExactSizeIterator<Item = usize> + Clone,
) -> Result<[i32; 3]> {
    let given = values.len();
    if given != 1 && given != axes {
        return invalid(format!(
            "{name} has {given} entries, but must have 1, or one for each of {axes} spatial axes"
        ));
    }
    let mut spread = [0; 3];
    for (target, value) in spread.iter_mut().zip(values.cycle()) {
        *target = signed(name, value)?;
    }
    Ok(spread)
}

impl<'a> ConvOptions<'a> {
    fn for_axes(&self, call: &mut Call<'a>, axes: usize) -> Result<sys::foveal_conv_options> {
        let mut c = self.to_c(call)?;
        c.stride = per_axis("stride", axes, self.stride.iter().copied())?;
        c.dilation = per_axis("dilation", axes, self.dilation.iter().copied())?;
        match self.padding {
            Padding::Valid => {}
            Padding::Same => c.padding = sys::FOVEAL_PADDING_SAME,
            Padding::Explicit(pairs) => {
                c.padding_before = per_axis("padding", axes, pairs.iter().map(|pair| pair.0))?;
                c.padding_after = per_axis("padding", axes, pairs.iter().map(|pair| pair.1))?;
            }
        }
        Ok(c)
    }

    fn for_weight<W>(
        &self,
        call: &mut Call<'a>,
        weight: View<W>,
    ) -> Result<sys::foveal_conv_options> {
        self.for_axes(call, weight.untyped.rank.saturating_sub(2))
    }
}

impl Context {
    /// Cross-correlation over one to three axes, as PyTorch's `conv1d`, `conv2d` and `conv3d`.
    ///
    /// The batch axis of `x` is optional. `weight` is `[out, channels / groups, kernel...]` in
    /// either layout, and `bias` is `[out]`. Both are rounded to the type of the result.
    pub fn conv<T: Element, W: Element>(
        &mut self,
        x: View<T>,
        weight: View<W>,
        bias: Option<View<W>>,
        options: &ConvOptions,
    ) -> Result<Array<T::Real>> {
        let mut call = Call::new(self);
        let c = options.for_weight(&mut call, weight)?;
        let (x, weight) = (call.input(x.untyped)?, call.input(weight.untyped)?);
        let bias = call.optional(bias)?;
        // SAFETY: the call keeps the tensors alive.
        unsafe {
            call.result(
                |spec| sys::foveal_conv_query(x, weight, &c, spec),
                |context, y| sys::foveal_conv(context, x, weight, bias, y, &c),
            )
        }
    }

    /// The matrix that a convolution multiplies its weights with, as PyTorch's `unfold`:
    /// `[N, channels * taps, output pixels]`. `kernel_size` has one entry for each spatial axis.
    pub fn im2col<T: Element>(
        &mut self,
        x: View<T>,
        kernel_size: &[usize],
        options: &ConvOptions,
    ) -> Result<Array<T::Real>> {
        let mut call = Call::new(self);
        let c = options.for_axes(&mut call, kernel_size.len())?;
        let axes = signed("the length of kernel_size", kernel_size.len())?;
        let sizes: Vec<i32> =
            kernel_size.iter().map(|&size| signed("kernel_size", size)).collect::<Result<_>>()?;
        let x = call.input(x.untyped)?;
        // SAFETY: the call keeps the tensors alive, and there are `axes` sizes.
        unsafe {
            call.result(
                |spec| sys::foveal_im2col_query(x, sizes.as_ptr(), axes, &c, spec),
                |context, matrix| sys::foveal_im2col(context, x, sizes.as_ptr(), axes, matrix, &c),
            )
        }
    }
}

/// A convolution's weights, bias and options, copied and packed once. It serves any input shape
/// and type, from any number of contexts on its device at once.
#[derive(Debug)]
pub struct ConvPlan(*mut sys::foveal_conv_plan);

// SAFETY: a plan never changes, and belongs to no thread or context.
unsafe impl Send for ConvPlan {}
// SAFETY: as for Send.
unsafe impl Sync for ConvPlan {}

impl ConvPlan {
    /// On the context's device. The arguments are those of [`Context::conv`].
    pub fn new<W: Element>(
        context: &mut Context,
        weight: View<W>,
        bias: Option<View<W>>,
        options: &ConvOptions,
    ) -> Result<Self> {
        let mut call = Call::new(context);
        let c = options.for_weight(&mut call, weight)?;
        let (weight, bias) = (call.input(weight.untyped)?, call.optional(bias)?);
        let mut plan = ptr::null_mut();
        // SAFETY: the call keeps the tensors alive, and the plan copies them.
        unsafe {
            call.run(|context| sys::foveal_conv_plan_create(context, weight, bias, &c, &mut plan))
        }?;
        Ok(Self(plan))
    }

    /// As [`Context::conv`], with the same result.
    pub fn run<T: Element>(&self, context: &mut Context, x: View<T>) -> Result<Array<T::Real>> {
        let mut call = Call::new(context);
        let x = call.input(x.untyped)?;
        // SAFETY: the call keeps the tensors alive.
        unsafe {
            call.result(
                |spec| sys::foveal_conv_plan_query(self.0, x, spec),
                |context, y| sys::foveal_conv_plan_run(context, self.0, x, y),
            )
        }
    }
}

impl Drop for ConvPlan {
    fn drop(&mut self) {
        // SAFETY: nothing else holds the plan.
        unsafe { sys::foveal_conv_plan_destroy(self.0) };
    }
}

#[test]
fn the_defaults_that_are_slices_are_the_librarys() {
    let mut context = Context::cpu().unwrap();
    let ours = ConvOptions::default().for_axes(&mut Call::new(&mut context), 3).unwrap();
    let theirs = crate::options::init(sys::foveal_conv_options_init);
    assert_eq!(format!("{ours:?}"), format!("{theirs:?}"));
}
