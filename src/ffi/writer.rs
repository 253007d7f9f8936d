//! The writer, and one array as bytes.

use std::ffi::{c_char, c_void};
use std::mem;

use super::array::{array_of, ndpress_array};
use super::bytes::ndpress_bytes;
use super::codec::ndpress_codec;
use super::context::{ndpress_context, resolve};
use super::dtype::{ndpress_dtype, ndpress_order, order_from};
use super::error::{ndpress_error, ndpress_status};
use super::guard::{answer, create, free, guard};
use super::io::{ndpress_progress_fn, ndpress_write_fn};
use super::release::{Loan, ndpress_release_fn};
use super::{arg, io};
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{Error, Result, error};
use crate::format::{Output, WriteOptions, Writer};
use crate::memory::Memory;

/// Writes tensors to a file of any format. It is made, configured, opened, and then finished. A call that takes it
/// as non-const must not run beside any other.
pub struct ndpress_writer {
    state: State,
}

enum State {
    New(WriteOptions),
    Open(Box<Writer>),
    /// With the file, if that went to memory and has not been taken.
    Closed(Option<Memory>),
}

impl State {
    fn refusal(&self) -> Error {
        match self {
            Self::New(_) => error!(InvalidState, "the writer is not open; call one of ndpress_writer_open_* first"),
            Self::Open(_) => error!(InvalidState, "the writer is open already; configure and open a new one"),
            Self::Closed(_) => error!(InvalidState, "the writer has been finished"),
        }
    }
}

unsafe fn state<'a>(writer: *mut ndpress_writer) -> Result<&'a mut State> {
    // SAFETY: the caller passes on NULL or a live handle that nothing else is using.
    Ok(&mut unsafe { arg::handle_mut(writer, "writer") }?.state)
}

pub(super) unsafe fn options<'a>(writer: *mut ndpress_writer) -> Result<&'a mut WriteOptions> {
    // SAFETY: as in `state`.
    match unsafe { state(writer) }? {
        State::New(options) => Ok(options),
        other => Err(other.refusal()),
    }
}

unsafe fn open(writer: *mut ndpress_writer, output: Output) -> Result<()> {
    // SAFETY: as in `state`.
    unsafe { *state(writer)? = State::Open(Box::new(Writer::with_options(output, options(writer)?)?)) };
    Ok(())
}

pub(super) unsafe fn opened<'a>(writer: *mut ndpress_writer) -> Result<&'a mut Writer> {
    // SAFETY: as in `state`.
    match unsafe { state(writer) }? {
        State::Open(writer) => Ok(writer),
        other => Err(other.refusal()),
    }
}

/// ==== Writing files ====
///
/// Only `ndpress_writer_finish` completes a file. A writer that is freed or killed sooner leaves what it had flushed,
/// and nothing else. A call that is refused changes nothing; one that fails halfway, as on a full disk or when it is
/// cancelled, makes the later ones fail too.
///
/// Makes a writer that is not yet open.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_new(
    context: *const ndpress_context,
    out: *mut *mut ndpress_writer,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || Ok(ndpress_writer { state: State::New(WriteOptions::new(resolve(context))) })) }
}

/// Sets an option, before the writer is opened.
///
/// - "format": "auto" (default: by the path's extension, or else "ndp"), "ndp", "safetensors", "npy", "npz", "nd4j",
///   "binaryserde", "dl4j", "dataset" or "samediff".
/// - "append": "true" adds to the archive at the path, finished or not, or starts one.
/// - "overwrite": "false" refuses to replace an existing file; default "true".
/// - "sync": "false" lets `ndpress_writer_finish` return before the file is on disk; default "true".
/// - "deflate": "true" writes .npz as NumPy's `savez_compressed` does.
/// - "era": for ND4J's formats, "a" (up to 1.0.0-beta), "b" (beta2 and beta3) or "c" (default; from beta4).
/// - "base": the path of a base, as for `ndpress_writer_add_base`. It is opened at once. Each call adds one.
/// - "deduplicate": "true" makes an archive store once what comes again, and store a tensor that resembles an earlier
///   one as a difference. Unless the output is a file, a temporary file gets a copy of it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_set(
    writer: *mut ndpress_writer,
    key: *const c_char,
    value: *const c_char,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || options(writer)?.set(arg::c_str(key, "key")?, arg::c_str(value, "value")?)) }
}

/// Sets the progress callback, before the writer is opened. `release(user)` is called when the callback is replaced,
/// or at the latest when the writer is freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_set_progress(
    writer: *mut ndpress_writer,
    progress: ndpress_progress_fn,
    release: ndpress_release_fn,
    user: *mut c_void,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            let options = options(writer)?;
            *options =
                Loan::offer(release, user, |loan| Ok(options.clone().with_progress(io::observer(progress, loan)?)))?;
            Ok(())
        })
    }
}

/// Opens a file. It appears when the writer is first flushed or finished; until then, one that is there stays.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_open_path(
    writer: *mut ndpress_writer,
    path: *const c_char,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || open(writer, Output::path(arg::path(path)?))) }
}

/// Opens a file in memory, which `ndpress_writer_take_bytes` gives once it is finished.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_open_memory(
    writer: *mut ndpress_writer,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || open(writer, Output::memory())) }
}

/// Opens something that takes the bytes once and in order, such as a pipe. `release(user)` is called when the writer
/// is finished or freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_open_stream(
    writer: *mut ndpress_writer,
    write: ndpress_write_fn,
    release: ndpress_release_fn,
    user: *mut c_void,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || Loan::offer(release, user, |loan| open(writer, io::stream_output(write, loan)?))) }
}

/// Chooses the codec of the plain arrays that follow, with the options that it has now. Arrays of a type that it does
/// not take are kept exactly. With NULL, as at first, an archive uses EXACT and other formats use none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_use_codec(
    writer: *mut ndpress_writer,
    codec: *const ndpress_codec,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || opened(writer)?.set_codec(codec.as_ref().map(|codec| &codec.coder))) }
}

/// Cuts the plain arrays of this rank that follow into tiles of this shape, so that a box of one is read quickly.
/// With a `rank` of 0, as at first, and at other ranks, an archive's segments are runs of rows of about 1 MiB.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_use_tile(
    writer: *mut ndpress_writer,
    shape: *const i64,
    rank: usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            let tile = arg::sizes(shape, rank, "shape")?;
            opened(writer)?.set_tile((rank > 0).then_some(&tile))
        })
    }
}

/// Stores text under a key. A format that has no place for it gives `NDPRESS_ERR_UNSUPPORTED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_write_metadata(
    writer: *mut ndpress_writer,
    key: *const c_char,
    key_len: usize,
    value: *const c_char,
    value_len: usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            opened(writer)?.set_metadata(arg::text(key, key_len, "key")?, arg::text(value, value_len, "value")?)
        })
    }
}

/// Tells whether a tensor of that name has been written, or was in the archive that is appended to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_contains(
    writer: *const ndpress_writer,
    name: *const c_char,
    name_len: usize,
    found: *mut bool,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        answer((found, "found"), err, || match &arg::handle(writer, "writer")?.state {
            State::Open(writer) => Ok(writer.contains(arg::text(name, name_len, "name")?)),
            other => Err(other.refusal()),
        })
    }
}

/// Writes an array or a view, under a name that is new. One that is compressed is written as it is, if the format
/// can hold that.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_write(
    writer: *mut ndpress_writer,
    name: *const c_char,
    name_len: usize,
    array: *const ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || opened(writer)?.write(arg::text(name, name_len, "name")?, array_of(array, "array")?)) }
}

/// Starts a tensor whose elements, of a fixed width, will come piece by piece in `order`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_begin(
    writer: *mut ndpress_writer,
    name: *const c_char,
    name_len: usize,
    dtype: ndpress_dtype,
    shape: *const i64,
    rank: usize,
    order: ndpress_order,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            let (name, shape) = (arg::text(name, name_len, "name")?, arg::sizes(shape, rank, "shape")?);
            opened(writer)?.begin(name, DType::from_code(dtype)?, &shape, order_from(order)?)
        })
    }
}

/// Writes the next whole elements of the tensor that was begun.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_write_piece(
    writer: *mut ndpress_writer,
    src: *const c_void,
    src_len: usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || opened(writer)?.write_piece(arg::bytes(src, src_len, "src")?)) }
}

/// Ends the tensor that was begun. All its elements must have been written.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_end(
    writer: *mut ndpress_writer,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || opened(writer)?.end()) }
}

/// Makes all that was written durable: even if the writer is then killed, it can be read with the reader's option
/// "salvage", and appended to. Only an archive can be flushed. Unless the writer appends, the first flush replaces a
/// file that is at its path.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_flush(
    writer: *mut ndpress_writer,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || opened(writer)?.flush()) }
}

/// Completes the file. The writer must still be freed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_finish(
    writer: *mut ndpress_writer,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            // Finishing uses the writer up, so a mistake that can be mended is refused first.
            opened(writer)?.check_finish()?;
            let state = state(writer)?;
            if let State::Open(open) = mem::replace(state, State::Closed(None)) {
                *state = State::Closed(open.finish()?);
            }
            Ok(())
        })
    }
}

/// Gives the finished file of a writer that was opened on memory, once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_take_bytes(
    writer: *mut ndpress_writer,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let file = if let State::Closed(file) = state(writer)? { file.take() } else { None };
            file.ok_or_else(|| error!(InvalidState, "the writer has no bytes; open it on memory and finish it first"))
        })
    }
}

/// Releases a writer. It never completes the file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_writer_free(writer: *mut ndpress_writer) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { free(writer) }
}

/// ==== One array as bytes ====
///
/// Gives the array as checksummed bytes that describe themselves, and are also a valid .ndp file. A compressed array
/// keeps its payload. A plain one is stored by `codec`, or without loss if that is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_to_bytes(
    context: *const ndpress_context,
    array: *const ndpress_array,
    codec: *const ndpress_codec,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            array_of(array, "array")?.to_bytes(resolve(context), codec.as_ref().map(|codec| &codec.coder))
        })
    }
}

/// Makes the array again. It is compressed if it was then. The bytes may be untrusted.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_from_bytes(
    context: *const ndpress_context,
    src: *const c_void,
    src_len: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let src = arg::bytes(src, src_len, "src")?;
            // The array does not refer to the memory, so that need last only for this call.
            Array::from_bytes(resolve(context), Memory::from_raw_parts(src.as_ptr().cast_mut(), src.len(), false, ()))
        })
    }
}
