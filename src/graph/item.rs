//! A graph's three lists behind one set of calls, for bindings to other languages.

use super::sealed::Sealed;
use super::{Fields, Graph, Named, NamedList, Node, UpdaterState, Value, Variable};
use crate::error::{Result, error};

/// One of a graph's lists.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ItemKind {
    /// [`Graph::variables`].
    Variable,
    /// [`Graph::nodes`].
    Node,
    /// [`Graph::updater_states`].
    UpdaterState,
}

/// An entry of any of a graph's lists.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
#[expect(clippy::large_enum_variant, reason = "items are handled one at a time")]
pub enum Item {
    /// A variable.
    Variable(Variable),
    /// A node.
    Node(Node),
    /// An updater state.
    UpdaterState(UpdaterState),
}

/// Evaluates `$body` with `$entry` bound to the item's content.
macro_rules! with_entry {
    ($item:expr, $entry:ident => $body:expr) => {
        match $item {
            Item::Variable($entry) => $body,
            Item::Node($entry) => $body,
            Item::UpdaterState($entry) => $body,
        }
    };
}

impl Item {
    /// The list that the item belongs in.
    pub fn kind(&self) -> ItemKind {
        match self {
            Self::Variable(_) => ItemKind::Variable,
            Self::Node(_) => ItemKind::Node,
            Self::UpdaterState(_) => ItemKind::UpdaterState,
        }
    }

    /// The item's name.
    pub fn name(&self) -> &str {
        with_entry!(self, entry => &entry.name)
    }
}

impl Sealed for Item {}

impl Fields for Item {
    fn keys(&self) -> Vec<&'static str> {
        with_entry!(self, entry => entry.keys())
    }

    fn get(&self, key: &str) -> Result<Value> {
        with_entry!(self, entry => entry.get(key))
    }

    fn set(&mut self, key: &str, value: &Value) -> Result<()> {
        with_entry!(self, entry => entry.set(key, value))
    }
}

impl Graph {
    /// The number of items of a kind.
    pub fn count(&self, kind: ItemKind) -> usize {
        match kind {
            ItemKind::Variable => self.variables.len(),
            ItemKind::Node => self.nodes.len(),
            ItemKind::UpdaterState => self.updater_states.len(),
        }
    }

    /// The position of the item of that kind and name.
    pub fn position(&self, kind: ItemKind, name: &str) -> Result<usize> {
        match kind {
            ItemKind::Variable => self.variables.require(name),
            ItemKind::Node => self.nodes.require(name),
            ItemKind::UpdaterState => self.updater_states.require(name),
        }
    }

    /// A copy of an item, which shares its arrays' elements with the graph.
    pub fn item(&self, kind: ItemKind, position: usize) -> Result<Item> {
        fn at<T: Named + Clone>(list: &NamedList<T>, position: usize) -> Result<T> {
            let missing = || error!(InvalidArgument, "there is no {} {position} among {}", T::NOUN, list.len());
            list.get(position).cloned().ok_or_else(missing)
        }
        match kind {
            ItemKind::Variable => at(&self.variables, position).map(Item::Variable),
            ItemKind::Node => at(&self.nodes, position).map(Item::Node),
            ItemKind::UpdaterState => at(&self.updater_states, position).map(Item::UpdaterState),
        }
    }

    /// [`NamedList::add`] on the item's list.
    pub fn add(&mut self, item: Item) -> Result<()> {
        match item {
            Item::Variable(variable) => self.variables.add(variable),
            Item::Node(node) => self.nodes.add(node),
            Item::UpdaterState(state) => self.updater_states.add(state),
        }
    }

    /// [`NamedList::replace`] on the item's list.
    pub fn replace(&mut self, name: &str, item: Item) -> Result<Item> {
        match item {
            Item::Variable(variable) => self.variables.replace(name, variable).map(Item::Variable),
            Item::Node(node) => self.nodes.replace(name, node).map(Item::Node),
            Item::UpdaterState(state) => self.updater_states.replace(name, state).map(Item::UpdaterState),
        }
    }

    /// [`NamedList::remove`] on the list of that kind.
    pub fn remove(&mut self, kind: ItemKind, name: &str) -> Result<Item> {
        match kind {
            ItemKind::Variable => self.variables.remove(name).map(Item::Variable),
            ItemKind::Node => self.nodes.remove(name).map(Item::Node),
            ItemKind::UpdaterState => self.updater_states.remove(name).map(Item::UpdaterState),
        }
    }
}
