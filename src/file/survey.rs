//! What a reader can tell of its input as a whole, and of a tensor's values.

use std::collections::BTreeMap;

use super::reader::{Reader, TensorId};
use crate::error::Result;
use crate::tensor::Statistics;

/// The tensors of one element type, added up.
#[derive(Debug, Clone, PartialEq, Eq, Default)]
#[non_exhaustive]
pub struct TypeTotal {
    /// The type's name; for an opaque one, its [`type_text`](crate::TensorInfo::type_text).
    pub type_name: String,
    /// The number of tensors.
    pub tensors: u64,
    /// The number of their elements.
    pub elements: u64,
    /// The bytes that reading them gives.
    pub byte_len: u64,
}

impl Reader {
    /// The [primary tensors](Self::primary_tensors) added up by type, the most bytes first.
    pub fn totals(&self) -> Vec<TypeTotal> {
        let mut by_type = BTreeMap::new();
        for tensor in self.primary_tensors().into_iter().map(|index| &self.tensors()[index]) {
            let name = tensor.type_text.as_deref().unwrap_or(tensor.dtype.name());
            let total =
                by_type.entry(name).or_insert_with(|| TypeTotal { type_name: name.to_owned(), ..Default::default() });
            total.tensors += 1;
            total.elements = total.elements.saturating_add(tensor.count() as u64);
            total.byte_len = total.byte_len.saturating_add(tensor.byte_len as u64);
        }
        let mut totals: Vec<_> = by_type.into_values().collect();
        totals.sort_by_key(|total| std::cmp::Reverse(total.byte_len));
        totals
    }

    /// The elements of all [primary tensors](Self::primary_tensors).
    pub fn parameter_count(&self) -> u64 {
        self.totals().iter().fold(0, |count, total| count.saturating_add(total.elements))
    }

    /// Reads a tensor in bounded memory, and describes its values. `None` for strings and opaque types.
    pub fn statistics(&self, tensor: impl TensorId) -> Result<Option<Statistics>> {
        let index = tensor.index_in(self)?;
        let info = &self.tensors()[index];
        if info.dtype.size().is_none() {
            return Ok(None);
        }
        self.with_tensor(index, &self.meter(info.byte_len as u64), Statistics::of).map(Some)
    }

    /// Fails if a shard index names a shard or a tensor that is not there, or cannot be read.
    ///
    /// An index of PyTorch files does not count if the same folder has the model as safetensors.
    pub fn check_shards(&self) -> Result<()> {
        let gap = self.shards()?.gaps.into_iter().find(|gap| !gap.has_twin);
        gap.map_or(Ok(()), |gap| Err(gap.error))
    }
}
