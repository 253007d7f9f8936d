//! Element types and orders.

use std::ffi::c_char;
use std::ptr;

use super::bytes::Text;
use crate::array::Order;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::runtime::Lazy;

/// The type of an array's elements: `NDPRESS_BOOL` and so on. The numbers are those of SameDiff's DType, and types
/// that it lacks start at 64. A later release may add more.
pub type ndpress_dtype = i32;

/// `ndpress_dtype`: none in particular, where a comment allows that.
pub const NDPRESS_NO_DTYPE: ndpress_dtype = 0;
/// One byte; anything but zero is true.
pub const NDPRESS_BOOL: ndpress_dtype = 1;
/// IEEE binary16, binary32 and binary64.
pub const NDPRESS_FLOAT16: ndpress_dtype = 3;
pub const NDPRESS_FLOAT32: ndpress_dtype = 5;
pub const NDPRESS_FLOAT64: ndpress_dtype = 6;
/// Integers.
pub const NDPRESS_INT8: ndpress_dtype = 7;
pub const NDPRESS_INT16: ndpress_dtype = 8;
pub const NDPRESS_INT32: ndpress_dtype = 9;
pub const NDPRESS_INT64: ndpress_dtype = 10;
pub const NDPRESS_UINT8: ndpress_dtype = 11;
pub const NDPRESS_UINT16: ndpress_dtype = 12;
pub const NDPRESS_UINT32: ndpress_dtype = 13;
pub const NDPRESS_UINT64: ndpress_dtype = 14;
/// The upper half of a float32.
pub const NDPRESS_BFLOAT16: ndpress_dtype = 17;
/// Strings of any length. As bytes, n strings are n + 1 uint64 offsets, the first of them 0, and then all the text.
pub const NDPRESS_UTF8: ndpress_dtype = 50;
/// 8-bit floats: `e4m3fn`, which has no infinities, and `e5m2`.
pub const NDPRESS_FLOAT8_E4M3: ndpress_dtype = 64;
pub const NDPRESS_FLOAT8_E5M2: ndpress_dtype = 65;
/// Two float32 and two float64: the real part, then the imaginary part.
pub const NDPRESS_COMPLEX64: ndpress_dtype = 66;
pub const NDPRESS_COMPLEX128: ndpress_dtype = 67;
/// A type in a file that ndpress keeps but does not interpret, such as dates or 4-bit floats. No array has it.
pub const NDPRESS_OPAQUE: ndpress_dtype = 68;

/// The order in which dense elements lie: `NDPRESS_ORDER_C` or `NDPRESS_ORDER_F`.
pub type ndpress_order = i32;

/// `ndpress_order`: row-major, the letter 'c'. The last index moves fastest.
pub const NDPRESS_ORDER_C: ndpress_order = 99;
/// Column-major, the letter 'f'. The first index moves fastest.
pub const NDPRESS_ORDER_F: ndpress_order = 102;

/// The most dimensions of an array.
pub const NDPRESS_MAX_RANK: usize = 32;
const _: () = assert!(NDPRESS_MAX_RANK == crate::limits::MAX_RANK);

pub(super) fn optional_dtype(code: ndpress_dtype) -> Result<Option<DType>> {
    (code != NDPRESS_NO_DTYPE).then(|| DType::from_code(code)).transpose()
}

pub(super) fn order_from(code: ndpress_order) -> Result<Order> {
    match code {
        NDPRESS_ORDER_C => Ok(Order::C),
        NDPRESS_ORDER_F => Ok(Order::F),
        _ => Err(error!(InvalidArgument, "the order is {code}, but must be NDPRESS_ORDER_C or NDPRESS_ORDER_F")),
    }
}

pub(super) fn order_code(order: Order) -> ndpress_order {
    match order {
        Order::C => NDPRESS_ORDER_C,
        Order::F => NDPRESS_ORDER_F,
    }
}

/// ==== Element types ====
///
/// The lower-case name, such as "float32", or NULL for an unknown number. The text is static.
#[unsafe(no_mangle)]
pub extern "C" fn ndpress_dtype_name(dtype: ndpress_dtype) -> *const c_char {
    static NAMES: Lazy<Vec<Text>> = Lazy::new(|| DType::ALL.iter().map(|of| Text::new(of.name())).collect());
    DType::ALL.iter().position(|known| known.code() == dtype).map_or(ptr::null(), |at| NAMES[at].as_ptr())
}

/// The bytes in one element, or 0 for `NDPRESS_UTF8`, `NDPRESS_OPAQUE` and an unknown number.
#[unsafe(no_mangle)]
pub extern "C" fn ndpress_dtype_size(dtype: ndpress_dtype) -> usize {
    DType::from_code(dtype).ok().and_then(DType::size).unwrap_or(0)
}
