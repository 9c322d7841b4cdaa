//! Convolution, its plans, and im2col.

use std::ptr;

use crate::array::{Array, Element, Layout, View};
use crate::call::Call;
use crate::context::Context;
use crate::error::{check, invalid, signed, Result};
use crate::options::options;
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

/// What the input is extended with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(i32)]
pub enum PaddingMode {
    /// Zeros.
    #[default]
    Zeros = sys::FOVEAL_PAD_ZEROS,
    /// The element at the edge.
    Replicate = sys::FOVEAL_PAD_REPLICATE,
    /// A mirror image about that element, which must be smaller than its axis.
    Reflect = sys::FOVEAL_PAD_REFLECT,
}

/// What follows the bias.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
#[repr(i32)]
pub enum Activation {
    /// Nothing.
    #[default]
    None = sys::FOVEAL_ACTIVATION_NONE,
    /// Negative values become 0.
    Relu = sys::FOVEAL_ACTIVATION_RELU,
    /// Values are held to 0 to 6.
    Relu6 = sys::FOVEAL_ACTIVATION_RELU6,
}

options! {
    /// For [`Context::conv`], [`ConvPlan`] and [`Context::im2col`].
    pub struct ConvOptions<'a> {
        /// Of the input and the output.
        layout: Layout = Layout::ChannelsFirst,
        /// One for all spatial axes, or one for each, outermost first.
        stride: &'a [usize] = &[1],
        /// Likewise.
        dilation: &'a [usize] = &[1],
        /// How far the input is extended.
        padding: Padding<'a> = Padding::Valid,
        /// What it is extended with.
        padding_mode: PaddingMode = PaddingMode::Zeros,
        /// How many groups the channels fall into.
        groups: usize = 1,
        /// What follows the bias.
        activation: Activation = Activation::None,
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

impl ConvOptions<'_> {
    fn for_axes(&self, axes: usize) -> Result<sys::foveal_conv_options> {
        let (padding, pairs): (_, &[_]) = match self.padding {
            Padding::Valid => (sys::FOVEAL_PADDING_EXPLICIT, &[(0, 0)]),
            Padding::Same => (sys::FOVEAL_PADDING_SAME, &[(0, 0)]),
            Padding::Explicit(pairs) => (sys::FOVEAL_PADDING_EXPLICIT, pairs),
        };
        Ok(sys::foveal_conv_options {
            struct_size: sys::size::<sys::foveal_conv_options>(),
            layout: self.layout as i32,
            stride: per_axis("stride", axes, self.stride.iter().copied())?,
            dilation: per_axis("dilation", axes, self.dilation.iter().copied())?,
            padding_before: per_axis("padding", axes, pairs.iter().map(|pair| pair.0))?,
            padding_after: per_axis("padding", axes, pairs.iter().map(|pair| pair.1))?,
            padding,
            padding_mode: self.padding_mode as i32,
            groups: signed("groups", self.groups)?,
            activation: self.activation as i32,
        })
    }

    fn for_weight(&self, weight: View<f32>) -> Result<sys::foveal_conv_options> {
        self.for_axes(weight.untyped.rank.saturating_sub(2))
    }
}

impl Context {
    /// Cross-correlation over one to three axes, as PyTorch's `conv1d`, `conv2d` and `conv3d`.
    ///
    /// `x` is `f32`, `u8` or `u16`, and its batch axis is optional. `weight` is
    /// `[out, channels / groups, kernel...]` in either layout, and `bias` is `[out]`.
    pub fn conv<T: Element>(
        &mut self,
        x: View<T>,
        weight: View<f32>,
        bias: Option<View<f32>>,
        options: &ConvOptions,
    ) -> Result<Array<f32>> {
        let raw = options.for_weight(weight)?;
        let mut call = Call::new(self);
        let (x, weight) = (call.input(x.untyped)?, call.input(weight.untyped)?);
        let bias = call.optional_input(bias)?;
        // SAFETY: the call and the output keep the tensors alive.
        unsafe {
            let y = call.output(|spec| sys::foveal_conv_query(x, weight, &raw, spec))?;
            check(sys::foveal_conv(call.context(), x, weight, bias, y.tensor, &raw))?;
            call.finish(y)
        }
    }

    /// The matrix that a convolution multiplies its weights with, as PyTorch's `unfold`:
    /// `[N, channels * taps, output pixels]`. `kernel_size` has one entry for each spatial axis.
    pub fn im2col<T: Element>(
        &mut self,
        x: View<T>,
        kernel_size: &[usize],
        options: &ConvOptions,
    ) -> Result<Array<f32>> {
        let raw = options.for_axes(kernel_size.len())?;
        let axes = signed("the length of kernel_size", kernel_size.len())?;
        let sizes: Vec<i32> =
            kernel_size.iter().map(|&size| signed("kernel_size", size)).collect::<Result<_>>()?;
        let mut call = Call::new(self);
        let x = call.input(x.untyped)?;
        // SAFETY: the call and the output keep the tensors alive, and there are `axes` sizes.
        unsafe {
            let matrix =
                call.output(|spec| sys::foveal_im2col_query(x, sizes.as_ptr(), axes, &raw, spec))?;
            check(sys::foveal_im2col(
                call.context(),
                x,
                sizes.as_ptr(),
                axes,
                matrix.tensor,
                &raw,
            ))?;
            call.finish(matrix)
        }
    }
}

/// A convolution's weights, bias and options, copied and packed once. It serves any input shape,
/// from any number of contexts on its device at once.
#[derive(Debug)]
pub struct ConvPlan(*mut sys::foveal_conv_plan);

// SAFETY: a plan never changes, and belongs to no thread or context.
unsafe impl Send for ConvPlan {}
// SAFETY: as for Send.
unsafe impl Sync for ConvPlan {}

impl ConvPlan {
    /// On the context's device. The arguments are those of [`Context::conv`].
    pub fn new(
        context: &mut Context,
        weight: View<f32>,
        bias: Option<View<f32>>,
        options: &ConvOptions,
    ) -> Result<Self> {
        let raw = options.for_weight(weight)?;
        let mut call = Call::new(context);
        let (weight, bias) = (call.input(weight.untyped)?, call.optional_input(bias)?);
        let mut plan = ptr::null_mut();
        // SAFETY: the call keeps the tensors alive, and the plan copies them.
        check(unsafe {
            sys::foveal_conv_plan_create(call.context(), weight, bias, &raw, &mut plan)
        })?;
        Ok(Self(plan))
    }

    /// As [`Context::conv`], with the same result.
    pub fn run<T: Element>(&self, context: &mut Context, x: View<T>) -> Result<Array<f32>> {
        let mut call = Call::new(context);
        let x = call.input(x.untyped)?;
        // SAFETY: the call and the output keep the tensors alive.
        unsafe {
            let y = call.output(|spec| sys::foveal_conv_plan_query(self.0, x, spec))?;
            check(sys::foveal_conv_plan_run(call.context(), self.0, x, y.tensor))?;
            call.finish(y)
        }
    }
}

impl Drop for ConvPlan {
    fn drop(&mut self) {
        // SAFETY: nothing else holds the plan.
        unsafe { sys::foveal_conv_plan_destroy(self.0) };
    }
}
