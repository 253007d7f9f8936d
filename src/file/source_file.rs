//! One file or folder of an input that is no archive.

use crate::error::Result;
use crate::foreign::{Contents, Handler, Probe};
use crate::io::Source;
use crate::tensor::{MemberInfo, last_values};

pub(crate) struct SourceFile {
    /// Inside the input's folder. Empty if the input is this file or folder itself.
    pub path: String,
    pub executable: bool,
    /// `None` for a folder.
    pub scanned: Option<Scanned>,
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
        Self { path, executable: false, scanned }
    }

    /// `None` for a folder.
    pub(super) fn info(&self) -> Option<MemberInfo> {
        let Scanned { handler, contents, .. } = self.scanned.as_ref()?;
        Some(MemberInfo {
            path: self.path.clone(),
            format: Some(handler.name.to_owned()),
            source_len: contents.len().unwrap_or(0),
            metadata: last_values(contents.metadata.iter().cloned()),
        })
    }
}
