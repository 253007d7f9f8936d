//! Outputs grow under a hidden name beside their place, and appear whole or not at all.

use std::fs::{self, File, Permissions};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{io, mem};

use crate::error::{Result, at_path, ensure};
use crate::runtime::lock;

/// Every staged path of the process, for [`abandon_outputs`].
static STAGED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Removes the temporary files of all unfinished outputs, for a program that is about to die of a signal.
///
/// From then on, any call that would create or finish an output at a path waits for ever. This takes a
/// lock, so call it from a thread, not from a signal handler.
pub fn abandon_outputs() {
    let staged = lock(&STAGED);
    for path in staged.iter() {
        // Under another name, a folder gets no new files while it is removed.
        let doomed = path.with_added_extension("abandoned");
        remove(if fs::rename(path, &doomed).is_ok() { &doomed } else { path });
    }
    mem::forget(staged);
}

/// Nothing better can be done about a failure, on a path that is already one of failure.
fn remove(path: &Path) {
    let _ = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
}

/// A temporary file or folder. Unless it is published, dropping it removes it.
pub(crate) struct Staged {
    path: PathBuf,
    target: PathBuf,
    overwrite: bool,
}

impl Staged {
    /// Without `permissions`, the file gets those of any new file.
    pub(crate) fn file(target: &Path, overwrite: bool, permissions: Option<Permissions>) -> Result<(Self, File)> {
        ensure!(!target.is_dir(), Io, "{target:?} is a folder; name a file");
        Self::new(target, overwrite, |path| {
            let file = File::options().read(true).write(true).create_new(true).open(path)?;
            // Some file systems have no permissions to set.
            let _ = permissions.clone().map(|permissions| file.set_permissions(permissions));
            Ok(file)
        })
    }

    pub(crate) fn folder(target: &Path, overwrite: bool) -> Result<Self> {
        ensure!(target.is_dir() || !target.exists(), Io, "{target:?} is a file, but the archive holds a folder");
        // An empty folder has nothing to lose.
        let empty = fs::read_dir(target).is_ok_and(|mut entries| entries.next().is_none());
        Ok(Self::new(target, overwrite || empty, |path| fs::create_dir(path))?.0)
    }

    fn new<T>(target: &Path, overwrite: bool, create: impl FnMut(&Path) -> io::Result<T>) -> Result<(Self, T)> {
        if !overwrite && target.symlink_metadata().is_ok() {
            return Err(at_path(target)(io::Error::new(io::ErrorKind::AlreadyExists, "already exists")));
        }
        let target = std::path::absolute(target).map_err(at_path(target))?;
        // Inside an existing folder the files are on its own file system, whatever is mounted there.
        let beside = if target.is_dir() { &target } else { target.parent().unwrap_or(&target) };
        let mut staged = lock(&STAGED);
        let made = tempfile::Builder::new().prefix(".ndpress-").disable_cleanup(true).make_in(beside, create);
        let (made, path) = made.map_err(at_path(&target))?.into_parts();
        staged.push(path.to_path_buf());
        Ok((Self { path: path.to_path_buf(), target, overwrite }, made))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    /// Gives the output its name. With `sync`, that name is on disk when this returns.
    pub(crate) fn publish(self, sync: bool) -> Result<()> {
        if sync && self.path.is_dir() {
            let mut folders =
                walkdir::WalkDir::new(&self.path).into_iter().filter_entry(|entry| entry.file_type().is_dir());
            folders.try_for_each(|folder| sync_folder(folder.map_err(io::Error::from)?.path()))?;
        }
        let publish = || {
            let _not_abandoned = lock(&STAGED);
            if self.path.is_dir() {
                merge(&self.path, &self.target, false)?;
                merge(&self.path, &self.target, true)
            } else if self.overwrite {
                fs::rename(&self.path, &self.target)
            } else {
                let mut path = tempfile::TempPath::try_from_path(&self.path)?;
                path.disable_cleanup(true);
                Ok(path.persist_noclobber(&self.target)?)
            }
        };
        publish().map_err(at_path(&self.target))?;
        if sync { sync_folder(self.target.parent().unwrap_or(&self.target)) } else { Ok(()) }
    }
}

/// Moves a tree to `to`. What is there already stays, unless the tree has a file of that name; links are
/// replaced, never followed. Without `act`, it only looks for what would stop it halfway.
fn merge(from: &Path, to: &Path, act: bool) -> io::Result<()> {
    let at_top = from.parent() == Some(to);
    let existing = if at_top { to.metadata() } else { to.symlink_metadata() }.ok().map(|found| found.is_dir());
    match existing {
        Some(true) if from.is_dir() => fs::read_dir(from)?.try_for_each(|entry| {
            let name = entry?.file_name();
            merge(&from.join(&name), &to.join(&name), act)
        }),
        Some(is_dir) if is_dir != from.is_dir() => Err(io::Error::other(format!("{to:?} is in the way"))),
        _ if act => fs::rename(from, to),
        _ => Ok(()),
    }
}

/// Makes the names in a folder durable.
pub(crate) fn sync_folder(folder: &Path) -> Result<()> {
    if cfg!(unix) { File::open(folder).and_then(|folder| folder.sync_all()).map_err(at_path(folder)) } else { Ok(()) }
}

impl Drop for Staged {
    fn drop(&mut self) {
        let mut staged = lock(&STAGED);
        remove(&self.path);
        staged.retain(|path| *path != self.path);
    }
}
