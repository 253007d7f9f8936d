//! What a task does with each tensor.

use crate::codec::Coder;

/// What to do with one tensor.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Choice {
    /// Keep its values exactly.
    Keep,
    /// Store it by this codec, or exactly if the codec does not take its type.
    Codec(Coder),
    /// Leave it out. Only [`convert`](crate::format::convert) can.
    Skip,
}
