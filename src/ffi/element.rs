//! Reading and writing an array's elements.

use std::ffi::c_void;

use super::arg;
use super::array::{array_of, ndpress_array};
use super::bytes::ndpress_bytes;
use super::dtype::{ndpress_dtype, ndpress_order, order_from};
use super::error::{ndpress_error, ndpress_status};
use super::guard::{answer, create, guard, peek};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::runtime::lock;

/// The one element of type `dtype` at `value`.
pub(super) unsafe fn scalar(dtype: ndpress_dtype, value: *const c_void) -> Result<Scalar> {
    let dtype = DType::from_code(dtype)?;
    // SAFETY: the caller passes on NULL or one element of that type.
    Ok(Scalar::load(dtype, unsafe { arg::bytes(value, dtype.width()?, "value") }?))
}

/// ==== Elements ====
///
/// All of these work on a compressed array too. Reading decodes it once, into a cache, and leaves it compressed.
/// Writing decompresses it in place.
///
/// Copies the elements to the start of `dst`, in `order`. A `dst_len` below `ndpress_array_nbytes` is
/// `NDPRESS_ERR_TOO_SMALL`, and nothing is written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_copy_to(
    array: *const ndpress_array,
    order: ndpress_order,
    dst: *mut c_void,
    dst_len: usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || array_of(array, "array")?.copy_to(order_from(order)?, arg::bytes_mut(dst, dst_len, "dst")?))
    }
}

/// Stores one element at `value`, which has the type `dtype`. It converts as `ndpress_array_convert` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_get(
    array: *const ndpress_array,
    index: *const i64,
    rank: usize,
    dtype: ndpress_dtype,
    value: *mut c_void,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            let (array, dtype) = (array_of(array, "array")?, DType::from_code(dtype)?);
            let value = arg::bytes_mut(value, dtype.width()?, "value")?;
            array.get(&arg::sizes(index, rank, "index")?)?.store(dtype, value);
            Ok(())
        })
    }
}

/// Sets one element from `value`, which has the type `dtype`. It converts as `ndpress_array_convert` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_set(
    array: *mut ndpress_array,
    index: *const i64,
    rank: usize,
    dtype: ndpress_dtype,
    value: *const c_void,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || array_of(array, "array")?.set(&arg::sizes(index, rank, "index")?, scalar(dtype, value)?)) }
}

/// Gives one string of an `NDPRESS_UTF8` array, as text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_get_string(
    array: *const ndpress_array,
    index: *const i64,
    rank: usize,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            ndpress_bytes::text(array_of(array, "array")?.get_string(&arg::sizes(index, rank, "index")?)?)
        })
    }
}

/// Gives the address of the element whose indices are all zero, without a copy; the strides lead to the others. It
/// is NULL for an empty array. A compressed array is first decompressed in place, and strings are refused.
///
/// The address is valid until this handle is unpinned or freed, and meanwhile the buffer cannot be compressed in
/// place. Write through it only if the array is writable, and do not let its use race with a call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_pin(
    array: *mut ndpress_array,
    data: *mut *mut c_void,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        answer((data, "data"), err, || {
            let handle = arg::handle(array, "array")?;
            let pinned = handle.array.pin()?;
            let first = if handle.array.is_empty() { std::ptr::null_mut() } else { pinned.first_element().cast() };
            *lock(&handle.pin) = Some(pinned);
            Ok(first)
        })
    }
}

/// Ends the effect of every `ndpress_array_pin` on this handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_unpin(array: *mut ndpress_array) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(array, |handle| *lock(&handle.pin) = None) }
}
