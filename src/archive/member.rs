//! What a member's record says.

use std::path::{Component, Path};

use crate::error::{Result, ensure};
pub(crate) use crate::generated::archive::ndpress::archive::MemberKind;
use crate::io::Attributes;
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
    /// For a zip file whose entries must start at multiples of this.
    pub zip_alignment: Option<u32>,
    /// Only for what was in a folder: a single file's go with the archive's own file.
    pub attributes: Attributes,
    /// The target, if the file is a symbolic link.
    pub link: Option<String>,
}

impl Member {
    pub(crate) fn new(kind: MemberKind) -> Self {
        Self {
            kind,
            path: String::new(),
            format: None,
            executable: false,
            comment: Vec::new(),
            zip_alignment: None,
            attributes: Attributes::default(),
            link: None,
        }
    }

    pub(crate) fn is_file(&self) -> bool {
        matches!(self.kind, MemberKind::File | MemberKind::Zip)
    }

    pub(crate) fn has_content(&self) -> bool {
        self.is_file() && self.link.is_none()
    }

    /// Whether a link's target stays inside a folder that is `depth` folders above the link, whatever other such
    /// links there are. It may go up only at its start: after a name, `..` goes up from wherever that name leads.
    pub(crate) fn link_stays_inside(target: &str, depth: usize) -> bool {
        let parts = || Path::new(target).components().filter(|part| *part != Component::CurDir);
        let ups = parts().take_while(|part| *part == Component::ParentDir).count();
        let then_names = parts().skip(ups).all(|part| matches!(part, Component::Normal(_)));
        ups <= depth && then_names && (1..=MAX_NAME_BYTES).contains(&target.len()) && !target.contains('\0')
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

    pub(crate) fn info(&self, source_len: u64, stored_len: u64, metadata: &[(String, String)]) -> MemberInfo {
        let metadata = last_values(metadata.iter().cloned());
        MemberInfo {
            path: self.path.clone(),
            format: self.format.clone(),
            source_len,
            stored_len,
            link: self.link.clone(),
            mode: self.attributes.mode.filter(|_| self.link.is_none()),
            metadata,
        }
    }
}
