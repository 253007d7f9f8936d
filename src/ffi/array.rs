//! The array handle: making one, and asking about it.

use std::ffi::{c_char, c_void};
use std::sync::Mutex;

use super::arg;
use super::buffer::{buffer_of, ndpress_buffer};
use super::dtype::{ndpress_dtype, ndpress_order, order_code, order_from};
use super::error::{ndpress_error, ndpress_status};
use super::guard::{create, free, peek};
use super::release::{Loan, ndpress_access, ndpress_release_fn};
use crate::array::{Array, Layout, Order, Pinned};
use crate::dtype::DType;
use crate::error::Result;
use crate::memory::Memory;

/// An n-dimensional array: a shape, strides, an offset and an order over a buffer. Those four never change. Views
/// share the buffer, and see each other's writes. Every call on an array, `_free` aside, is safe from several
/// threads at once.
pub struct ndpress_array {
    pub(super) array: Array,
    shape: Vec<i64>,
    strides: Vec<i64>,
    pub(super) pin: Mutex<Option<Pinned>>,
}

impl From<Array> for ndpress_array {
    fn from(array: Array) -> Self {
        let strides = c_strides(array.strides());
        Self { shape: c_shape(array.shape()), strides, array, pin: Mutex::new(None) }
    }
}

pub(super) fn c_shape(shape: &[usize]) -> Vec<i64> {
    shape.iter().map(|&size| size as i64).collect()
}

pub(super) fn c_strides(strides: &[isize]) -> Vec<i64> {
    strides.iter().map(|&stride| stride as i64).collect()
}

/// The array behind the argument `name`.
pub(super) unsafe fn array_of<'a>(array: *const ndpress_array, name: &str) -> Result<&'a Array> {
    // SAFETY: the caller passes on NULL or a live handle.
    Ok(&unsafe { arg::handle(array, name) }?.array)
}

/// The arrays behind the arguments `arrays` and `count`.
pub(super) unsafe fn arrays_of<'a>(arrays: *const *const ndpress_array, count: usize) -> Result<Vec<&'a Array>> {
    // SAFETY: the caller passes on a list in which each is NULL or a live handle.
    unsafe {
        let handles = arg::items(arrays, count, "arrays")?.iter().enumerate();
        handles
            .map(|(at, array)| Ok(&array.as_ref().ok_or_else(|| arg::null(&format!("arrays[{at}]")))?.array))
            .collect()
    }
}

/// ==== Making arrays ====
///
/// Makes a dense array of zeros, or of empty strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_zeros(
    dtype: ndpress_dtype,
    shape: *const i64,
    rank: usize,
    order: ndpress_order,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            Array::zeros(DType::from_code(dtype)?, &arg::sizes(shape, rank, "shape")?, order_from(order)?)
        })
    }
}

/// Makes an array with a copy of `src`, which holds exactly the elements, already in `order`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_from_elements(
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
            let (dtype, shape, order) =
                (DType::from_code(dtype)?, arg::sizes(shape, rank, "shape")?, order_from(order)?);
            Array::from_memory(dtype, &shape, order, Memory::copy_of(arg::bytes(src, src_len, "src")?)?)
        })
    }
}

/// Makes an `NDPRESS_UTF8` array with copies of `count` strings, given in row-major order. Their bytes are kept as
/// they are, UTF-8 or not. `lens` gives each length, or is NULL if all are C strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_from_strings(
    shape: *const i64,
    rank: usize,
    strings: *const *const c_char,
    lens: *const usize,
    count: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            Array::from_strings(&arg::strings(strings, lens, count)?, &arg::sizes(shape, rank, "shape")?)
        })
    }
}

/// Makes an array over your memory, without a copy. `data` holds exactly the elements, of a fixed width, in `order`.
///
/// The terms are those of `ndpress_buffer_borrow`. For other strides, call that and `ndpress_array_from_buffer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_borrow(
    dtype: ndpress_dtype,
    shape: *const i64,
    rank: usize,
    order: ndpress_order,
    data: *const c_void,
    data_len: usize,
    access: ndpress_access,
    release: ndpress_release_fn,
    user: *mut c_void,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules, and the contract of `ndpress_buffer_borrow`.
    unsafe {
        create(out, err, || {
            let (dtype, shape, order) =
                (DType::from_code(dtype)?, arg::sizes(shape, rank, "shape")?, order_from(order)?);
            // The offsets of strings are checked once, so the caller must not be able to change them.
            dtype.width()?;
            Loan::offer(release, user, |loan| {
                Array::from_memory(dtype, &shape, order, loan.memory(data, data_len, access)?)
            })
        })
    }
}

/// Makes an array that shares the elements of `buffer`. Element (i, j, ...) is at position
/// `offset + i * strides[0] + j * strides[1] + ...`, which must lie inside the buffer.
///
/// Strides may be zero or negative. NULL means dense in `order`; otherwise `order` is only that of later copies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_from_buffer(
    buffer: *const ndpress_buffer,
    shape: *const i64,
    rank: usize,
    order: ndpress_order,
    strides: *const i64,
    offset: i64,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let (buffer, shape, order) = (buffer_of(buffer)?, arg::sizes(shape, rank, "shape")?, order_from(order)?);
            let strides = strides_or_dense(strides, &shape, order)?;
            Array::new(buffer.clone(), Layout::new(&shape, &strides, arg::size(offset, "offset")?, order)?)
        })
    }
}

/// The strides that a nullable `strides` argument means.
pub(super) unsafe fn strides_or_dense(strides: *const i64, shape: &[usize], order: Order) -> Result<Vec<isize>> {
    if strides.is_null() {
        return Ok(Layout::dense(shape, order)?.strides().to_vec());
    }
    // SAFETY: the caller passes on one stride for each dimension.
    unsafe { arg::steps(strides, shape.len(), "strides") }
}

/// Releases an array handle. Its views keep the elements alive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_free(array: *mut ndpress_array) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { free(array) }
}

/// ==== Asking about arrays ====
///
/// The element type, also when compressed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_dtype(array: *const ndpress_array) -> ndpress_dtype {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(array, |handle| handle.array.dtype().code()) }
}

/// The number of dimensions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_rank(array: *const ndpress_array) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(array, |handle| handle.array.rank()) }
}

/// The size of each dimension.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_shape(array: *const ndpress_array) -> *const i64 {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(array, |handle| handle.shape.as_ptr()) }
}

/// The step of each dimension, in elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_strides(array: *const ndpress_array) -> *const i64 {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(array, |handle| handle.strides.as_ptr()) }
}

/// The buffer position of the element whose indices are all zero.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_offset(array: *const ndpress_array) -> i64 {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(array, |handle| handle.array.layout().offset() as i64) }
}

/// The order letter, which is the order of a dense copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_order(array: *const ndpress_array) -> ndpress_order {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(array, |handle| order_code(handle.array.order())) }
}

/// The number of elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_count(array: *const ndpress_array) -> i64 {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(array, |handle| handle.array.len() as i64) }
}

/// The bytes in a dense, plain copy: the `dst_len` that `ndpress_array_copy_to` needs. It is 0 if that call must
/// fail whatever the length.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_nbytes(array: *const ndpress_array) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(array, |handle| handle.array.byte_len().unwrap_or(0)) }
}

/// Whether the array was made as a view of another, or does not fill its buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_is_view(array: *const ndpress_array) -> bool {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(array, |handle| handle.array.is_view()) }
}

/// Whether elements can be set. Strings and read-only memory cannot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_is_writable(array: *const ndpress_array) -> bool {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(array, |handle| handle.array.buffer().is_writable()) }
}

/// Whether the array's buffer is compressed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_is_compressed(array: *const ndpress_array) -> bool {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(array, |handle| handle.array.is_compressed()) }
}

/// Gives a new handle of the array's buffer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_buffer(
    array: *const ndpress_array,
    out: *mut *mut ndpress_buffer,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || Ok(array_of(array, "array")?.buffer().clone())) }
}
