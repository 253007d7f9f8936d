//! The bases of readers and writers.

use std::ptr;

use super::error::{ndpress_error, ndpress_status};
use super::guard::guard;
use super::listing::ndpress_base_use;
use super::reader::{base_of, ndpress_reader, peek_open, unopened};
use super::writer::{self, ndpress_writer};

/// ==== Bases ====
///
/// An archive can store its tensors as differences from a base, which is any open reader. A base counts by its
/// tensors, so an original and its lossless archive are the same base. Whoever is given a base keeps what it needs, so
/// the base may be freed at once; its release callback then comes when the last of them is freed.
///
/// Adds a base in which to look for what the input is stored against, before the reader is opened. Give every link of a
/// chain, in any order, or a folder that holds them. Listing needs no base.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_add_base(
    reader: *mut ndpress_reader,
    base: *const ndpress_reader,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules. One of the two is open and the other is not, so they do not alias.
    unsafe { guard(err, || base_of(base).and_then(|base| unopened(reader)?.options.add_base(base))) }
}

/// Adds a base to store tensors against, before the writer is opened. The new archive cannot be read without it.
/// Tensors are matched by name and shape. A base that needs a base must come with that, given here or to its reader.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_add_base(
    writer: *mut ndpress_writer,
    base: *const ndpress_reader,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || writer::options(writer)?.add_base(base_of(base)?)) }
}

/// The number of bases that the input is stored against. Their own bases are not among them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_base_count(reader: *const ndpress_reader) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.summary().bases.value.len()) }
}

/// Describes base `index`, or is NULL past the last one. `ndpress_reader_next` ends the life of this pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_base(reader: *const ndpress_reader, index: usize) -> *const ndpress_base_use {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.summary().bases.value.get(index).map_or(ptr::null(), ptr::from_ref)) }
}
