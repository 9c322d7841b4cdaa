//! Slices with shapes: borrowed for inputs, and owned for results.

use std::alloc;
use std::fmt::Debug;
use std::marker::PhantomData;
use std::mem::size_of;
use std::os::raw::c_void;

use crate::error::{invalid, signed, Error, ErrorKind, Result};
use crate::options::choices;
use crate::sys;

const MAX_RANK: usize = sys::FOVEAL_MAX_RANK as usize;

pub(crate) mod sealed {
    /// Zero bytes are a value of each of these types.
    pub trait Number: Copy {
        const CODE: i32;

        /// The error is an integer that `f64` does not hold.
        fn held_by_f64(self) -> Result<f64, i128>;

        /// Of a value that this type holds.
        fn from_held_f64(value: f64) -> Self;
    }
}

/// A type that an array can hold. Operations take each at its own value.
pub trait Element: sealed::Number {
    /// The type of results that are real numbers: `f64` for itself and for integers of 32 or 64
    /// bits, and otherwise `f32`.
    type Real: Element + Debug + PartialOrd + Into<f64>;
}

/// `as`, which does not go between `bool` and floats.
macro_rules! cast {
    ($value:expr, FOVEAL_BOOL, f64 => $to:ty) => {
        $value != 0.0
    };
    ($value:expr, FOVEAL_BOOL, $from:ty => $to:ty) => {
        u8::from($value) as $to
    };
    ($value:expr, $code:ident, $from:ty => $to:ty) => {
        $value as $to
    };
}

macro_rules! elements {
    ($($type:ty: $code:ident => $real:ty,)*) => {$(
        impl sealed::Number for $type {
            const CODE: i32 = sys::$code;

            fn held_by_f64(self) -> std::result::Result<f64, i128> {
                let whole = self as i128;
                let real = cast!(self, $code, $type => f64);
                let is_held = Self::CODE == sys::FOVEAL_FLOAT || real as i128 == whole;
                is_held.then_some(real).ok_or(whole)
            }

            fn from_held_f64(value: f64) -> Self {
                cast!(value, $code, f64 => $type)
            }
        }
        impl Element for $type {
            type Real = $real;
        }
    )*};
}

elements! {
    bool: FOVEAL_BOOL => f32,
    i8: FOVEAL_INT => f32,
    u8: FOVEAL_UINT => f32,
    i16: FOVEAL_INT => f32,
    u16: FOVEAL_UINT => f32,
    i32: FOVEAL_INT => f64,
    u32: FOVEAL_UINT => f64,
    i64: FOVEAL_INT => f64,
    u64: FOVEAL_UINT => f64,
    f32: FOVEAL_FLOAT => f32,
    f64: FOVEAL_FLOAT => f64,
}

choices! {
    /// Where the channel axis is.
    pub enum Layout {
        /// Before the spatial axes.
        ChannelsFirst = FOVEAL_CHANNELS_FIRST,
        /// After them, as image decoders give it.
        ChannelsLast = FOVEAL_CHANNELS_LAST,
        /// There is none: `[H, W]`, or a batch `[N, H, W]`. Not for convolutions.
        Grey = FOVEAL_GREY,
    }
}

/// A view without its Rust type. Every element that it describes lies in the `bytes` at `data`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Untyped<'a> {
    pub data: *const c_void,
    pub bytes: usize,
    pub dtype: sys::foveal_dtype,
    pub rank: usize,
    pub shape: [i64; MAX_RANK],
    pub strides: Option<[i64; MAX_RANK]>,
    lifetime: PhantomData<&'a [u8]>,
}

impl Untyped<'_> {
    /// The elements of one image, whose `axes` come last but for `channel_axes`.
    pub fn pixels(&self, axes: usize, channel_axes: usize) -> i64 {
        let sides = self.shape[..self.rank].iter().rev().skip(channel_axes).take(axes);
        sides.fold(1, |count, &side| count.saturating_mul(side))
    }

    /// Only the type and the shape, which borrow nothing.
    pub fn without_elements(self) -> Untyped<'static> {
        let Self { dtype, rank, shape, strides, .. } = self;
        let data = std::ptr::null();
        Untyped { data, bytes: 0, dtype, rank, shape, strides, lifetime: PhantomData }
    }
}

// SAFETY: it is a shared borrow of plain numbers.
unsafe impl Send for Untyped<'_> {}
// SAFETY: as for Send.
unsafe impl Sync for Untyped<'_> {}

/// A slice with a shape, outermost axis first.
#[derive(Clone, Copy, Debug)]
pub struct View<'a, T> {
    pub(crate) untyped: Untyped<'a>,
    element: PhantomData<&'a [T]>,
}

fn per_axis(name: &str, values: &[usize]) -> Result<[i64; MAX_RANK]> {
    if values.len() > MAX_RANK {
        return invalid(format!("{name} has {} axes, but may have {MAX_RANK}", values.len()));
    }
    let mut padded = [0; MAX_RANK];
    for (target, &value) in padded.iter_mut().zip(values) {
        *target = signed("an extent or a stride", value)?;
    }
    Ok(padded)
}

fn element_count(shape: &[usize]) -> usize {
    shape.iter().fold(1, |count, &extent| count.saturating_mul(extent))
}

impl<'a, T: Element> View<'a, T> {
    /// All of `data`, in row-major order.
    pub fn new(data: &'a [T], shape: &[usize]) -> Result<Self> {
        let (wanted, given) = (element_count(shape), data.len());
        if wanted != given {
            return invalid(format!(
                "shape {shape:?} needs {wanted} elements, but the slice has {given}"
            ));
        }
        Self::of_checked_slice(data, shape, None)
    }

    /// Part of `data`, such as an image with padded rows. Strides count elements, and may be zero.
    pub fn strided(data: &'a [T], shape: &[usize], strides: &[usize]) -> Result<Self> {
        if strides.len() != shape.len() {
            return invalid(format!("strides {strides:?} must have the axes of shape {shape:?}"));
        }
        let span = match element_count(shape) {
            0 => 0,
            _ => shape.iter().zip(strides).fold(1, |span: usize, (extent, stride)| {
                span.saturating_add((extent - 1).saturating_mul(*stride))
            }),
        };
        match data.get(..span) {
            Some(part) => Self::of_checked_slice(part, shape, Some(per_axis("strides", strides)?)),
            None => invalid(format!(
                "shape {shape:?} with strides {strides:?} needs {span} elements, but the slice has {}",
                data.len()
            )),
        }
    }

    fn of_checked_slice(
        data: &'a [T],
        shape: &[usize],
        strides: Option<[i64; MAX_RANK]>,
    ) -> Result<Self> {
        let untyped = Untyped {
            data: data.as_ptr().cast(),
            bytes: std::mem::size_of_val(data),
            dtype: sys::foveal_dtype {
                code: T::CODE as u8,
                bits: 8 * size_of::<T>() as u8,
                lanes: 1,
            },
            rank: shape.len(),
            shape: per_axis("shape", shape)?,
            strides,
            lifetime: PhantomData,
        };
        Ok(Self { untyped, element: PhantomData })
    }
}

/// A result: dense elements in row-major order, and their shape.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Array<T> {
    data: Vec<T>,
    shape: Vec<usize>,
}

impl<T: Element> Array<T> {
    /// The extents, outermost first. A single number has none.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The elements.
    pub fn as_slice(&self) -> &[T] {
        &self.data
    }

    /// The elements, without a copy.
    pub fn into_vec(self) -> Vec<T> {
        self.data
    }

    /// As the input of another operation.
    pub fn view(&self) -> View<'_, T> {
        View::new(&self.data, &self.shape).expect("a result's shape fits its elements")
    }

    /// Unlike `vec!`, this reports a result that is too large rather than abort.
    pub(crate) fn zeros(spec: &sys::foveal_spec) -> Result<Self> {
        let shape: Vec<_> = spec.shape[..spec.ndim as usize].iter().map(|&n| n as usize).collect();
        let count = element_count(&shape);
        if count == 0 {
            return Ok(Self { data: Vec::new(), shape });
        }
        let memory = alloc::Layout::array::<T>(count).map_or(std::ptr::null_mut(), |layout| {
            // SAFETY: the layout is not empty.
            unsafe { alloc::alloc_zeroed(layout) }
        });
        if memory.is_null() {
            let message = format!("could not allocate a result of shape {shape:?}");
            return Err(Error::new(ErrorKind::OutOfMemory, message));
        }
        // SAFETY: the global allocator gave room for exactly `count` elements, and zero is a value.
        Ok(Self { data: unsafe { Vec::from_raw_parts(memory.cast(), count, count) }, shape })
    }

    pub(crate) fn try_map<U>(self, convert: impl FnMut(T) -> Result<U>) -> Result<Array<U>> {
        let data = self.data.into_iter().map(convert).collect::<Result<_>>()?;
        Ok(Array { data, shape: self.shape })
    }

    pub(crate) fn as_mut_ptr(&mut self) -> *mut c_void {
        self.data.as_mut_ptr().cast()
    }

    /// Keeps the first `extent` entries along an axis.
    pub(crate) fn truncate(&mut self, axis: usize, extent: usize) {
        let inner = element_count(&self.shape[axis + 1..]);
        let blocks = self.data.chunks((self.shape[axis] * inner).max(1));
        self.data = blocks.flat_map(|block| &block[..extent * inner]).copied().collect();
        self.shape[axis] = extent;
    }
}
