//! What a task tells its caller.

use crate::array::Loss;
use crate::memory::Memory;
use crate::tensor::{Damage, TensorInfo, Written};

/// What a task did.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The bytes in the input.
    pub input_len: u64,
    /// The bytes in the output.
    pub output_len: u64,
    /// The output, if it is [memory](crate::Output::memory).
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
    /// The tensor as it is stored: in the output of `compress` and `convert`, and otherwise in the input.
    pub info: TensorInfo,
    /// What this task lost of it.
    pub loss: Loss,
}

impl TensorReport {
    pub(super) fn written(written: Written) -> Self {
        Self { info: written.info, loss: written.loss }
    }

    pub(super) fn unchanged(info: TensorInfo) -> Self {
        Self { info, loss: Loss::default() }
    }
}
