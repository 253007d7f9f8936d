//! A reader's tensors, and finding one by its name.

use std::collections::{HashMap, HashSet};

use crate::error::{Result, error};
use crate::foreign::{Quantized, handler_named};
use crate::tensor::{MemberInfo, TensorInfo};

#[derive(Default)]
pub(super) struct Listing {
    tensors: Vec<TensorInfo>,
    by_full_name: HashMap<String, usize>,
    /// `None` for a name that several members have.
    by_name: HashMap<String, Option<usize>>,
    /// The same for the secondary tensors.
    by_secondary_name: HashMap<String, Option<usize>>,
    /// The tensors that leave their name to any other.
    secondary: HashSet<usize>,
    /// The tensors that are stored as opaque blocks, and listed as their values.
    quantized: HashMap<usize, Quantized>,
}

impl Listing {
    /// The tensors of a [secondary](crate::foreign::Handler::secondary) format are secondary, if there are others.
    pub(super) fn new(tensors: Vec<TensorInfo>, members: &[MemberInfo]) -> Self {
        let is_secondary = |member: &&MemberInfo| {
            member.format.as_deref().and_then(handler_named).is_some_and(|handler| handler.secondary)
        };
        let paths: HashSet<_> = members.iter().filter(is_secondary).map(|member| member.path.as_str()).collect();
        let mut secondary: HashSet<_> =
            (0..tensors.len()).filter(|&index| paths.contains(tensors[index].member.as_str())).collect();
        if secondary.len() == tensors.len() {
            secondary.clear();
        }
        let mut listing = Self { tensors: Vec::with_capacity(tensors.len()), secondary, ..Self::default() };
        for tensor in tensors {
            listing.push(tensor);
        }
        listing
    }

    pub(super) fn tensors(&self) -> &[TensorInfo] {
        &self.tensors
    }

    pub(super) fn push(&mut self, mut tensor: TensorInfo) {
        let index = self.tensors.len();
        if let Some((quantized, values)) = Quantized::of(&tensor) {
            self.quantized.insert(index, quantized);
            tensor = values;
        }
        self.by_full_name.insert(tensor.full_name(), index);
        self.tensors.push(tensor);
        self.offer_name(index);
    }

    pub(super) fn quantized(&self, index: usize) -> Option<Quantized> {
        self.quantized.get(&index).copied()
    }

    pub(super) fn is_secondary(&self, index: usize) -> bool {
        self.secondary.contains(&index)
    }

    pub(super) fn has_shared_names(&self) -> bool {
        self.by_name.values().any(Option::is_none)
    }

    pub(super) fn make_secondary(&mut self, indices: HashSet<usize>) {
        self.secondary.extend(indices);
        self.by_name.clear();
        self.by_secondary_name.clear();
        (0..self.tensors.len()).for_each(|index| self.offer_name(index));
    }

    /// The index of the tensor with that full name, or with that name if only one member has the right to it.
    pub(super) fn find(&self, name: &str) -> Result<Option<usize>> {
        let by_name = || self.by_name.get(name).or_else(|| self.by_secondary_name.get(name));
        match (self.by_full_name.get(name), by_name()) {
            (Some(&index), _) | (None, Some(&Some(index))) => Ok(Some(index)),
            (None, Some(None)) => Err(error!(
                InvalidArgument,
                "several members have a tensor {name:?}; put the member's path and a '/' before it"
            )),
            (None, None) => Ok(None),
        }
    }

    fn offer_name(&mut self, index: usize) {
        let tensor = &self.tensors[index];
        let names = if self.secondary.contains(&index) { &mut self.by_secondary_name } else { &mut self.by_name };
        if !tensor.member.is_empty() {
            names.entry(tensor.name.clone()).and_modify(|found| *found = None).or_insert(Some(index));
        }
    }
}
