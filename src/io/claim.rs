//! One writer for a file.
//!
//! A writer that changes a file under its name holds the file's lock until it is done: a [`HeldFile`]. A writer that
//! replaces a file takes that lock for the moment of the rename, and only if the file is still the [`Occupant`] that
//! it found at its start.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use super::attributes::Attributes;
use super::owned_file::{LockableFile, OwnedFile};
use super::positioned::Positioned;
use super::source::Source;
use super::system;
use crate::error::{Result, ensure, error};

/// How long a writer that starts waits for a lock, since others take it for a moment to look or to rename.
const PATIENCE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_millis(20);

/// Repeats `attempt` until it gives something. When `patience` runs out, another writer is in the way.
pub(super) fn persist<T>(patience: Duration, mut attempt: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let start = Instant::now();
    loop {
        let waited = start.elapsed();
        if let Some(done) = attempt()? {
            return Ok(done);
        }
        ensure!(waited < patience, InvalidState, "another writer is appending to the file, or has flushed it");
        thread::sleep(waited.min(LONGEST_PAUSE));
    }
}

/// `None` in place of the error that says that nothing is there.
pub(super) fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        outcome => outcome.map(Some),
    }
}

/// Whether two looks found the same file, and nothing was written to it between them.
pub(super) fn is_unchanged(before: &Metadata, after: &Metadata) -> bool {
    let state = |metadata: &Metadata| (system::identity(metadata), metadata.len(), metadata.modified().ok());
    state(before) == state(after)
}

/// What is at a path. For a link, that is what it leads to, if anything.
fn look(path: &Path) -> io::Result<Option<Metadata>> {
    let Some(found) = if_present(path.symlink_metadata())? else { return Ok(None) };
    Ok(Some(if found.is_symlink() { path.metadata().unwrap_or(found) } else { found }))
}

/// What an output would replace.
pub(super) struct Occupant {
    pub metadata: Metadata,
    /// Open if it is a file that may be read, so that its identity passes to no other.
    pub file: Option<LockableFile>,
}

impl Occupant {
    pub(super) fn of(path: &Path) -> io::Result<Option<Self>> {
        let Some(metadata) = look(path)? else { return Ok(None) };
        if !metadata.is_file() {
            return Ok(Some(Self { metadata, file: None }));
        }
        match if_present(File::open(path)) {
            Ok(Some(file)) => {
                Ok(Some(Self { metadata: file.metadata()?, file: Some(LockableFile(OwnedFile::new(file))) }))
            }
            Ok(None) => Ok(None),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => Ok(Some(Self { metadata, file: None })),
            Err(error) => Err(error),
        }
    }

    /// The same, but a file that a writer holds is refused.
    pub(super) fn idle(path: &Path) -> Result<Option<Self>> {
        persist(PATIENCE, || {
            let Some(occupant) = Self::of(path)? else { return Ok(Some(None)) };
            Ok((!occupant.is_held()? && occupant.is_still_at(path)?).then_some(Some(occupant)))
        })
    }

    pub(super) fn is_still_at(&self, path: &Path) -> io::Result<bool> {
        Ok(look(path)?.is_some_and(|now| is_unchanged(&self.metadata, &now)))
    }

    fn is_held(&self) -> io::Result<bool> {
        let Some(file) = &self.file else { return Ok(false) };
        let is_free = file.try_lock_shared()?;
        file.unlock();
        Ok(!is_free)
    }
}

/// Whether a writer holds the file at `path`, or has changed it since it was as `before`.
pub(crate) fn is_being_written(path: &Path, before: &Metadata) -> bool {
    let ask = || -> io::Result<bool> {
        let Some(now) = Occupant::of(path)?.filter(|now| system::identity(&now.metadata) == system::identity(before))
        else {
            return Ok(false);
        };
        Ok(before.is_file() && (now.is_held()? || !is_unchanged(before, &now.metadata) || !now.is_still_at(path)?))
    };
    ask().unwrap_or(false)
}

/// A file that is written under its name, and locked until this is dropped.
pub(crate) struct HeldFile {
    file: LockableFile,
    path: PathBuf,
}

impl HeldFile {
    /// Locks a staged file that is about to appear at `path`.
    pub(super) fn of_staged(file: OwnedFile, path: PathBuf) -> Result<Self> {
        let file = LockableFile(file);
        persist(PATIENCE, || Ok(file.try_lock()?.then_some(())))?;
        Ok(Self { file, path })
    }

    /// Opens the file at `path`, or creates it with `attributes`. Also returns whether it did that.
    pub(super) fn open(path: &Path, attributes: Attributes) -> Result<(Self, bool)> {
        let path = std::path::absolute(path)?;
        persist(PATIENCE, || {
            let found = if_present(path.metadata())?;
            ensure!(found.as_ref().is_none_or(Metadata::is_file), Unsupported, "only a file can be appended to");
            let file = attributes.file_options(false).create(true).truncate(false).open(&path)?;
            let held = Self { file: LockableFile(OwnedFile::new(file)), path: path.clone() };
            // The writer that held the lock until now may have replaced or removed the file.
            if !held.file.try_lock()? || !held.is_in_place()? {
                return Ok(None);
            }
            let is_new = found.is_none() && held.file()?.metadata()?.len() == 0;
            Ok(Some((held, is_new)))
        })
    }

    pub(super) fn owned(&self) -> &OwnedFile {
        &self.file.0
    }

    pub(crate) fn file(&self) -> io::Result<&File> {
        self.file.0.get()
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// The bytes that the file has now.
    pub(crate) fn source(self: &Arc<Self>) -> Result<Source> {
        let held = Arc::clone(self);
        let read_at = move |offset, buffer: &mut [u8]| system::read_at(held.file()?, offset, buffer);
        Ok(Source::new(Positioned::new(self.file()?.metadata()?.len(), read_at)))
    }

    /// Refuses a file that has lost its name.
    pub(crate) fn check_in_place(&self) -> Result<()> {
        if self.is_in_place()? {
            return Ok(());
        }
        Err(error!(Io, "the file was replaced, moved or removed while it was being written"))
    }

    /// Removes the file, but not a link that leads to it, nor another file that has taken its name.
    pub(crate) fn remove(&self) -> io::Result<()> {
        if self.is_in_place()? { fs::remove_file(self.path.canonicalize()?) } else { Ok(()) }
    }

    fn is_in_place(&self) -> io::Result<bool> {
        let own = system::identity(&self.file()?.metadata()?);
        Ok(if_present(self.path.metadata())?.is_some_and(|found| system::identity(&found) == own))
    }
}
