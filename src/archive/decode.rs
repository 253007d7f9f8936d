//! Turns a tensor's segments back into elements: all of them, a box, or piece by piece.

use std::sync::Arc;

use super::header::TensorHeader;
use super::record::Record;
use super::segments::Segments;
use crate::array::{Layout, Order, copy};
use crate::codec::Coder;
use crate::dtype::DType;
use crate::error::Result;
use crate::io::{PIECE, Piece, PiecePool};
use crate::runtime::Runtime;
use crate::tensor::{Meter, Region, Workspace};

/// Larger segments are decoded one at a time, since many under way at once would take much memory.
const MOST_PIPELINED_BYTES: usize = 16 * PIECE;

/// How one tensor's segments are decoded.
pub(super) struct SegmentDecoder {
    pub header: Arc<TensorHeader>,
    coder: Coder,
    dtype: DType,
    width: usize,
    runtime: Runtime,
    pieces: PiecePool,
}

impl SegmentDecoder {
    pub(super) fn new(header: &Arc<TensorHeader>, workspace: &Workspace) -> Result<Self> {
        header.check_known()?;
        let codec = header.codec()?;
        let coder = workspace.context.recorded_codec(&codec.name, codec.built_in)?;
        let dtype = header.info.coded().0;
        let runtime = coder.runtime().clone();
        // One segment alone may use all threads; several use one each.
        let alone = header.grid.len() == 1 && header.info.byte_len > PIECE;
        let coder = if alone { coder } else { coder.serial() };
        Ok(Self {
            header: Arc::clone(header),
            coder,
            dtype,
            width: dtype.width()?,
            runtime,
            pieces: workspace.pieces.clone(),
        })
    }

    pub(super) fn segment_bytes(&self, index: usize) -> usize {
        self.header.grid.segment(index).count() * self.width
    }

    /// Whether a segment is small enough for many to be under way at once.
    pub(super) fn is_pipelined(&self) -> bool {
        self.segment_bytes(0) <= if self.header.grid.len() == 1 { PIECE } else { MOST_PIPELINED_BYTES }
    }

    pub(super) fn decode(&self, index: usize, segment: &Record) -> Result<Piece> {
        self.decode_payload(index, segment.checked()?)
    }

    /// Decodes a segment whose checksum has been checked.
    pub(super) fn decode_payload(&self, index: usize, payload: &[u8]) -> Result<Piece> {
        let mut decoded = self.pieces.take(self.runtime.admit(self.segment_bytes(index) as u64)?)?;
        self.decode_into(index, payload, decoded.bytes_mut()?)?;
        Ok(decoded)
    }

    fn decode_into(&self, index: usize, payload: &[u8], dst: &mut [u8]) -> Result<()> {
        self.coder.decode(self.dtype, &self.header.grid.segment(index).shape, payload, dst)
    }

    /// Fills `dst` with all elements, along the stored axes.
    pub(super) fn read_all(&self, segments: &mut Segments<'_>, mut dst: &mut [u8], meter: &Meter) -> Result<()> {
        let grid = &self.header.grid;
        if grid.band_len() > 1 {
            return self.read_box(segments, &vec![0; grid.shape.len()], &grid.shape, dst, meter);
        }
        self.runtime.pipeline(
            self.work(dst.len()),
            |decoded: Result<usize>| meter.advance(decoded?),
            |queue| {
                (0..grid.len()).try_for_each(|index| {
                    let (segment, len) = (segments.get(index)?, self.segment_bytes(index));
                    let place;
                    (place, dst) = std::mem::take(&mut dst).split_at_mut(len);
                    queue.push(len, move || self.decode_into(index, segment.checked()?, place).map(|()| len))
                })
            },
        )
    }

    /// Fills `dst` with a box that is not empty, from the segments that meet it. All go along the stored axes.
    pub(super) fn read_box(
        &self,
        segments: &mut Segments<'_>,
        start: &[usize],
        shape: &[usize],
        dst: &mut [u8],
        meter: &Meter,
    ) -> Result<()> {
        let (grid, wanted) = (&self.header.grid, Region { start: start.to_vec(), shape: shape.to_vec() });
        self.for_each(segments, grid.meeting(&wanted), |index, decoded| {
            let cell = grid.segment(index);
            let (mut in_cell, mut in_box, mut shared) = (Vec::new(), Vec::new(), Vec::new());
            for axis in 0..shape.len() {
                let first = cell.start[axis].max(start[axis]);
                in_cell.push(first - cell.start[axis]);
                in_box.push(first - start[axis]);
                shared.push((cell.start[axis] + cell.shape[axis]).min(start[axis] + shape[axis]) - first);
            }
            let from = Layout::dense(&cell.shape, Order::C)?.region(&in_cell, &shared)?;
            let to = Layout::dense(shape, Order::C)?.region(&in_box, &shared)?;
            copy::copy(self.runtime.level(), self.width, &from, decoded, &to, dst);
            meter.advance(to.len() * self.width)
        })
    }

    /// Shows `visit` all elements along the stored axes, a band at a time.
    pub(super) fn for_each_piece(
        &self,
        segments: &mut Segments<'_>,
        meter: &Meter,
        visit: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let grid = &self.header.grid;
        if grid.band_len() == 1 {
            return self.for_each(segments, 0..grid.len(), |_, decoded| {
                visit(decoded).and_then(|()| meter.advance(decoded.len()))
            });
        }
        (0..grid.len()).step_by(grid.band_len()).try_for_each(|first| {
            let band = grid.band(first);
            let mut piece = self.pieces.take(self.runtime.admit((band.count() * self.width) as u64)?)?;
            self.read_box(segments, &band.start, &band.shape, piece.bytes_mut()?, meter)?;
            visit(&piece)
        })
    }

    fn for_each(
        &self,
        segments: &mut Segments<'_>,
        mut indices: impl ExactSizeIterator<Item = usize>,
        mut visit: impl FnMut(usize, &[u8]) -> Result<()>,
    ) -> Result<()> {
        let work = self.work(indices.len().saturating_mul(self.segment_bytes(0)));
        self.runtime.pipeline(
            work,
            |(index, decoded): (usize, Result<Piece>)| visit(index, &decoded?),
            |queue| {
                indices.try_for_each(|index| {
                    let segment = segments.get(index)?;
                    queue.push(self.segment_bytes(index), move || (index, self.decode(index, &segment)))
                })
            },
        )
    }

    /// The bytes to announce to the pipeline: none if it should not use the pool.
    fn work(&self, bytes: usize) -> u64 {
        if self.is_pipelined() && self.header.grid.len() > 1 { bytes as u64 } else { 0 }
    }
}
