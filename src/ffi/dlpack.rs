//! DLPack: tensors that frameworks hand to each other without a copy.

use std::ptr::NonNull;

use super::arg;
use super::array::{array_of, ndpress_array};
use super::error::{ndpress_error, ndpress_status};
use super::guard::{create, create_raw};
// The header only names these structs, so that it goes with any release of dlpack.h, or with none.
use crate::dlpack::{self, DLManagedTensor, DLManagedTensorVersioned};

/// ==== DLPack ====
///
/// Makes an array over a DLPack 1.x tensor in host memory, without a copy. It is read-only if the tensor is.
///
/// On success ndpress owns the tensor, and calls its deleter when `ndpress_buffer_borrow` would call `release`.
/// After a failure the tensor is still yours.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_from_dlpack(
    tensor: *mut DLManagedTensorVersioned,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || dlpack::import(NonNull::new(tensor).ok_or_else(|| arg::null("tensor"))?)) }
}

/// The same for a tensor from before DLPack 1.0. That cannot say whether it may be written, so the array is
/// read-only.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_from_dlpack_legacy(
    tensor: *mut DLManagedTensor,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || dlpack::import(NonNull::new(tensor).ok_or_else(|| arg::null("tensor"))?)) }
}

/// Makes a DLPack tensor that shares the array's elements, and is released through its own `deleter`. It keeps them
/// alive, and pinned as by `ndpress_array_pin`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_to_dlpack(
    array: *mut ndpress_array,
    out: *mut *mut DLManagedTensorVersioned,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create_raw(out, err, || dlpack::export(array_of(array, "array")?)) }
}

/// The same for a consumer from before DLPack 1.0. That cannot be told not to write, so a read-only array is
/// `NDPRESS_ERR_INVALID_STATE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_to_dlpack_legacy(
    array: *mut ndpress_array,
    out: *mut *mut DLManagedTensor,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create_raw(out, err, || dlpack::export(array_of(array, "array")?)) }
}
