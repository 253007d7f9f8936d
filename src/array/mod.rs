//! Buffers, arrays and views, and the loops over them.

mod access;
mod buffer;
mod compressed;
pub(crate) mod convert;
pub(crate) mod copy;
mod descriptor;
mod elementwise;
mod layout;
pub(crate) mod loss;
mod ndarray;
pub mod planner;
mod runs;
pub(crate) mod shape;
mod strided;
pub(crate) mod strings;

pub(crate) use buffer::refuse_compressed;
pub use buffer::{Buffer, Pinned};
pub use compressed::Compressed;
pub(crate) use compressed::Decoder;
pub use descriptor::{CodecKind, Descriptor};
pub use elementwise::{Op, Operand};
pub use layout::{Layout, Order};
pub use loss::Loss;
pub use ndarray::Array;
pub use strided::Strided;
