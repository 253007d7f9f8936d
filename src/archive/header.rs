//! What a tensor's record says.

use crate::error::{Result, error};
pub(crate) use crate::generated::archive::ndpress::archive::Form;
use crate::tensor::{CodecInfo, Grid, TensorInfo};

/// The codec of a tensor that names none, and of the bytes between tensors.
pub(super) const DEFAULT_CODEC: &str = "EXACT";

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct TensorHeader {
    /// It has a codec, and its `stored_len` is 0.
    pub info: TensorInfo,
    pub form: Form,
    pub grid: Grid,
    /// What this build does not know about the tensor, which it therefore only lists.
    pub unknown: Option<String>,
}

impl TensorHeader {
    /// For a tensor that this build writes.
    pub(super) fn new(info: &TensorInfo, form: Form, grid: Grid) -> Self {
        Self { info: TensorInfo { stored_len: 0, ..info.clone() }, form, grid, unknown: None }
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
