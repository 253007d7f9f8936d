//! Where a task reads and writes.

use std::ffi::{c_char, c_void};

use super::bytes::ndpress_bytes;
use super::io::{ndpress_fetch_fn, ndpress_read_at_fn, ndpress_read_fn, ndpress_write_fn};
use super::release::{Loan, NDPRESS_READ_ONLY};
use super::{arg, io};
use crate::error::{Result, error};
use crate::format::{Input, Output};

/// What a task reads. Set just one of `path`, `data`, `read`, `read_at` and `fetch`. None is used after the call.
#[repr(C)]
pub struct ndpress_input {
    pub struct_size: usize,
    /// A file or a folder.
    pub path: *const c_char,
    /// A file of `len` bytes in memory.
    pub data: *const c_void,
    /// Bytes that come once and in order, as from a pipe.
    pub read: ndpress_read_fn,
    /// `len` bytes that can be read in any order.
    pub read_at: ndpress_read_at_fn,
    /// `len` bytes that are slow to ask for, as for `ndpress_reader_open_remote`.
    pub fetch: ndpress_fetch_fn,
    pub len: u64,
    /// Is passed to the callback.
    pub user: *mut c_void,
}

/// What a task writes. Set just one of `path`, `bytes` and `write`. A folder needs a path.
#[repr(C)]
pub struct ndpress_output {
    pub struct_size: usize,
    /// A file or a folder, which appears only when it is complete.
    pub path: *const c_char,
    /// Memory: if the task succeeds, `*bytes` becomes the file, which is yours to free.
    pub bytes: *mut *mut ndpress_bytes,
    /// Something that takes the bytes once and in order.
    pub write: ndpress_write_fn,
    /// Is passed to the callback.
    pub user: *mut c_void,
}

// SAFETY: it is `repr(C)`, and zeros are valid.
unsafe impl arg::Growing for ndpress_input {
    /// cbindgen:ignore
    const FIRST_SIZE: usize = arg::size_through!(Self, user: *mut c_void);
}

// SAFETY: it is `repr(C)`, and zeros are valid.
unsafe impl arg::Growing for ndpress_output {
    /// cbindgen:ignore
    const FIRST_SIZE: usize = arg::size_through!(Self, user: *mut c_void);
}

/// # Safety
/// `input` is NULL or as the header says, and the result is dropped before the caller's call returns.
pub(super) unsafe fn input_of(input: *const ndpress_input, name: &str) -> Result<Input> {
    // SAFETY: the caller vouches for the struct and for what it points to. There is nothing to release.
    unsafe {
        let ndpress_input { path, data, read, read_at, fetch, len, user, .. } = arg::sized(input, name)?;
        Loan::offer(None, user, |loan| match (path.is_null(), data.is_null(), read, read_at, fetch) {
            (false, true, None, None, None) => Ok(Input::path(arg::path(path)?)),
            (true, false, None, None, None) => {
                let len = usize::try_from(len).unwrap_or(usize::MAX);
                Ok(Input::memory(loan.memory(data, len, NDPRESS_READ_ONLY)?))
            }
            (true, true, Some(_), None, None) => io::stream_input(read, loan),
            (true, true, None, Some(_), None) => io::positioned_input(len, read_at, loan),
            (true, true, None, None, Some(_)) => io::remote_input(len, fetch, loan),
            _ => Err(error!(InvalidArgument, "`{name}` must have just one of path, data, read, read_at and fetch")),
        })
    }
}

/// Also returns the place for an output in memory, or NULL.
///
/// # Safety
/// As for [`input_of`].
pub(super) unsafe fn output_of(output: *const ndpress_output) -> Result<(Output, *mut *mut ndpress_bytes)> {
    // SAFETY: the caller vouches for the struct and for what it points to. There is nothing to release.
    unsafe {
        let ndpress_output { path, bytes, write, user, .. } = arg::sized(output, "output")?;
        arg::put(bytes, std::ptr::null_mut());
        let output = match (path.is_null(), bytes.is_null(), write) {
            (false, true, None) => Output::path(arg::path(path)?),
            (true, false, None) => Output::memory(),
            (true, true, Some(_)) => Loan::offer(None, user, |loan| io::stream_output(write, loan))?,
            _ => return Err(error!(InvalidArgument, "`output` must have just one of path, bytes and write")),
        };
        Ok((output, bytes))
    }
}
