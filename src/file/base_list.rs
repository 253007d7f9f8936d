//! The bases that a reader or a writer has been given.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use super::files::Files;
use crate::archive::{self, Archive, BaseFile, Bases, Content, ForeignBase, Role, natural_order};
use crate::error::{Remedy, Result, ensure, error};
use crate::foreign::{Located, Part};
use crate::io::{FileId, Source, Watched};
use crate::tensor::{Ranges, TensorInfo, Workspace};

/// The bytes by which an archive is told.
const MAGIC_LEN: usize = 8;

/// Clones share the files.
#[derive(Clone, Default)]
pub(crate) struct BaseList(Vec<BaseFile>);

impl BaseList {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Adds an archive, which lies where `watched` says, if it is on disk.
    pub(super) fn add_archive(&mut self, archive: &Archive, watched: Option<&Watched>) -> Result<()> {
        self.0.push(given(archive.as_base().ok_or_else(is_a_stream)?, watched));
        Ok(())
    }

    /// Adds a file that is no archive.
    pub(super) fn add_file(
        &mut self,
        files: &Arc<Files>,
        watched: Option<&Arc<Watched>>,
        workspace: &Workspace,
    ) -> Result<()> {
        ensure!(files.len().is_some(), Unsupported, "{}", is_a_stream());
        let file = Foreign::new(files, 0, watched.cloned(), workspace);
        self.0.push(given(Content::Foreign(Arc::new(file)), watched.map(|watched| &**watched)));
        Ok(())
    }

    /// Adds the files of a folder that hold tensors, and the archives in it that can be read.
    pub(super) fn add_folder(&mut self, files: &Arc<Files>, workspace: &Workspace) -> Result<()> {
        let root = files.all().first().and_then(|root| root.on_disk.as_ref()).map(|(watched, _)| watched);
        let (folder_name, root) = (name_of(root), root.and_then(Watched::id));
        let paths: HashSet<&str> = files.all().iter().map(|file| file.path.as_str()).collect();
        for (index, file) in files.all().iter().enumerate() {
            let Some((scanned, (watched, _))) = file.scanned.as_ref().zip(file.on_disk.as_ref()) else { continue };
            let file_name = name_of(Some(watched));
            let (name, content, role) = if scanned.contents.tensors().next().is_some() {
                // Two files that were each stored against the other's original would both be lost with those
                // originals, and a lossy archive cannot stand in for its own.
                let is_archived = archive_paths(&file.path).any(|path| paths.contains(path.as_str()));
                let content = Content::Foreign(Arc::new(Foreign::new(files, index, None, workspace)));
                (
                    format!("{folder_name}/{}", file.path),
                    content,
                    if is_archived { Role::Transient } else { Role::Found },
                )
            } else if let Some(content) = archive_in(&scanned.source, workspace)? {
                (file_name.clone(), content, Role::Found)
            } else {
                continue;
            };
            self.0.push(BaseFile { name, file_name, member: file.path.clone(), id: watched.id(), root, role, content });
        }
        Ok(())
    }

    /// Adds the bases of one of the bases, which only serve to read that.
    pub(crate) fn add_links(&mut self, links: &Self) {
        self.0.extend(links.0.iter().map(|file| BaseFile { role: file.role.min(Role::Link), ..file.clone() }));
    }

    pub(super) fn for_reading(&self) -> Bases {
        Bases::new(self.0.clone())
    }

    pub(super) fn for_writing(&self) -> Bases {
        Bases::new(self.0.iter().filter(|file| file.role != Role::Transient).cloned().collect())
    }

    /// The files, as far as they are on disk.
    pub(crate) fn ids(&self) -> impl Iterator<Item = FileId> {
        self.0.iter().filter_map(|file| file.id)
    }

    /// The list without the files for which `is_input` holds, where they only happen to lie in a folder that was given.
    pub(crate) fn without(&self, is_input: impl Fn(FileId) -> bool) -> Self {
        let stays = |file: &&BaseFile| file.root.is_some_and(&is_input) || !file.id.is_some_and(&is_input);
        Self(self.0.iter().filter(stays).cloned().collect())
    }

    /// [`without`](Self::without), for storing the input against.
    ///
    /// The originals in a folder with the input are likely to be archived in their turn. A later one would then
    /// lengthen chains that are already written, and a lossy archive cannot stand in for any.
    pub(crate) fn for_storing(&self, is_input: impl Fn(FileId) -> bool, is_lossy: bool) -> Self {
        let mut list = self.without(&is_input);
        let is_found_input = |file: &&BaseFile| file.id.is_some_and(&is_input) && !file.root.is_some_and(&is_input);
        let mut first_inputs = HashMap::new();
        for input in self.0.iter().filter(is_found_input) {
            let order = natural_order(&input.member);
            let first = first_inputs.entry(input.root).or_insert_with(|| order.clone());
            *first = order.min(first.clone());
        }
        for file in list.0.iter_mut().filter(|file| matches!(file.content, Content::Foreign(_))) {
            if first_inputs.get(&file.root).is_some_and(|first| is_lossy || natural_order(&file.member) > *first) {
                file.role = Role::Transient;
            }
        }
        list
    }

    /// Takes out the archives whose chain leads through the tensors of `archive`, which is not in the list.
    pub(crate) fn take_dependents(&mut self, archive: &Archive) -> Vec<BaseFile> {
        let Some(content) = archive.as_base() else { return Vec::new() };
        // It stays the first, since no role is higher.
        let bases = Bases::new([given(content, None)].into_iter().chain(self.0.drain(..)).collect());
        let mut dependents = Vec::new();
        for (file, is_dependent) in bases.files().iter().zip(bases.dependents_of(0)).skip(1) {
            if is_dependent { &mut dependents } else { &mut self.0 }.push(file.clone());
        }
        dependents
    }

    /// Refuses an output that would take the place of one of the files.
    pub(super) fn check_output(&self, path: &Path) -> Result<()> {
        let id = path.metadata().ok().and_then(|metadata| FileId::of(&metadata));
        if self.ids().any(|base| Some(base) == id) { Err(replaces_base(&path.display().to_string())) } else { Ok(()) }
    }
}

pub(crate) fn replaces_base(output: &str) -> crate::Error {
    error!(InvalidArgument, "writing {} would replace a base; choose another output", output.escape_debug())
        .with_remedy(Remedy::ChangeRequest)
}

/// Where a file's archive may lie: `a/b.pt.ndp`, `a/b.ndp` or `a.ndp` for `a/b.pt`.
fn archive_paths(path: &str) -> impl Iterator<Item = String> {
    let stem = path.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')).map(|(stem, _)| stem);
    let folders = path.match_indices('/').map(|(end, _)| &path[..end]);
    [path].into_iter().chain(stem).chain(folders).map(|original| format!("{original}.{}", archive::NAME))
}

fn given(content: Content, watched: Option<&Watched>) -> BaseFile {
    let (name, id) = (name_of(watched), watched.and_then(Watched::id));
    BaseFile { file_name: name.clone(), name, member: String::new(), id, root: id, role: Role::Given, content }
}

/// The last part of a path. Where it was is no business of the archive's.
fn name_of(watched: Option<&Watched>) -> String {
    let path = watched.and_then(Watched::path);
    let named =
        path.and_then(|path| if path.file_name().is_some() { Some(path.to_owned()) } else { path.canonicalize().ok() });
    named.as_deref().and_then(Path::file_name).map_or_else(String::new, |name| name.to_string_lossy().into_owned())
}

/// A folder may also hold archives that are unfinished or damaged. If one of those is needed, it is reported as missing.
fn archive_in(source: &Source, workspace: &Workspace) -> Result<Option<Content>> {
    let is_archive = archive::sniff(&source.head(MAGIC_LEN)?);
    Ok(is_archive.then(|| Archive::open(source.clone(), workspace).ok()?.as_base()).flatten())
}

fn is_a_stream() -> crate::Error {
    error!(Unsupported, "a stream that is read in one pass cannot be a base; open it without the option one_pass")
}

/// One of `files`.
struct Foreign {
    files: Arc<Files>,
    file: usize,
    /// The part of each tensor, listed or not, and its place there.
    places: Vec<(usize, usize)>,
    /// Only for a file that is not in a folder.
    watched: Option<Arc<Watched>>,
    workspace: Workspace,
}

impl Foreign {
    fn new(files: &Arc<Files>, file: usize, watched: Option<Arc<Watched>>, workspace: &Workspace) -> Self {
        let parts = files.parts_of(file).iter().enumerate();
        let places = parts.flat_map(|(index, part)| (0..part.tensors.len()).map(move |tensor| (index, tensor)));
        Self { files: Arc::clone(files), file, places: places.collect(), watched, workspace: workspace.clone() }
    }

    fn located(&self, index: usize) -> (&Part, &Located) {
        let (part, tensor) = self.places[index];
        let part = &self.files.parts_of(self.file)[part];
        (part, &part.tensors[tensor])
    }
}

impl ForeignBase for Foreign {
    fn count(&self) -> usize {
        self.places.len()
    }

    fn info(&self, index: usize) -> &TensorInfo {
        &self.located(index).1.info
    }

    fn ranges(&self, index: usize) -> Result<Box<dyn Ranges>> {
        let (part, tensor) = self.located(index);
        tensor.ranges(part, &self.workspace)
    }

    fn check_unchanged(&self) -> Result<()> {
        let in_folder = self.files.all()[self.file].on_disk.as_ref().map(|(watched, _)| watched);
        in_folder.or(self.watched.as_deref()).map_or(Ok(()), Watched::check_content)
    }
}
