//! The layout planner.

use super::arg;
use super::array::{array_of, arrays_of, ndpress_array};
use super::error::{ndpress_error, ndpress_status};
use super::guard::{answer, guard, peek};
use crate::array::planner;

/// How the 1-D tensors along one dimension lie in the buffer, from `ndpress_plan_tensor_stats`. Strides may be
/// negative, so "none" is told by a flag, not by ND4J's -1.
#[repr(C)]
pub struct ndpress_tensor_stats {
    pub struct_size: usize,
    /// Where tensor 0 starts.
    pub first_offset: i64,
    /// The number of tensors, and of elements in each.
    pub tensor_count: i64,
    pub tensor_length: i64,
    /// From the start of one tensor to the start of the next, if `has_separation`.
    pub separation: i64,
    /// From one element of a tensor to the next, if `has_element_wise_stride`.
    pub element_wise_stride: i64,
    /// False if there are fewer than two tensors, or they are not evenly spaced. `ndpress_array_tensor_along` gives
    /// each start.
    pub has_separation: bool,
    /// False if the array is empty.
    pub has_element_wise_stride: bool,
}

// SAFETY: it is `repr(C)`, and zeros are valid.
unsafe impl arg::Growing for ndpress_tensor_stats {
    /// cbindgen:ignore
    const FIRST_SIZE: usize = arg::size_through!(Self, has_element_wise_stride: bool);
}

/// ==== The layout planner ====
///
/// ND4J's `canDoOpDirectly`: tells whether one flat loop serves an element-wise operation on these arrays.
///
/// Unlike ND4J it also requires equal shapes (or vectors of equal length), an element-wise stride of 1 or more in
/// every array, and arrays that are either the same view or share no memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_plan_can_do_op_directly(
    arrays: *const *const ndpress_array,
    count: usize,
    direct: *mut bool,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { answer((direct, "direct"), err, || planner::can_do_op_directly(&arrays_of(arrays, count)?)) }
}

/// ND4J's `chooseElementWiseTensorDimension`: gives the dimension along which to cut the work into runs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_plan_choose_dimension(
    arrays: *const *const ndpress_array,
    count: usize,
    dimension: *mut i64,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        answer((dimension, "dimension"), err, || {
            Ok(planner::choose_element_wise_dimension(&arrays_of(arrays, count)?)? as i64)
        })
    }
}

/// ND4J's `get1DTensorStats`: fills `stats`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_plan_tensor_stats(
    array: *const ndpress_array,
    dimension: i64,
    stats: *mut ndpress_tensor_stats,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            arg::fill_sized(stats, "stats", || {
                let stats = planner::tensor_stats(array_of(array, "array")?, arg::step(dimension, "dimension")?)?;
                Ok(ndpress_tensor_stats {
                    struct_size: 0,
                    first_offset: stats.first_offset as i64,
                    tensor_count: stats.tensor_count as i64,
                    tensor_length: stats.tensor_length as i64,
                    separation: stats.separation.unwrap_or(0) as i64,
                    element_wise_stride: stats.element_wise_stride.unwrap_or(0) as i64,
                    has_separation: stats.separation.is_some(),
                    has_element_wise_stride: stats.element_wise_stride.is_some(),
                })
            })
        })
    }
}

/// ND4J's `isVector`: rank 1, or rank 2 with a size of 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_is_vector(array: *const ndpress_array) -> bool {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(array, |handle| handle.array.layout().is_vector()) }
}

/// Whether one stride steps through all elements in the array's order. If so, it is stored in `*stride`, unless
/// that is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_element_wise_stride(array: *const ndpress_array, stride: *mut i64) -> bool {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        let found = peek(array, |handle| handle.array.layout().element_wise_stride());
        found.inspect(|&found| arg::put(stride, found as i64)).is_some()
    }
}
