//! Declares a struct of options, so that each field, its default and its setter are written once.

/// The struct is `non_exhaustive`, which lets it grow but rules out `..Default::default()` in other
/// crates. The setters take the place of that.
macro_rules! options {
    (
        $(#[$about:meta])*
        pub struct $name:ident $(<$lifetime:lifetime>)? {
            $($(#[$about_field:meta])* $field:ident: $type:ty = $default:expr,)*
        }
    ) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        pub struct $name $(<$lifetime>)? {
            $(
                $(#[$about_field])*
                #[doc = concat!("\n\nDefault: `", stringify!($default), "`.")]
                pub $field: $type,
            )*
        }

        impl $(<$lifetime>)? Default for $name $(<$lifetime>)? {
            fn default() -> Self {
                Self { $($field: $default),* }
            }
        }

        impl $(<$lifetime>)? $name $(<$lifetime>)? {
            $(
                $(#[$about_field])*
                #[must_use]
                pub fn $field(mut self, $field: $type) -> Self {
                    self.$field = $field;
                    self
                }
            )*
        }
    };
}

pub(crate) use options;
