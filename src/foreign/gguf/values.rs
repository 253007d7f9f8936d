//! Reads Q8_0 and Q4_0 as float32, from wherever their bytes are stored.

use super::types::{Block, Q4_0, Q8_0, TYPE_PREFIX};
use crate::array::{Array, CodecKind, Descriptor, Order};
use crate::codec::Coder;
use crate::dtype::DType;
use crate::error::Result;
use crate::io::{Checksummed, PIECE};
use crate::memory::Memory;
use crate::tensor::{Grid, Meter, OwnSegments, TensorInfo, TensorSource, ViewSource, Workspace};

const VALUES: DType = DType::Float32;
const WIDTH: usize = size_of::<f32>();

/// A type of blocks that one of the codecs decodes.
#[derive(Clone, Copy)]
pub(crate) struct Quantized(Block);

impl Quantized {
    /// The type of a tensor that is stored as such blocks, and the tensor of its values.
    pub(crate) fn of(stored: &TensorInfo) -> Option<(Self, TensorInfo)> {
        let name = stored.type_text.as_deref()?.strip_prefix(TYPE_PREFIX)?;
        let quantized = Self([Q8_0, Q4_0].into_iter().find(|block| block.name == name)?);
        let values = TensorInfo::new(&stored.name, VALUES, &stored.shape, Order::C).ok()?;
        // An archive may say anything.
        let has_whole_rows = stored.shape.last()?.is_multiple_of(quantized.0.elements);
        if !has_whole_rows || stored.byte_len != quantized.stored_len(stored.count()) {
            return None;
        }
        let TensorInfo { dtype, bits, byte_len, codec, .. } = values.compressed_as(&quantized.descriptor(0).ok()?);
        Some((quantized, TensorInfo { dtype, bits, byte_len, codec, type_text: None, ..stored.clone() }))
    }

    /// `blocks` reads the stored bytes of the tensor whose values `info` describes. It should count on
    /// [`Meter::muted`].
    pub(crate) fn open<'a>(
        self,
        info: &'a TensorInfo,
        blocks: Box<dyn TensorSource + 'a>,
        workspace: &'a Workspace,
        meter: &'a Meter,
    ) -> Result<Box<dyn TensorSource + 'a>> {
        let coder = workspace.context.recorded_codec(self.0.name, true)?;
        let grid = Grid::runs_of(PIECE, info.shape.clone(), WIDTH)?;
        Ok(Box::new(Values { quantized: self, coder, blocks, grid, info, workspace, meter }))
    }

    /// The bytes of the blocks that hold `count` elements.
    fn stored_len(self, count: usize) -> usize {
        count / self.0.elements * self.0.bytes
    }

    fn descriptor(self, count: usize) -> Result<Descriptor> {
        Descriptor::new(self.0.name, CodecKind::Lossy, VALUES, count, self.stored_len(count))
    }
}

struct Values<'a> {
    quantized: Quantized,
    coder: Coder,
    blocks: Box<dyn TensorSource + 'a>,
    /// The segments in which the blocks are copied to an archive.
    grid: Grid,
    info: &'a TensorInfo,
    workspace: &'a Workspace,
    meter: &'a Meter,
}

impl TensorSource for Values<'_> {
    fn fill(&mut self, dst: &mut [u8]) -> Result<()> {
        let mut filled = 0;
        self.for_each_piece(&mut |values| {
            dst[filled..][..values.len()].copy_from_slice(values);
            filled += values.len();
            Ok(())
        })
    }

    fn fill_box(&mut self, start: &[usize], shape: &[usize], dst: &mut [u8]) -> Result<()> {
        let Self { info, workspace, meter, .. } = *self;
        let vector = TensorInfo::new(&info.name, VALUES, &[info.count()], Order::C)?;
        ViewSource::new(info, &info.layout()?, &vector, Box::new(Vector(self)), workspace, meter)?
            .fill_box(start, shape, dst)
    }

    fn for_each_piece(&mut self, visit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let Block { elements, bytes, .. } = self.quantized.0;
        // The stored pieces need not end with a block.
        let mut waiting = Vec::new();
        self.blocks.for_each_piece(&mut |piece| {
            waiting.extend_from_slice(piece);
            let whole = waiting.len() - waiting.len() % bytes;
            for run in waiting[..whole].chunks(self.quantized.stored_len(PIECE / WIDTH)) {
                let count = run.len() / bytes * elements;
                let mut values = self.workspace.pieces.take(count * WIDTH)?;
                self.coder.decode(VALUES, &[count], run, values.bytes_mut()?)?;
                visit(&values)?;
                self.meter.advance(values.len())?;
            }
            waiting.drain(..whole);
            Ok(())
        })
    }

    fn compressed(&mut self) -> Result<Option<Array>> {
        let descriptor = self.quantized.descriptor(self.info.count())?;
        let len = self.workspace.runtime.admit(descriptor.compressed_len as u64)?;
        let payload = Memory::filled(len, |dst| self.blocks.fill(dst))?;
        self.meter.advance(self.info.byte_len)?;
        Array::new(self.workspace.context.compressed_buffer(&descriptor, payload)?, self.info.layout()?).map(Some)
    }

    fn own_segments(&mut self) -> Result<Option<&mut dyn OwnSegments>> {
        let count = self.grid.segment(0).count();
        Ok((count > 0 && count.is_multiple_of(self.quantized.0.elements)).then_some(self))
    }
}

impl OwnSegments for Values<'_> {
    fn grid(&self) -> &Grid {
        &self.grid
    }

    fn is_payload(&self) -> bool {
        false
    }

    fn payload(&mut self, index: usize) -> Result<Checksummed> {
        let run = self.grid.segment(index);
        let first = run.start.iter().zip(&self.info.shape).fold(0, |first, (start, size)| first * size + start);
        let len = self.quantized.stored_len(run.count());
        let mut payload = self.workspace.pieces.take(len)?;
        self.blocks.fill_box(&[self.quantized.stored_len(first)], &[len], payload.bytes_mut()?)?;
        self.meter.advance(run.count() * WIDTH)?;
        Ok(Checksummed::new(payload))
    }
}

/// The values in one row, from which a view picks a box.
struct Vector<'v, 'a>(&'v mut Values<'a>);

impl TensorSource for Vector<'_, '_> {
    fn fill(&mut self, dst: &mut [u8]) -> Result<()> {
        self.fill_box(&[0], &[dst.len() / WIDTH], dst)
    }

    fn fill_box(&mut self, start: &[usize], shape: &[usize], dst: &mut [u8]) -> Result<()> {
        let Values { quantized, coder, blocks, .. } = self.0;
        let before = start[0] % quantized.0.elements;
        let count = (before + shape[0]).next_multiple_of(quantized.0.elements);
        let mut stored = vec![0; quantized.stored_len(count)];
        blocks.fill_box(&[quantized.stored_len(start[0])], &[stored.len()], &mut stored)?;
        let values = Memory::filled(count * WIDTH, |values| coder.decode(VALUES, &[count], &stored, values))?;
        dst.copy_from_slice(&values[before * WIDTH..][..dst.len()]);
        Ok(())
    }

    fn for_each_piece(&mut self, visit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.0.for_each_piece(visit)
    }
}
