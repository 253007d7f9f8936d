//! What is in a file, beyond its list of tensors: totals, statistics and nested state.

use std::ffi::c_char;
use std::ptr;

use super::arg;
use super::bytes::{ndpress_bytes, optional_text};
use super::error::{ndpress_error, ndpress_status};
use super::guard::{create, guard};
use super::listing::ndpress_type_total;
use super::reader::{ndpress_reader, peek_open, reader_of};
use super::writer::{self, ndpress_writer};
use crate::error::error;
use crate::format::{State, Statistics};

/// The values of a tensor, from `ndpress_reader_statistics`. They are taken as float64, and the two parts of a complex
/// element count as two.
#[repr(C)]
pub struct ndpress_statistics {
    pub struct_size: usize,
    /// These four are of the finite values, and NaN if there are none.
    pub min: f64,
    pub max: f64,
    pub mean: f64,
    pub rms: f64,
    /// The numbers of zeros and of infinities, of either sign, and of NaNs.
    pub zeros: i64,
    pub nans: i64,
    pub infinities: i64,
}

impl From<Statistics> for ndpress_statistics {
    fn from(statistics: Statistics) -> Self {
        Self {
            struct_size: size_of::<Self>(),
            min: statistics.min().unwrap_or(f64::NAN),
            max: statistics.max().unwrap_or(f64::NAN),
            mean: statistics.mean().unwrap_or(f64::NAN),
            rms: statistics.rms().unwrap_or(f64::NAN),
            zeros: statistics.zeros() as i64,
            nans: statistics.nans() as i64,
            infinities: statistics.infinities() as i64,
        }
    }
}

// SAFETY: it is `repr(C)`, and zeros are valid.
unsafe impl arg::Growing for ndpress_statistics {
    /// cbindgen:ignore
    const FIRST_SIZE: usize = arg::size_through!(Self, infinities: i64);
}

/// ==== Looking inside ====
///
/// Whether tensor `index` is part of a folder's model. Those of PyTorch and GGUF files beside files of other formats are
/// not, nor are those whose name a shard index gives to another file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_is_primary(reader: *const ndpress_reader, index: usize) -> bool {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.summary().primary.binary_search(&index).is_ok()) }
}

/// Gives the shortest name that reads tensor `index`: for one from a folder, without its path if that is enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_unique_name(
    reader: *const ndpress_reader,
    index: usize,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let reader = reader_of(reader)?;
            arg::nth(reader.tensors(), index, "tensors")?;
            ndpress_bytes::text(reader.unique_name(index))
        })
    }
}

/// The elements of all primary tensors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_parameter_count(reader: *const ndpress_reader) -> u64 {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.reader.parameter_count()) }
}

/// The number of element types among the primary tensors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_total_count(reader: *const ndpress_reader) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.summary().totals.value.len()) }
}

/// Adds up the primary tensors of type `index`, or is NULL past the last one. The type with the most bytes is first.
/// `ndpress_reader_next` ends the life of this pointer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_total(
    reader: *const ndpress_reader,
    index: usize,
) -> *const ndpress_type_total {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek_open(reader, |open| open.summary().totals.value.get(index).map_or(ptr::null(), ptr::from_ref)) }
}

/// Reads a tensor in bounded memory, and fills `statistics`. Strings and opaque types are `NDPRESS_ERR_UNSUPPORTED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_statistics(
    reader: *const ndpress_reader,
    name: *const c_char,
    name_len: usize,
    statistics: *mut ndpress_statistics,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            arg::fill_sized(statistics, "statistics", || {
                let name = arg::text(name, name_len, "name")?;
                let found = reader_of(reader)?.statistics(name)?;
                found.map(Into::into).ok_or_else(|| error!(Unsupported, "the tensor {name:?} holds no numbers"))
            })
        })
    }
}

/// Fails if a folder's shard index names a shard or a tensor that is not there, or cannot be read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_check_shards(
    reader: *const ndpress_reader,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || reader_of(reader)?.check_shards()) }
}

/// Gives the dicts, lists and scalars around a checkpoint's tensors, as the JSON text that docs/format-state.md
/// describes. If the file has none, the call succeeds and `*out` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_state(
    reader: *const ndpress_reader,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { optional_text(out, err, || reader_of(reader)?.state()?.map(|state| state.to_json()).transpose()) }
}

/// Checks such text, and stores it. The tensors that it names are written like any other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_write_state(
    writer: *mut ndpress_writer,
    json: *const c_char,
    json_len: usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || writer::opened(writer)?.set_state(&State::from_json(arg::text(json, json_len, "json")?)?)) }
}
