//! Element-wise operations and comparisons.

use std::ffi::c_void;

use super::arg;
use super::array::{array_of, ndpress_array};
use super::dtype::ndpress_dtype;
use super::element::scalar;
use super::error::{ndpress_error, ndpress_status};
use super::guard::{answer, guard};
use crate::array::{Loss, Op};
use crate::error::{Result, error};

/// An element-wise operation: one of `NDPRESS_OP_*`. Integers wrap around.
pub type ndpress_op = i32;

/// `ndpress_op`: x + y, x - y and x * y.
pub const NDPRESS_OP_ADD: ndpress_op = 1;
pub const NDPRESS_OP_SUBTRACT: ndpress_op = 2;
pub const NDPRESS_OP_MULTIPLY: ndpress_op = 3;

/// How far a result is from its original, from `ndpress_array_loss`.
#[repr(C)]
pub struct ndpress_loss {
    pub struct_size: usize,
    /// The largest absolute error, over the elements that are finite in both.
    pub max_abs_error: f64,
    /// The root mean square of that error over that of the original: 0 is exact, and 1 is as bad as zeros.
    pub relative_rmse: f64,
    /// The number of finite values that were clamped or became infinite.
    pub clamped: i64,
    /// The values that changed and are not finite in both, by what they are in the result. The errors leave them out.
    pub became_nan: i64,
    pub became_infinite: i64,
    pub became_finite: i64,
}

impl From<Loss> for ndpress_loss {
    fn from(loss: Loss) -> Self {
        Self {
            struct_size: size_of::<Self>(),
            max_abs_error: loss.max_abs_error(),
            relative_rmse: loss.relative_rmse(),
            clamped: loss.clamped() as i64,
            became_nan: loss.became_nan() as i64,
            became_infinite: loss.became_infinite() as i64,
            became_finite: loss.became_finite() as i64,
        }
    }
}

// SAFETY: it is `repr(C)`, and zeros are valid.
unsafe impl arg::Growing for ndpress_loss {
    /// cbindgen:ignore
    const FIRST_SIZE: usize = arg::size_through!(Self, clamped: i64);
}

fn operation(op: ndpress_op) -> Result<Op> {
    match op {
        NDPRESS_OP_ADD => Ok(Op::Add),
        NDPRESS_OP_SUBTRACT => Ok(Op::Subtract),
        NDPRESS_OP_MULTIPLY => Ok(Op::Multiply),
        _ => Err(error!(InvalidArgument, "`op` is {op}, but must be one of NDPRESS_OP_*")),
    }
}

/// ==== Arithmetic and comparison ====
///
/// Arrays may be compressed, and may overlap. A source has the target's shape, or broadcasts to it, or is a vector
/// of the target vector's length. A target that repeats elements, as a broadcast view does, is refused.
///
/// Sets every element of `target` from `source`. It converts as `ndpress_array_convert` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_assign(
    target: *mut ndpress_array,
    source: *const ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || array_of(target, "target")?.assign(array_of(source, "source")?)) }
}

/// Sets every element of `target` from the one at `value`, which has the type `dtype`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_assign_scalar(
    target: *mut ndpress_array,
    dtype: ndpress_dtype,
    value: *const c_void,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || array_of(target, "target")?.assign(scalar(dtype, value)?)) }
}

/// `target = x op y`. The three have one element type. To work in place, pass `target` as `x`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_apply(
    target: *mut ndpress_array,
    x: *const ndpress_array,
    op: ndpress_op,
    y: *const ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || array_of(x, "x")?.apply_into(operation(op)?, array_of(y, "y")?, array_of(target, "target")?))
    }
}

/// `target = x op *value`, where `value` has the type `dtype`. It is first converted to the arrays' type, which must
/// hold it exactly if that is an integer type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_apply_scalar(
    target: *mut ndpress_array,
    x: *const ndpress_array,
    op: ndpress_op,
    dtype: ndpress_dtype,
    value: *const c_void,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || array_of(x, "x")?.apply_into(operation(op)?, scalar(dtype, value)?, array_of(target, "target")?))
    }
}

/// Tells whether the shapes are equal and no two elements differ by more than `tolerance`. Types and strides may
/// differ. NaN equals NaN, and strings must be the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_equals(
    x: *const ndpress_array,
    y: *const ndpress_array,
    tolerance: f64,
    equal: *mut bool,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { answer((equal, "equal"), err, || array_of(x, "x")?.equals_within(array_of(y, "y")?, tolerance)) }
}

/// Says what a lossy codec did: compares two numeric arrays of one shape, and fills `loss`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_loss(
    original: *const ndpress_array,
    result: *const ndpress_array,
    loss: *mut ndpress_loss,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            arg::fill_sized(loss, "loss", || {
                Ok(Loss::between(array_of(original, "original")?, array_of(result, "result")?)?.into())
            })
        })
    }
}
