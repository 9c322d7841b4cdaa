//! Failures, with the library's messages.

use std::ffi::CStr;
use std::fmt;

use crate::sys;

/// What went wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A shape or a value breaks a rule.
    InvalidArgument,
    /// The operation does not take this element type.
    InvalidType,
    /// The request is sound, but this version cannot serve it.
    Unsupported,
    /// Scratch or a result could not be allocated.
    OutOfMemory,
    /// No such GPU, no driver, or a build without CUDA.
    DeviceUnavailable,
    /// The CUDA driver reported a failure.
    DeviceError,
    /// A fault in foveal.
    InternalError,
}

/// A failure. Its text names the argument and the rule, and the context stays usable.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
}

/// A value or an [`Error`].
pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: String) -> Self {
        Self { kind, message }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub(crate) fn invalid<T>(message: String) -> Result<T> {
    Err(Error::new(ErrorKind::InvalidArgument, message))
}

pub(crate) fn check(status: i32) -> Result<()> {
    let kind = match status {
        sys::FOVEAL_OK => return Ok(()),
        sys::FOVEAL_INVALID_ARGUMENT => ErrorKind::InvalidArgument,
        sys::FOVEAL_INVALID_TYPE => ErrorKind::InvalidType,
        sys::FOVEAL_UNSUPPORTED => ErrorKind::Unsupported,
        sys::FOVEAL_OUT_OF_MEMORY => ErrorKind::OutOfMemory,
        sys::FOVEAL_DEVICE_UNAVAILABLE => ErrorKind::DeviceUnavailable,
        sys::FOVEAL_DEVICE_ERROR => ErrorKind::DeviceError,
        _ => ErrorKind::InternalError,
    };
    // SAFETY: the message is never null, and lives until this thread's next failure.
    let message = unsafe { CStr::from_ptr(sys::foveal_last_error()) };
    Err(Error::new(kind, message.to_string_lossy().into_owned()))
}

/// A size or a count as C takes it.
pub(crate) fn signed<Integer: TryFrom<usize>>(name: &str, value: usize) -> Result<Integer> {
    Integer::try_from(value).or_else(|_| invalid(format!("{name} is {value}, which is too large")))
}

/// A bound on areas or counts. Past C's range it bounds nothing more.
pub(crate) fn bound(value: usize) -> i64 {
    i64::try_from(value).unwrap_or(i64::MAX)
}
