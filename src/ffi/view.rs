//! Views and copies of arrays.

use super::arg;
use super::array::{array_of, ndpress_array};
use super::dtype::{ndpress_dtype, ndpress_order, order_from};
use super::error::{ndpress_error, ndpress_status};
use super::guard::{answer, create};
use crate::dtype::DType;

/// ==== Views and copies ====
///
/// Makes a view of `count` indices of one dimension: `start`, `start + step` and so on. `step` may be negative.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_slice(
    array: *const ndpress_array,
    dimension: i64,
    start: i64,
    count: i64,
    step: i64,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            array_of(array, "array")?.slice(
                arg::step(dimension, "dimension")?,
                arg::size(start, "start")?,
                arg::size(count, "count")?,
                arg::step(step, "step")?,
            )
        })
    }
}

/// Makes a view whose dimension `i` is the array's dimension `dimensions[i]`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_permute(
    array: *const ndpress_array,
    dimensions: *const i64,
    rank: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || array_of(array, "array")?.permute(&arg::steps(dimensions, rank, "dimensions")?)) }
}

/// Makes a view of the same elements, counted in the array's order, under another shape. They must be dense.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_reshape(
    array: *const ndpress_array,
    shape: *const i64,
    rank: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || array_of(array, "array")?.reshape(&arg::sizes(shape, rank, "shape")?)) }
}

/// Makes a view that repeats the elements to fill `shape`, as NumPy does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_broadcast(
    array: *const ndpress_array,
    shape: *const i64,
    rank: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || array_of(array, "array")?.broadcast(&arg::sizes(shape, rank, "shape")?)) }
}

/// Gives the number of tensors along the `rank` given dimensions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_tensor_count(
    array: *const ndpress_array,
    dimensions: *const i64,
    rank: usize,
    count: *mut i64,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        answer((count, "count"), err, || {
            Ok(array_of(array, "array")?.tensor_count(&arg::steps(dimensions, rank, "dimensions")?)? as i64)
        })
    }
}

/// ND4J's `tensorAlongDimension`. Makes a view that keeps the `rank` given dimensions, ascending, and fixes the
/// others by counting `index` through them in row-major order.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_tensor_along(
    array: *const ndpress_array,
    index: i64,
    dimensions: *const i64,
    rank: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            array_of(array, "array")?
                .tensor_along(arg::size(index, "index")?, &arg::steps(dimensions, rank, "dimensions")?)
        })
    }
}

/// Makes a copy in `order` that shares no changes with the array. A compressed array's copy in its own order stays
/// compressed, unless it is a view; any other copy is plain and dense.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_duplicate(
    array: *const ndpress_array,
    order: ndpress_order,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || array_of(array, "array")?.duplicate(order_from(order)?)) }
}

/// Makes a plain, dense copy with another element type.
///
/// Floats round to nearest even. An integer type drops the fraction and clamps to its range, and NaN becomes 0. A
/// real type takes the real part of a complex value, and bool is true for anything but zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_convert(
    array: *const ndpress_array,
    dtype: ndpress_dtype,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || array_of(array, "array")?.to_dtype(DType::from_code(dtype)?)) }
}
