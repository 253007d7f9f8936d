//! One file or folder of an input that is no archive.

use super::tree::Reach;
use crate::error::Result;
use crate::foreign::{Contents, Handler, Probe};
use crate::io::{Attributes, Source, Watched};
use crate::tensor::{MemberInfo, last_values};

pub(crate) struct SourceFile {
    /// Inside the input's folder. Empty if the input is this file or folder itself.
    pub path: String,
    /// `None` for a folder or a link.
    pub scanned: Option<Scanned>,
    /// The target of a link that stays inside the input's folder.
    pub link: Option<String>,
    /// The index of an earlier file that is this very one, under another name.
    pub same_as: Option<usize>,
    /// `None` for an input that is not in a folder.
    pub on_disk: Option<(Watched, Reach)>,
}

/// A file of a foreign format, and where its tensors lie.
pub(crate) struct Scanned {
    pub handler: &'static Handler,
    pub source: Source,
    pub contents: Contents,
}

impl Scanned {
    pub(super) fn new(handler: &'static Handler, probe: &Probe<'_>) -> Result<Self> {
        let contents = (handler.scan)(probe)?;
        contents.check()?;
        Ok(Self { handler, source: probe.source.clone(), contents })
    }
}

impl SourceFile {
    pub(super) fn new(path: String, mut scanned: Option<Scanned>) -> Self {
        let parts = scanned.iter_mut().flat_map(|scanned| &mut scanned.contents.parts);
        for tensor in parts.flat_map(|part| &mut part.tensors) {
            tensor.info.member.clone_from(&path);
        }
        Self { path, scanned, link: None, same_as: None, on_disk: None }
    }

    /// `None` for a folder.
    pub(super) fn info(&self) -> Option<MemberInfo> {
        let mut info = MemberInfo {
            path: self.path.clone(),
            format: None,
            source_len: 0,
            stored_len: 0,
            link: self.link.clone(),
            mode: None,
            metadata: Vec::new(),
        };
        if self.link.is_none() {
            let Scanned { handler, contents, source } = self.scanned.as_ref()?;
            info.format = Some(handler.name.to_owned());
            info.source_len = contents.len().unwrap_or(0);
            info.stored_len = source.len().filter(|_| self.same_as.is_none()).unwrap_or(0);
            info.mode = self.on_disk.as_ref().and_then(|(watched, _)| Attributes::of(watched.metadata()).mode);
            info.metadata = last_values(contents.metadata.iter().cloned());
        }
        Some(info)
    }
}
