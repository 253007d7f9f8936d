//! Compresses and serializes n-dimensional arrays, on SIMD and threads.
//!
//! ```
//! use ndpress::{Array, Context};
//!
//! let weights = Array::from_slice(&[0.5f32, -1.25, 3.0, 1005.0], &[2, 2])?;
//! let small = Context::global().codec("EXACT")?.compress(&weights)?;
//! assert!(small.is_compressed());
//! assert_eq!(small.decompress()?.to_vec::<f32>()?, [0.5, -1.25, 3.0, 1005.0]);
//! # Ok::<(), ndpress::Error>(())
//! ```
//!
//! | to | see |
//! | --- | --- |
//! | hold, view and change elements | [`Array`], [`Buffer`], [`Layout`], [`Memory`] |
//! | share memory with another library | [`dlpack`], [`Strided`], [`Array::pin`] |
//! | compress an array, or plain memory | [`Context::codec`], [`Coder`] |
//! | store only what changed since a base | [`Coder::encode_delta`] |
//! | compress one array to bytes that describe themselves | [`Coder::to_frame`], [`Context::from_frame`] |
//! | add a codec | [`Codec`], [`Context::register`] |
//! | see what a lossy codec lost | [`Loss`] |
//! | read and write files | [`Reader`], [`Writer`], [`format`](mod@format) |
//! | send an array | [`Array::to_bytes`] |
//! | work with SameDiff graphs | [`graph`] |
//! | encode gradients as ND4J does | [`gradient`] |
//!
//! All that stores or sends loses nothing unless it is told to. [`Context::compress`] follows ND4J instead:
//! its default codec is FLOAT16, **which is lossy**.

#[cfg(target_endian = "big")]
compile_error!("ndpress supports little-endian targets only");

mod archive;
mod array;
mod codec;
mod context;
pub mod dlpack;
mod dtype;
mod error;
#[cfg(feature = "capi")]
mod ffi;
mod file;
mod foreign;
pub mod format;
mod generated;
pub mod graph;
mod hash;
pub mod hdf5;
mod io;
mod kernel;
pub mod limits;
mod memory;
mod runtime;
mod task;
mod tensor;

pub use array::{
    Array, Buffer, CodecKind, Compressed, Descriptor, Layout, Loss, Op, Operand, Order, Pinned, Strided, planner,
};
pub use codec::{Codec, Coder, FrameInfo, FrameLayout, Job, OptionInfo};
pub use context::Context;
pub use context::gradient;
pub use dtype::{DType, Element, Endianness, Scalar};
pub use error::{Error, ErrorKind, Remedy, Result};
pub use format::{Input, Output, ReadOptions, Reader, TensorInfo, WriteOptions, Writer};
pub use half::{bf16, f16};
pub use memory::Memory;
pub use runtime::cancellable;

// flatc's code for one schema looks here for a schema that it includes.
use generated::samediff as samediff_generated;

#[cfg(doctest)]
#[doc = concat!(
    include_str!("../README.md"),
    include_str!("../docs/codecs.md"),
    include_str!("../docs/files.md"),
    include_str!("../docs/frames.md"),
    include_str!("../docs/gradients.md"),
    include_str!("../docs/graphs.md")
)]
struct ManualExamples;
