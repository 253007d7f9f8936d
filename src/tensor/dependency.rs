//! What the tensors of an archive take from other tensors.

use std::collections::HashMap;

/// The tensor that another is stored against.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependency {
    /// The base that holds it, by the file name that it had then, which is empty if it had none. `None` if it is in
    /// the same archive.
    pub base: Option<String>,
    /// Its full name.
    pub tensor: String,
    /// The bytes of elements that are taken from it as they are.
    pub same_len: u64,
    /// The bytes of elements that are stored as differences from it.
    pub difference_len: u64,
}

/// What all tensors of an archive take from one base.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct BaseUse {
    /// The file name that the base had when the archive was written, or nothing if it had none.
    pub name: String,
    /// The bytes of elements that are taken from it as they are.
    pub same_len: u64,
    /// The bytes of elements that are stored as differences from it.
    pub difference_len: u64,
}

impl BaseUse {
    /// Adds up the dependencies on each base, in the order in which the bases first come.
    pub(crate) fn totals(dependencies: impl Iterator<Item = Dependency>) -> Vec<Self> {
        let mut totals = Vec::<Self>::new();
        let mut places = HashMap::new();
        for dependency in dependencies {
            let Some(name) = dependency.base else { continue };
            let place = *places.entry(name).or_insert_with_key(|name| {
                totals.push(Self { name: name.clone(), same_len: 0, difference_len: 0 });
                totals.len() - 1
            });
            let total = &mut totals[place];
            total.same_len = total.same_len.saturating_add(dependency.same_len);
            total.difference_len = total.difference_len.saturating_add(dependency.difference_len);
        }
        totals
    }
}
