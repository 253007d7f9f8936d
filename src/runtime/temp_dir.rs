//! Where streams wait for something that needs all of them.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Result, at_path};

/// The context's `temp_dir`. By default it is the system's, which is looked up at each use.
#[derive(Clone, Default)]
pub(crate) struct TempDir(Option<Arc<Path>>);

impl TempDir {
    /// An empty `path` means the default.
    pub(super) fn new(path: &str) -> Self {
        Self((!path.is_empty()).then(|| Path::new(path).into()))
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.0.as_deref().map_or_else(std::env::temp_dir, Path::to_owned)
    }

    /// A file without a name, which is gone once it is closed.
    pub(crate) fn file(&self) -> Result<File> {
        let path = self.path();
        tempfile::tempfile_in(&path).map_err(at_path(&path))
    }
}
