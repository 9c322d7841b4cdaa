//! Options: Rust's fields over C's structs. Their defaults and ranges are the library's.

use std::fmt::Display;
use std::mem::{size_of, MaybeUninit};

use crate::array::View;
use crate::call::{Call, Tensor};
use crate::error::{bound, check, invalid, signed, Result};

pub(crate) const UNSET: f64 = crate::sys::FOVEAL_UNSET as f64;

/// A C struct, as its `_init` function fills it.
pub(crate) fn init<C>(init: unsafe extern "C" fn(*mut C, usize) -> i32) -> C {
    let mut c = MaybeUninit::uninit();
    // SAFETY: an `_init` function that succeeds writes every byte.
    unsafe {
        check(init(c.as_mut_ptr(), size_of::<C>())).expect("the library fits this crate's header");
        c.assume_init()
    }
}

/// A Rust value that stands for the C value, or tuple of them, of type `C`.
pub(crate) trait Field<C> {
    /// Only for what `_init` gives, whose pointers are null.
    fn from_c(c: C) -> Self;

    /// Any pointer in the result is valid for as long as the call.
    fn to_c<'call>(self, name: &str, call: &mut Call<'call>) -> Result<C>
    where
        Self: 'call;
}

/// Implements [`Field`] from its two functions.
macro_rules! fields {
    ($($rust:ty as $c:ty {
        from: |$default:pat_param| $from:expr,
        to: |$value:pat_param, $name:pat_param, $call:pat_param| $to:expr $(,)?
    })*) => {$(
        impl $crate::options::Field<$c> for $rust {
            fn from_c($default: $c) -> Self {
                $from
            }

            fn to_c<'call>(self, $name: &str, $call: &mut $crate::call::Call<'call>)
                -> $crate::Result<$c>
            where
                Self: 'call,
            {
                let $value = self;
                Ok($to)
            }
        }
    )*};
}

fields! {
    bool as i32 { from: |c| c != 0, to: |flag, _, _| flag.into() }
    bool as i64 { from: |c| c != 0, to: |flag, _, _| flag.into() }
    u8 as i32 { from: |c| c as u8, to: |number, _, _| number.into() }
    f64 as f64 { from: |c| c, to: |number, _, _| number }
    usize as i32 { from: |c| c as usize, to: |count, name, _| signed(name, count)? }
    usize as i64 { from: |c| c as usize, to: |count, _, _| bound(count) }
    (usize, usize) as (i32, i32) {
        from: |c| (c.0 as usize, c.1 as usize),
        to: |pair, name, _| (signed(name, pair.0)?, signed(name, pair.1)?),
    }
    Option<usize> as i64 {
        from: |c| (c != i64::MAX).then_some(c as usize),
        to: |most, _, _| most.map_or(i64::MAX, bound),
    }
    Option<f64> as f64 { from: |c| (c != 0.0).then_some(c), to: |size, _, _| size.unwrap_or(0.0) }
    &[f64] as [f64; 3] {
        from: |_| &[],
        to: |list, name, _| per_axis(name, list.iter().copied(), UNSET)?,
    }
    &[usize] as [i64; 3] {
        from: |_| &[],
        to: |list, name, _| per_axis(name, list.iter().copied().map(bound), 0)?,
    }
    &[i32] as (i32, *const i32) {
        from: |_| &[],
        to: |list, name, _| (signed(&format!("the length of {name}"), list.len())?, list.as_ptr()),
    }
    Option<View<'_, f32>> as Tensor { from: |_| None, to: |view, _, call| call.optional(view)? }
    Option<&[f32]> as Tensor {
        from: |_| None,
        to: |list, _, call| call.optional(list.map(|l| View::new(l, &[l.len()])).transpose()?)?,
    }
}

/// C's array, where `unset` fills what the list leaves.
fn per_axis<T: Copy + PartialEq + Display>(
    name: &str,
    list: impl Iterator<Item = T>,
    unset: T,
) -> Result<[T; 3]> {
    let mut entries = [unset; 3];
    for (axis, entry) in list.enumerate() {
        match entries.get_mut(axis) {
            Some(_) if entry == unset => {
                return invalid(format!("{name} holds {entry}, which is too small"))
            }
            Some(place) => *place = entry,
            None => return invalid(format!("{name} has more entries than a volume has axes")),
        }
    }
    Ok(entries)
}

/// C would pass over a third entry for an image.
pub(crate) fn require_spacing(spacing: &[f64], axes: usize) -> Result<()> {
    match spacing.len() {
        entries if entries == 0 || entries == axes => Ok(()),
        entries => invalid(format!("spacing has {entries} entries, but must have none or {axes}")),
    }
}

impl<T: Default> Field<()> for T {
    fn from_c((): ()) -> Self {
        T::default()
    }

    fn to_c<'call>(self, _: &str, _: &mut Call<'call>) -> Result<()>
    where
        Self: 'call,
    {
        Ok(())
    }
}

/// Declares an enum of C's constants. Its own default is the one that is zero.
macro_rules! choices {
    (
        $(#[$about:meta])*
        pub enum $name:ident { $($(#[$about_variant:meta])* $variant:ident = $constant:ident,)* }
    ) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        #[repr(i32)]
        pub enum $name {
            $($(#[$about_variant])* $variant = $crate::sys::$constant,)*
        }

        impl Default for $name {
            fn default() -> Self {
                $crate::options::Field::from_c(0)
            }
        }

        $crate::options::fields! {
            $name as i32 {
                from: |c| match c {
                    $($crate::sys::$constant => Self::$variant,)*
                    _ => unreachable!("the default is a choice that this crate has"),
                },
                to: |choice, _, _| choice as i32,
            }
        }
    };
}

/// What [`options!`] declares.
pub(crate) trait Options {
    type C;

    /// C's fields that Rust lacks keep their defaults.
    fn to_c<'call>(&self, call: &mut Call<'call>) -> Result<Self::C>
    where
        Self: 'call;
}

/// Declares a struct of options over a C struct and its `_init`. Each field is one of:
///
/// - `name: Type`, for C's field of that name;
/// - `name: Type => (a, b)`, for those fields of C's;
/// - `name: Type => ()`, which the operation itself reads.
///
/// `= value` may follow, for a default that C cannot give.
///
/// The struct is `non_exhaustive`, which lets it grow but rules out `..Default::default()` in other
/// crates. The setters take the place of that.
macro_rules! options {
    (
        $(#[$about:meta])*
        pub struct $name:ident $(<$lifetime:lifetime>)? ($c:ident, $init:ident) {$(
            $(#[$about_field:meta])*
            $field:ident: $type:ty $(=> ($($part:ident),*))? $(= $default:expr)?,
        )*}
    ) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        pub struct $name $(<$lifetime>)? {
            $($(#[$about_field])* pub $field: $type,)*
        }

        impl $(<$lifetime>)? Default for $name $(<$lifetime>)? {
            fn default() -> Self {
                let c = $crate::options::init($crate::sys::$init);
                Self {$(
                    $field: options!(@first $($default,)? $crate::options::Field::from_c(
                        options!(@first $(($(c.$part),*),)? c.$field)
                    )),
                )*}
            }
        }

        impl $(<$lifetime>)? $crate::options::Options for $name $(<$lifetime>)? {
            type C = $crate::sys::$c;

            fn to_c<'call>(&self, call: &mut $crate::call::Call<'call>) -> $crate::Result<Self::C>
            where
                Self: 'call,
            {
                let mut c = $crate::options::init($crate::sys::$init);
                $(
                    options!(@first $(($(c.$part),*),)? c.$field) =
                        $crate::options::Field::to_c(self.$field, stringify!($field), call)?;
                )*
                Ok(c)
            }
        }

        impl $(<$lifetime>)? $name $(<$lifetime>)? {$(
            $(#[$about_field])*
            #[must_use]
            pub fn $field(mut self, $field: $type) -> Self {
                self.$field = $field;
                self
            }
        )*}
    };
    (@first $first:expr $(, $unused:expr)?) => { $first };
}

pub(crate) use {choices, fields, options};
