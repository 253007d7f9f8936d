//! Whole-file tasks: what the command does.

mod compress;
mod convert;
mod decompress;
mod replay;
mod restore;
mod salvage;
mod verify;

pub use compress::compress;
pub use convert::convert;
pub use decompress::decompress;
pub use verify::verify;

use super::{Damage, TensorInfo};
use crate::array::Loss;
use crate::codec::Coder;
use crate::memory::Memory;

/// What to do with one tensor.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Choice {
    /// Keep its values exactly.
    Keep,
    /// Store it by this codec, or exactly if the codec does not take its type.
    Codec(Coder),
    /// Leave it out. Only [`convert`] can.
    Skip,
}

/// What a task did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The bytes in the input.
    pub input_len: u64,
    /// The bytes in the output.
    pub output_len: u64,
    /// The output, if it is [memory](super::Output::memory).
    pub output: Option<Memory>,
    /// The tensors that were written or checked.
    pub tensors: Vec<TensorReport>,
    /// What the output lacks of the input, or what else the user should know.
    pub warnings: Vec<String>,
    /// What a salvage could not recover.
    pub damage: Vec<Damage>,
}

/// One tensor of a [`Report`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TensorReport {
    /// The tensor as it is stored: in the output of [`compress`] and [`convert`], and otherwise in the input.
    pub info: TensorInfo,
    /// What this task lost of it.
    pub loss: Loss,
}

impl TensorReport {
    fn unchanged(info: TensorInfo) -> Self {
        Self { info, loss: Loss::default() }
    }
}
