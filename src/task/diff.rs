//! Compares the tensors of two inputs.

use std::collections::HashMap;

use super::distance::{Distance, Side, compare};
use super::wording::counted;
use crate::array::Loss;
use crate::error::{Result, ensure};
use crate::file::Reader;
use crate::foreign::BYTES;
use crate::tensor::TensorInfo;

/// How the tensors of two inputs differ.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Diff {
    /// The tensors that differ: those of the first input in its order, and then those that only the second has.
    pub tensors: Vec<TensorDiff>,
    /// The number of tensors that have the same type, shape and bits in both.
    pub unchanged: usize,
    /// What was not compared.
    pub warnings: Vec<String>,
}

/// What became of a tensor between the first input and the second.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// Only the second has it.
    Added,
    /// Only the first has it.
    Removed,
    /// Its type, its shape or some of its elements differ.
    Changed,
}

/// One tensor of a [`Diff`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct TensorDiff {
    /// Its [shortest name](Reader::unique_name), in the first input if that has it.
    pub name: String,
    /// What became of it.
    pub change: Change,
    /// The tensor in the first input.
    pub first: Option<TensorInfo>,
    /// The tensor in the second input.
    pub second: Option<TensorInfo>,
    /// For numbers of one shape, the elements that differ: in their bits, or in their values if the types differ.
    pub changed_elements: Option<u64>,
    /// For numbers of one shape, how far the second is from the first.
    pub loss: Loss,
}

impl Change {
    /// `added`, `removed` or `changed`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Removed => "removed",
            Self::Changed => "changed",
        }
    }
}

impl TensorDiff {
    /// [`changed_elements`](Self::changed_elements) as a share of all, from 0 to 1.
    pub fn changed_share(&self) -> Option<f64> {
        Some(self.changed_elements? as f64 / self.first.as_ref()?.count().max(1) as f64)
    }
}

/// Compares the tensors of two inputs of any formats, in bounded memory. How they are stored does not count.
///
/// Tensors are paired by their full names, and the rest by their names alone, so that a model in shards can be
/// compared with the same in one file. Progress goes to the first reader's callback.
pub fn diff(first: &Reader, second: &Reader) -> Result<Diff> {
    let mut diff = Diff::default();
    for (reader, which) in [(first, "first"), (second, "second")] {
        let is_streamed = reader.input_len().is_none();
        ensure!(!is_streamed, Unsupported, "the {which} input cannot be compared in one pass; open it without that");
        diff.warnings.extend(not_compared(reader, which)?);
    }
    let partners = partners(first, second);
    let paired = first.tensors().iter().zip(&partners).filter(|(_, partner)| partner.is_some());
    let meter = first.meter(paired.fold(0u64, |sum, (tensor, _)| sum.saturating_add(tensor.byte_len as u64)));
    let mut is_paired = vec![false; second.tensors().len()];
    for (index, &partner) in partners.iter().enumerate() {
        let removed =
            TensorDiff { first: Some(first.tensors()[index].clone()), ..named(first, index, Change::Removed) };
        let Some(partner) = partner else {
            diff.tensors.push(removed);
            continue;
        };
        is_paired[partner] = true;
        match compare(Side { reader: first, index }, Side { reader: second, index: partner }, &meter)? {
            None => diff.unchanged += 1,
            Some(Distance { changed_elements, loss }) => {
                let second = Some(second.tensors()[partner].clone());
                diff.tensors.push(TensorDiff { change: Change::Changed, second, changed_elements, loss, ..removed });
            }
        }
    }
    for (index, tensor) in second.tensors().iter().enumerate().filter(|(index, _)| !is_paired[*index]) {
        diff.tensors.push(TensorDiff { second: Some(tensor.clone()), ..named(second, index, Change::Added) });
    }
    first.if_untouched(second.if_untouched(Ok(diff)))
}

fn named(reader: &Reader, index: usize, change: Change) -> TensorDiff {
    let name = reader.unique_name(index);
    TensorDiff { name, change, first: None, second: None, changed_elements: None, loss: Loss::default() }
}

/// Warns of files without tensors. Refuses an input that has nothing else, since any two such would be the same.
fn not_compared(reader: &Reader, which: &str) -> Result<Vec<String>> {
    let files = reader.members().iter().filter(|member| member.format.as_deref() == Some(BYTES.name)).count();
    let has_nothing_else = files > 0 && reader.tensors().is_empty();
    ensure!(!has_nothing_else, Unsupported, "the {which} input holds no tensors to compare, only plain bytes");
    let mut warnings = reader.warnings().to_vec();
    warnings.extend(reader.shards()?.gaps.iter().map(|gap| gap.error.to_string()));
    if files > 0 {
        warnings.push(format!("not compared: {} without tensors in the {which} input", counted(files as u64, "file")));
    }
    Ok(warnings)
}

/// For each tensor of the first input, the one that stands for it in the second.
fn partners(first: &Reader, second: &Reader) -> Vec<Option<usize>> {
    let mut partners = vec![None; first.tensors().len()];
    let mut is_taken = vec![false; second.tensors().len()];
    let full_name = |reader: &Reader, index: usize| reader.tensors()[index].full_name();
    for name_of in [full_name, Reader::unique_name] {
        let free = (0..is_taken.len()).filter(|&index| !is_taken[index]);
        let mut free: HashMap<_, _> = free.map(|index| (name_of(second, index), index)).collect();
        for (index, partner) in partners.iter_mut().enumerate().filter(|(_, partner)| partner.is_none()) {
            *partner = free.remove(&name_of(first, index));
            if let Some(partner) = *partner {
                is_taken[partner] = true;
            }
        }
    }
    partners
}
