//! ND4J's compressor calls that go through the registry.

use super::Context;
use crate::array::{Array, Buffer, Descriptor, shape};
use crate::codec::{self, Coder, record::is_name};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::memory::Memory;

impl Context {
    /// A compressed copy of `array` by the default codec. Unless changed, that is FLOAT16, **which is lossy**.
    ///
    /// Every other way to compress is a method of [`Coder`], from [`codec`](Self::codec) or
    /// [`default_codec`](Self::default_codec). A compressed array decompresses itself.
    pub fn compress(&self, array: &Array) -> Result<Array> {
        self.default_codec()?.compress(array)
    }

    /// Makes a compressed buffer from a descriptor and its payload, without decoding it.
    ///
    /// A descriptor without a type is taken to describe floats, as in ND4J. If the context lacks the codec,
    /// the buffer can still be stored, and decoding it gives an error that names the codec. Otherwise the
    /// codec says whether it is lossless, whatever the descriptor claims.
    pub fn compressed_buffer(&self, descriptor: &Descriptor, payload: Memory) -> Result<Buffer> {
        let &Descriptor { count, element_size, original_len, compressed_len, .. } = descriptor;
        // A writer would store such a name, and no reader take it back.
        ensure!(is_name(descriptor.codec.as_bytes()), InvalidArgument, "{:?} is not a codec's name", descriptor.codec);
        let float = [DType::Float16, DType::Float32, DType::Float64]
            .into_iter()
            .find(|float| float.size() == Some(element_size));
        let dtype = descriptor.dtype.or(float);
        let dtype = dtype
            .ok_or_else(|| error!(Corrupt, "the descriptor has no type, and no float has {element_size} bytes"))?;
        let consistent = match dtype {
            DType::Utf8 => original_len / size_of::<u64>() > count,
            _ => dtype.size() == Some(element_size) && shape::byte_count(&[count], element_size)? == original_len,
        };
        ensure!(
            consistent,
            Corrupt,
            "the descriptor gives {original_len} bytes for {count} elements of {dtype}, of {element_size} bytes each"
        );
        let have = payload.len();
        ensure!(
            have == compressed_len,
            Corrupt,
            "the payload has {have} bytes, but its descriptor says {compressed_len}"
        );
        self.runtime().admit(original_len as u64)?;
        let coder = self.recorded_codec(&descriptor.codec, descriptor.built_in);
        // A descriptor may come from a file, and only the codec knows what it loses.
        let kind = coder.as_ref().map_or(descriptor.kind, Coder::kind);
        let descriptor = Descriptor { kind, dtype: Some(dtype), ..descriptor.clone() };
        Ok(Buffer::from_compressed(dtype, codec::attach(coder, descriptor, &[count], payload)))
    }
}
