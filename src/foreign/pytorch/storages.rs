//! A pickle's tensors, sorted by the storages that they lie in.

use std::collections::HashMap;

use super::names::{Named, Names, named_tensors};
use super::rebuild::{Storage, damaged};
use crate::error::Result;
use crate::foreign::pickle::{Pickle, Value};
use crate::tensor::ListingBudget;

/// By key, every storage that the pickle names, with the tensors in it.
pub(super) type Storages<'p> = HashMap<&'p str, (Storage<'p>, Vec<Named<'p>>)>;

pub(super) fn storages<'p>(
    pickle: &'p Pickle,
    prefix: Option<&'static str>,
    names: &mut Names,
    budget: &ListingBudget,
) -> Result<Storages<'p>> {
    let mut storages = Storages::new();
    for id in 0..pickle.nodes.len() {
        let Some(storage) = Storage::of(pickle, Value::Node(id))? else { continue };
        // Each use of a key takes as long as the key is.
        budget.admit_description(storage.key.len())?;
        let (first, _) = storages.entry(storage.key).or_insert((storage, Vec::new()));
        if first.byte_len != storage.byte_len {
            return Err(damaged(&format!("the storage {:?} has two sizes", storage.key)));
        }
    }
    for named in named_tensors(pickle, prefix, names, budget)? {
        if let Some((_, tensors)) = storages.get_mut(named.tensor.storage) {
            tensors.push(named);
        }
    }
    Ok(storages)
}
