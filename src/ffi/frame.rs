//! Frames.

use std::ffi::{c_char, c_void};

use super::arg;
use super::array::{array_of, ndpress_array};
use super::bytes::{ndpress_bytes, optional_text};
use super::codec::{coder, ndpress_codec};
use super::context::{ndpress_context, resolve};
use super::delta::{base_apart, base_within};
use super::descriptor::codec_name;
use super::dtype::{NDPRESS_MAX_RANK, ndpress_dtype, ndpress_order, order_code, order_from};
use super::error::{ndpress_error, ndpress_status};
use super::guard::{answer, create, guard};
use crate::codec::{FrameInfo, FrameLayout};
use crate::dtype::DType;
use crate::error::Result;

/// What a frame says of itself. Set `struct_size` to the struct's sizeof.
#[repr(C)]
pub struct ndpress_frame_info {
    pub struct_size: usize,
    pub dtype: ndpress_dtype,
    pub order: ndpress_order,
    pub rank: usize,
    pub shape: [i64; NDPRESS_MAX_RANK],
    /// The bytes that decoding it gives.
    pub nbytes: usize,
    /// The codec's name, in upper case, with a NUL after it.
    pub codec: [c_char; 65],
    /// Whether the codec comes with ndpress.
    pub is_built_in: bool,
    /// Whether decoding needs the base that it was made against.
    pub is_delta: bool,
    /// Whether `ndpress_decode_frame` gives each number with its highest byte first.
    pub is_big_endian: bool,
}

// SAFETY: it is `repr(C)`, and has only numbers and flags.
unsafe impl arg::Growing for ndpress_frame_info {
    /// cbindgen:ignore
    const FIRST_SIZE: usize = arg::size_through!(Self, is_big_endian: bool);
}

impl ndpress_frame_info {
    fn of(info: &FrameInfo) -> Result<Self> {
        let mut shape = [0; NDPRESS_MAX_RANK];
        for (place, &size) in shape.iter_mut().zip(&info.layout.shape) {
            *place = size as i64;
        }
        Ok(Self {
            struct_size: size_of::<Self>(),
            dtype: info.layout.dtype.code(),
            order: order_code(info.layout.order),
            rank: info.layout.shape.len(),
            shape,
            nbytes: info.layout.byte_len()?,
            codec: codec_name(&info.codec),
            is_built_in: info.built_in,
            is_delta: info.is_delta,
            is_big_endian: info.layout.big_endian,
        })
    }
}

/// Whether a `base` argument gives one. NULL with a length is then refused as it is read.
fn is_given(base: *const c_void, base_len: usize) -> bool {
    !base.is_null() || base_len > 0
}

/// ==== Frames ====
///
/// A frame is one payload behind a small header with its codec, type and shape, and is checksummed under every codec.
/// Made against a base, it is a delta, and decoding needs that base. Everywhere here, `base` may be NULL.
///
/// Makes the frame of an array, which may be a view. `base` has its shape, and its type or another float type.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_to_frame(
    codec: *const ndpress_codec,
    array: *const ndpress_array,
    base: *const ndpress_array,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || coder(codec)?.to_frame(array_of(array, "array")?, base.as_ref().map(|base| &base.array)))
    }
}

/// Decodes a frame, which may be untrusted, into a new array.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_from_frame(
    context: *const ndpress_context,
    src: *const c_void,
    src_len: usize,
    base: *const ndpress_array,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            resolve(context).from_frame(arg::bytes(src, src_len, "src")?, base.as_ref().map(|base| &base.array))
        })
    }
}

/// Reads the header of a whole frame, and decodes nothing. A damaged header is `NDPRESS_ERR_CORRUPT`, and so is a frame
/// that is cut short or too long.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_frame_read_info(
    src: *const c_void,
    src_len: usize,
    info: *mut ndpress_frame_info,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            arg::fill_sized(info, "info", || {
                ndpress_frame_info::of(&FrameInfo::read(arg::bytes(src, src_len, "src")?)?)
            })
        })
    }
}

/// If a frame's elements are only the words of a type that ndpress lacks, as Python stores dates, gives that type's name
/// in the form of a tensor's `type_text`. Otherwise the call succeeds and `*out` is NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_frame_type_text(
    src: *const c_void,
    src_len: usize,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { optional_text(out, err, || Ok(FrameInfo::read(arg::bytes(src, src_len, "src")?)?.layout.type_text)) }
}

/// Gives the `dst_len` that `ndpress_encode_frame` needs, with a base or without.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_frame_bound(
    codec: *const ndpress_codec,
    dtype: ndpress_dtype,
    shape: *const i64,
    rank: usize,
    order: ndpress_order,
    bound: *mut usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { answer((bound, "bound"), err, || coder(codec)?.frame_bound(&layout(dtype, shape, rank, order)?)) }
}

/// Writes the dense elements `src` as a frame, under the rules of `ndpress_encode`. `base` lies as `src` does.
///
/// `order` and `is_big_endian` say how the elements lie, and `ndpress_decode_frame` gives them back that way.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_encode_frame(
    codec: *const ndpress_codec,
    dtype: ndpress_dtype,
    shape: *const i64,
    rank: usize,
    order: ndpress_order,
    is_big_endian: bool,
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
            let (coder, layout) = (coder(codec)?, layout(dtype, shape, rank, order)?.with_big_endian(is_big_endian));
            let base = is_given(base, base_len).then(|| base_apart((base, base_len), (dst, dst_len))).transpose()?;
            let (src, dst) = arg::src_and_dst((src, src_len), (dst, dst_len))?;
            coder.encode_frame(&layout, base, src, dst)
        })
    }
}

/// Decodes a frame into the start of `dst`, under the rules of `ndpress_decode`. `ndpress_frame_read_info` says
/// beforehand what that gives, and `base` lies the same way.
///
/// `dst` may be `base` itself. Then a damaged frame and a wrong base are refused before anything is changed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_decode_frame(
    context: *const ndpress_context,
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
            let (context, is_in_place) = (resolve(context), !base.is_null() && base == dst);
            let is_apart = is_given(base, base_len) && !is_in_place;
            let apart = is_apart.then(|| base_apart((base, base_len), (dst, dst_len))).transpose()?;
            let (src, dst) = arg::src_and_dst((src, src_len), (dst, dst_len))?;
            if is_in_place {
                return context.decode_frame_in_place(src, base_within(dst, base_len)?).map(drop);
            }
            context.decode_frame(apart, src, dst).map(drop)
        })
    }
}

unsafe fn layout(dtype: ndpress_dtype, shape: *const i64, rank: usize, order: ndpress_order) -> Result<FrameLayout> {
    // SAFETY: the caller passes on what the header asks for.
    let shape = unsafe { arg::sizes(shape, rank, "shape") }?;
    Ok(FrameLayout::new(DType::from_code(dtype)?, &shape).with_order(order_from(order)?))
}
