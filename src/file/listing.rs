//! A reader's tensors, and finding one by its name.

use std::collections::HashMap;

use crate::error::{Result, error};
use crate::tensor::TensorInfo;

#[derive(Default)]
pub(super) struct Listing {
    tensors: Vec<TensorInfo>,
    by_full_name: HashMap<String, usize>,
    /// `None` for a name that several members have.
    by_name: HashMap<String, Option<usize>>,
}

impl Listing {
    pub(super) fn new(tensors: Vec<TensorInfo>) -> Self {
        let mut listing = Self { tensors: Vec::with_capacity(tensors.len()), ..Self::default() };
        for tensor in tensors {
            listing.push(tensor);
        }
        listing
    }

    pub(super) fn tensors(&self) -> &[TensorInfo] {
        &self.tensors
    }

    pub(super) fn push(&mut self, tensor: TensorInfo) {
        let index = self.tensors.len();
        self.by_full_name.insert(tensor.full_name(), index);
        if !tensor.member.is_empty() {
            self.by_name.entry(tensor.name.clone()).and_modify(|found| *found = None).or_insert(Some(index));
        }
        self.tensors.push(tensor);
    }

    /// The index of the tensor with that full name, or with that name if only one member has it.
    pub(super) fn find(&self, name: &str) -> Result<Option<usize>> {
        match (self.by_full_name.get(name), self.by_name.get(name)) {
            (Some(&index), _) | (None, Some(&Some(index))) => Ok(Some(index)),
            (None, Some(None)) => Err(error!(
                InvalidArgument,
                "several members have a tensor {name:?}; put the member's path and a '/' before it"
            )),
            (None, None) => Ok(None),
        }
    }
}
