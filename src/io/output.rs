//! What a writer writes, as the caller names it.

use std::fs::Permissions;
use std::io::Write;
use std::path::{Path, PathBuf};

use super::attributes::Attributes;

/// What a [`Writer`](crate::Writer) writes. Callbacks run on the thread that calls the writer.
pub struct Output {
    pub(super) destination: Destination,
    pub(super) attributes: Attributes,
}

pub(super) enum Destination {
    Path(PathBuf),
    Memory,
    Stream(Box<dyn Write + Send>),
}

impl Output {
    /// A file. It appears when the writer is first flushed or finished; until then, one that is there stays.
    ///
    /// A link is replaced, not followed. A device, a named pipe or a descriptor such as `/dev/fd/3` is written to.
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self { destination: Destination::Path(path.as_ref().to_owned()), attributes: Attributes::default() }
    }

    /// Memory, which [`Writer::finish`](crate::Writer::finish) returns.
    pub fn memory() -> Self {
        Self { destination: Destination::Memory, attributes: Attributes::default() }
    }

    /// Something that takes the bytes once and in order, such as a pipe.
    pub fn stream(stream: impl Write + Send + 'static) -> Self {
        Self { destination: Destination::Stream(Box::new(stream)), attributes: Attributes::default() }
    }

    /// Gives a new file these permissions, but no set-id bits. It is never more open than that, from its first byte
    /// on. A file that is replaced keeps its own, less what these do not allow.
    #[must_use]
    pub fn with_permissions(self, permissions: Permissions) -> Self {
        Self { attributes: self.attributes.with_permissions(&permissions), ..self }
    }

    /// Gives a file or a folder the attributes of its source, unless the caller has chosen its permissions.
    #[allow(dead_code)]
    pub(crate) fn inheriting(self, source: Attributes) -> Self {
        let chosen = Attributes { modified: source.modified, ..self.attributes };
        Self { attributes: if chosen.mode.is_some() { chosen } else { source }, ..self }
    }

    pub(crate) fn attributes(&self) -> Attributes {
        self.attributes
    }

    pub(crate) fn is_memory(&self) -> bool {
        matches!(self.destination, Destination::Memory)
    }

    pub(crate) fn as_path(&self) -> Option<&Path> {
        if let Destination::Path(path) = &self.destination { Some(path) } else { None }
    }
}
