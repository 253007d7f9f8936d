//! Gives a complete file its name, without taking another writer's work with it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::attributes::Attributes;
use super::claim::{Occupant, if_present, is_unchanged, persist};
use super::owned_file::OwnedFile;
use super::piece::PIECE;
use super::staging::{Staged, already_exists, folder_of, sync_folder, target_path};
use super::system::{self, Owner};
use crate::error::{Result, at_path, ensure};

/// How long a complete file waits for the lock of one that has not changed. Its holder can only be about to rename,
/// which takes long where that writes the data out.
const PATIENCE: Duration = Duration::from_secs(60);

pub(super) struct StagedFile {
    staged: Staged,
    target: PathBuf,
    overwrite: bool,
    attributes: Attributes,
    /// What the file may replace.
    replaces: Option<Occupant>,
}

impl StagedFile {
    pub(super) fn create(target: &Path, overwrite: bool, attributes: Attributes) -> Result<(Self, OwnedFile)> {
        ensure!(!target.is_dir(), Io, "{target:?} is a folder; name a file");
        let target = target_path(target, overwrite)?;
        let replaces = Occupant::idle(&target).map_err(at_path(&target))?;
        let old = replaces.as_ref().map(|old| &old.metadata).filter(|old| old.is_file());
        let mut options = old.map_or(attributes, |old| attributes.replacing(old)).file_options(false);
        let create = |path: &Path| options.create_new(true).open(path).map(OwnedFile::new);
        let (staged, file) = Staged::new(folder_of(&target), create).map_err(at_path(&target))?;
        Ok((Self { staged, target, overwrite, attributes, replaces }, file))
    }

    pub(super) fn target(&self) -> &Path {
        &self.target
    }

    /// Whether something was at the target when this began.
    pub(super) fn replaces(&self) -> bool {
        self.replaces.is_some()
    }

    /// Gives the file the mode that it is to appear with.
    pub(super) fn grant(&self, file: &File) -> io::Result<()> {
        // The old file's mode may have changed since the start. If it is gone, the mode that it had counts.
        let now = self.target.metadata().ok();
        let old = now.as_ref().or(self.replaces.as_ref().map(|old| &old.metadata));
        let Some(old) = old.filter(|old| old.is_file()) else { return self.attributes.grant(file) };
        self.attributes.replacing(old).grant(file)?;
        if self.attributes.mode.is_none() {
            // A private file that root saves anew stays its owner's. Nobody else may give a file away.
            let _ = system::give_away(file, Owner::of(old).map(|owner| owner.user), None);
        }
        Ok(())
    }

    /// Gives the file its name. With `sync`, that name is on disk when this returns.
    pub(super) fn publish(mut self, is_complete: bool, sync: bool) -> Result<()> {
        let published = persist(PATIENCE, || Ok(self.try_publish(is_complete)?.then_some(())));
        published.map_err(at_path(&self.target))?;
        if sync {
            sync_folder(folder_of(&self.target));
        }
        Ok(())
    }

    /// Returns false if another writer came between, so that it must look again.
    fn try_publish(&mut self, is_complete: bool) -> Result<bool> {
        let Some(found) = Occupant::of(&self.target)? else {
            return match self.staged.publish_with(|path| rename_to_new(path, &self.target)) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
                outcome => Ok(outcome.map(|()| true)?),
            };
        };
        if !self.overwrite {
            return Err(already_exists().into());
        }
        let is_known = self.replaces.as_ref().is_some_and(|old| is_unchanged(&old.metadata, &found.metadata));
        // The ranks of a training job often all save the same tensors, and then nothing is lost.
        let loses_nothing = is_known || found.metadata.len() == 0 || (is_complete && self.has_bytes_of(&found)?);
        ensure!(loses_nothing, InvalidState, "another writer has written the file meanwhile, so it was not replaced");
        let found = self.replaces.insert(found);
        let is_locked = found.file.as_ref().map_or(Ok(true), |file| file.try_lock())?;
        if !is_locked || !found.is_still_at(&self.target)? {
            return Ok(false);
        }
        self.staged.publish_with(|path| match fs::rename(path, &self.target) {
            // Windows and its shares may refuse to replace a file that is open.
            Err(error) if matches!(error.kind(), ErrorKind::PermissionDenied | ErrorKind::ResourceBusy) => {
                self.replaces = None;
                fs::rename(path, &self.target)
            }
            outcome => outcome,
        })?;
        self.replaces = None;
        Ok(true)
    }

    fn has_bytes_of(&self, other: &Occupant) -> Result<bool> {
        let Some(theirs) = &other.file else { return Ok(false) };
        let ours = File::open(self.staged.path()?)?;
        if ours.metadata()?.len() != other.metadata.len() {
            return Ok(false);
        }
        let mut ours = BufReader::with_capacity(PIECE, ours);
        let mut theirs = BufReader::with_capacity(PIECE, theirs.0.get()?);
        loop {
            let (our_bytes, their_bytes) = (ours.fill_buf()?, theirs.fill_buf()?);
            let len = our_bytes.len().min(their_bytes.len());
            if len == 0 || our_bytes[..len] != their_bytes[..len] {
                return Ok(our_bytes.is_empty() && their_bytes.is_empty());
            }
            ours.consume(len);
            theirs.consume(len);
        }
    }
}

/// Renames a file, unless something is at `to`.
fn rename_to_new(from: &Path, to: &Path) -> io::Result<()> {
    let mut path = tempfile::TempPath::try_from_path(from)?;
    path.disable_cleanup(true);
    match path.persist_noclobber(to) {
        Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => rename_over_placeholder(from, to),
        outcome => Ok(outcome?),
    }
}

/// For mounts that have neither `RENAME_NOREPLACE` nor hard links: an empty file reserves the name.
fn rename_over_placeholder(from: &Path, to: &Path) -> io::Result<()> {
    drop(system::options_with_mode(0o600).write(true).create_new(true).open(to)?);
    let rename = || {
        // An appender may have opened the placeholder.
        let placeholder = Occupant::of(to)?.filter(|found| found.metadata.len() == 0).ok_or_else(already_exists)?;
        let is_locked = placeholder.file.as_ref().map_or(Ok(true), |file| file.try_lock())?;
        if !is_locked || !placeholder.is_still_at(to)? {
            return Err(already_exists());
        }
        fs::rename(from, to).or_else(|_| {
            drop(placeholder);
            fs::rename(from, to)
        })
    };
    let outcome = rename();
    let is_ours = outcome.as_ref().is_err_and(|error| error.kind() != ErrorKind::AlreadyExists);
    if is_ours && if_present(to.symlink_metadata())?.is_some_and(|found| found.len() == 0) {
        fs::remove_file(to)?;
    }
    outcome
}
