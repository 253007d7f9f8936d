//! What a member's record says.

use std::path::{Component, Path};

use crate::error::{Result, ensure};
pub(crate) use crate::generated::archive::ndpress::archive::MemberKind;
use crate::limits::MAX_NAME_BYTES;
use crate::tensor::{MemberInfo, last_values};

/// A file, a folder, or a set of tensors that came from no file.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Member {
    pub kind: MemberKind,
    pub path: String,
    pub format: Option<String>,
    pub executable: bool,
    pub comment: Vec<u8>,
}

impl Member {
    pub(crate) fn new(kind: MemberKind) -> Self {
        Self { kind, path: String::new(), format: None, executable: false, comment: Vec::new() }
    }

    pub(crate) fn is_file(&self) -> bool {
        matches!(self.kind, MemberKind::File | MemberKind::Zip)
    }

    /// Refuses a path that could lead outside the folder on this system.
    pub(crate) fn check_path(path: &str) -> Result<()> {
        ensure!(
            path.len() <= MAX_NAME_BYTES,
            Limit,
            "a path has {} bytes, but at most {MAX_NAME_BYTES} are supported",
            path.len()
        );
        let plain =
            |part: &str| Path::new(part).components().eq([Component::Normal(part.as_ref())]) && !part.contains('\0');
        ensure!(
            path.is_empty() || path.split('/').all(plain),
            Corrupt,
            "the member's path {path:?} is not a plain relative path"
        );
        Ok(())
    }

    pub(crate) fn info(&self, source_len: u64, metadata: &[(String, String)]) -> MemberInfo {
        let metadata = last_values(metadata.iter().cloned());
        MemberInfo { path: self.path.clone(), format: self.format.clone(), source_len, metadata }
    }
}
