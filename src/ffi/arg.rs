//! Turns C's pointers into Rust's references. `name` is the parameter's name in the header, for messages.
//!
//! # Safety
//! Every function here refuses NULL where the header does. Any other pointer must be what the header asks for, and
//! must stay so for as long as the result is used.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::path::Path;
use std::{ptr, slice};

use crate::error::{Error, Result, ensure, error};
use crate::limits::MAX_RANK;
use crate::memory::vec_with_room;

pub(super) fn null(name: &str) -> Error {
    error!(InvalidArgument, "`{name}` is NULL")
}

pub(super) unsafe fn handle<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    // SAFETY: see the module's comment.
    unsafe { pointer.as_ref() }.ok_or_else(|| null(name))
}

/// For calls that the header forbids to run beside others on the same handle.
pub(super) unsafe fn handle_mut<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut T> {
    // SAFETY: see the module's comment.
    unsafe { pointer.as_mut() }.ok_or_else(|| null(name))
}

/// A place for one result, which may be uninitialized.
pub(super) unsafe fn out<'a, T>(pointer: *mut T, name: &str) -> Result<&'a mut MaybeUninit<T>> {
    // SAFETY: see the module's comment.
    unsafe { handle_mut(pointer.cast(), name) }
}

/// Stores a result that the caller may decline with NULL.
pub(super) unsafe fn put<T>(pointer: *mut T, value: T) {
    if !pointer.is_null() {
        // SAFETY: see the module's comment.
        unsafe { pointer.write(value) };
    }
}

pub(super) unsafe fn items<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    check_run(pointer, count, name)?;
    // SAFETY: see the module's comment; the pointer is not NULL, and the length is possible.
    Ok(if count == 0 { &[] } else { unsafe { slice::from_raw_parts(pointer, count) } })
}

pub(super) unsafe fn bytes<'a>(pointer: *const c_void, len: usize, name: &str) -> Result<&'a [u8]> {
    // SAFETY: see the module's comment.
    unsafe { items(pointer.cast(), len, name) }
}

/// A destination, which may be uninitialized.
pub(super) unsafe fn bytes_mut<'a>(pointer: *mut c_void, len: usize, name: &str) -> Result<&'a mut [u8]> {
    check_run(pointer.cast_const().cast::<u8>(), len, name)?;
    if len == 0 {
        return Ok(&mut []);
    }
    // SAFETY: see the module's comment; the pointer is not NULL, the length is possible, and the bytes have values.
    unsafe {
        freeze(pointer, len);
        Ok(slice::from_raw_parts_mut(pointer.cast(), len))
    }
}

/// Makes the bytes count as initialized, with whatever values the machine has there, and takes no time.
///
/// A `&mut [u8]` must not cover uninitialized bytes, and link-time optimization can see a C caller's `malloc`. But the
/// compiler must assume that an assembly block has written all that it can reach. Zeroing would cost a pass over the
/// memory, and change a destination that is then refused.
unsafe fn freeze(pointer: *mut c_void, len: usize) {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: the block has no instruction.
    unsafe {
        std::arch::asm!("/* {} {} */", in(reg) pointer, in(reg) len, options(nostack, preserves_flags));
    }
    #[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
    std::hint::black_box((pointer, len));
}

pub(super) fn are_apart((src, src_len): (*const c_void, usize), (dst, dst_len): (*mut c_void, usize)) -> bool {
    let end = src.addr().saturating_add(src_len).min(dst.addr().saturating_add(dst_len));
    src.is_null() || dst.is_null() || src.addr().max(dst.addr()) >= end
}

/// The `src` and `dst` of one call, which must not overlap.
pub(super) unsafe fn src_and_dst<'a>(
    (src, src_len): (*const c_void, usize),
    (dst, dst_len): (*mut c_void, usize),
) -> Result<(&'a [u8], &'a mut [u8])> {
    let apart = are_apart((src, src_len), (dst, dst_len));
    ensure!(apart, InvalidArgument, "`src` and `dst` overlap; give `dst` memory of its own");
    // SAFETY: see the module's comment; the two do not alias.
    unsafe { Ok((bytes(src, src_len, "src")?, bytes_mut(dst, dst_len, "dst")?)) }
}

pub(super) fn check_run<T>(pointer: *const T, count: usize, name: &str) -> Result<()> {
    ensure!(!pointer.is_null() || count == 0, InvalidArgument, "`{name}` is NULL, but its length is {count}");
    let possible = count <= isize::MAX as usize / size_of::<T>();
    ensure!(possible, InvalidArgument, "`{name}` has the length {count}, which is more than memory can hold");
    Ok(())
}

/// A C string in UTF-8.
pub(super) unsafe fn c_str<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    // SAFETY: see the module's comment.
    unsafe { text(pointer, usize::MAX, name) }
}

/// `len` bytes of UTF-8, or a C string if `len` is `NDPRESS_NUL_TERMINATED`.
pub(super) unsafe fn text<'a>(pointer: *const c_char, len: usize, name: &str) -> Result<&'a str> {
    // SAFETY: see the module's comment.
    utf8(unsafe { raw_text(pointer, len, name) }?, name)
}

pub(super) fn utf8<'a>(bytes: &'a [u8], name: &str) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|cause| error!(InvalidArgument, "`{name}` is not UTF-8: {cause}"))
}

/// [`text`] in any encoding.
pub(super) unsafe fn raw_text<'a>(pointer: *const c_char, len: usize, name: &str) -> Result<&'a [u8]> {
    // SAFETY: see the module's comment.
    unsafe {
        match len {
            usize::MAX if pointer.is_null() => Err(null(name)),
            usize::MAX => Ok(CStr::from_ptr(pointer).to_bytes()),
            _ => bytes(pointer.cast(), len, name),
        }
    }
}

/// `count` strings in any encoding. `lens` is NULL if all are C strings.
pub(super) unsafe fn strings<'a>(
    strings: *const *const c_char,
    lens: *const usize,
    count: usize,
) -> Result<Vec<&'a [u8]>> {
    // SAFETY: see the module's comment.
    unsafe {
        let strings = items(strings, count, "strings")?;
        let lens = if lens.is_null() { &[] } else { items(lens, count, "lens")? };
        let mut found = vec_with_room(count)?;
        for (at, &string) in strings.iter().enumerate() {
            found.push(raw_text(string, lens.get(at).copied().unwrap_or(usize::MAX), "strings[i]")?);
        }
        Ok(found)
    }
}

/// A path: any bytes on Unix, and UTF-8 elsewhere.
pub(super) unsafe fn path<'a>(pointer: *const c_char) -> Result<&'a Path> {
    #[cfg(unix)]
    // SAFETY: see the module's comment.
    let path: &std::ffi::OsStr =
        std::os::unix::ffi::OsStrExt::from_bytes(unsafe { raw_text(pointer, usize::MAX, "path") }?);
    #[cfg(not(unix))]
    // SAFETY: see the module's comment.
    let path = unsafe { c_str(pointer, "path") }?;
    Ok(Path::new(path))
}

/// A size, count, index or offset.
pub(super) fn size(value: i64, name: &str) -> Result<usize> {
    ensure!(value >= 0, InvalidArgument, "`{name}` has the value {value}, but must not be negative");
    step(value, name).map(isize::unsigned_abs)
}

/// A stride, a step or a dimension that may be negative.
pub(super) fn step(value: i64, name: &str) -> Result<isize> {
    isize::try_from(value).map_err(|_| error!(Limit, "`{name}` has the value {value}, which overflows an address"))
}

/// A shape or an index: one [`size`] for each dimension.
pub(super) unsafe fn sizes(pointer: *const i64, rank: usize, name: &str) -> Result<Vec<usize>> {
    // SAFETY: see the module's comment.
    unsafe { per_dimension(pointer, rank, name) }?.iter().map(|&value| size(value, name)).collect()
}

/// One [`step`] for each dimension.
pub(super) unsafe fn steps(pointer: *const i64, rank: usize, name: &str) -> Result<Vec<isize>> {
    // SAFETY: see the module's comment.
    unsafe { per_dimension(pointer, rank, name) }?.iter().map(|&value| step(value, name)).collect()
}

unsafe fn per_dimension<'a>(pointer: *const i64, rank: usize, name: &str) -> Result<&'a [i64]> {
    ensure!(rank <= MAX_RANK, Limit, "`{name}` has the rank {rank}, but the most is {MAX_RANK}");
    // SAFETY: see the module's comment.
    unsafe { items(pointer, rank, name) }
}

/// Item `index` of a list of `what`, such as "tensors".
pub(super) fn nth<'a, T>(list: &'a [T], index: usize, what: &str) -> Result<&'a T> {
    list.get(index).ok_or_else(|| error!(InvalidArgument, "the index is {index}, but there are {} {what}", list.len()))
}

/// A struct that the caller allocates, and that starts with `struct_size`.
///
/// # Safety
/// It is `repr(C)`, and zeros are a valid value of every field.
pub(super) unsafe trait Growing: Sized {
    /// Its `sizeof` in the release that brought it. A later field lies wholly beyond that, never in its padding, and
    /// means with the value 0 what the struct meant without it.
    const FIRST_SIZE: usize;
}

/// The `sizeof` of a `T` that ended with its field `last`.
macro_rules! size_through {
    ($struct:ty, $last:ident: $type:ty) => {
        (std::mem::offset_of!($struct, $last) + size_of::<$type>()).next_multiple_of(align_of::<$struct>())
    };
}

pub(super) use size_through;

/// Copies a caller's struct. Fields that the caller's release lacks are zero, and those that this release lacks must be.
pub(super) unsafe fn sized<T: Growing>(pointer: *const T, name: &str) -> Result<T> {
    // SAFETY: see the module's comment; the struct has `size` bytes, and zeros are valid for the fields beyond them.
    unsafe {
        let size = struct_size(pointer, name)?;
        let known = size.min(size_of::<T>());
        let later = bytes(pointer.byte_add(known).cast(), size - known, name)?;
        ensure!(later.iter().all(|&byte| byte == 0), Unsupported, "`{name}` sets fields that need a newer ndpress");
        let mut copy = MaybeUninit::<T>::zeroed();
        ptr::copy_nonoverlapping(pointer.cast::<u8>(), copy.as_mut_ptr().cast(), known);
        Ok(copy.assume_init())
    }
}

/// Fills the fields that both the caller's release and this one have, but for `struct_size`.
pub(super) unsafe fn fill_sized<T: Growing>(
    pointer: *mut T,
    name: &str,
    make: impl FnOnce() -> Result<T>,
) -> Result<()> {
    // SAFETY: see the module's comment; the struct has `size` bytes.
    unsafe {
        let size = struct_size(pointer, name)?;
        let value = make()?;
        ptr::copy_nonoverlapping(ptr::from_ref(&value).cast::<u8>(), pointer.cast(), size.min(size_of::<T>()));
        ptr::write(pointer.cast(), size);
    }
    Ok(())
}

unsafe fn struct_size<T: Growing>(pointer: *const T, name: &str) -> Result<usize> {
    // SAFETY: see the module's comment.
    let size = *unsafe { handle(pointer.cast::<usize>(), name) }?;
    // Every `sizeof` is a multiple of the alignment. Another size could end inside a field.
    let is_possible = size >= size_of::<T>() || (size >= T::FIRST_SIZE && size % align_of::<T>() == 0);
    ensure!(
        is_possible,
        InvalidArgument,
        "`{name}->struct_size` is {size}; set it to the struct's sizeof, {}",
        size_of::<T>()
    );
    Ok(size)
}
