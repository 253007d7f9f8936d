//! SameDiff graphs: loading, editing, building and saving them. ndpress does not execute graphs.
//!
//! A [`Graph`] holds [`Variable`]s and the [`Node`]s that compute some of them. They refer to one another by
//! name; the numbers that the file uses instead are kept on loading, and assigned on saving.
//!
//! ```
//! use ndpress::graph::{Graph, Node, Variable};
//! use ndpress::{Array, Context, DType};
//!
//! let mut graph = Graph::new();
//! graph.variables.add(Variable::placeholder("x", DType::Float32, Some(&[-1, 2])))?;
//! graph.variables.add(Variable::trainable("w", Array::from_slice(&[1f32, 2., 3., 4.], &[2, 2])?))?;
//! graph.variables.add(Variable::output("y", DType::Float32))?;
//! graph.nodes.add(Node::new("y", "mmul").with_inputs(["x", "w"]).with_outputs(["y"]))?;
//!
//! let loaded = Graph::from_bytes(Context::global(), &graph.to_bytes()?)?;
//! assert_eq!(loaded.nodes[0].inputs, ["x", "w"]);
//! assert_eq!(loaded.placeholders(), ["x"]);
//! # Ok::<(), ndpress::Error>(())
//! ```
//!
//! [`Fields`] and [`Item`] reach the same data by text keys, as the C and Java interfaces do.

mod codes;
mod complete;
mod fields;
pub(crate) mod flat_array;
mod item;
mod mapper;
mod model;
mod named;
mod node;
mod ops;
pub(crate) mod read;
mod read_2018;
mod room;
pub(crate) mod shape_info;
mod value;
mod variable;
mod verify;
mod write;

pub use codes::{ByteOrder, Coded, Direction, ExecutionMode, OpType, OutputMode, ProfilingMode, Schema, VariableType};
pub use fields::Fields;
pub use flat_array::FlatArray;
pub use item::{Item, ItemKind};
pub use model::{Configuration, Graph};
use named::Named;
pub use named::NamedList;
pub use node::{Node, Property};
pub use ops::{op_number, op_type_of};
pub(crate) use value::Kind;
pub use value::{Data, Value, ValueElement};
pub use variable::{Id, UpdaterState, Variable};
pub(crate) use write::check_size;

mod sealed {
    /// Keeps other crates from implementing a trait, so that it can grow.
    pub trait Sealed {}
}
