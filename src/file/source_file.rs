//! One file or folder of an input that is no archive.

use super::tree::Reach;
use crate::context::Context;
use crate::error::Result;
use crate::foreign::{BYTES, Contents, Handler, Probe};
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
    /// The memory that `contents` takes, here and in a reader.
    pub listing_bytes: u64,
}

impl Scanned {
    pub(super) fn new(handler: &'static Handler, probe: &Probe<'_>) -> Result<Self> {
        let contents = (handler.scan)(probe)?;
        contents.check()?;
        contents.count_against(&probe.budget)?;
        Ok(Self { handler, source: probe.source.clone(), contents, listing_bytes: probe.budget.spent() })
    }

    pub(super) fn of_bytes(source: &Source, context: &Context) -> Result<Self> {
        Self::new(&BYTES, &Probe::new(source, context))
    }

    /// A zip file may come back from an archive with other bytes, which is not worth it without tensors.
    pub(super) fn or_bytes(self, context: &Context) -> Result<Self> {
        let may_change = self.contents.zip_comment.is_some() && self.contents.zip_alignment.is_none();
        if may_change && self.contents.tensors().next().is_none() {
            Self::of_bytes(&self.source, context)
        } else {
            Ok(self)
        }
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
            let Scanned { handler, contents, source, .. } = self.scanned.as_ref()?;
            info.format = Some(handler.name.to_owned());
            info.source_len = contents.len().unwrap_or(0);
            info.stored_len = source.len().filter(|_| self.same_as.is_none()).unwrap_or(0);
            info.mode = self.on_disk.as_ref().and_then(|(watched, _)| Attributes::of(watched.metadata()).mode);
            info.metadata = last_values(contents.metadata.iter().cloned());
        }
        Some(info)
    }
}
