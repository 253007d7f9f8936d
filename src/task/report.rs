//! What a task tells its caller.

use crate::archive::Catalog;
use crate::array::Loss;
use crate::memory::Memory;
use crate::tensor::{BaseUse, Damage, TensorInfo, Written};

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
    /// The input's format, as [`Reader::format`](crate::Reader::format) names it.
    pub input_format: &'static str,
    /// What the archive takes from each base: the one that was written, restored or verified.
    pub bases: Vec<BaseUse>,
    /// The bytes of its tensors that it takes from its own earlier ones, as they are or with differences.
    pub shared_len: u64,
    /// Whether the input was removed.
    pub removed_input: bool,
    /// Whether the input holds something that the output does not.
    pub(super) left_out: bool,
}

impl Report {
    /// A report that says only what an archive depends on, if there is one.
    pub(super) fn on(catalog: Option<&Catalog>) -> Self {
        let (bases, shared_len) = catalog.map(|catalog| (catalog.bases(), catalog.shared_len())).unwrap_or_default();
        Self { bases, shared_len, ..Self::default() }
    }

    /// [`on`](Self::on), for an archive that the task has written.
    pub(super) fn on_written(catalog: Option<&Catalog>) -> Self {
        let mut report = Self::on(catalog);
        if catalog.is_some_and(Catalog::has_storage_in_base) {
            let warning = "the archive depends on how views share storages in its base: keep that PyTorch file or its \
                           archive, since a converted copy will not do";
            report.warnings.push(warning.to_owned());
        }
        report
    }

    /// What the task lost of all tensors together.
    pub fn loss(&self) -> Loss {
        self.tensors.iter().fold(Loss::default(), |total, tensor| total.merged(tensor.loss))
    }
}

/// One tensor of a [`Report`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TensorReport {
    /// The tensor as it is stored: in the output of `compress` and `convert`, and otherwise in the input.
    pub info: TensorInfo,
    /// What this task lost of it.
    pub loss: Loss,
    /// Whether this task gave it a lossy codec or another type, even if that lost nothing.
    pub rounded: bool,
}

impl TensorReport {
    pub(super) fn written(written: Written, rounded: bool) -> Self {
        Self { info: written.info, loss: written.loss, rounded }
    }

    pub(super) fn unchanged(info: TensorInfo) -> Self {
        Self { info, loss: Loss::default(), rounded: false }
    }
}
