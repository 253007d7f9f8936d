//! Finds the tensors that may be another's base: those of its shape, with its name or nearly so.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

/// The most leading parts of a name that count as a prefix, as in `base_model.model.model.`.
const MOST_PREFIX_PARTS: usize = 4;

/// A name without its file, in today's words: old checkpoints call LayerNorm's weight and bias gamma and beta.
pub(super) fn plain_name(name: &str) -> String {
    let name = name.rsplit('/').next().unwrap_or(name);
    match name.rsplit_once('.') {
        Some((layer, "gamma")) => format!("{layer}.weight"),
        Some((layer, "beta")) => format!("{layer}.bias"),
        _ => name.to_owned(),
    }
}

/// The name, and what is left as each part of a prefix is dropped. A number is no prefix: it tells layers apart.
fn endings(name: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(name), |name| {
        let (part, rest) = name.split_once('.')?;
        (!part.bytes().all(|byte| byte.is_ascii_digit())).then_some(rest)
    })
    .take(MOST_PREFIX_PARTS + 1)
}

/// `dropped` counts the parts of the prefix, and is `None` for a full name.
fn key(name: &str, dropped: Option<usize>, shape: &[usize]) -> u64 {
    let mut hasher = DefaultHasher::new();
    (name, dropped, shape).hash(&mut hasher);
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
        let of_endings = endings(&plain).enumerate().map(|(dropped, ending)| key(ending, Some(dropped), shape));
        for key in of_endings.chain([key(full_name, None, shape)]) {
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
                    ranked.push(((both, own + other), key(ending, Some(other), shape)));
                }
            }
        }
        ranked.sort_by_key(|&(looseness, _)| looseness);
        let keys = [key(full_name, None, shape)].into_iter().chain(ranked.into_iter().map(|(_, key)| key));
        keys.filter_map(|key| self.0.get(&key).map(Vec::as_slice)).collect()
    }
}

/// Sorts names as people do, with `step-9` before `step-10`.
pub(super) fn natural_order(name: &str) -> Vec<(usize, &[u8])> {
    let runs = name.as_bytes().chunk_by(|left, right| left.is_ascii_digit() == right.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { 0 }, run)).collect()
}
