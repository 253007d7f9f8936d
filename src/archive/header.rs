//! What a tensor's record says.

use super::storage::Storage;
use crate::array::Layout;
use crate::error::{Result, error};
pub(crate) use crate::generated::archive::ndpress::archive::Form;
use crate::tensor::{CodecInfo, Grid, TensorInfo};

/// The codec of a tensor that names none, and of the bytes between tensors.
pub(super) const DEFAULT_CODEC: &str = "EXACT";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct TensorHeader {
    /// It has a codec, but no `dependency`, and its `stored_len` is 0.
    pub info: TensorInfo,
    pub form: Form,
    pub grid: Grid,
    pub storage: Storage,
    /// What this build does not know about the tensor, which it therefore only lists.
    pub unknown: Option<String>,
}

impl TensorHeader {
    /// For a tensor that this build writes.
    pub(super) fn new(info: &TensorInfo, form: Form, grid: Grid) -> Self {
        let info = TensorInfo { stored_len: 0, dependency: None, ..info.clone() };
        Self { info, form, grid, storage: Storage::Own, unknown: None }
    }

    /// The same tensor, without segments of its own.
    pub(super) fn same_as(self, earlier: u64, view: Option<Layout>) -> Self {
        Self { grid: Grid::whole(self.info.coded().1), storage: Storage::Same { earlier, view }, ..self }
    }

    /// The same tensor as it is read from the segments of `stored`, which it is the same as.
    pub(super) fn with_segments_of(&self, stored: &Self) -> Self {
        let info = TensorInfo { codec: stored.info.codec.clone(), ..self.info.clone() };
        Self { info, form: self.form, ..stored.clone() }
    }

    pub(super) fn segment_count(&self) -> usize {
        if matches!(self.storage, Storage::Same { .. }) { 0 } else { self.grid.len() }
    }

    pub(super) fn codec(&self) -> Result<&CodecInfo> {
        self.info.codec.as_ref().ok_or_else(|| error!(Internal, "a stored tensor has no codec"))
    }

    /// Refuses a tensor that this build only lists.
    pub(super) fn check_known(&self) -> Result<()> {
        match &self.unknown {
            Some(unknown) => Err(error!(Unsupported, "it has the {unknown}, and needs a newer ndpress")),
            None => Ok(()),
        }
    }
}

/// Whether a tensor was stored by the default codec, and has lost nothing on its way.
pub(super) fn is_exact(info: &TensorInfo) -> bool {
    !info.is_lossy() && info.codec.as_ref().is_some_and(|codec| codec.built_in && codec.name == DEFAULT_CODEC)
}
