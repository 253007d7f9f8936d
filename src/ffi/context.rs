//! Contexts.

use std::ffi::{c_char, c_void};

use super::arg;
use super::array::{array_of, ndpress_array};
use super::bytes::ndpress_bytes;
use super::dtype::{ndpress_dtype, ndpress_order, order_from};
use super::error::{ndpress_error, ndpress_status};
use super::guard::{create, free, guard};
use crate::context::Context;
use crate::dtype::DType;

/// Settings, the codecs, the default codec and a private thread pool: ND4J's compressor. Every call on a context,
/// `_free` aside, is safe from several threads at once.
pub struct ndpress_context(Context);

/// The context that a `context` argument means.
pub(super) unsafe fn resolve<'a>(context: *const ndpress_context) -> &'a Context {
    // SAFETY: the caller passes on NULL or a live handle.
    unsafe { context.as_ref() }.map_or(Context::global(), |context| &context.0)
}

/// ==== Contexts ====
///
/// Makes a context with the built-in codecs and the default settings.
///
/// Its threads start on first need, and are joined when it and all that was made from it have been freed. A forked
/// child may go on using it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_context_new(
    out: *mut *mut ndpress_context,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || Ok(ndpress_context(Context::new()))) }
}

/// Changes a setting, for all that is made from the context afterwards. An unknown key is `NDPRESS_ERR_NOT_FOUND`.
///
/// - "threads": a count; "0" (default) is every core that the process may use.
/// - "cpu": the highest level to use: "auto" (default), "scalar", "avx2", "avx512" or "neon". One that the CPU lacks
///   falls back. Every level and every thread count gives the same bytes.
/// - "max_bytes": the most that one read from untrusted bytes may allocate; default 64 GiB.
/// - "default_codec": the codec of `ndpress_codec_new_default`. As in ND4J it starts as "FLOAT16", WHICH IS LOSSY.
/// - "temp_dir": the folder for the unnamed files that streams are copied to; "" (default) is the system's.
/// - "compatible": "0.1" writes only what release 0.1 reads, which may be larger; default "off". Reading is unchanged.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_context_set(
    context: *mut ndpress_context,
    key: *const c_char,
    value: *const c_char,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || resolve(context).set(arg::c_str(key, "key")?, arg::c_str(value, "value")?)) }
}

/// Gives a setting's value in effect, as text: for "threads" the actual count, and for "cpu" the level in use.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_context_get(
    context: *const ndpress_context,
    key: *const c_char,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || ndpress_bytes::text(resolve(context).get(arg::c_str(key, "key")?)?)) }
}

/// The number of codecs, built-in and registered. It never falls. `ndpress_codec_new_at` gives each of them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_context_codec_count(context: *const ndpress_context) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { resolve(context) }.codecs().len()
}

/// `ndpress_array_copy_to` on the context's threads. Calls that take no context work on the calling thread.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_context_copy_array(
    context: *const ndpress_context,
    array: *const ndpress_array,
    order: ndpress_order,
    dst: *mut c_void,
    dst_len: usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            let dst = arg::bytes_mut(dst, dst_len, "dst")?;
            resolve(context).copy_array(array_of(array, "array")?, order_from(order)?, dst)
        })
    }
}

/// `ndpress_array_duplicate` on the context's threads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_context_duplicate_array(
    context: *const ndpress_context,
    array: *const ndpress_array,
    order: ndpress_order,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || resolve(context).duplicate_array(array_of(array, "array")?, order_from(order)?)) }
}

/// `ndpress_array_convert` on the context's threads.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_context_convert_array(
    context: *const ndpress_context,
    array: *const ndpress_array,
    dtype: ndpress_dtype,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || resolve(context).convert_array(array_of(array, "array")?, DType::from_code(dtype)?)) }
}

/// Releases a context. What was made from it keeps working.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_context_free(context: *mut ndpress_context) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { free(context) }
}
