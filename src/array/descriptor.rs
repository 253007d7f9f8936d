//! What a compressed buffer says about itself.

use std::fmt;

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
