//! Deltas on the caller's own memory.

use std::ffi::c_void;

use super::arg;
use super::codec::{coder, ndpress_codec};
use super::dtype::ndpress_dtype;
use super::error::{ndpress_error, ndpress_status};
use super::guard::{answer, guard, peek};
use crate::dtype::DType;
use crate::error::{Result, ensure};

/// The `base` of a call that writes to other memory.
pub(super) unsafe fn base_apart<'a>(base: (*const c_void, usize), dst: (*mut c_void, usize)) -> Result<&'a [u8]> {
    ensure!(
        arg::are_apart(base, dst),
        InvalidArgument,
        "`base` and `dst` overlap; `dst` must have memory of its own or, in decoding, be `base` itself"
    );
    // SAFETY: the caller keeps the header's rules, and nothing writes these bytes.
    unsafe { arg::bytes(base.0, base.1, "base") }
}

/// The start of a `dst` that is the base too.
pub(super) fn base_within(dst: &mut [u8], base_len: usize) -> Result<&mut [u8]> {
    let room = dst.len();
    ensure!(room >= base_len, TooSmall, "the destination holds {room} bytes, but the base in it has {base_len}");
    Ok(&mut dst[..base_len])
}

/// ==== Deltas ====
///
/// A delta stores elements against a base of the same type and shape, such as the weights a step earlier. The rules
/// are those of `ndpress_encode` and `ndpress_decode`, and `ndpress_encode_bound` covers a delta too.
///
/// Whether the codec takes a base. The built-in EXACT, BOUNDED and BITROUND do.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_codec_takes_base(codec: *const ndpress_codec) -> bool {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(codec, |codec| codec.coder.takes_base()) }
}

/// Encodes `src` against `base`. Where the base does not help, the elements are stored by themselves.
///
/// With a lossy codec, `base` must be what the decoder will have: the decoded elements, not their originals. A codec
/// that takes no base, and the context's "compatible" setting, give `NDPRESS_ERR_UNSUPPORTED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_encode_delta(
    codec: *const ndpress_codec,
    dtype: ndpress_dtype,
    shape: *const i64,
    rank: usize,
    base: *const c_void,
    base_len: usize,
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
            let (coder, dtype, shape) = (coder(codec)?, DType::from_code(dtype)?, arg::sizes(shape, rank, "shape")?);
            let base = base_apart((base, base_len), (dst, dst_len))?;
            let (src, dst) = arg::src_and_dst((src, src_len), (dst, dst_len))?;
            coder.encode_delta(dtype, &shape, base, src, dst)
        })
    }
}

/// Decodes the delta `src` against `base` into the start of `dst`, which may be `base` itself.
///
/// Both are checked before anything is written. A damaged delta is `NDPRESS_ERR_CORRUPT`. A wrong base is
/// `NDPRESS_ERR_INVALID_ARGUMENT`, and so is an update that was applied already.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_decode_delta(
    codec: *const ndpress_codec,
    dtype: ndpress_dtype,
    shape: *const i64,
    rank: usize,
    base: *const c_void,
    base_len: usize,
    src: *const c_void,
    src_len: usize,
    dst: *mut c_void,
    dst_len: usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules, and a base that is the destination is reached only through that.
    unsafe {
        guard(err, || {
            let (coder, dtype, shape) = (coder(codec)?, DType::from_code(dtype)?, arg::sizes(shape, rank, "shape")?);
            let apart =
                (base.is_null() || base != dst).then(|| base_apart((base, base_len), (dst, dst_len))).transpose()?;
            let (src, dst) = arg::src_and_dst((src, src_len), (dst, dst_len))?;
            match apart {
                Some(base) => coder.decode_delta(dtype, &shape, base, src, dst),
                None => coder.decode_delta_in_place(dtype, &shape, src, base_within(dst, base_len)?),
            }
        })
    }
}
