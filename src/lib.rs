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
pub mod format;
mod generated;
pub mod graph;
mod kernel;
pub mod limits;
mod memory;
mod runtime;

pub use array::{Array, Buffer, CodecKind, Compressed, Descriptor, Layout, Loss, Op, Operand, Order, Pinned, planner};
pub use codec::{Codec, Coder, Job, OptionInfo};
pub use context::Context;
pub use context::gradient;
pub use dtype::{DType, Element, Scalar};
pub use error::{Error, ErrorKind, Result};
pub use format::{Input, Output, ReadOptions, Reader, TensorInfo, WriteOptions, Writer};
pub use half::{bf16, f16};
pub use memory::Memory;

// flatc's code for one schema looks here for a schema that it includes.
use generated::samediff as samediff_generated;
