//! The one way to read a tensor, which every format implements.

use super::grid::Grid;
use super::info::TensorInfo;
use super::jobs::FillJobs;
use super::progress::Meter;
use crate::array::{Array, Order};
use crate::error::Result;
use crate::io::{Checksummed, PIECE};
use crate::runtime::Runtime;

/// One tensor's data, for one read. Elements are little-endian, and go along the tensor's stored axes.
pub(crate) trait TensorSource {
    /// Fills `dst`, which has the tensor's `byte_len`.
    fn fill(&mut self, dst: &mut [u8]) -> Result<()>;

    /// The same, but it may leave the work to `jobs`, which then also count the progress.
    fn fill_by_jobs<'env>(&mut self, dst: &'env mut [u8], _jobs: &mut FillJobs<'_, '_, 'env>) -> Result<()> {
        self.fill(dst)
    }

    /// Fills `dst`, which has exactly the room, with a box that lies inside the tensor and is not empty.
    fn fill_box(&mut self, start: &[usize], shape: &[usize], dst: &mut [u8]) -> Result<()>;

    /// Shows `visit` all bytes, in whole elements and with bounded memory where the format allows.
    fn for_each_piece(&mut self, visit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()>;

    /// Whether the tensor was written as an array that was already compressed.
    fn is_compressed_array(&self) -> bool {
        false
    }

    /// The tensor as a compressed array, if it has a codec. With `None`, nothing has been read.
    fn compressed(&mut self) -> Result<Option<Array>> {
        Ok(None)
    }

    /// The segments as they are stored, but only if each decodes by itself to the tensor's own elements.
    fn own_segments(&mut self) -> Result<Option<&mut dyn OwnSegments>> {
        Ok(None)
    }
}

/// Segments that can be copied to another archive without being decoded.
pub(crate) trait OwnSegments {
    fn grid(&self) -> &Grid;

    /// Whether the one segment is the payload of an array that was written compressed.
    fn is_payload(&self) -> bool;

    /// A segment's payload, checked. They are taken by ascending index.
    fn payload(&mut self, index: usize) -> Result<Checksummed>;
}

/// A tensor that is already in memory, plain or compressed.
pub(crate) struct ArraySource<'a> {
    /// Handed out only if it is compressed, so a compressed one must be the source's own.
    pub array: Array,
    pub info: &'a TensorInfo,
    pub runtime: &'a Runtime,
    pub meter: &'a Meter,
}

impl TensorSource for ArraySource<'_> {
    fn fill(&mut self, dst: &mut [u8]) -> Result<()> {
        self.array.along(&self.info.axes)?.copy_to(Order::C, dst)?;
        self.meter.advance(dst.len())
    }

    fn fill_box(&mut self, start: &[usize], shape: &[usize], dst: &mut [u8]) -> Result<()> {
        let region = self.array.layout().permute(&self.info.axes)?.region(start, shape)?;
        Array::new(self.array.buffer().clone(), region)?.copy_to(Order::C, dst)?;
        self.meter.advance(dst.len())
    }

    fn for_each_piece(&mut self, visit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.array.with_dense(self.runtime, &self.info.axes, |bytes| {
            bytes.chunks(PIECE).try_for_each(|piece| visit(piece).and_then(|()| self.meter.advance(piece.len())))
        })?
    }

    fn is_compressed_array(&self) -> bool {
        self.array.is_compressed()
    }

    fn compressed(&mut self) -> Result<Option<Array>> {
        if !self.array.is_compressed() {
            return Ok(None);
        }
        self.meter.advance(self.info.byte_len)?;
        Ok(Some(self.array.clone()))
    }
}
