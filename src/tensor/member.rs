//! What a file says about its members, and about what it has lost.

use std::collections::HashMap;

use crate::error::Error;

/// One file of a folder or an archive, or the tensors that were written to an archive directly.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemberInfo {
    /// The path inside the folder. Empty if there was no folder.
    pub path: String,
    /// The source file's format: `bytes` if it was not understood, and `None` if there was no file.
    pub format: Option<String>,
    /// The size of the source file, or of a zip file's entries together. 0 if it is not known.
    pub source_len: u64,
    /// The bytes that it takes in the archive, or on disk. A second name for a file on disk takes none.
    pub stored_len: u64,
    /// For a symbolic link inside the folder, its target. It has no format and no tensors of its own.
    pub link: Option<String>,
    /// The permission bits of a file in a folder, such as `0o644`, if they are known.
    pub mode: Option<u32>,
    /// The text metadata.
    pub metadata: Vec<(String, String)>,
}

/// A part of a file that could not be read.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Damage {
    /// The tensor that is lost, if one is known by name.
    pub tensor: Option<String>,
    /// What is wrong. The message names the tensor.
    pub error: Error,
}

/// Keeps the last value of each key, in the order in which the keys first came.
pub(crate) fn last_values(pairs: impl IntoIterator<Item = (String, String)>) -> Vec<(String, String)> {
    let mut kept = Vec::<(String, String)>::new();
    let mut places = HashMap::new();
    for (key, value) in pairs {
        let place = *places.entry(key.clone()).or_insert(kept.len());
        match kept.get_mut(place) {
            Some(pair) => pair.1 = value,
            None => kept.push((key, value)),
        }
    }
    kept
}
