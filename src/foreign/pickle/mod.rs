//! Python's pickles, read as data. Nothing is imported or called: a call is a node with its callee and arguments.

mod machine;
mod opcode;
mod tree;

pub(super) use machine::{Payloads, read};
pub(super) use tree::{Node, NodeId, Object, Pickle, Value};
