//! The most bytes that each part of a graph takes in its file, so that one too large is refused before any work.

use super::{Data, FlatArray, Graph, Node, Property, UpdaterState, Variable};
use crate::error::Result;

/// What a vector or a string takes beyond its elements: the offset to it, its length, and padding.
const VECTOR: usize = 16;
/// What a table of numbers takes: the offset to it, its vtable, its fields, and padding.
const SMALL_TABLE: usize = 32;
/// The same for any other table, without its offsets to other parts.
const TABLE: usize = 112;

pub(super) trait Room {
    fn room(&self) -> Result<usize>;
}

/// Adds up the room of fields. It saturates, since a broadcast array can stand for more than memory holds.
macro_rules! total {
    ($base:expr; $($part:expr),+) => { Ok([$($part.room()?),+].into_iter().fold($base, usize::saturating_add)) };
}

impl Room for Graph {
    fn room(&self) -> Result<usize> {
        let placeholders: usize = self.placeholders().iter().map(|name| VECTOR + name.len()).sum();
        let fixed = 2 * TABLE + 2 * VECTOR + placeholders + SMALL_TABLE * self.outputs.len();
        total!(fixed; self.variables, self.nodes, self.updater_states, self.loss_variables, self.training_config)
    }
}

impl Room for Variable {
    fn room(&self) -> Result<usize> {
        let fixed = TABLE + SMALL_TABLE + numbers(self.shape.as_ref().map_or(0, Vec::len));
        total!(fixed; self.name, self.array, self.control_deps, self.control_deps_for_op, self.control_deps_for_var)
    }
}

impl Room for Node {
    fn room(&self) -> Result<usize> {
        let unusual = self.unusual.as_ref().map_or(0, |kept| kept.plain_inputs.0.len() + kept.positions.0.len());
        let lists = [self.float_args.len(), self.int_args.len(), self.bool_args.len(), self.type_args.len()];
        let more = [self.dimensions.len(), self.output_types.len(), self.outputs.len(), unusual];
        let inputs = VECTOR + SMALL_TABLE * self.inputs.len();
        total!(TABLE + inputs + lists.into_iter().chain(more).map(numbers).sum::<usize>();
            self.name, self.op_name, self.scope_name, self.outputs, self.string_args, self.scalar, self.properties,
            self.control_deps, self.var_control_deps, self.control_dep_for)
    }
}

impl Room for Property {
    fn room(&self) -> Result<usize> {
        let fixed = SMALL_TABLE + 6 * VECTOR + numbers(self.value.shape().len());
        match self.value.data() {
            Data::String(strings) => total!(fixed; self.name, strings),
            Data::Array(arrays) => total!(fixed; self.name, arrays),
            data => total!(fixed + numbers(data.len()); self.name),
        }
    }
}

impl Room for UpdaterState {
    fn room(&self) -> Result<usize> {
        total!(SMALL_TABLE; self.name, self.keys, self.arrays)
    }
}

impl Room for FlatArray {
    fn room(&self) -> Result<usize> {
        Ok(self.byte_len()?.saturating_add(SMALL_TABLE + VECTOR + numbers(2 * self.rank() + 4)))
    }
}

impl Room for String {
    fn room(&self) -> Result<usize> {
        Ok(VECTOR + self.len())
    }
}

impl<T: Room> Room for Option<T> {
    fn room(&self) -> Result<usize> {
        self.as_ref().map_or(Ok(0), T::room)
    }
}

impl<T: Room> Room for [T] {
    fn room(&self) -> Result<usize> {
        self.iter().try_fold(VECTOR, |total, item| Ok(total.saturating_add(item.room()?)))
    }
}

fn numbers(count: usize) -> usize {
    VECTOR + 8 * count
}
