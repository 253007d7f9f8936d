//! Buffers.

use std::ffi::c_void;

use super::arg;
use super::dtype::ndpress_dtype;
use super::error::{ndpress_error, ndpress_status};
use super::guard::{create, free, peek};
use super::release::{Loan, ndpress_access, ndpress_release_fn};
use crate::array::Buffer;
use crate::dtype::DType;
use crate::error::Result;
use crate::memory::Memory;

/// A flat run of elements of one type, plain or compressed, which arrays share. Every call on a buffer, `_free`
/// aside, is safe from several threads at once.
pub struct ndpress_buffer(Buffer);

impl From<Buffer> for ndpress_buffer {
    fn from(buffer: Buffer) -> Self {
        Self(buffer)
    }
}

/// The buffer behind a `buffer` argument.
pub(super) unsafe fn buffer_of<'a>(buffer: *const ndpress_buffer) -> Result<&'a Buffer> {
    // SAFETY: the caller passes on NULL or a live handle.
    Ok(&unsafe { arg::handle(buffer, "buffer") }?.0)
}

/// ==== Buffers ====
///
/// Most programs need only arrays. To read or write a buffer's elements, use `ndpress_array_from_buffer`.
///
/// Makes a buffer of `count` zeros, or empty strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_buffer_zeros(
    dtype: ndpress_dtype,
    count: i64,
    out: *mut *mut ndpress_buffer,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || Buffer::zeros(DType::from_code(dtype)?, arg::size(count, "count")?)) }
}

/// Makes a buffer with a copy of `src`, which holds whole elements of a fixed width.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_buffer_from_elements(
    dtype: ndpress_dtype,
    src: *const c_void,
    src_len: usize,
    out: *mut *mut ndpress_buffer,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || Buffer::new(DType::from_code(dtype)?, Memory::copy_of(arg::bytes(src, src_len, "src")?)?))
    }
}

/// Makes a buffer over your memory, without a copy. `data` holds whole elements of a fixed width.
///
/// The memory must stay valid until `release(user)` is called, which is when the last buffer or array that shares
/// it is freed, or is compressed in place. Meanwhile you may change it, but not during a call that uses it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_buffer_borrow(
    dtype: ndpress_dtype,
    data: *const c_void,
    data_len: usize,
    access: ndpress_access,
    release: ndpress_release_fn,
    user: *mut c_void,
    out: *mut *mut ndpress_buffer,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules, and the contract above.
    unsafe {
        create(out, err, || {
            Loan::offer(release, user, |loan| {
                Buffer::new(DType::from_code(dtype)?, loan.memory(data, data_len, access)?)
            })
        })
    }
}

/// The element type, also when compressed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_buffer_dtype(buffer: *const ndpress_buffer) -> ndpress_dtype {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(buffer, |buffer| buffer.0.dtype().code()) }
}

/// The number of elements, also when compressed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_buffer_count(buffer: *const ndpress_buffer) -> i64 {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(buffer, |buffer| buffer.0.len() as i64) }
}

/// Whether the buffer is compressed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_buffer_is_compressed(buffer: *const ndpress_buffer) -> bool {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(buffer, |buffer| buffer.0.is_compressed()) }
}

/// Releases a buffer handle. Arrays over the buffer keep its elements alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_buffer_free(buffer: *mut ndpress_buffer) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { free(buffer) }
}
