//! Codec handles, and encoding on the caller's own memory.

use std::ffi::{c_char, c_void};
use std::ptr;

use super::arg;
use super::bytes::{Text, ndpress_bytes};
use super::context::{ndpress_context, resolve};
use super::dtype::ndpress_dtype;
use super::error::{ndpress_error, ndpress_status};
use super::guard::{answer, create, free, guard, peek};
use super::kept::Kept;
use crate::array::CodecKind;
use crate::codec::Coder;
use crate::dtype::DType;
use crate::error::Result;

/// A codec with its options, and the settings that its context had when it was made. `ndpress_codec_set` must not
/// run beside another call on the same handle.
pub struct ndpress_codec {
    pub(super) coder: Coder,
    name: Text,
    summary: Text,
    /// Points into `kept`.
    options: Vec<ndpress_option>,
    kept: Kept,
}

/// Describes one option of a codec. It comes in lists, so it never grows.
#[repr(C)]
pub struct ndpress_option {
    pub key: *const c_char,
    /// The value when it is not set, or NULL if there is none.
    pub default_value: *const c_char,
    /// One line for listings.
    pub help: *const c_char,
}

impl From<Coder> for ndpress_codec {
    fn from(coder: Coder) -> Self {
        let mut kept = Kept::default();
        let options = (coder.options().iter())
            .map(|option| ndpress_option {
                key: kept.text(&option.key),
                default_value: kept.optional_text(option.default.as_deref()),
                help: kept.text(&option.help),
            })
            .collect();
        Self { name: Text::new(coder.name()), summary: Text::new(coder.summary()), options, kept, coder }
    }
}

/// The coder behind a `codec` argument.
pub(super) unsafe fn coder<'a>(codec: *const ndpress_codec) -> Result<&'a Coder> {
    // SAFETY: the caller passes on NULL or a live handle.
    Ok(&unsafe { arg::handle(codec, "codec") }?.coder)
}

/// ==== Codecs ====
///
/// Makes a handle of the codec with that name, in any case. An unknown name is `NDPRESS_ERR_NOT_FOUND`.
///
/// - Lossless, for every type: "EXACT" (the one to choose), and ND4J's "GZIP" and "NOOP".
/// - Lossy, for float16, bfloat16, float32 and float64: "BOUNDED", "BITROUND", "Q8_0", "Q4_0", "BFLOAT16",
///   "FLOAT8_E4M3", "FLOAT8_E5M2", and ND4J's "FLOAT16" (or "FP16"), "FLOAT8", "INT8", "UINT8", "INT16" and
///   "THRESHOLD".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_codec_new(
    context: *const ndpress_context,
    name: *const c_char,
    out: *mut *mut ndpress_codec,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || resolve(context).codec(arg::c_str(name, "name")?)) }
}

/// Makes a handle of the context's "default_codec". Unless that was changed it is FLOAT16, WHICH IS LOSSY.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_codec_new_default(
    context: *const ndpress_context,
    out: *mut *mut ndpress_codec,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || resolve(context).default_codec()) }
}

/// Makes a handle of codec `index`, below `ndpress_context_codec_count`. The built-in codecs come first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_codec_new_at(
    context: *const ndpress_context,
    index: usize,
    out: *mut *mut ndpress_codec,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || arg::nth(&resolve(context).codecs(), index, "codecs").cloned()) }
}

/// Sets an option of this handle alone. An unknown key is `NDPRESS_ERR_NOT_FOUND`, and the message lists the known
/// ones. Decoding never needs an option.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_codec_set(
    codec: *mut ndpress_codec,
    key: *const c_char,
    value: *const c_char,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || arg::handle_mut(codec, "codec")?.coder.set(arg::c_str(key, "key")?, arg::c_str(value, "value")?))
    }
}

/// Gives an option's value as text: as set, or else its default, or else "".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_codec_get(
    codec: *const ndpress_codec,
    key: *const c_char,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || ndpress_bytes::text(coder(codec)?.get(arg::c_str(key, "key")?)?.unwrap_or_default())) }
}

/// The name, in upper case.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_codec_name(codec: *const ndpress_codec) -> *const c_char {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(codec, |codec| codec.name.as_ptr()) }
}

/// One line that says what the codec does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_codec_summary(codec: *const ndpress_codec) -> *const c_char {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(codec, |codec| codec.summary.as_ptr()) }
}

/// Whether decoding gives back every bit.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_codec_is_lossless(codec: *const ndpress_codec) -> bool {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(codec, |codec| codec.coder.kind() == CodecKind::Lossless) }
}

/// Whether the codec comes with ndpress. A registered one may have a built-in one's name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_codec_is_built_in(codec: *const ndpress_codec) -> bool {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(codec, |codec| codec.coder.is_built_in()) }
}

/// Whether `ndpress_encode` takes elements of this type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_codec_accepts(codec: *const ndpress_codec, dtype: ndpress_dtype) -> bool {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(codec, |codec| DType::from_code(dtype).is_ok_and(|dtype| codec.coder.accepts(dtype))) }
}

/// The number of options that the codec has.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_codec_option_count(codec: *const ndpress_codec) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(codec, |codec| codec.options.len()) }
}

/// Describes option `index`, or is NULL past the last one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_codec_option(codec: *const ndpress_codec, index: usize) -> *const ndpress_option {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(codec, |codec| codec.options.get(index).map_or(ptr::null(), ptr::from_ref)) }
}

/// Releases a codec handle. What it compressed can still be decompressed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_codec_free(codec: *mut ndpress_codec) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { free(codec) }
}

/// ==== Encoding your own memory ====
///
/// These three calls need no array handle. `dtype`, which must have a fixed width, and `shape` describe the
/// uncompressed, dense, row-major elements in both directions. For column-major ones, reverse the shape.
///
/// Gives the `dst_len` that `ndpress_encode` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_encode_bound(
    codec: *const ndpress_codec,
    dtype: ndpress_dtype,
    shape: *const i64,
    rank: usize,
    bound: *mut usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        answer((bound, "bound"), err, || {
            coder(codec)?.bound(DType::from_code(dtype)?, &arg::sizes(shape, rank, "shape")?)
        })
    }
}

/// Encodes `src`, which holds exactly the elements, and stores the length of the payload in `*written`.
///
/// The payload does not record its codec, type or shape; `ndpress_array_to_bytes` gives bytes that do. A later
/// release may encode differently, and will decode this payload.
///
/// A `dst_len` below the bound is `NDPRESS_ERR_TOO_SMALL`, and nothing is written. After any other failure, and past
/// `*written`, the content of `dst` is unspecified.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_encode(
    codec: *const ndpress_codec,
    dtype: ndpress_dtype,
    shape: *const i64,
    rank: usize,
    src: *const c_void,
    src_len: usize,
    dst: *mut c_void,
    dst_len: usize,
    written: *mut usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        answer((written, "written"), err, || {
            let (coder, (src, dst)) = (coder(codec)?, arg::src_and_dst((src, src_len), (dst, dst_len))?);
            coder.encode(DType::from_code(dtype)?, &arg::sizes(shape, rank, "shape")?, src, dst)
        })
    }
}

/// Decodes the payload `src` into the start of `dst`. It needs the encoder's type and element count, but not its
/// options. The payload may be untrusted: one that is cut short or too long is `NDPRESS_ERR_CORRUPT`.
///
/// A `dst_len` below the decoded size is `NDPRESS_ERR_TOO_SMALL`, and nothing is written. After any other failure
/// the content of `dst` is unspecified.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_decode(
    codec: *const ndpress_codec,
    dtype: ndpress_dtype,
    shape: *const i64,
    rank: usize,
    src: *const c_void,
    src_len: usize,
    dst: *mut c_void,
    dst_len: usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            let (coder, (src, dst)) = (coder(codec)?, arg::src_and_dst((src, src_len), (dst, dst_len))?);
            coder.decode(DType::from_code(dtype)?, &arg::sizes(shape, rank, "shape")?, src, dst)
        })
    }
}
