//! Reading a tensor's elements.

use std::ffi::{c_char, c_void};

use super::arg;
use super::array::ndpress_array;
use super::dtype::{ndpress_order, order_from};
use super::error::{ndpress_error, ndpress_status};
use super::guard::{create, guard};
use super::reader::{ndpress_reader, reader_of};
use crate::format::{self, Slice};

/// ==== Reading tensors ====
///
/// Reads a tensor into a new array. It comes as it went in: an array that was written compressed comes compressed,
/// and any other decoded. An `NDPRESS_OPAQUE` tensor comes as uint8, of rank 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_read(
    reader: *const ndpress_reader,
    name: *const c_char,
    name_len: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || reader_of(reader)?.read(arg::text(name, name_len, "name")?)) }
}

/// The same, but any tensor that has a codec stays compressed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_read_compressed(
    reader: *const ndpress_reader,
    name: *const c_char,
    name_len: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || reader_of(reader)?.read_compressed(arg::text(name, name_len, "name")?)) }
}

/// Decodes a tensor straight into the start of `dst`, in `order`. A `dst_len` below the tensor's `nbytes` is
/// `NDPRESS_ERR_TOO_SMALL`, and nothing is written. After any other failure the content of `dst` is unspecified.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_read_into(
    reader: *const ndpress_reader,
    name: *const c_char,
    name_len: usize,
    order: ndpress_order,
    dst: *mut c_void,
    dst_len: usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            reader_of(reader)?.read_into(
                arg::text(name, name_len, "name")?,
                order_from(order)?,
                arg::bytes_mut(dst, dst_len, "dst")?,
            )
        })
    }
}

/// Reads the box with the first index `start` and the sizes `shape`. Of an archive it touches only the segments that
/// meet the box.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_read_box(
    reader: *const ndpress_reader,
    name: *const c_char,
    name_len: usize,
    start: *const i64,
    shape: *const i64,
    rank: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let (start, shape) = (arg::sizes(start, rank, "start")?, arg::sizes(shape, rank, "shape")?);
            reader_of(reader)?.read_box(arg::text(name, name_len, "name")?, &start, &shape)
        })
    }
}

/// Reads such a box into `dst`, under the rules of `ndpress_reader_read_into`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_read_box_into(
    reader: *const ndpress_reader,
    name: *const c_char,
    name_len: usize,
    start: *const i64,
    shape: *const i64,
    rank: usize,
    order: ndpress_order,
    dst: *mut c_void,
    dst_len: usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            let (start, shape) = (arg::sizes(start, rank, "start")?, arg::sizes(shape, rank, "shape")?);
            let (reader, name) = (reader_of(reader)?, arg::text(name, name_len, "name")?);
            reader.read_box_into(name, &start, &shape, order_from(order)?, arg::bytes_mut(dst, dst_len, "dst")?)
        })
    }
}

/// Reads `counts[i]` indices from `starts[i]`, `steps[i]` apart, along each of the first `rank` dimensions, and all of the
/// others, into a new row-major array. A step may be negative. Of an archive it decodes only the segments that hold a
/// picked element. The reader keeps the last of them, 64 MiB at most, so that reading rows in order decodes each once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_read_slice(
    reader: *const ndpress_reader,
    name: *const c_char,
    name_len: usize,
    starts: *const i64,
    counts: *const i64,
    steps: *const i64,
    rank: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let (starts, counts) = (arg::sizes(starts, rank, "starts")?, arg::sizes(counts, rank, "counts")?);
            let steps = arg::steps(steps, rank, "steps")?;
            let slices: Vec<_> =
                (0..rank).map(|i| Slice { start: starts[i], count: counts[i], step: steps[i] }).collect();
            reader_of(reader)?.read_slice(arg::text(name, name_len, "name")?, &slices)
        })
    }
}

/// Reads and decodes everything, and checks every checksum that the format has. In an archive, that covers every byte.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_reader_verify(
    reader: *const ndpress_reader,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || format::verify(reader_of(reader)?).map(drop)) }
}
