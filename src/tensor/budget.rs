//! The memory that a listing may take.

use std::cell::Cell;

use super::info::TensorInfo;
use crate::context::Context;
use crate::error::{Result, ensure};
use crate::limits::{LISTING_ALLOWANCE_BYTES, MAX_LISTING_EXPANSION};
use crate::runtime::Runtime;

/// A tensor's description is held by its format and by the reader, and its name by the reader's lookup too.
const COPIES: usize = 3;
/// Descriptions of this size always pass, so that a tiny `max_bytes` still lets a small file be listed.
const FREE_BYTES: u64 = 64 << 10;

/// Holds all that a listing keeps in memory to `max_bytes`, since a few bytes of a file can describe or load much.
///
/// A clone counts what is needed only for a while, on top of what has been kept so far.
#[derive(Clone)]
pub(crate) struct ListingBudget {
    runtime: Runtime,
    spent: Cell<u64>,
    /// The part of `spent` that is no tensor's data, which must also be in proportion to the file.
    described: Cell<u64>,
    most_described: u64,
}

impl ListingBudget {
    /// For a file of `file_len` bytes, if that is known.
    pub(crate) fn new(context: &Context, file_len: Option<u64>) -> Self {
        let in_proportion =
            |len: u64| len.saturating_mul(MAX_LISTING_EXPANSION).saturating_add(LISTING_ALLOWANCE_BYTES);
        Self {
            runtime: context.runtime(),
            spent: Cell::new(0),
            described: Cell::new(0),
            most_described: file_len.map_or(u64::MAX, in_proportion),
        }
    }

    pub(crate) fn spent(&self) -> u64 {
        self.spent.get()
    }

    /// Counts elements that are loaded, or a whole listing that has been counted before.
    pub(crate) fn admit_bytes(&self, bytes: u64) -> Result<()> {
        self.spent.set(self.spent().saturating_add(bytes));
        self.runtime.admit(self.spent()).map(drop)
    }

    /// Counts names, types, metadata and the like.
    pub(crate) fn admit_description(&self, bytes: usize) -> Result<()> {
        let still_free = FREE_BYTES.saturating_sub(self.described.get());
        self.described.set(self.described.get().saturating_add(bytes as u64));
        ensure!(
            self.described.get() <= self.most_described,
            Limit,
            "listing the file would take over {} bytes of memory, which is out of proportion to its size",
            self.most_described
        );
        self.admit_bytes((bytes as u64).saturating_sub(still_free))
    }

    pub(crate) fn admit_tensor(&self, tensor: &TensorInfo) -> Result<()> {
        let notes: usize = tensor.notes.iter().map(|note| size_of_val(note) + note.0.len() + note.1.len()).sum();
        let text = tensor.name.len() + tensor.member.len() + tensor.type_text.as_ref().map_or(0, String::len);
        let dimensions =
            size_of_val(&tensor.shape[..]) + size_of_val(&tensor.strides[..]) + size_of_val(&tensor.axes[..]);
        self.admit_listed(size_of::<TensorInfo>() + text + notes + dimensions)
    }

    /// Counts a description that the reader copies.
    pub(crate) fn admit_listed(&self, bytes: usize) -> Result<()> {
        self.admit_description(COPIES.saturating_mul(bytes))
    }
}
