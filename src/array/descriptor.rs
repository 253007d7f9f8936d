//! What a compressed buffer says about itself.

use std::fmt;

use super::shape;
use crate::dtype::DType;
use crate::error::Result;

/// Whether decoding gives back exactly what was encoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum CodecKind {
    /// Every bit comes back.
    Lossless,
    /// Values may change.
    Lossy,
}

impl fmt::Display for CodecKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Lossless => "lossless",
            Self::Lossy => "lossy",
        })
    }
}

/// Describes a compressed buffer: ND4J's `CompressionDescriptor`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Descriptor {
    /// Whether the codec is lossless.
    pub kind: CodecKind,
    /// The codec's name, in upper case.
    pub codec: String,
    /// Whether that names a built-in codec rather than a user's.
    pub built_in: bool,
    /// The codec's options that were set. Decoding does not need them.
    pub options: Vec<(String, String)>,
    /// The bytes before compression.
    pub original_len: usize,
    /// The bytes in the payload.
    pub compressed_len: usize,
    /// The number of elements.
    pub count: usize,
    /// The bytes in one element before compression; 0 for strings.
    pub element_size: usize,
    /// The element type. Only ND4J's 40-byte form lacks it.
    pub dtype: Option<DType>,
}

impl Descriptor {
    /// Describes a payload of a built-in codec that holds `count` elements of a fixed-width type.
    pub fn new(codec: &str, kind: CodecKind, dtype: DType, count: usize, compressed_len: usize) -> Result<Self> {
        let element_size = dtype.width()?;
        Ok(Self {
            kind,
            codec: codec.to_ascii_uppercase(),
            built_in: true,
            options: Vec::new(),
            original_len: shape::byte_count(&[count], element_size)?,
            compressed_len,
            count,
            element_size,
            dtype: Some(dtype),
        })
    }
}
