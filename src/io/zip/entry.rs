//! One entry of a zip file.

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
