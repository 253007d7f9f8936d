//! Buffers, arrays and views, and the loops over them.

mod descriptor;
pub(crate) mod shape;

pub use descriptor::CodecKind;
