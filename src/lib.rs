//! Compresses and serializes n-dimensional arrays.

#[cfg(target_endian = "big")]
compile_error!("ndpress supports little-endian targets only");

mod array;
mod codec;
mod context;
mod dtype;
mod error;
#[cfg(feature = "capi")]
mod ffi;
mod generated;
pub mod graph;
mod kernel;
pub mod limits;
mod memory;
mod runtime;

pub use array::{Array, Buffer, CodecKind, Compressed, Descriptor, Layout, Loss, Op, Operand, Order, Pinned, planner};
pub use codec::threshold as gradient;
pub use codec::{Codec, Coder, Job, OptionInfo};
pub use context::Context;
pub use dtype::{DType, Element, Scalar};
pub use error::{Error, ErrorKind, Result};
pub use half::{bf16, f16};
pub use memory::Memory;
