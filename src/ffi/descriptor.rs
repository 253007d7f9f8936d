//! A compressed buffer's descriptor and payload.

use std::ffi::{c_char, c_void};

use super::arg;
use super::buffer::{buffer_of, ndpress_buffer};
use super::bytes::ndpress_bytes;
use super::context::{ndpress_context, resolve};
use super::dtype::{NDPRESS_NO_DTYPE, ndpress_dtype, optional_dtype};
use super::error::{ndpress_error, ndpress_status};
use super::guard::{create, guard};
use crate::array::{Buffer, CodecKind, Compressed, Descriptor};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::limits::MAX_CODEC_NAME_BYTES;
use crate::memory::Memory;

/// Describes a compressed buffer: ND4J's `CompressionDescriptor`.
#[repr(C)]
pub struct ndpress_descriptor {
    pub struct_size: usize,
    /// The codec's name in upper case, as a C string.
    pub codec: [c_char; 65],
    /// Whether that names a built-in codec rather than a registered one.
    pub is_built_in: bool,
    pub is_lossless: bool,
    /// The element type. ND4J's 40-byte form lacks it, and gives `NDPRESS_NO_DTYPE`.
    pub dtype: ndpress_dtype,
    /// The number of elements.
    pub count: i64,
    /// The bytes in one element before compression; 0 for strings.
    pub element_size: usize,
    /// The bytes before compression, and in the payload.
    pub original_len: usize,
    pub compressed_len: usize,
}

// SAFETY: it is `repr(C)`, and zeros are valid.
unsafe impl arg::Growing for ndpress_descriptor {
    /// cbindgen:ignore
    const FIRST_SIZE: usize = arg::size_through!(Self, compressed_len: usize);
}

/// A codec's name, as a struct's field holds it.
pub(super) fn codec_name(name: &str) -> [c_char; MAX_CODEC_NAME_BYTES + 1] {
    let mut field = [0; MAX_CODEC_NAME_BYTES + 1];
    for (place, byte) in field[..MAX_CODEC_NAME_BYTES].iter_mut().zip(name.bytes()) {
        *place = byte as c_char;
    }
    field
}

impl ndpress_descriptor {
    fn of(descriptor: &Descriptor) -> Self {
        Self {
            struct_size: size_of::<Self>(),
            codec: codec_name(&descriptor.codec),
            is_built_in: descriptor.built_in,
            is_lossless: descriptor.kind == CodecKind::Lossless,
            dtype: descriptor.dtype.map_or(NDPRESS_NO_DTYPE, DType::code),
            count: descriptor.count as i64,
            element_size: descriptor.element_size,
            original_len: descriptor.original_len,
            compressed_len: descriptor.compressed_len,
        }
    }

    fn to_rust(&self) -> Result<Descriptor> {
        let name: Vec<u8> = self.codec.iter().map(|&byte| byte as u8).take_while(|&byte| byte != 0).collect();
        ensure!(name.len() < self.codec.len(), InvalidArgument, "`descriptor->codec` does not end with a NUL");
        Ok(Descriptor {
            kind: if self.is_lossless { CodecKind::Lossless } else { CodecKind::Lossy },
            codec: String::from_utf8_lossy(&name).to_ascii_uppercase(),
            built_in: self.is_built_in,
            options: Vec::new(),
            original_len: self.original_len,
            compressed_len: self.compressed_len,
            count: arg::size(self.count, "descriptor->count")?,
            element_size: self.element_size,
            dtype: optional_dtype(self.dtype)?,
        })
    }
}

fn compressed(buffer: &Buffer) -> Result<Compressed> {
    buffer.compressed().ok_or_else(|| error!(InvalidState, "the buffer is not compressed"))
}

/// ==== Descriptors and payloads ====
///
/// Fills `descriptor`. A plain buffer is `NDPRESS_ERR_INVALID_STATE`. For an array, see `ndpress_array_buffer`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_buffer_descriptor(
    buffer: *const ndpress_buffer,
    descriptor: *mut ndpress_descriptor,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            arg::fill_sized(descriptor, "descriptor", || {
                Ok(ndpress_descriptor::of(compressed(buffer_of(buffer)?)?.descriptor()))
            })
        })
    }
}

/// Gives the codec's bytes, without a copy. A plain buffer is `NDPRESS_ERR_INVALID_STATE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_buffer_payload(
    buffer: *const ndpress_buffer,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || Ok(Memory::from_owner(compressed(buffer_of(buffer)?)?))) }
}

/// Makes a compressed buffer from a descriptor and a copy of its payload, without decoding it.
///
/// A descriptor without a type describes floats, as in ND4J. If the context lacks the codec, the buffer can still be
/// stored, and decoding it is `NDPRESS_ERR_NOT_FOUND`. Otherwise `is_lossless` is taken from the codec.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_buffer_from_payload(
    context: *const ndpress_context,
    descriptor: *const ndpress_descriptor,
    src: *const c_void,
    src_len: usize,
    out: *mut *mut ndpress_buffer,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let descriptor = arg::sized(descriptor, "descriptor")?.to_rust()?;
            resolve(context).compressed_buffer(&descriptor, Memory::copy_of(arg::bytes(src, src_len, "src")?)?)
        })
    }
}

/// Gives ND4J's form: 44 bytes, as from 1.0.0-beta4, or the earlier 40 if the `dtype` is `NDPRESS_NO_DTYPE`. It can
/// name NOOP, GZIP, FLOAT16, FLOAT8, INT8, UINT8 and INT16; any other codec becomes "CUSTOM".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_descriptor_to_bytes(
    descriptor: *const ndpress_descriptor,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let descriptor = arg::sized(descriptor, "descriptor")?.to_rust()?;
            descriptor.to_bytes(descriptor.dtype.is_some())
        })
    }
}

/// Fills `descriptor` from either of ND4J's forms. The sizes are not checked against each other.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_descriptor_from_bytes(
    src: *const c_void,
    src_len: usize,
    descriptor: *mut ndpress_descriptor,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            arg::fill_sized(descriptor, "descriptor", || {
                Ok(ndpress_descriptor::of(&Descriptor::from_bytes(arg::bytes(src, src_len, "src")?)?))
            })
        })
    }
}
