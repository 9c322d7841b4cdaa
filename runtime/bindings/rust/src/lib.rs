//! Labelling, convolution, quantiles, pyramids and foveated sampling, on CPUs and NVIDIA GPUs.
//!
//! Operations are methods of a [`Context`]. They read a [`View`] of a slice, and return an
//! [`Array`]. Leading axes are always a batch. The header `foveal.h` defines every result.
//! Options start from their `default()`, and have a setter of each field's name.
//!
//! ```
//! use foveal::{Context, LabelOptions, View};
//!
//! let pixels: [u8; 8] = [0, 0, 0, 1, 1, 0, 1, 0];
//! let options = LabelOptions::default().connectivity(4).stats(true);
//! let found = Context::cpu()?.label(View::new(&pixels, &[2, 4])?, &options)?;
//! assert_eq!(found.labels.as_slice(), [0, 0, 0, 1, 2, 0, 3, 0]);
//! # Ok::<(), foveal::Error>(())
//! ```
#![warn(missing_docs, unsafe_op_in_unsafe_fn, clippy::undocumented_unsafe_blocks)]

mod array;
mod call;
mod cleanup;
mod context;
mod conv;
mod error;
mod foveation;
mod label;
mod options;
mod quantile;
mod spot;
mod sys;
mod table;

pub use array::{Array, Element, Layout, View};
pub use cleanup::{CleanupOptions, FillHolesOptions};
pub use context::{version, Context};
pub use conv::{Activation, ConvOptions, ConvPlan, Padding, PaddingMode};
pub use error::{Error, ErrorKind, Result};
pub use foveation::{gaze, FoveateMode, FoveateOptions, Pyramid, PyramidKind, PyramidOptions};
pub use label::{Components, Foreground, Intensities, LabelOptions, Stats};
pub use quantile::{NanPolicy, QuantileMethod, QuantileOptions};
pub use spot::{SpotOptions, SpotThreshold, Spots};
