//! Shard indexes: the `*.index.json` files that say which file of a folder holds each tensor of a model.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::Value;

use super::links::Links;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::foreign::BYTES;
use crate::limits::MAX_SHARD_INDEX_BYTES;
use crate::memory::Memory;
use crate::tensor::{MemberInfo, TensorInfo};

/// The shards' extension that transformers prefers, where a model comes in several formats.
const PREFERRED_EXTENSION: &str = "safetensors";

/// What a folder's shard indexes say of its tensors.
#[derive(Default)]
pub(crate) struct Shards {
    /// The tensors whose name an index gives to another file.
    pub superseded: HashSet<usize>,
    pub gaps: Vec<Gap>,
}

/// A part of a sharded model that is not there.
pub(crate) struct Gap {
    pub error: Error,
    /// The names that are lacking. Empty if the index itself cannot be read.
    pub tensors: Vec<String>,
    /// Whether the same folder also has the model in the preferred format.
    pub has_twin: bool,
}

/// Whether a path is like `model.safetensors.index.json`, or like a variant's `model.bin.index.fp16.json`.
///
/// A Hugging Face cache has empty files of such names in a hidden folder, for those that the hub lacks.
pub(super) fn is_index(path: &str) -> bool {
    let name = split(path).1;
    name.ends_with(".json") && name.contains(".index.") && !path.split('/').any(|part| part.starts_with('.'))
}

/// The folder, with its `/`, and the name.
fn split(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

fn extension(path: &str) -> &str {
    path.rsplit('.').next().unwrap_or_default()
}

impl Shards {
    /// Reads the indexes among `members` with `read`.
    pub(super) fn new(
        members: &[MemberInfo],
        tensors: &[TensorInfo],
        links: &Links,
        read: impl Fn(&str) -> Result<Memory>,
    ) -> Result<Self> {
        let mut shards = Self::default();
        let tree = Tree::new(members, tensors, links);
        let mut chosen = HashSet::new();
        let mut room = MAX_SHARD_INDEX_BYTES;
        for path in members.iter().map(|member| member.path.as_str()).filter(|path| is_index(path)) {
            match tree.admit(path, &mut room).and_then(|()| Index::parse(path, &read(path)?)) {
                Ok(index) if index.is_left_over(&tree) => {}
                Ok(index) => {
                    chosen.extend(index.chosen(&tree));
                    shards.superseded.extend(index.namesakes(&tree));
                    shards.gaps.extend(index.gaps(&tree));
                }
                Err(error) if matches!(error.kind(), ErrorKind::Io | ErrorKind::Cancelled) => return Err(error),
                // Other programs have files that are called `*.index.json`, too.
                Err(_) if !path.contains(".safetensors.index.") && !path.contains(".bin.index.") => {}
                Err(error) => shards.gaps.push(Gap {
                    error: error.within(format_args!("the shard index {path:?} cannot be read")),
                    tensors: Vec::new(),
                    has_twin: path.contains(".bin.index.") && tree.has_preferred(split(path).0),
                }),
            }
        }
        shards.superseded.retain(|tensor| !chosen.contains(tensor));
        Ok(shards)
    }
}

/// A folder's files and their tensors, by paths that may lead through links.
struct Tree<'a> {
    links: &'a Links,
    members: HashMap<&'a str, &'a MemberInfo>,
    /// The paths of the files and links in each folder.
    folders: HashMap<&'a str, Vec<&'a str>>,
    /// Each file's tensors, by name.
    tensors: HashMap<&'a str, HashMap<&'a str, usize>>,
}

impl<'a> Tree<'a> {
    fn new(members: &'a [MemberInfo], tensors: &'a [TensorInfo], links: &'a Links) -> Self {
        let mut tree = Self { links, members: HashMap::new(), folders: HashMap::new(), tensors: HashMap::new() };
        for member in members {
            tree.members.insert(&member.path, member);
            tree.folders.entry(split(&member.path).0).or_default().push(&member.path);
        }
        for (index, tensor) in tensors.iter().enumerate() {
            tree.tensors.entry(&tensor.member).or_default().insert(&tensor.name, index);
        }
        tree
    }

    fn member(&self, path: &str) -> Option<&MemberInfo> {
        self.members.get(self.links.resolve(path).as_str()).copied()
    }

    fn tensors_in(&self, path: &str) -> Option<&HashMap<&'a str, usize>> {
        self.tensors.get(self.links.resolve(path).as_str())
    }

    /// The paths of the files in a folder that hold tensors, each with those.
    fn tensor_files(&self, folder: &str) -> impl Iterator<Item = (&'a str, &HashMap<&'a str, usize>)> {
        self.folders.get(folder).into_iter().flatten().filter_map(|&path| Some((path, self.tensors_in(path)?)))
    }

    fn has_preferred(&self, folder: &str) -> bool {
        self.tensor_files(folder).any(|(path, _)| extension(path) == PREFERRED_EXTENSION)
    }

    /// Takes the work that an index makes from `room`: it is parsed, and its folder's tensors are gone through.
    fn admit(&self, path: &str, room: &mut u64) -> Result<()> {
        let len = self.member(path).map_or(0, |member| member.source_len);
        let neighbours = self.folders.get(split(path).0).into_iter().flatten();
        let visits = neighbours.map(|path| 1 + self.tensors_in(path).map_or(0, HashMap::len) as u64);
        let cost = if *room == 0 { 1 } else { len.saturating_add(visits.sum()) };
        let fits = cost <= *room;
        *room = room.saturating_sub(cost);
        ensure!(fits, Limit, "the shard indexes of one input may have {MAX_SHARD_INDEX_BYTES} bytes together");
        Ok(())
    }
}

struct Index<'a> {
    path: &'a str,
    /// The names that each shard is to hold, by the shard's path in the input.
    shards: BTreeMap<String, Vec<String>>,
}

impl<'a> Index<'a> {
    fn parse(path: &'a str, bytes: &[u8]) -> Result<Self> {
        let text = bytes.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(bytes);
        let mut json: Value =
            serde_json::from_slice(text).map_err(|cause| error!(Corrupt, "it is no JSON: {cause}"))?;
        let Some(Value::Object(weight_map)) = json.get_mut("weight_map").map(Value::take) else {
            return Err(error!(Corrupt, "it has no weight_map"));
        };
        let mut shards = BTreeMap::<_, Vec<_>>::new();
        for (name, file) in weight_map {
            let file = file.as_str().ok_or_else(|| error!(Corrupt, "its weight_map names no file for {name:?}"))?;
            shards.entry(format!("{}{}", split(path).0, file.trim_start_matches("./"))).or_default().push(name);
        }
        Ok(Self { path, shards })
    }

    fn folder(&self) -> &str {
        split(self.path).0
    }

    fn names(&self) -> HashSet<&str> {
        self.shards.values().flatten().map(String::as_str).collect()
    }

    /// Whether none of its shards is there, and other files beside it have most of its tensors. That is so after
    /// downloading one format of a model, and after saving a model anew without shards.
    fn is_left_over(&self, tree: &Tree<'_>) -> bool {
        if self.shards.keys().any(|shard| tree.member(shard).is_some()) {
            return false;
        }
        let names = self.names();
        let beside = tree.tensor_files(self.folder()).flat_map(|(_, tensors)| tensors.keys());
        2 * beside.filter(|name| names.contains(*name)).collect::<HashSet<_>>().len() > names.len()
    }

    fn chosen(&self, tree: &Tree<'_>) -> impl Iterator<Item = usize> {
        let present = self.shards.iter().filter_map(|(shard, names)| Some((tree.tensors_in(shard)?, names)));
        present.flat_map(|(held, names)| names.iter().filter_map(|name| held.get(name.as_str()).copied()))
    }

    /// The tensors with one of its names: in its shards, and in the files of their kind beside it.
    fn namesakes(&self, tree: &Tree<'_>) -> Vec<usize> {
        let names = self.names();
        let extensions: HashSet<_> = self.shards.keys().map(|shard| extension(shard)).collect();
        let beside = tree.tensor_files(self.folder()).filter(|(path, _)| extensions.contains(extension(path)));
        let elsewhere = self.shards.keys().filter(|shard| split(shard).0 != self.folder());
        let files = beside.map(|(_, tensors)| tensors).chain(elsewhere.filter_map(|shard| tree.tensors_in(shard)));
        files.flatten().filter(|(name, _)| names.contains(*name)).map(|(_, &index)| index).collect()
    }

    fn gaps(&self, tree: &Tree<'_>) -> Vec<Gap> {
        let has_preferred = tree.has_preferred(self.folder());
        let gap = |(shard, names): (&String, &Vec<String>)| {
            let held = tree.tensors_in(shard);
            let is_lacking = |name: &&String| !held.is_some_and(|held| held.contains_key(name.as_str()));
            let lacking: Vec<String> = names.iter().filter(is_lacking).cloned().collect();
            let what = match lacking.as_slice() {
                [] => return None,
                [name] => format!("the tensor {name:?}"),
                [name, rest @ ..] => format!("the tensor {name:?} and {} more", rest.len()),
            };
            let state = match tree.member(shard) {
                None => "is missing",
                Some(member) if member.format.as_deref() == Some(BYTES.name) => "cannot be read as tensors",
                Some(_) => "lacks what it should hold",
            };
            Some(Gap {
                error: error!(Corrupt, "the shard {shard:?} {state}: {:?} puts {what} there", self.path),
                tensors: lacking,
                has_twin: has_preferred && extension(shard) != PREFERRED_EXTENSION,
            })
        };
        self.shards.iter().filter_map(gap).collect()
    }
}
