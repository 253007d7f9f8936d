//! What a foreign format implements to be written.

use crate::array::{Array, Compressed, Order};
use crate::codec::record::Era;
use crate::context::Context;
use crate::error::{Result, error};
use crate::io::{Sink, Source};
use crate::tensor::TensorInfo;

/// The writer's options that concern foreign formats.
#[derive(Clone)]
pub(crate) struct EncoderOptions {
    pub context: Context,
    pub deflate: bool,
    pub era: Era,
}

pub(crate) type NewEncoder = fn(Sink, &EncoderOptions) -> Result<Box<dyn Encoder>>;

/// Writes one file. The writer has checked names, lengths and the order of calls.
pub(crate) trait Encoder: Send {
    /// Refuses a tensor that the format cannot hold. The caller adds the tensor's name to the error.
    fn check(&self, tensor: &TensorInfo) -> Result<()>;

    /// Whether a file holds exactly one tensor.
    fn is_single(&self) -> bool {
        false
    }

    /// Whether it holds all tensors in memory until the end.
    fn gathers(&self) -> bool {
        false
    }

    /// The dimensions, slowest first, along which the format wants the elements of `tensor`. If they are
    /// not `tensor.axes`, the later calls get the tensor rearranged.
    fn axes(&self, tensor: &TensorInfo) -> Vec<usize> {
        Order::C.axes(tensor.shape.len())
    }

    /// Stores text, or returns false if the format has no place for it. After `plan` none comes.
    fn metadata(&mut self, _key: &str, _value: &str) -> Result<bool> {
        Ok(false)
    }

    /// Learns all tensors in advance, when they are known. Returns the order in which it wants them.
    fn plan(&mut self, tensors: &[TensorInfo]) -> Result<Vec<usize>> {
        Ok((0..tensors.len()).collect())
    }

    /// Starts a plain tensor, of any type but strings.
    fn begin(&mut self, tensor: &TensorInfo) -> Result<()>;

    /// Takes the next whole elements, little-endian: about 1 MiB at most.
    fn elements(&mut self, bytes: &[u8]) -> Result<()>;

    /// Follows the last elements.
    fn end(&mut self) -> Result<()> {
        Ok(())
    }

    /// Writes a tensor of strings, if `check` allows them.
    fn strings(&mut self, _tensor: &TensorInfo, _array: &Array) -> Result<()> {
        Err(error!(Internal, "a format accepted strings that it cannot write"))
    }

    /// Whether the format holds compressed arrays. Otherwise they are written decoded.
    fn holds_compressed(&self) -> bool {
        false
    }

    /// Writes a tensor as its payload, if `holds_compressed`.
    fn compressed(&mut self, _tensor: &TensorInfo, _compressed: &Compressed) -> Result<()> {
        Err(error!(Internal, "a format accepted a payload that it cannot write"))
    }

    /// Offers a whole file of this same format to `convert`, in place of all other calls but `finish`.
    /// A format that holds more than tensors takes it, so as to lose nothing, and returns true.
    fn rewrite(&mut self, _source: &Source) -> Result<bool> {
        Ok(false)
    }

    /// Writes what is left, and gives the sink back.
    fn finish(self: Box<Self>) -> Result<Sink>;
}
