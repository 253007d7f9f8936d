//! Status codes and the error handle.

use std::ffi::c_char;
use std::ptr;

use super::arg;
use super::bytes::Text;
use super::guard::{free, peek};
use crate::error::{Error, ErrorKind, Result};

/// The outcome of a call: `NDPRESS_OK`, or one of `NDPRESS_ERR_*`. A later release may add more.
pub type ndpress_status = i32;

/// `ndpress_status`: success.
pub const NDPRESS_OK: ndpress_status = 0;
/// An argument is NULL, out of range or malformed, or disagrees with another.
pub const NDPRESS_ERR_INVALID_ARGUMENT: ndpress_status = 1;
/// No codec, option, tensor or variable has that name.
pub const NDPRESS_ERR_NOT_FOUND: ndpress_status = 2;
/// A well-formed request or file that ndpress, or the chosen codec or format, does not handle.
pub const NDPRESS_ERR_UNSUPPORTED: ndpress_status = 3;
/// The destination is too short.
pub const NDPRESS_ERR_TOO_SMALL: ndpress_status = 4;
/// The handle's state forbids the call, such as compressing twice or writing to read-only memory.
pub const NDPRESS_ERR_INVALID_STATE: ndpress_status = 5;
/// A payload or a file is damaged, cut short or inconsistent.
pub const NDPRESS_ERR_CORRUPT: ndpress_status = 6;
/// The input is past the context's `max_bytes`, or past a fixed limit on size, rank, nesting or count.
pub const NDPRESS_ERR_LIMIT: ndpress_status = 7;
/// An allocation failed.
pub const NDPRESS_ERR_OUT_OF_MEMORY: ndpress_status = 8;
/// The operating system, or a read or write callback, reported a failure.
pub const NDPRESS_ERR_IO: ndpress_status = 9;
/// A progress callback asked to stop.
pub const NDPRESS_ERR_CANCELLED: ndpress_status = 10;
/// A user's codec failed or broke its contract.
pub const NDPRESS_ERR_CODEC: ndpress_status = 11;
/// A bug in ndpress.
pub const NDPRESS_ERR_INTERNAL: ndpress_status = 12;

const STATUSES: [(ErrorKind, ndpress_status); 12] = [
    (ErrorKind::InvalidArgument, NDPRESS_ERR_INVALID_ARGUMENT),
    (ErrorKind::NotFound, NDPRESS_ERR_NOT_FOUND),
    (ErrorKind::Unsupported, NDPRESS_ERR_UNSUPPORTED),
    (ErrorKind::TooSmall, NDPRESS_ERR_TOO_SMALL),
    (ErrorKind::InvalidState, NDPRESS_ERR_INVALID_STATE),
    (ErrorKind::Corrupt, NDPRESS_ERR_CORRUPT),
    (ErrorKind::Limit, NDPRESS_ERR_LIMIT),
    (ErrorKind::OutOfMemory, NDPRESS_ERR_OUT_OF_MEMORY),
    (ErrorKind::Io, NDPRESS_ERR_IO),
    (ErrorKind::Cancelled, NDPRESS_ERR_CANCELLED),
    (ErrorKind::Codec, NDPRESS_ERR_CODEC),
    (ErrorKind::Internal, NDPRESS_ERR_INTERNAL),
];

/// A failure: its status, and a message that names the cause. It never changes.
pub struct ndpress_error {
    status: ndpress_status,
    message: Text,
    os_code: i32,
    path: Option<Text>,
}

impl ndpress_error {
    fn new(status: ndpress_status, message: &str) -> Self {
        // A NUL would cut the C string short.
        Self { status, message: Text::new(message.replace('\0', "\\0")), os_code: 0, path: None }
    }

    /// Hands this to the caller, who may decline it with a NULL `err`, and returns its status.
    pub(super) unsafe fn report(self, err: *mut *mut Self) -> ndpress_status {
        let status = self.status;
        if !err.is_null() {
            // SAFETY: the caller passes on the `err` that it was given.
            unsafe { err.write(Box::into_raw(Box::new(self))) };
        }
        status
    }
}

impl From<&Error> for ndpress_error {
    fn from(error: &Error) -> Self {
        let known = STATUSES.iter().find(|(kind, _)| *kind == error.kind());
        Self {
            os_code: error.os_code().unwrap_or(0),
            path: error.path().map(|path| Text::new(path.as_os_str().as_encoded_bytes())),
            ..Self::new(known.map_or(NDPRESS_ERR_INTERNAL, |pair| pair.1), &error.to_string())
        }
    }
}

/// Runs the user's callback `name`, and takes over the error that it may leave. An unknown status becomes `otherwise`.
pub(super) fn call_back(
    name: &str,
    otherwise: ErrorKind,
    call: impl FnOnce(*mut *mut ndpress_error) -> ndpress_status,
) -> Result<()> {
    let mut err = ptr::null_mut();
    let status = call(&mut err);
    // SAFETY: a callback leaves NULL, or an error from this library that is now ours.
    let left = (!err.is_null()).then(|| unsafe { Box::from_raw(err) });
    if status == NDPRESS_OK {
        return Ok(());
    }
    let kind = STATUSES.iter().find(|pair| pair.1 == status).map_or(otherwise, |pair| pair.0);
    Err(match left {
        Some(left) => Error::new(kind, String::from_utf8_lossy(left.message.as_bytes())),
        None => Error::new(kind, format!("the {name} callback failed with status {status}")),
    })
}

/// ==== Errors ====
///
/// The message: one line that says what was found and what was needed. Its wording may change between releases.
/// For a NULL `err` it is "".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_error_message(err: *const ndpress_error) -> *const c_char {
    // SAFETY: the caller keeps the header's rules.
    unsafe { err.as_ref() }.map_or(c"".as_ptr(), |err| err.message.as_ptr())
}

/// The status that the failed call returned. For a NULL `err` it is `NDPRESS_OK`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_error_status(err: *const ndpress_error) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(err, |err| err.status) }
}

/// The operating system's own number for the failure, such as an `errno`, or 0 if it did not come from there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_error_os_code(err: *const ndpress_error) -> i32 {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(err, |err| err.os_code) }
}

/// The path of the file or folder that the failure concerns, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_error_path(err: *const ndpress_error) -> *const c_char {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(err, |err| err.path.as_ref().map_or(ptr::null(), Text::as_ptr)) }
}

/// Lets a callback fail with a message: `return ndpress_error_set(err, NDPRESS_ERR_CORRUPT, "no magic number");`
///
/// Stores a new error with a copy of `message` in `*err`, unless `err` is NULL, and returns `status`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_error_set(
    err: *mut *mut ndpress_error,
    status: ndpress_status,
    message: *const c_char,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        let message = arg::raw_text(message, usize::MAX, "message").unwrap_or_default();
        ndpress_error::new(status, &String::from_utf8_lossy(message)).report(err)
    }
}

/// Releases an error, and with it its message.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_error_free(err: *mut ndpress_error) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { free(err) }
}
