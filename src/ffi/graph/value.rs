//! The value handle, in which every field and property travels.

use std::ffi::{c_char, c_void};
use std::ptr;

use crate::error::{Result, ensure, error};
use crate::ffi::arg;
use crate::ffi::array::{arrays_of, c_shape, ndpress_array};
use crate::ffi::bytes::Text;
use crate::ffi::error::{ndpress_error, ndpress_status};
use crate::ffi::guard::{create, free, peek};
use crate::graph::{Data, FlatArray, Kind, Value};
use crate::memory::vec_with_room;

/// What a value's elements are: `NDPRESS_VALUE_NULL` and so on.
pub type ndpress_value_kind = i32;

/// `ndpress_value_kind`: no value.
pub const NDPRESS_VALUE_NULL: ndpress_value_kind = 0;
/// Numbers, under Java's names: `bool`, `int32_t`, `int64_t` and `double`.
pub const NDPRESS_VALUE_BOOL: ndpress_value_kind = 1;
pub const NDPRESS_VALUE_INT: ndpress_value_kind = 2;
pub const NDPRESS_VALUE_LONG: ndpress_value_kind = 3;
pub const NDPRESS_VALUE_DOUBLE: ndpress_value_kind = 4;
/// Strings, and arrays.
pub const NDPRESS_VALUE_STRING: ndpress_value_kind = 5;
pub const NDPRESS_VALUE_ARRAY: ndpress_value_kind = 6;

/// The value of a field or a property in a graph: nothing, one element (rank 0), a list (rank 1), or a block in
/// row-major order. It never changes.
pub struct ndpress_value {
    value: Value,
    shape: Vec<i64>,
    strings: Vec<Text>,
}

impl From<Value> for ndpress_value {
    fn from(value: Value) -> Self {
        let strings = String::of_kind(value.data()).iter().map(Text::new).collect();
        Self { shape: c_shape(value.shape()), strings, value }
    }
}

/// The value behind an argument for which NULL is the null value.
pub(super) unsafe fn value_of<'a>(value: *const ndpress_value) -> &'a Value {
    static NULL: Value = Value::NULL;
    // SAFETY: the caller passes on NULL or a live handle.
    unsafe { value.as_ref() }.map_or(&NULL, |handle| &handle.value)
}

/// A list of keys as a value.
pub(super) fn key_list(keys: Vec<&str>) -> Value {
    keys.into_iter().map(str::to_owned).collect::<Vec<_>>().into()
}

/// Copies `count` numbers at any alignment.
unsafe fn copy_of<T: bytemuck::Pod>(numbers: *const c_void, count: usize) -> Result<Vec<T>> {
    arg::check_run(numbers.cast::<T>(), count, "numbers")?;
    let mut values = vec_with_room(count)?;
    // SAFETY: the caller passes on room for `count` numbers.
    let bytes = unsafe { arg::bytes(numbers, count * size_of::<T>(), "numbers") }?;
    values.extend(bytes.chunks_exact(size_of::<T>()).map(bytemuck::pod_read_unaligned::<T>));
    Ok(values)
}

/// ==== Graph values ====
///
/// Makes a value with a copy of `count` numbers of that kind, which fill the shape. `NDPRESS_VALUE_NULL` takes none,
/// and any shape.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_value_from_numbers(
    kind: ndpress_value_kind,
    shape: *const i64,
    rank: usize,
    numbers: *const c_void,
    count: usize,
    out: *mut *mut ndpress_value,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let data = match kind {
                NDPRESS_VALUE_NULL => {
                    ensure!(count == 0, InvalidArgument, "a null value has no elements, but `count` is {count}");
                    Data::Null
                }
                NDPRESS_VALUE_BOOL => {
                    Data::Bool(copy_of::<u8>(numbers, count)?.into_iter().map(|byte| byte != 0).collect())
                }
                NDPRESS_VALUE_INT => Data::Int(copy_of(numbers, count)?),
                NDPRESS_VALUE_LONG => Data::Long(copy_of(numbers, count)?),
                NDPRESS_VALUE_DOUBLE => Data::Double(copy_of(numbers, count)?),
                _ => return Err(error!(InvalidArgument, "`kind` is {kind}, which is no kind of number")),
            };
            Value::new(data, &arg::sizes(shape, rank, "shape")?)
        })
    }
}

/// Makes a value with copies of `count` strings. `lens` gives each length, or is NULL if all are C strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_value_from_strings(
    shape: *const i64,
    rank: usize,
    strings: *const *const c_char,
    lens: *const usize,
    count: usize,
    out: *mut *mut ndpress_value,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let text = |bytes| arg::utf8(bytes, "strings[i]").map(str::to_owned);
            let texts = arg::strings(strings, lens, count)?.into_iter().map(text).collect::<Result<_>>()?;
            Value::new(Data::String(texts), &arg::sizes(shape, rank, "shape")?)
        })
    }
}

/// Makes a value from `count` arrays, and shares their elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_value_from_arrays(
    shape: *const i64,
    rank: usize,
    arrays: *const *const ndpress_array,
    count: usize,
    out: *mut *mut ndpress_value,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let arrays = arrays_of(arrays, count)?.into_iter().map(|array| array.clone().into()).collect();
            Value::new(Data::Array(arrays), &arg::sizes(shape, rank, "shape")?)
        })
    }
}

/// What the elements are. A property that was saved without elements comes back as null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_value_kind_of(value: *const ndpress_value) -> ndpress_value_kind {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        peek(value, |handle| match handle.value.data() {
            Data::Null => NDPRESS_VALUE_NULL,
            Data::Bool(_) => NDPRESS_VALUE_BOOL,
            Data::Int(_) => NDPRESS_VALUE_INT,
            Data::Long(_) => NDPRESS_VALUE_LONG,
            Data::Double(_) => NDPRESS_VALUE_DOUBLE,
            Data::String(_) => NDPRESS_VALUE_STRING,
            Data::Array(_) => NDPRESS_VALUE_ARRAY,
        })
    }
}

/// The number of dimensions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_value_rank(value: *const ndpress_value) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(value, |handle| handle.shape.len()) }
}

/// The size of each dimension.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_value_shape(value: *const ndpress_value) -> *const i64 {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(value, |handle| handle.shape.as_ptr()) }
}

/// The number of elements.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_value_count(value: *const ndpress_value) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(value, |handle| handle.value.data().len()) }
}

/// The elements if they are numbers of that kind, aligned for their type. Otherwise NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_value_numbers(value: *const ndpress_value, kind: ndpress_value_kind) -> *const c_void {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        peek(value, |handle| match (handle.value.data(), kind) {
            (Data::Bool(values), NDPRESS_VALUE_BOOL) => values.as_ptr().cast(),
            (Data::Int(values), NDPRESS_VALUE_INT) => values.as_ptr().cast(),
            (Data::Long(values), NDPRESS_VALUE_LONG) => values.as_ptr().cast(),
            (Data::Double(values), NDPRESS_VALUE_DOUBLE) => values.as_ptr().cast(),
            _ => ptr::null(),
        })
    }
}

/// String `index`, or NULL if there is none. Its length goes to `*len`, unless `len` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_value_string(
    value: *const ndpress_value,
    index: usize,
    len: *mut usize,
) -> *const c_char {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        let text = peek(value, |handle| handle.strings.get(index));
        arg::put(len, text.map_or(0, |text| text.as_bytes().len()));
        text.map_or(ptr::null(), Text::as_ptr)
    }
}

/// Gives array `index`, which shares its elements with the value and with the graph that it came from.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_value_array(
    value: *const ndpress_value,
    index: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let arrays = FlatArray::of_kind(arg::handle(value, "value")?.value.data());
            Ok(arg::nth(arrays, index, "arrays in the value")?.array().clone())
        })
    }
}

/// Whether the shapes are equal, and the elements have the same kind and bits.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_value_equals(x: *const ndpress_value, y: *const ndpress_value) -> bool {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(x, |x| peek(y, |y| x.value == y.value)) }
}

/// Releases a value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_value_free(value: *mut ndpress_value) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { free(value) }
}
