//! One entry of a zip file.

use crate::error::{Error, error};

/// What is kept of an entry besides its content.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ZipEntry {
    pub name: String,
    pub size: u64,
    pub deflated: bool,
    /// MS-DOS date and time.
    pub modified: (u16, u16),
    /// Unix permissions, or 0.
    pub mode: u32,
}

impl ZipEntry {
    pub(super) fn wrong_size() -> Error {
        error!(Corrupt, "a zip entry's content does not have the size that is recorded")
    }
}
