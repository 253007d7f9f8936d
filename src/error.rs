//! The one error type of the library.

use std::path::{Path, PathBuf};
use std::{fmt, io};

/// The result of a fallible call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The class of a failure. The [`Error`]'s message has the particulars.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument is out of range, malformed, or disagrees with another.
    InvalidArgument,
    /// No codec, option, tensor or variable has that name.
    NotFound,
    /// A well-formed request or file that ndpress, or the chosen codec or format, does not handle.
    Unsupported,
    /// The destination is too short.
    TooSmall,
    /// The object's state forbids the call, such as compressing twice or writing to read-only memory.
    InvalidState,
    /// Encoded bytes or a file are damaged, cut short or inconsistent.
    Corrupt,
    /// The input is past `max_bytes` or one of the fixed [`limits`](crate::limits).
    Limit,
    /// An allocation failed.
    OutOfMemory,
    /// The operating system, or a read or write callback, reported a failure.
    Io,
    /// A progress callback asked to stop.
    Cancelled,
    /// A user's codec failed or broke its contract.
    Codec,
    /// A bug in ndpress.
    Internal,
}

/// A way out of a failure, which each front end puts in its own terms, such as a flag.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Remedy {
    /// Open the archive with the option `salvage`.
    Salvage,
    /// Pick one tensor.
    ChooseTensor,
    /// Name the input's format.
    NameFormat,
    /// Name the output's format.
    NameOutputFormat,
    /// A pattern matches nothing: list the input, to see its names.
    ListNames,
    /// The request contradicts itself, or would harm the input: change it.
    ChangeRequest,
    /// The archive is stored against a base, which is missing or is another: give the one that the message names.
    GiveBase,
}

/// A failure: its class, and a message that names the cause.
#[derive(Debug, Clone, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    kind: ErrorKind,
    io_kind: Option<io::ErrorKind>,
    os_code: Option<i32>,
    path: Option<PathBuf>,
    remedy: Option<Remedy>,
    message: String,
}

impl Error {
    /// Makes an error, for example in a user's [`Codec`](crate::Codec).
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, io_kind: None, os_code: None, path: None, remedy: None, message: message.into() }
    }

    /// The class of the failure.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What the operating system reported, if the failure came from there.
    pub fn io_kind(&self) -> Option<io::ErrorKind> {
        self.io_kind
    }

    /// The operating system's own number for the failure, such as an `errno`, if it came from there.
    pub fn os_code(&self) -> Option<i32> {
        self.os_code
    }

    /// The file or folder that the failure concerns, if there is one.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// The way out, if there is one that a front end can name.
    pub fn remedy(&self) -> Option<Remedy> {
        self.remedy
    }

    pub(crate) fn with_remedy(self, remedy: Remedy) -> Self {
        Self { remedy: Some(remedy), ..self }
    }

    /// Names the file or folder that the failure concerns, unless it names one already.
    pub(crate) fn at_path(self, path: &Path) -> Self {
        if self.path.is_some() {
            return self;
        }
        Self { path: Some(path.to_owned()), ..self.within(path.display().to_string().escape_debug()) }
    }

    /// Puts `place: ` before the message.
    #[must_use]
    pub fn within(mut self, place: impl fmt::Display) -> Self {
        self.message = format!("{place}: {}", self.message);
        self
    }
}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        // Our own errors travel through `Read` and `Write` wrapped in an `io::Error`.
        error.downcast::<Self>().unwrap_or_else(|error| Self {
            io_kind: Some(error.kind()),
            os_code: error.raw_os_error(),
            ..Self::new(ErrorKind::Io, error.to_string())
        })
    }
}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        Self::other(error)
    }
}

/// For `map_err`: makes an [`Error`] that names a path.
pub(crate) fn at_path<E: Into<Error>>(path: &Path) -> impl FnOnce(E) -> Error {
    move |error| error.into().at_path(path)
}

/// `error!(Corrupt, "format {arguments}")` makes an [`Error`] of that kind.
///
/// Quote names that come from users or files with `{name:?}`, which escapes control characters.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+))
    };
}

/// `ensure!(condition, Corrupt, "format {arguments}")` returns that error unless the condition holds.
macro_rules! ensure {
    ($condition:expr, $kind:ident, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::error!($kind, $($message)+));
        }
    };
}

pub(crate) use {ensure, error};
