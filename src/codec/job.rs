//! What a codec is told about one call.

use crate::array::shape;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::runtime::Runtime;

/// The uncompressed data's type and shape, and the options, for one call of a [`Codec`](super::Codec).
#[derive(Clone, Copy)]
pub struct Job<'a> {
    dtype: DType,
    width: usize,
    shape: &'a [usize],
    count: usize,
    /// If the job is a run of a larger tensor, the elements before it. Errors count positions from there.
    pub(super) first: usize,
    options: &'a [(String, String)],
    runtime: &'a Runtime,
}

impl<'a> Job<'a> {
    pub(crate) fn new(
        dtype: DType,
        shape: &'a [usize],
        options: &'a [(String, String)],
        runtime: &'a Runtime,
    ) -> Result<Self> {
        let width = dtype.width()?;
        let count = shape::byte_count(shape, width)? / width;
        Ok(Self { dtype, width, shape, count, first: 0, options, runtime })
    }

    /// The element type, which has a fixed width.
    pub fn dtype(&self) -> DType {
        self.dtype
    }

    /// The bytes in one element.
    pub fn element_size(&self) -> usize {
        self.width
    }

    /// The shape. It may guide an encoder, but a decoder may be given any shape with the same count.
    pub fn shape(&self) -> &'a [usize] {
        self.shape
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The number of bytes in the uncompressed data.
    pub fn byte_len(&self) -> usize {
        self.count * self.width
    }

    /// The value that an option was set to. A decoder is given none.
    pub fn option(&self, key: &str) -> Option<&'a str> {
        self.options.iter().find(|(set, _)| set == key).map(|(_, value)| value.as_str())
    }

    pub(super) fn options(&self) -> &'a [(String, String)] {
        self.options
    }

    pub(super) fn after(self, first: usize) -> Self {
        Self { first, ..self }
    }

    pub(crate) fn runtime(&self) -> &'a Runtime {
        self.runtime
    }

    /// `bytes`, a codec's bound, unless the arithmetic behind it overflowed.
    pub(crate) fn checked_bound(&self, bytes: Option<usize>) -> Result<usize> {
        let fits = bytes.filter(|&bytes| bytes <= isize::MAX as usize);
        fits.ok_or_else(|| error!(Limit, "the shape {:?} overflows: its payload may not fit in 63 bits", self.shape))
    }

    /// Checks that `bytes`, which the message calls `what`, are exactly the job's elements.
    pub(super) fn expect_elements(&self, what: &str, bytes: &[u8]) -> Result<()> {
        let (have, need, Self { dtype, shape, .. }) = (bytes.len(), self.byte_len(), self);
        ensure!(
            have == need,
            InvalidArgument,
            "the {what} has {have} bytes, but {dtype} of shape {shape:?} has {need}"
        );
        Ok(())
    }

    /// The start of `dst`, with room for exactly the job's elements.
    pub(super) fn destination<'d>(&self, dst: &'d mut [u8]) -> Result<&'d mut [u8]> {
        let (room, need, Self { dtype, shape, .. }) = (dst.len(), self.byte_len(), self);
        ensure!(
            room >= need,
            TooSmall,
            "the destination holds {room} bytes, but {dtype} of shape {shape:?} needs {need}"
        );
        Ok(&mut dst[..need])
    }

    /// For codecs whose payload's length follows from the count.
    pub(crate) fn expect_payload_len(&self, payload: &[u8], need: usize) -> Result<()> {
        let (have, count) = (payload.len(), self.count);
        let fault = if have < need { "cut short" } else { "too long" };
        ensure!(have == need, Corrupt, "the payload is {fault}: it has {have} bytes, but {count} elements take {need}");
        Ok(())
    }
}
