//! Finds the tensors that may be another's base: those of its shape, with its name or nearly so.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The most leading parts of a name that count as a prefix, as in `base_model.model.model.`.
const MOST_PREFIX_PARTS: usize = 4;
/// The most folders above a file that count as a prefix.
const MOST_FOLDERS: usize = 8;

/// Old checkpoints call LayerNorm's weight and bias gamma and beta.
pub(super) fn in_todays_words(name: &str) -> String {
    match name.rsplit_once('.') {
        Some((layer, "gamma")) => format!("{layer}.weight"),
        Some((layer, "beta")) => format!("{layer}.bias"),
        _ => name.to_owned(),
    }
}

/// A full name without its file.
fn plain_name(full_name: &str) -> String {
    in_todays_words(full_name.rsplit('/').next().unwrap_or(full_name))
}

/// A full name, and what is left as each folder is dropped, for as long as that is still a path.
fn paths(full_name: &str) -> impl Iterator<Item = &str> {
    let shorter = std::iter::successors(Some(full_name), |path| Some(path.split_once('/')?.1));
    shorter.take_while(|path| path.contains('/')).take(MOST_FOLDERS + 1)
}

/// The name, and what is left as each part of a prefix is dropped. A number is no prefix: it tells layers apart.
fn endings(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| {
        let (part, rest) = name.split_once('.')?;
        (!part.bytes().all(|byte| byte.is_ascii_digit())).then_some(rest)
    })
    .take(MOST_PREFIX_PARTS + 1)
}

/// What a text is of the full name that it was taken from.
#[derive(Hash)]
enum Part {
    All,
    Path,
    /// The name without its file, and without so many parts of a prefix.
    Ending(usize),
}

fn key(name: &str, part: Part, shape: &[usize]) -> u64 {
    let mut hasher = DefaultHasher::new();
    (name, part, shape).hash(&mut hasher);
    hasher.finish()
}

/// Lists values by the names and shapes of their tensors. Its users check the shapes again, since keys may collide.
pub(super) struct NameIndex<T>(HashMap<u64, Vec<T>>);

impl<T: Copy> NameIndex<T> {
    pub(super) fn new() -> Self {
        Self(HashMap::new())
    }

    pub(super) fn add(&mut self, full_name: &str, shape: &[usize], value: T) {
        let plain = plain_name(full_name);
        let of_endings = endings(&plain).enumerate().map(|(dropped, ending)| key(ending, Part::Ending(dropped), shape));
        let of_paths = paths(full_name).map(|path| key(path, Part::Path, shape));
        for key in of_endings.chain(of_paths).chain([key(full_name, Part::All, shape)]) {
            self.0.entry(key).or_default().push(value);
        }
    }

    /// Groups of matches, from the closest to the loosest. A value may be in several.
    pub(super) fn matches(&self, full_name: &str, shape: &[usize]) -> Vec<&[T]> {
        let plain = plain_name(full_name);
        let mut ranked = Vec::new();
        for (own, ending) in endings(&plain).enumerate() {
            for other in 0..=MOST_PREFIX_PARTS {
                // With a prefix dropped from both, one word would match any layer's weight.
                let both = own > 0 && other > 0;
                if !both || ending.contains('.') {
                    ranked.push(((both, own + other), key(ending, Part::Ending(other), shape)));
                }
            }
        }
        ranked.sort_by_key(|&(looseness, _)| looseness);
        let of_paths = paths(full_name).map(|path| key(path, Part::Path, shape));
        let closest = [key(full_name, Part::All, shape)].into_iter().chain(of_paths);
        let keys = closest.chain(ranked.into_iter().map(|(_, key)| key));
        keys.filter_map(|key| self.0.get(&key).map(Vec::as_slice)).collect()
    }
}

/// Sorts names as people do, with `step-9` before `step-10`.
pub(crate) fn natural_order(name: &str) -> Vec<(usize, &[u8])> {
    let runs = name.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run)).collect()
}
