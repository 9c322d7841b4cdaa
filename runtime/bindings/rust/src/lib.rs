//! Finds, splits, measures and looks at the objects in images, on CPUs and NVIDIA GPUs.
//!
//! Operations are methods of a [`Context`]. They read a [`View`] of a slice, and return an
//! [`Array`]. Leading axes are always a batch. The header `foveal.h` defines every result.
//! Options start from their `default()`, and have a setter of each field's name. Their defaults and
//! ranges are the header's, unless a field says otherwise.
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
mod distance;
mod error;
mod filters;
mod foveation;
mod label;
mod measure;
mod options;
mod quantile;
mod regions;
mod spot;
mod sys;
mod table;

pub use array::*;
pub use cleanup::*;
pub use context::*;
pub use conv::*;
pub use distance::*;
pub use error::*;
pub use filters::*;
pub use foveation::*;
pub use label::*;
pub use measure::*;
pub use quantile::*;
pub use regions::*;
pub use spot::*;
