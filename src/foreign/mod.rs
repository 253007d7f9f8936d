//! Every format but the archive: a file of bytes, or a zip file of them, in which tensors lie at known places.
//!
//! To add one, write a module with a [`Handler`] and put it in [`HANDLERS`]. Its `scan` says where the tensors are,
//! which is all that reading, `compress` and `decompress` need; its encoder writes.

mod bytes;
mod contents;
mod elements;
mod encoder;
mod gguf;
mod handler;
mod nd4j;
mod near_miss;
mod npy;
mod npz;
mod pickle;
mod probe;
mod pytorch;
mod ranges;
mod safetensors;
mod samediff;
mod sink;
mod table;

pub(crate) use bytes::HANDLER as BYTES;
pub(crate) use contents::{Body, Contents, Located, Part};
pub(crate) use encoder::EncoderOptions;
pub(crate) use gguf::Quantized;
pub(crate) use handler::Handler;
pub use nd4j::binary_serde_shape_info;
pub(crate) use near_miss::{is_lfs_pointer, is_pickle, near_miss};
pub(crate) use probe::Probe;
pub(crate) use pytorch::{HANDLER as PYTORCH, state as pytorch_state, state_in_head as pytorch_state_in_head};
pub(crate) use safetensors::HANDLER as SAFETENSORS;
pub(crate) use samediff::HANDLER as SAMEDIFF;
pub(crate) use sink::ForeignSink;
pub(crate) use table::{HANDLERS, handler_named};
