//! Turns a tensor's segments back into elements: all of them, a box, or piece by piece.

use std::sync::Arc;

use super::catalog::ListedTensor;
use super::grid::Region;
use super::record::{HEADER_LEN, Header, kind};
use super::{Description, Record, Walker};
use crate::array::{Layout, Order, copy};
use crate::codec::Coder;
use crate::context::Context;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::format::io::{Chunk, Chunks, Cursor, PIECE, Source};
use crate::format::progress::Meter;
use crate::runtime::Runtime;

/// Gives a tensor's segments, by ascending index.
pub(crate) enum Segments<'a> {
    Listed { cursor: Cursor, lens: &'a [u64], next: usize, chunks: &'a Chunks, runtime: &'a Runtime },
    Walked { walker: &'a mut Walker, count: usize },
}

impl<'a> Segments<'a> {
    pub(crate) fn listed(
        source: &Source,
        tensor: &'a ListedTensor,
        chunks: &'a Chunks,
        runtime: &'a Runtime,
    ) -> Result<Self> {
        Ok(Self::Listed { cursor: source.cursor(tensor.offset)?, lens: &tensor.segments, next: 0, chunks, runtime })
    }

    pub(crate) fn get(&mut self, index: usize) -> Result<Record> {
        match self {
            Self::Listed { cursor, lens, next, chunks, runtime } => {
                cursor.move_to(
                    lens[*next..index].iter().fold(cursor.position(), |offset, len| offset + HEADER_LEN as u64 + len),
                )?;
                let header = Header::read(cursor)?;
                let expected = header.kind == kind::SEGMENT && header.len == lens[index];
                ensure!(
                    expected,
                    Corrupt,
                    "the record at byte {} is not the segment that the index lists",
                    header.offset
                );
                *next = index + 1;
                header.body(cursor, chunks, runtime)
            }
            Self::Walked { walker, count } => {
                let wanted = *count - index;
                ensure!(
                    walker.segments_left() >= wanted,
                    InvalidState,
                    "a stream is read once and in order, and this part has passed"
                );
                while walker.segments_left() > wanted {
                    walker.segment()?.checked()?;
                }
                walker.segment()
            }
        }
    }
}

/// How one tensor's segments are decoded.
pub(crate) struct Decoding {
    pub description: Arc<Description>,
    pub coder: Coder,
    dtype: DType,
    width: usize,
    runtime: Runtime,
    chunks: Chunks,
}

impl Description {
    /// Refuses a tensor that this build only lists.
    pub(crate) fn check_known(&self) -> Result<()> {
        self.unknown
            .as_ref()
            .map_or(Ok(()), |unknown| Err(error!(Unsupported, "it has the {unknown}, and needs a newer ndpress")))
    }
}

impl Decoding {
    pub(crate) fn new(description: &Arc<Description>, context: &Context, chunks: &Chunks) -> Result<Self> {
        description.check_known()?;
        let codec = description.info.codec.as_ref().ok_or_else(|| error!(Internal, "a stored tensor has no codec"))?;
        let (coder, dtype) = (context.recorded_codec(&codec.name, codec.built_in)?, description.info.coded().0);
        let runtime = coder.runtime().clone();
        // One segment alone may use all threads; several use one each.
        let alone = description.grid.len() == 1 && description.info.byte_len > PIECE;
        let coder = if alone { coder } else { coder.serial() };
        Ok(Self {
            description: Arc::clone(description),
            coder,
            dtype,
            width: dtype.width()?,
            runtime,
            chunks: chunks.clone(),
        })
    }

    pub(crate) fn segment_bytes(&self, index: usize) -> usize {
        self.description.grid.segment(index).count() * self.width
    }

    /// Whether a segment is small enough for many to be under way at once.
    pub(crate) fn is_pipelined(&self) -> bool {
        self.segment_bytes(0) <= if self.description.grid.len() == 1 { PIECE } else { 16 * PIECE }
    }

    pub(crate) fn decode(&self, index: usize, segment: &Record) -> Result<Chunk> {
        let mut decoded = self.chunks.take(self.runtime.admit(self.segment_bytes(index) as u64)?)?;
        self.decode_into(index, segment, decoded.bytes_mut()?)?;
        Ok(decoded)
    }

    fn decode_into(&self, index: usize, segment: &Record, dst: &mut [u8]) -> Result<()> {
        self.coder.decode(self.dtype, &self.description.grid.segment(index).shape, segment.checked()?, dst)
    }

    /// Fills `dst` with all elements, along the stored axes.
    pub(crate) fn read_all(&self, segments: &mut Segments<'_>, mut dst: &mut [u8], meter: &Meter) -> Result<()> {
        let grid = &self.description.grid;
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
                    queue.push(len, move || self.decode_into(index, &segment, place).map(|()| len))
                })
            },
        )
    }

    /// Fills `dst` with a box that is not empty, from the segments that meet it. All go along the stored axes.
    pub(crate) fn read_box(
        &self,
        segments: &mut Segments<'_>,
        start: &[usize],
        shape: &[usize],
        dst: &mut [u8],
        meter: &Meter,
    ) -> Result<()> {
        let (grid, wanted) = (&self.description.grid, Region { start: start.to_vec(), shape: shape.to_vec() });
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
    pub(crate) fn for_each_piece(
        &self,
        segments: &mut Segments<'_>,
        meter: &Meter,
        visit: &mut dyn FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let grid = &self.description.grid;
        if grid.band_len() == 1 {
            return self.for_each(segments, 0..grid.len(), |_, decoded| {
                visit(decoded).and_then(|()| meter.advance(decoded.len()))
            });
        }
        (0..grid.len()).step_by(grid.band_len()).try_for_each(|first| {
            let band = grid.band(first);
            let mut piece = self.chunks.take(self.runtime.admit((band.count() * self.width) as u64)?)?;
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
            |(index, decoded): (usize, Result<Chunk>)| visit(index, &decoded?),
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
        if self.is_pipelined() && self.description.grid.len() > 1 { bytes as u64 } else { 0 }
    }
}
