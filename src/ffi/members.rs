//! The files of a folder or an archive.

use std::ffi::c_char;
use std::ptr;

use super::arg;
use super::bytes::ndpress_bytes;
use super::error::{ndpress_error, ndpress_status};
use super::guard::create;
use super::listing::ndpress_member_info;
use super::reader::{ndpress_reader, peek_open, reader_of};

/// ==== Files in a folder ====
///
/// The number of members: the files of a folder, or of the folder that an archive was made from. Any other input has
/// one, whose path is empty. For an archive that is read in one pass, all are known only after its last tensor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_member_count(reader: *const ndpress_reader) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.members.value.len()) }
}

/// Describes member `index`, or is NULL past the last one. `ndpress_reader_next` ends the life of this pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_member(
    reader: *const ndpress_reader,
    index: usize,
) -> *const ndpress_member_info {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.members.value.get(index).map_or(ptr::null(), ptr::from_ref)) }
}

/// Gives the bytes of the member at `path`, as decompressing would restore them. No NUL follows them. The path may
/// lead through the folder's links. Of an archive it decodes no other member.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_read_member(
    reader: *const ndpress_reader,
    path: *const c_char,
    path_len: usize,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || reader_of(reader)?.read_member(arg::text(path, path_len, "path")?)) }
}

/// The number of warnings, such as of a folder's files that seem meant to hold tensors, but could not be understood.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_warning_count(reader: *const ndpress_reader) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.warnings.len()) }
}

/// Warning `index`, or NULL past the last one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_warning(reader: *const ndpress_reader, index: usize) -> *const c_char {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.warnings.get(index).map_or(ptr::null(), |warning| warning.as_ptr())) }
}
