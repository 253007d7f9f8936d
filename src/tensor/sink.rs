//! The one way to write a tensor, which the archive and the foreign formats implement.

use super::info::TensorInfo;
use super::progress::Meter;
use super::source::OwnSegments;
use crate::array::{Array, Compressed, Loss};
use crate::codec::Coder;
use crate::error::{Result, error};

/// How a tensor's elements are to be stored.
#[derive(Clone, Copy)]
pub(crate) struct Coding<'a> {
    /// One that takes the tensor's type. With `None` the format keeps the elements exactly, in its own way.
    pub codec: Option<&'a Coder>,
    /// The shape of a segment, for tensors of this rank.
    pub tile: Option<&'a [usize]>,
    /// Whether lossy payloads are decoded again, to see what was lost.
    pub measure: bool,
}

/// How a tensor was stored.
pub(crate) struct Written {
    pub info: TensorInfo,
    pub loss: Loss,
}

impl Written {
    pub(crate) fn exactly(info: TensorInfo) -> Self {
        Self { info, loss: Loss::default() }
    }
}

/// Takes tensors, one after another. The writer has checked their names and lengths, and the order of the calls.
///
/// Calls that take `&self` change nothing. After any other has failed, none follows.
pub(crate) trait TensorSink {
    fn contains(&self, name: &str) -> bool;

    /// Whether the format holds compressed arrays. Otherwise they are written decoded.
    fn holds_compressed(&self) -> bool;

    /// The dimensions, slowest first, along which the format wants a tensor's elements.
    fn axes(&self, tensor: &TensorInfo) -> Vec<usize>;

    /// Refuses a tensor that cannot come next, by name.
    fn check(&self, tensor: &TensorInfo, coding: Coding<'_>) -> Result<()>;

    /// Refuses metadata that is past a limit.
    fn check_metadata(&self, _key: &str, _value: &str) -> Result<()> {
        Ok(())
    }

    /// Refuses to finish a file that lacks something.
    fn check_finish(&self) -> Result<()> {
        Ok(())
    }

    /// Stores text, or returns false if the format has no place for it.
    fn metadata(&mut self, key: &str, value: &str) -> Result<bool>;

    /// Learns all the tensors that are still to come. Returns the order in which it wants them.
    fn plan(&mut self, tensors: &[TensorInfo]) -> Result<Vec<usize>> {
        Ok((0..tensors.len()).collect())
    }

    /// Starts a tensor that is dense along its [`axes`](Self::axes).
    fn begin(&mut self, tensor: &TensorInfo, coding: Coding<'_>) -> Result<()>;

    /// Takes the next whole elements, little-endian.
    fn elements(&mut self, bytes: &[u8], meter: &Meter) -> Result<()>;

    /// Follows the last elements.
    fn end(&mut self) -> Result<Written>;

    /// Writes a tensor as its payload, if the format [holds that](Self::holds_compressed).
    fn compressed(&mut self, tensor: &TensorInfo, compressed: &Compressed) -> Result<()>;

    /// Writes a tensor of strings in the format's own way, or returns false to get its bytes as elements.
    fn strings(&mut self, _tensor: &TensorInfo, _array: &Array) -> Result<bool> {
        Ok(false)
    }

    /// Writes a tensor by copying its segments, or returns false, having read none, if the format has no segments.
    fn copy_segments(&mut self, _tensor: &TensorInfo, _segments: &mut dyn OwnSegments) -> Result<bool> {
        Ok(false)
    }
}

/// For a sink whose writer has broken the order of the calls.
pub(crate) fn not_begun() -> crate::Error {
    error!(Internal, "no tensor has been begun")
}
