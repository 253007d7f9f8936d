//! Outputs grow under a hidden name beside their place, and appear whole or not at all.

use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{fs, io, mem, process};

use super::system;
use crate::error::{Error, Result, at_path};
use crate::runtime::{PerProcess, ProcessBound, lock};

/// Every staged path of the process, for [`abandon_outputs`].
static STAGED: PerProcess<Mutex<Vec<PathBuf>>> = PerProcess::new();

/// Removes the temporary files of this process's unfinished outputs, for a program that is about to die of a signal.
///
/// From then on, any call that would create or finish an output at a path waits for ever. This takes a
/// lock, so call it from a thread, not from a signal handler.
pub fn abandon_outputs() {
    let staged = STAGED.get();
    let staged = lock(&staged);
    for path in staged.iter() {
        // Under another name, a folder gets no new files while it is removed.
        let doomed = path.with_added_extension("abandoned");
        remove(if fs::rename(path, &doomed).is_ok() { &doomed } else { path });
    }
    mem::forget(staged);
}

/// Nothing better can be done about a failure, on a path that is already one of failure.
fn remove(path: &Path) {
    if fs::remove_file(path).is_err_and(|error| error.kind() != io::ErrorKind::NotFound) {
        let _ = fs::remove_dir_all(path);
    }
}

/// A temporary file or folder. The process that made it removes what is left of it.
pub(super) struct Staged(ProcessBound<Temporary>);

struct Temporary(PathBuf);

impl Staged {
    /// Lets `create` make it in `folder`.
    pub(super) fn new<T>(folder: &Path, create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<(Self, T)> {
        // Forked children all draw the same random names.
        let prefix = format!(".ndpress-{}-", process::id());
        let staged = STAGED.get();
        let mut staged = lock(&staged);
        let made = tempfile::Builder::new().prefix(&prefix).disable_cleanup(true).make_in(folder, create)?;
        let (made, path) = made.into_parts();
        staged.push(path.to_path_buf());
        Ok((Self(ProcessBound::new(Temporary(path.to_path_buf()))), made))
    }

    pub(super) fn path(&self) -> Result<&Path> {
        Ok(&self.0.get()?.0)
    }

    /// Lets `publish` move it to its place. [`abandon_outputs`] comes before that or after it.
    pub(super) fn publish_with<T>(&self, publish: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
        let staged = STAGED.get();
        let _not_abandoned = lock(&staged);
        publish(self.path()?)
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let staged = STAGED.get();
        let mut staged = lock(&staged);
        remove(&self.0);
        staged.retain(|path| *path != self.0);
    }
}

/// The absolute path of an output. Without `overwrite`, nothing may be there.
pub(super) fn target_path(target: &Path, overwrite: bool) -> Result<PathBuf> {
    if !overwrite && target.symlink_metadata().is_ok() {
        return Err(Error::from(already_exists()).at_path(target));
    }
    std::path::absolute(target).map_err(at_path(target))
}

pub(super) fn already_exists() -> io::Error {
    io::Error::new(io::ErrorKind::AlreadyExists, "already exists")
}

/// The folder that holds an absolute path.
pub(super) fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

/// Makes the names in a folder durable, if that can be done. Many file systems cannot, and a folder that may be
/// written need not be readable. What is in it is complete all the same.
pub(crate) fn sync_folder(folder: &Path) {
    let _ = system::open_folder(folder).and_then(|folder| folder.sync_all());
}
