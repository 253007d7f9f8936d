//! The memory that a listing may take.

use super::info::TensorInfo;
use crate::context::Context;
use crate::error::Result;
use crate::runtime::Runtime;

/// A tensor's description is held by its format and by the reader, and its name by the reader's lookup too.
const COPIES: u64 = 3;

/// Holds all that a listing keeps in memory to `max_bytes`, since a few bytes of a file can describe or load much.
pub(crate) struct ListingBudget {
    runtime: Runtime,
    bytes: u64,
}

impl ListingBudget {
    pub(crate) fn new(context: &Context) -> Self {
        Self { runtime: context.runtime(), bytes: 0 }
    }

    pub(crate) fn admit_bytes(&mut self, bytes: u64) -> Result<()> {
        self.bytes = self.bytes.saturating_add(bytes);
        self.runtime.admit(self.bytes).map(drop)
    }

    pub(crate) fn admit_tensor(&mut self, tensor: &TensorInfo) -> Result<()> {
        let text = tensor.name.len() + tensor.member.len() + tensor.type_text.as_ref().map_or(0, String::len);
        self.admit_bytes(COPIES * (size_of::<TensorInfo>() + text) as u64)
    }
}
