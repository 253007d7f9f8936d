//! One node, property or array as a FlatBuffer of its own, and cloning by that way.

use std::collections::HashMap;

use super::complete::{frame_name, place, set_frame_id};
use super::read::{Loader, Names};
use super::room::Room;
use super::shape_info::as_corrupt;
use super::verify::{self, Surveyed, Table};
use super::write::build;
use super::{FlatArray, Graph, Id, Node, Property};
use crate::context::Context;
use crate::error::{Result, error};
use crate::generated::samediff::samediff as fb;
use crate::runtime::Runtime;

/// The offset to the root, and the padding before it.
const ROOT: usize = 16;

impl Graph {
    /// A FlatBuffer whose root is `node` as a FlatNode. The node need not be in the graph, but its inputs must be
    /// variables that have ids, as they do after loading or [`complete`](Self::complete).
    pub fn node_to_bytes(&self, node: &Node) -> Result<Vec<u8>> {
        let is_assigned = |id: &Id| id.number != 0 || self.zero_is_an_id;
        if let Some(name) = node.inputs.iter().find(|name| self.id_of(name).is_some_and(|id| !is_assigned(&id))) {
            return Err(
                error!(InvalidState, "the input {name:?} has no id yet; complete the graph").within(place(node))
            );
        }
        build(node.room()?.saturating_add(ROOT), |writer| writer.node(node, self, |name| self.id_of(name)))
    }

    /// Reads a FlatBuffer whose root is a FlatNode. Its inputs are looked up by id among the graph's variables.
    pub fn node_from_bytes(&self, context: &Context, bytes: &[u8]) -> Result<Node> {
        let variables = self.variables.iter().map(|variable| (&variable.name, &variable.id));
        let names = variables.chain(&self.unlisted).map(|(name, &id)| (id, name.clone())).collect();
        self.read_node(&context.runtime(), bytes, &names)
    }

    /// ND4J's `cloneViaSerialize`: a copy of `node`, made by writing it as a FlatNode and reading that back.
    ///
    /// The copy equals `node`, shares no array with it and belongs to no graph: its id is 0, and its frame id 1.
    /// On the way the variables are numbered by position, or by `numbering`, which must have every input.
    pub fn clone_node(&self, node: &Node, numbering: Option<&HashMap<String, i32>>) -> Result<Node> {
        let id_of = |name: &str| match numbering {
            Some(numbers) => {
                numbers.get(name).map(|&number| Id { number, index: self.id_of(name).map_or(0, |id| id.index) })
            }
            None => {
                let by_position =
                    self.variables.position(name).map(|position| Id { number: position as i32, index: 0 });
                // Outputs that the 2018 schema gives no variable are numbered apart from those that have one.
                by_position.or_else(|| self.unlisted.get(name).map(|id| Id { index: !id.index, ..*id }))
            }
        };
        let mut names = Names::new();
        for (name, id) in node.inputs.iter().filter_map(|name| Some((name, id_of(name)?))) {
            if let Some(other) = names.insert(id, name.clone()).filter(|other| other != name) {
                return Err(error!(InvalidArgument, "the numbering gives both {other:?} and {name:?} the id {id}"));
            }
        }
        let mut detached = Node { id: 0, ..node.clone() };
        if frame_name(node).is_some() {
            set_frame_id(&mut detached, 1);
        }
        let bytes = build(detached.room()?.saturating_add(ROOT), |writer| writer.node(&detached, self, id_of))?;
        self.read_node(Runtime::solo(), &bytes, &names)
    }

    fn read_node(&self, runtime: &Runtime, bytes: &[u8], names: &Names) -> Result<Node> {
        read(runtime, bytes, &verify::NODE, |loader| loader.node(loader.surveyed.root::<fb::FlatNode>()?, self, names))
    }
}

impl Property {
    /// A FlatBuffer whose root is this property as FlatProperties.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        build(self.room()?.saturating_add(ROOT), |writer| writer.property(self))
    }

    /// Reads a FlatBuffer whose root is FlatProperties.
    pub fn from_bytes(context: &Context, bytes: &[u8]) -> Result<Self> {
        read(&context.runtime(), bytes, &verify::PROPERTY, |loader| {
            loader.property(loader.surveyed.root::<fb::FlatProperties>()?)
        })
    }
}

impl FlatArray {
    /// A FlatBuffer whose root is this array as a FlatArray.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        build(self.room()?.saturating_add(ROOT), |writer| writer.array(self))
    }

    /// Reads a FlatBuffer whose root is a FlatArray.
    pub fn from_bytes(context: &Context, bytes: &[u8]) -> Result<Self> {
        read(&context.runtime(), bytes, &verify::ARRAY, |loader| loader.array(loader.surveyed.root::<fb::FlatArray>()?))
    }
}

fn read<T>(runtime: &Runtime, bytes: &[u8], root: &Table, load: impl FnOnce(&mut Loader) -> Result<T>) -> Result<T> {
    load(&mut Loader::new(runtime, bytes, &Surveyed::new(bytes, root)?)).map_err(as_corrupt)
}
