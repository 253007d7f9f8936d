//! The files that a caller has supplied as bases. Nothing else is ever opened.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex};

use super::names::NameIndex;
use crate::archive::catalog::Catalog;
use crate::dtype::DType;
use crate::error::Result;
use crate::io::{FileId, Source};
use crate::tensor::{Grid, Ranges, TensorInfo, Workspace};

/// A file that is no archive, as a base.
pub(crate) trait ForeignBase: Send + Sync {
    fn count(&self) -> usize;

    fn info(&self, index: usize) -> &TensorInfo;

    fn ranges(&self, index: usize) -> Result<Box<dyn Ranges>>;

    /// Refuses a file whose bytes may not be those that were listed.
    fn check_unchanged(&self) -> Result<()>;
}

#[derive(Clone)]
pub(crate) enum Content {
    Archive { source: Source, catalog: Arc<Catalog>, workspace: Workspace },
    Foreign(Arc<dyn ForeignBase>),
}

/// How a file came to be among the bases.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Role {
    /// It is an original in a folder that is being archived, and may be deleted at any time. Nothing new may depend on
    /// it.
    Transient,
    /// It was given to another base, and only serves to read that.
    Link,
    /// It lies in a folder that was given.
    Found,
    Given,
}

/// One file of a base.
#[derive(Clone)]
pub(crate) struct BaseFile {
    /// What an archive will call the base: the name of this file, or of the folder whose tensors it holds.
    pub name: String,
    /// The name of the file itself.
    pub file_name: String,
    /// Its path inside the folder that was given, if one was.
    pub member: String,
    pub id: Option<FileId>,
    /// That of the file or the folder that was given.
    pub root: Option<FileId>,
    pub role: Role,
    pub content: Content,
}

impl BaseFile {
    fn count(&self) -> usize {
        match &self.content {
            Content::Archive { catalog, .. } => catalog.tensors.len(),
            Content::Foreign(file) => file.count(),
        }
    }

    /// Whether this is the file that an archive calls `name`, or an archive or the original of that.
    pub(super) fn is_called(&self, name: &str) -> bool {
        let original = |name| str::strip_suffix(name, ".ndp").unwrap_or(name);
        [&self.name, &self.file_name].into_iter().any(|own| original(own) == original(name))
    }
}

/// A tensor of one of the files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Place {
    pub file: usize,
    pub tensor: usize,
}

/// A tensor that needs a base: its file, unless it is in the archive that has these bases, and its offset.
pub(super) type Dependent = (Option<usize>, u64);

/// What searches have found out. It only saves work.
#[derive(Default)]
pub(super) struct Findings {
    /// What each tensor is stored against. A tensor enters when all beneath it has, so there is no loop.
    pub referents: HashMap<Dependent, Place>,
    /// The file that last served an archive under one name for a base.
    pub favourites: HashMap<(Option<usize>, String), usize>,
    /// The keys that were computed, for a tensor in one type and order, cut in one way.
    pub keys: HashMap<(Place, DType, Vec<usize>, Grid), u64>,
}

pub(crate) struct Bases {
    pub(super) files: Vec<BaseFile>,
    pub(super) names: NameIndex<Place>,
    pub(super) findings: Mutex<Findings>,
}

impl Bases {
    /// A file that comes twice counts once, in its highest role.
    pub(crate) fn new(mut given: Vec<BaseFile>) -> Self {
        given.sort_by_key(|file| std::cmp::Reverse(file.role));
        // A folder may hold one file under two names, and then both are names of its tensors.
        let mut seen = HashSet::new();
        given.retain(|file| {
            let is_foreign = matches!(file.content, Content::Foreign(_));
            file.id.is_none_or(|id| seen.insert((id, is_foreign.then(|| file.member.clone()))))
        });
        let mut bases = Self { files: given, names: NameIndex::new(), findings: Mutex::default() };
        let mut names = NameIndex::new();
        for (file, listed) in bases.files.iter().enumerate() {
            for place in (0..listed.count()).map(|tensor| Place { file, tensor }) {
                let info = bases.info(place);
                names.add(&info.full_name(), &info.shape, place);
            }
        }
        bases.names = names;
        bases
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub(crate) fn files(&self) -> &[BaseFile] {
        &self.files
    }

    pub(super) fn info(&self, place: Place) -> &TensorInfo {
        match &self.files[place.file].content {
            Content::Archive { catalog, .. } => &catalog.tensors[place.tensor].header.info,
            Content::Foreign(file) => file.info(place.tensor),
        }
    }
}
