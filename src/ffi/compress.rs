//! ND4J's compressor: compressed arrays and buffers.

use std::ffi::c_void;

use super::arg;
use super::array::{array_of, arrays_of, ndpress_array};
use super::buffer::{buffer_of, ndpress_buffer};
use super::codec::{coder, ndpress_codec};
use super::dtype::{ndpress_dtype, ndpress_order, optional_dtype, order_from};
use super::error::{ndpress_error, ndpress_status};
use super::guard::{create, guard};
use crate::array::Array;
use crate::dtype::DType;

/// ==== Compressing arrays and buffers ====
///
/// A compressed array keeps its type, shape and order, and knows how to decode itself. Compressing it again is
/// `NDPRESS_ERR_INVALID_STATE`. Lossless codecs also take strings.
///
/// Makes a compressed copy, dense in the array's own order. Views are fine.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_compress(
    array: *const ndpress_array,
    codec: *const ndpress_codec,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || coder(codec)?.compress(array_of(array, "array")?)) }
}

/// Swaps the array's elements for their payload. A view, or a pinned array, is `NDPRESS_ERR_INVALID_STATE`.
///
/// Views of the array stay attached, and read what the payload decodes to. Borrowed memory is released, not written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_compress_in_place(
    array: *mut ndpress_array,
    codec: *const ndpress_codec,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || coder(codec)?.compress_in_place(array_of(array, "array")?)) }
}

/// Makes a plain array of type `dtype`, or of the original type for `NDPRESS_NO_DTYPE`. The array stays compressed.
/// If it is plain already, and has that type, the new handle shares its elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_decompress(
    array: *const ndpress_array,
    dtype: ndpress_dtype,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let array = array_of(array, "array")?;
            array.decompress_to(optional_dtype(dtype)?.unwrap_or(array.dtype()))
        })
    }
}

/// Makes the array plain, and every view of it. A plain one is left alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_decompress_in_place(
    array: *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || array_of(array, "array")?.decompress_in_place()) }
}

/// ND4J's `autoDecompress`: decompresses `count` arrays in place. If one cannot be decoded, none changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_auto_decompress(
    arrays: *const *mut ndpress_array,
    count: usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || Array::auto_decompress(&arrays_of(arrays.cast(), count)?)) }
}

/// Makes a compressed copy of a buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_buffer_compress(
    buffer: *const ndpress_buffer,
    codec: *const ndpress_codec,
    out: *mut *mut ndpress_buffer,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || coder(codec)?.compress_buffer(buffer_of(buffer)?)) }
}

/// As `ndpress_array_compress_in_place`, for every array over the buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_buffer_compress_in_place(
    buffer: *mut ndpress_buffer,
    codec: *const ndpress_codec,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || coder(codec)?.compress_buffer_in_place(buffer_of(buffer)?)) }
}

/// As `ndpress_array_decompress`; but a buffer that is plain is `NDPRESS_ERR_INVALID_STATE`, as in ND4J.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_buffer_decompress(
    buffer: *const ndpress_buffer,
    dtype: ndpress_dtype,
    out: *mut *mut ndpress_buffer,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let buffer = buffer_of(buffer)?;
            buffer.decompress_to(optional_dtype(dtype)?.unwrap_or(buffer.dtype()))
        })
    }
}

/// Makes the buffer plain, and every array over it. A plain one is left alone.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_buffer_decompress_in_place(
    buffer: *mut ndpress_buffer,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || buffer_of(buffer)?.decompress_in_place()) }
}

/// Makes a compressed array straight from `src`, which holds exactly the elements, already in `order`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_compress_elements(
    codec: *const ndpress_codec,
    dtype: ndpress_dtype,
    shape: *const i64,
    rank: usize,
    order: ndpress_order,
    src: *const c_void,
    src_len: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let (coder, src) = (coder(codec)?, arg::bytes(src, src_len, "src")?);
            coder.compress_bytes(DType::from_code(dtype)?, &arg::sizes(shape, rank, "shape")?, order_from(order)?, src)
        })
    }
}

/// Makes a compressed float32 array of shape [1, `count`] from floats, as ND4J does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_compress_floats(
    codec: *const ndpress_codec,
    values: *const f32,
    count: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || coder(codec)?.compress_vector(arg::items(values, count, "values")?)) }
}

/// Makes a compressed float64 array of shape [1, `count`] from doubles, as ND4J does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_compress_doubles(
    codec: *const ndpress_codec,
    values: *const f64,
    count: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || coder(codec)?.compress_vector(arg::items(values, count, "values")?)) }
}
