//! Telling one file from another, and noticing that an input has changed.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use crate::error::{Error, Result, at_path, error};

/// What a file is, whatever it is called: its device and its number there.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FileId(u64, u64);

impl FileId {
    /// `None` where the standard library does not tell.
    pub(crate) fn of(metadata: &Metadata) -> Option<Self> {
        #[cfg(unix)]
        return Some(Self(
            std::os::unix::fs::MetadataExt::dev(metadata),
            std::os::unix::fs::MetadataExt::ino(metadata),
        ));
        #[cfg(not(unix))]
        return Some(metadata).and(None);
    }
}

/// A file or a folder as it was when it was first looked at.
pub(crate) struct Watched {
    path: Option<PathBuf>,
    /// The file itself, if it is held open.
    file: Option<File>,
    metadata: Metadata,
}

impl Watched {
    /// A file that is open. Standard input has no path.
    pub(crate) fn open(file: &File, path: Option<&Path>) -> io::Result<Self> {
        Ok(Self { path: path.map(Path::to_owned), file: Some(file.try_clone()?), metadata: file.metadata()? })
    }

    /// A file that is opened by its path for each read, or a folder.
    pub(crate) fn closed(path: PathBuf, metadata: Metadata) -> Self {
        Self { path: Some(path), file: None, metadata }
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    pub(crate) fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    pub(crate) fn id(&self) -> Option<FileId> {
        FileId::of(&self.metadata)
    }

    /// Refuses a file whose bytes may not be those that were listed. One that is held open keeps its bytes when
    /// another takes its name.
    pub(crate) fn check_content(&self) -> Result<()> {
        match (&self.file, &self.path) {
            (Some(file), _) => self.compare(file.metadata(), same_content),
            (None, Some(path)) => self.compare(fs::metadata(path), same_content),
            (None, None) => Ok(()),
        }
    }

    /// Refuses any change: also a file that was replaced or removed, or rewritten and given its old time back.
    pub(crate) fn check_untouched(&self) -> Result<()> {
        let untouched = |before: &Metadata, now: &Metadata| same_content(before, now) && same_status(before, now);
        match (&self.path, &self.file) {
            (Some(path), _) => self.compare(fs::metadata(path), untouched),
            (None, Some(file)) => self.compare(file.metadata(), untouched),
            (None, None) => Ok(()),
        }
    }

    fn compare(&self, now: io::Result<Metadata>, same: impl Fn(&Metadata, &Metadata) -> bool) -> Result<()> {
        // A folder gets new files at any time, and a pipe new bytes.
        if !self.metadata.is_file() {
            return Ok(());
        }
        let failure = match now {
            Ok(now) if same(&self.metadata, &now) => return Ok(()),
            Ok(_) => error!(Io, "the input changed while it was read"),
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                error!(Io, "the input was removed while it was read")
            }
            Err(cause) => Error::from(cause),
        };
        Err(match &self.path {
            Some(path) => at_path(path)(failure),
            None => failure,
        })
    }
}

fn same_content(before: &Metadata, now: &Metadata) -> bool {
    FileId::of(before) == FileId::of(now) && before.len() == now.len() && before.modified().ok() == now.modified().ok()
}

/// Unlike the time of modification, that of the last change of status cannot be set back.
#[cfg(unix)]
fn same_status(before: &Metadata, now: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    (before.ctime(), before.ctime_nsec()) == (now.ctime(), now.ctime_nsec())
}

#[cfg(not(unix))]
fn same_status(_: &Metadata, _: &Metadata) -> bool {
    true
}

/// The number of names that a file has.
pub(crate) fn link_count(metadata: &Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::nlink(metadata);
    #[cfg(not(unix))]
    return u64::from(metadata.is_file());
}

/// Standard input or output as a file of its own.
#[cfg(unix)]
pub(super) fn as_file(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

#[cfg(windows)]
pub(super) fn as_file(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    Ok(stream.as_handle().try_clone_to_owned()?.into())
}
