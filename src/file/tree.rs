//! Walks a folder: what is in it, and which of its links stay inside.

use std::fs::{self, Metadata};
use std::path::{Component, Path, PathBuf};

use super::pattern::Pattern;
use crate::archive::Member;
use crate::error::{Error, Result, at_path, ensure};

pub(super) struct TreeEntry {
    /// Inside the folder, with `/` between its parts.
    pub path: String,
    pub place: PathBuf,
    /// For a link that is followed, that of its target.
    pub metadata: Metadata,
    /// The target of a link that stays inside.
    pub link: Option<String>,
    pub reach: Reach,
}

/// How an entry belongs to the input, which tells what removing the input may do to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    /// It is the input, or lies in it.
    Inside,
    /// It is the target of a link that was followed. Only the link belongs to the input.
    Followed,
    /// It lies in a folder that such a link leads to.
    Beyond,
}

pub(super) struct Tree<'a> {
    /// Sorted by name, each folder before what it holds. The first is the root.
    pub entries: Vec<TreeEntry>,
    /// Whether each pattern has left something out.
    pub excluded: Vec<bool>,
    exclude: &'a [Pattern],
    keeps_links: bool,
    real_root: PathBuf,
}

/// A folder whose entries are being walked.
struct Level {
    path: String,
    place: PathBuf,
    /// Without any link in it.
    real: PathBuf,
    /// How many folders up a link here can go before it leaves the root, or the target of a link that was followed.
    depth: usize,
    beyond: bool,
    /// Sorted, the next one last.
    names: Vec<std::ffi::OsString>,
}

impl<'a> Tree<'a> {
    /// Without `keeps_links`, every link is followed. An entry that cannot be listed is left out, if `on_unreadable`
    /// takes its error.
    pub(super) fn walk(
        root: &Path,
        exclude: &'a [Pattern],
        keeps_links: bool,
        mut on_unreadable: impl FnMut(Error) -> Result<()>,
    ) -> Result<Self> {
        let real_root = root.canonicalize().map_err(at_path(root))?;
        let metadata = root.metadata().map_err(at_path(root))?;
        // With a `/` at its end, a link's name would stand for its target.
        let place: PathBuf = root.components().collect();
        let reach = if place.is_symlink() { Reach::Followed } else { Reach::Inside };
        let mut levels = vec![Level::new("", &place, real_root.clone(), 0, reach)?];
        let entries = vec![TreeEntry { path: String::new(), place, metadata, link: None, reach }];
        let mut tree = Self { entries, excluded: vec![false; exclude.len()], exclude, keeps_links, real_root };
        while let Some(level) = levels.last_mut() {
            let Some(name) = level.names.pop() else {
                levels.pop();
                continue;
            };
            let place = level.place.join(&name);
            match tree.visit(&levels, &place).map_err(at_path(&place)) {
                Ok(below) => levels.extend(below),
                Err(error) => on_unreadable(error)?,
            }
        }
        Ok(tree)
    }

    /// Lists what is at `place` in the last of `levels`. Returns it if it is a folder.
    fn visit(&mut self, levels: &[Level], place: &Path) -> Result<Option<Level>> {
        let (Some(level), Some(name)) = (levels.last(), place.file_name()) else { return Ok(None) };
        let path = joined(&level.path, &name.to_string_lossy());
        if self.excludes(&path) {
            return Ok(None);
        }
        ensure!(name.to_str().is_some(), Unsupported, "the name is not UTF-8; rename the file");
        Member::check_path(&path)?;
        let mut entry = TreeEntry {
            path,
            place: place.to_owned(),
            metadata: place.symlink_metadata()?,
            link: None,
            reach: if level.beyond { Reach::Beyond } else { Reach::Inside },
        };
        let mut real = level.real.join(name);
        let mut depth = level.depth + 1;
        if entry.metadata.is_symlink() && self.keeps_links {
            entry.link = self.target_inside(level, &fs::read_link(place)?);
        }
        if entry.metadata.is_symlink() && entry.link.is_none() {
            let following = |cause| Error::from(cause).within("following the link");
            entry.metadata = place.metadata().map_err(following)?;
            entry.reach = if level.beyond { Reach::Beyond } else { Reach::Followed };
            real = place.canonicalize().map_err(following)?;
            depth = 0;
            let circles = levels.iter().any(|above| above.real.starts_with(&real));
            ensure!(!circles, Io, "the link leads back to a folder that holds it");
        }
        let is_folder = entry.metadata.is_dir();
        let is_known = is_folder || entry.metadata.is_file() || entry.link.is_some();
        ensure!(is_known, Unsupported, "this is neither a file nor a folder");
        let below = is_folder.then(|| Level::new(&entry.path, place, real, depth, entry.reach)).transpose()?;
        self.entries.push(entry);
        Ok(below)
    }

    fn excludes(&mut self, path: &str) -> bool {
        let mut any = false;
        for (pattern, used) in self.exclude.iter().zip(&mut self.excluded) {
            let matches = pattern.matches_path(path);
            *used |= matches;
            any |= matches;
        }
        any
    }

    /// The target to store for a link in `level`, if it stays inside. One that would lead elsewhere once the folder
    /// has moved, such as an absolute one, is made relative.
    fn target_inside(&self, level: &Level, target: &Path) -> Option<String> {
        if let Some(text) = target.to_str().filter(|text| Member::link_stays_inside(text, level.depth)) {
            return Some(text.to_owned());
        }
        let real = without_links_above(&level.real.join(target));
        let inside = real.strip_prefix(&self.real_root).ok()?;
        let mut to = inside.iter().map(|part| part.to_str()).collect::<Option<Vec<_>>>()?;
        let from: Vec<_> = level.path.split_terminator('/').collect();
        let shared = from.iter().zip(&to).take_while(|(from, to)| from == to).count();
        to.splice(..shared, std::iter::repeat_n("..", from.len() - shared));
        Some(if to.is_empty() { ".".to_owned() } else { to.join("/") })
    }
}

impl Level {
    fn new(path: &str, place: &Path, real: PathBuf, depth: usize, reach: Reach) -> Result<Self> {
        let list = || fs::read_dir(place)?.map(|entry| Ok(entry?.file_name())).collect::<std::io::Result<Vec<_>>>();
        let mut names = list().map_err(at_path(place))?;
        names.sort_by(|a, b| b.cmp(a));
        Ok(Self { path: path.to_owned(), place: place.to_owned(), real, depth, beyond: reach != Reach::Inside, names })
    }
}

fn joined(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { format!("{folder}/{name}") }
}

/// An absolute path without `..`, and without links in the folders above its last part. It need not exist.
fn without_links_above(path: &Path) -> PathBuf {
    let mut real = PathBuf::new();
    for part in path.components() {
        if let Ok(resolved) = real.canonicalize() {
            real = resolved;
        }
        match part {
            Component::ParentDir => drop(real.pop()),
            part => real.push(part),
        }
    }
    real
}
