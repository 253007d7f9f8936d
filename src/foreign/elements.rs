//! Reads a tensor from its place in a foreign file.

use super::contents::{Body, Located, Part};
use crate::array::{Array, Layout, Order};
use crate::error::Result;
use crate::io::{Announcement, Cursor, PIECE};
use crate::kernel::swap::swap_bytes;
use crate::tensor::{ArraySource, FillJobs, Meter, TensorInfo, TensorSource, ViewSource, Workspace};

impl Located {
    /// Opens the tensor, which lies in `part`.
    pub(crate) fn open<'a>(
        &'a self,
        part: &'a Part,
        workspace: &'a Workspace,
        meter: &'a Meter,
    ) -> Result<Box<dyn TensorSource + 'a>> {
        let info = &self.info;
        let source = &part.source;
        let array = match &self.body {
            &Body::Elements { offset, big_endian } => {
                let cursor = source.cursor(offset)?;
                return Ok(Box::new(Elements { cursor, offset, info, big_endian, workspace, meter }));
            }
            Body::View { storage, layout } => {
                let storage = &part.tensors[*storage];
                let elements = storage.open(part, workspace, meter.muted())?;
                return Ok(Box::new(ViewSource::new(info, layout, &storage.info, elements, workspace, meter)?));
            }
            Body::Payload { offset, descriptor } => {
                let payload = source.load(*offset, info.stored_len, &workspace.runtime)?;
                Array::new(workspace.context.compressed_buffer(descriptor, payload)?, info.layout()?)?
            }
            // A compressed array is handed out, and others may read this one too.
            Body::Loaded(array) if array.is_compressed() => array.duplicate(array.order())?,
            Body::Loaded(array) => array.clone(),
        };
        Ok(Box::new(ArraySource { array, info, runtime: &workspace.runtime, meter }))
    }
}

/// Reads a tensor's [`Body::Elements`].
struct Elements<'a> {
    cursor: Cursor,
    offset: u64,
    info: &'a TensorInfo,
    big_endian: bool,
    workspace: &'a Workspace,
    meter: &'a Meter,
}

impl Elements<'_> {
    fn announce_all(&self) -> Announcement {
        self.cursor.source().announce(std::iter::once(self.offset..self.offset.saturating_add(self.info.stored_len)))
    }

    /// Reads the next elements, however many `dst` holds.
    fn read_next(&mut self, dst: &mut [u8]) -> Result<()> {
        dst.chunks_mut(PIECE).try_for_each(|piece| {
            self.cursor.fill(piece)?;
            if self.big_endian {
                swap_bytes(self.workspace.runtime.level(), self.info.word_len(), piece);
            }
            self.meter.advance(piece.len())
        })
    }
}

impl TensorSource for Elements<'_> {
    fn fill(&mut self, dst: &mut [u8]) -> Result<()> {
        let _announced = self.announce_all();
        self.read_next(dst)
    }

    fn fill_by_jobs<'env>(&mut self, dst: &'env mut [u8], jobs: &mut FillJobs<'_, '_, 'env>) -> Result<()> {
        let _announced = self.announce_all();
        let (big_endian, level, word_len) = (self.big_endian, self.workspace.runtime.level(), self.info.word_len());
        dst.chunks_mut(PIECE).try_for_each(|piece| {
            let Some(place) = self.cursor.place(piece.len())? else { return self.read_next(piece) };
            jobs.push(piece, move |piece| {
                place.fill(piece)?;
                if big_endian {
                    swap_bytes(level, word_len, piece);
                }
                Ok(())
            })
        })
    }

    fn fill_box(&mut self, start: &[usize], shape: &[usize], dst: &mut [u8]) -> Result<()> {
        let (dtype, whole) = self.info.coded();
        let width = dtype.width()?;
        let region = Layout::dense(&whole, Order::C)?.region(start, shape)?;
        // The last dimension that the box does not span whole still lies in one run with those after it.
        let outer = (0..shape.len()).rfind(|&axis| shape[axis] != whole[axis]).unwrap_or(0);
        let runs = Layout::new(&shape[..outer], &region.strides()[..outer], region.offset(), Order::C)?;
        let (offset, run_len) = (self.offset, dst.len() / runs.len());
        let start_of = |run| runs.flat_position(run).map(|position| offset + (position * width) as u64);
        let starts = (0..runs.len()).filter_map(|run| start_of(run).ok());
        let _announced = self.cursor.source().announce(starts.map(|start| start..start + run_len as u64));
        for (run, dst) in dst.chunks_mut(run_len).enumerate() {
            self.cursor.move_to(start_of(run)?)?;
            self.read_next(dst)?;
        }
        Ok(())
    }

    fn for_each_piece(&mut self, visit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let _announced = self.announce_all();
        for done in (0..self.info.byte_len).step_by(PIECE) {
            let mut piece = self.workspace.pieces.take(PIECE.min(self.info.byte_len - done))?;
            self.read_next(piece.bytes_mut()?)?;
            visit(&piece)?;
        }
        Ok(())
    }
}
