//! What a writer writes, as the caller names it.

use std::fs::Permissions;
use std::io::Write;
use std::path::{Path, PathBuf};

/// What a [`Writer`](crate::Writer) writes. Callbacks run on the thread that calls the writer.
pub struct Output {
    pub(super) destination: Destination,
    pub(super) permissions: Option<Permissions>,
}

pub(super) enum Destination {
    Path(PathBuf),
    Memory,
    Stream(Box<dyn Write + Send>),
}

impl Output {
    /// A file. It appears when the writer is first flushed or finished; until then, one that is there stays.
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self { destination: Destination::Path(path.as_ref().to_owned()), permissions: None }
    }

    /// Memory, which [`Writer::finish`](crate::Writer::finish) returns.
    pub fn memory() -> Self {
        Self { destination: Destination::Memory, permissions: None }
    }

    /// Something that takes the bytes once and in order, such as a pipe.
    pub fn stream(stream: impl Write + Send + 'static) -> Self {
        Self { destination: Destination::Stream(Box::new(stream)), permissions: None }
    }

    /// Gives a new file these permissions from its first byte on.
    #[must_use]
    pub fn with_permissions(self, permissions: Permissions) -> Self {
        Self { permissions: Some(permissions), ..self }
    }

    pub(crate) fn is_memory(&self) -> bool {
        matches!(self.destination, Destination::Memory)
    }

    pub(crate) fn as_path(&self) -> Option<&Path> {
        if let Destination::Path(path) = &self.destination { Some(path) } else { None }
    }
}
