//! What a writer writes, as the caller names it.

use std::fs::{Metadata, Permissions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::attributes::Attributes;
use super::device::Device;
use super::watch::as_file;

/// What a [`Writer`](crate::Writer) writes. Callbacks run on the thread that calls the writer.
pub struct Output {
    pub(super) destination: Destination,
    pub(super) attributes: Attributes,
}

pub(super) enum Destination {
    Path(PathBuf),
    Memory,
    Stream(Box<dyn Write + Send>),
    /// With what it leads to, such as a file.
    Stdout(Option<Box<Metadata>>),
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

    /// Standard output, as a [stream](Self::stream). A task refuses it if it leads to the task's own input.
    pub fn stdout() -> Self {
        let metadata = as_file(io::stdout()).and_then(|file| file.metadata());
        Self { destination: Destination::Stdout(metadata.ok().map(Box::new)), attributes: Attributes::default() }
    }

    /// Gives a new file these permissions, but no set-id bits. It is never more open than that, from its first byte
    /// on. A file that is replaced keeps its own, less what these do not allow.
    #[must_use]
    pub fn with_permissions(self, permissions: Permissions) -> Self {
        Self { attributes: self.attributes.with_permissions(&permissions), ..self }
    }

    /// Gives a file or a folder the attributes of its source, unless the caller has chosen its permissions.
    pub(crate) fn inheriting(self, source: Attributes) -> Self {
        let chosen = Attributes { modified: source.modified, ..self.attributes };
        Self { attributes: if chosen.mode.is_some() { chosen } else { source }, ..self }
    }

    pub(crate) fn attributes(&self) -> Attributes {
        self.attributes
    }

    /// What standard output leads to, if it is that.
    pub(crate) fn redirected_to(&self) -> Option<&Metadata> {
        if let Destination::Stdout(metadata) = &self.destination { metadata.as_deref() } else { None }
    }

    /// Whether it becomes a file or a folder of its own.
    pub(crate) fn is_on_disk(&self) -> bool {
        self.as_path().is_some_and(|path| !Device::is_at(path))
    }

    pub(crate) fn is_memory(&self) -> bool {
        matches!(self.destination, Destination::Memory)
    }

    pub(crate) fn as_path(&self) -> Option<&Path> {
        if let Destination::Path(path) = &self.destination { Some(path) } else { None }
    }
}
