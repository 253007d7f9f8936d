//! The names that outputs get when none is given.

use std::path::{Path, PathBuf};

use crate::archive::NAME;
use crate::error::{Result, at_path};

/// The name for the archive of a file or a folder: its own, with `.ndp` added.
pub fn archive_path(input: impl AsRef<Path>) -> Result<PathBuf> {
    let input = input.as_ref();
    // `.` and `..` have a name only in full.
    let named: PathBuf = if input.file_name().is_some() {
        input.components().collect()
    } else {
        input.canonicalize().map_err(at_path(input))?
    };
    Ok(named.with_added_extension(NAME))
}

/// The name for what an archive restores: its own without `.ndp`, if it ends so.
pub fn restored_path(archive: impl AsRef<Path>) -> Option<PathBuf> {
    let archive = archive.as_ref();
    archive
        .extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case(NAME))
        .then(|| archive.with_extension(""))
}
