//! A folder that is filled under a hidden name, and then takes its place or is merged into the one that is there.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use super::attributes::Attributes;
use super::claim::{Occupant, if_present};
use super::sink::{Sink, SinkOptions};
use super::staging::{Staged, already_exists, folder_of, sync_folder, target_path};
use super::system;
use crate::error::{Result, at_path, ensure};

const OWNER_MAY_WRITE: u32 = 0o200;

/// Paths inside it are relative, with `/` between their parts. No link in it is ever followed.
pub(crate) struct StagedFolder {
    staged: Staged,
    target: PathBuf,
    options: SinkOptions,
    /// What each folder gets at the end. Until then it must be open to its owner, and its time keeps changing.
    folders: BTreeMap<PathBuf, Attributes>,
    /// Declared after `staged`, which may lie inside one of them.
    opened_up: OpenedUp,
}

impl StagedFolder {
    /// `attributes` are those of the folder itself. With `adds`, it may be merged into one that has other files.
    pub(crate) fn create(target: &Path, options: SinkOptions, attributes: Attributes, adds: bool) -> Result<Self> {
        ensure!(target.is_dir() || !target.exists(), Io, "{target:?} is a file, but the archive holds a folder");
        // An empty folder has nothing to lose.
        let is_empty = fs::read_dir(target).is_ok_and(|mut entries| entries.next().is_none());
        let target = target_path(target, options.overwrite || is_empty || adds)?;
        let mut opened_up = OpenedUp::default();
        let mut stage = || match if_present(target.metadata())? {
            // Inside an existing folder the files are on its own file system, whatever is mounted there.
            Some(found) => {
                opened_up.add(&target, &found, attributes)?;
                Staged::new(&target, |path| attributes.create_folder(path))
            }
            None => Staged::new(folder_of(&target), |path| attributes.create_folder(path)),
        };
        let (staged, ()) = stage().map_err(at_path(&target))?;
        Ok(Self { staged, target, options, folders: BTreeMap::from([(PathBuf::new(), attributes)]), opened_up })
    }

    /// Where `path` is while the folder is staged. The folders above it are made.
    pub(crate) fn place(&self, path: &str) -> Result<PathBuf> {
        let mut place = self.staged.path()?.to_owned();
        for (depth, part) in path.split_terminator('/').enumerate() {
            // One level at a time, so that a staged folder that has been abandoned is not made again.
            if depth > 0 {
                make_folder(&place, Attributes::default()).map_err(at_path(Path::new(path)))?;
            }
            place.push(part);
        }
        Ok(place)
    }

    /// Makes a folder, which gets its attributes when all is published.
    pub(crate) fn create_folder(&mut self, path: &str, attributes: Attributes) -> Result<()> {
        make_folder(&self.place(path)?, attributes).map_err(at_path(Path::new(path)))?;
        self.folders.insert(path.into(), attributes);
        Ok(())
    }

    /// Makes a file, which gets its attributes when the sink is finished. `executable` counts if they have no mode.
    pub(crate) fn create_file(&self, path: &str, attributes: Attributes, executable: bool) -> Result<Sink> {
        let file = attributes.file_options(executable).create_new(true).open(self.place(path)?);
        let replaces = self.options.overwrite && self.target.join(path).exists();
        Ok(Sink::of_new_file(file.map_err(at_path(Path::new(path)))?, attributes, replaces, self.options.sync))
    }

    /// Makes a symbolic link.
    pub(crate) fn create_link(&self, path: &str, target: &str) -> Result<()> {
        #[cfg(unix)]
        let made = std::os::unix::fs::symlink(target, self.place(path)?);
        #[cfg(windows)]
        let made = std::os::windows::fs::symlink_file(target, self.place(path)?);
        made.map_err(at_path(Path::new(path)))
    }

    /// Gives the folder its name. What is there already stays, unless the folder has a file of that name.
    pub(crate) fn publish(mut self) -> Result<()> {
        let target = self.target.clone();
        self.move_into_place().map_err(at_path(&target))
    }

    fn move_into_place(&mut self) -> Result<()> {
        if self.options.sync {
            let folders = walkdir::WalkDir::new(self.staged.path()?).into_iter();
            for folder in folders.filter_entry(|entry| entry.file_type().is_dir()) {
                sync_folder(folder.map_err(io::Error::from)?.path());
            }
        }
        let mut merge = Merge::default();
        self.plan(Path::new(""), &mut merge)?;
        for (path, found) in &merge.shared_folders {
            let attributes = self.folders.get(path).copied().unwrap_or_default();
            attributes.restrict_folder(&self.target.join(path), found)?;
            self.opened_up.add(&self.target.join(path), &self.target.join(path).metadata()?, attributes)?;
        }
        self.staged.publish_with(|staged| {
            merge.moves.iter().try_for_each(|path| fs::rename(join(staged, path), join(&self.target, path)))?;
            // Now, since it would change the time of the folder that it lies in.
            if_present(fs::remove_dir_all(staged)).map(drop)
        })?;
        // Deepest first, since a folder's mode may bar the way to what it holds.
        for (path, attributes) in self.folders.iter().rev().filter(|(_, given)| **given != Attributes::default()) {
            let folder = system::open_folder(&self.target.join(path))?;
            attributes.date(&folder)?;
            if !merge.shared_folders.contains_key(path) {
                attributes.grant(&folder)?;
            }
        }
        if self.options.sync {
            merge.shared_folders.keys().for_each(|path| sync_folder(&self.target.join(path)));
            sync_folder(folder_of(&self.target));
        }
        Ok(())
    }

    /// Finds what must be moved for `path` to take its place, and all that would stop that halfway.
    fn plan(&self, path: &Path, merge: &mut Merge) -> Result<()> {
        let (from, to) = (join(self.staged.path()?, path), join(&self.target, path));
        // The caller may name a link to the folder. A link inside it is replaced.
        let is_top = path.as_os_str().is_empty();
        let Some(found) = if_present(if is_top { to.metadata() } else { to.symlink_metadata() })? else {
            merge.moves.push(path.to_owned());
            return Ok(());
        };
        let ours = from.symlink_metadata()?;
        ensure!(ours.is_dir() == found.is_dir(), Io, "{to:?} is in the way");
        if ours.is_dir() {
            merge.shared_folders.insert(path.to_owned(), found);
            return fs::read_dir(&from)?.try_for_each(|entry| self.plan(&path.join(entry?.file_name()), merge));
        }
        if !self.options.overwrite {
            return Err(at_path(&to)(already_exists()));
        }
        if found.is_file() {
            Occupant::idle(&to).map_err(at_path(&to))?;
            if ours.is_file() {
                Attributes { group: None, ..Attributes::of(&ours) }.replacing(&found).grant(&File::open(&from)?)?;
            }
        }
        merge.moves.push(path.to_owned());
        Ok(())
    }
}

/// How a staged tree joins the one at its target.
#[derive(Default)]
struct Merge {
    moves: Vec<PathBuf>,
    /// The folders that both have.
    shared_folders: BTreeMap<PathBuf, Metadata>,
}

/// Read-only folders that may be written until this is dropped.
#[derive(Default)]
struct OpenedUp(Vec<PathBuf>);

impl OpenedUp {
    /// Only a folder that is meant to be read-only is opened up: it is the result of an earlier restoration.
    fn add(&mut self, path: &Path, found: &Metadata, meant: Attributes) -> io::Result<()> {
        let is_read_only = |mode: u32| mode & OWNER_MAY_WRITE == 0;
        if is_read_only(system::mode(&found.permissions())) && meant.mode.is_some_and(is_read_only) {
            fs::set_permissions(path, changed(found, |mode| mode | OWNER_MAY_WRITE))?;
            self.0.push(path.to_owned());
        }
        Ok(())
    }
}

impl Drop for OpenedUp {
    fn drop(&mut self) {
        for path in &self.0 {
            // If this fails, only the owner has gained something.
            let close = |found: Metadata| fs::set_permissions(path, changed(&found, |mode| mode & !OWNER_MAY_WRITE));
            let _ = path.metadata().and_then(close);
        }
    }
}

fn changed(found: &Metadata, change: impl FnOnce(u32) -> u32) -> Permissions {
    system::with_mode(found.permissions(), change(system::mode(&found.permissions())))
}

/// Unlike [`Path::join`], it adds no separator for an empty path.
fn join(folder: &Path, path: &Path) -> PathBuf {
    folder.components().chain(path.components()).collect()
}

fn make_folder(path: &Path, attributes: Attributes) -> io::Result<()> {
    match attributes.create_folder(path) {
        Err(_) if path.symlink_metadata().is_ok_and(|found| found.is_dir()) => Ok(()),
        outcome => outcome,
    }
}
