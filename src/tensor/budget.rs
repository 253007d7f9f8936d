//! The memory that a listing may take.

use super::info::TensorInfo;
use crate::context::Context;
use crate::error::Result;
use crate::runtime::Runtime;

/// A tensor's description is held by its format and by the reader, and its name by the reader's lookup too.
const COPIES: u64 = 3;
/// Descriptions of this size always pass, so that a tiny `max_bytes` still lets a small file be listed.
const FREE_BYTES: u64 = 64 << 10;

/// Holds all that a listing keeps in memory to `max_bytes`, since a few bytes of a file can describe or load much.
pub(crate) struct ListingBudget {
    runtime: Runtime,
    bytes: u64,
    free_bytes: u64,
}

impl ListingBudget {
    pub(crate) fn new(context: &Context) -> Self {
        Self { runtime: context.runtime(), bytes: 0, free_bytes: FREE_BYTES }
    }

    pub(crate) fn admit_bytes(&mut self, bytes: u64) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        self.runtime.admit(self.bytes).map(drop)
    }

    pub(crate) fn admit_tensor(&mut self, tensor: &TensorInfo) -> Result<()> {
        let text = tensor.name.len() + tensor.member.len() + tensor.type_text.as_ref().map_or(0, String::len);
        let dimensions =
            size_of_val(&tensor.shape[..]) + size_of_val(&tensor.strides[..]) + size_of_val(&tensor.axes[..]);
        self.admit_description(size_of::<TensorInfo>() + text + dimensions)
    }

    /// Counts something of `len` bytes that a listing says about a file.
    pub(crate) fn admit_description(&mut self, len: usize) -> Result<()> {
        let bytes = COPIES.saturating_mul(len as u64);
        let free = bytes.min(self.free_bytes);
        self.free_bytes -= free;
        self.admit_bytes(bytes - free)
    }
}
