//! Turns a tensor's elements into segments.

use super::{ArchiveWriter, Description, Form, Grid, Sealed};
use crate::array::{CodecKind, Layout, Loss, Order, copy};
use crate::codec::Coder;
use crate::dtype::DType;
use crate::error::Result;
use crate::format::io::{Chunks, PIECE};
use crate::format::progress::Meter;
use crate::format::{CodecInfo, TensorInfo};
use crate::memory::out_of_memory;
use crate::runtime::Runtime;

/// The most that small pieces are gathered to, so that several threads get a segment.
const MOST_GATHERED: usize = 32 * PIECE;

/// How one tensor's segments are encoded.
pub(crate) struct Encoding {
    pub description: Description,
    pub dtype: DType,
    pub width: usize,
    coder: Coder,
    chunks: Chunks,
    measures: bool,
}

pub(crate) struct Encoded {
    pub payload: Sealed,
    pub plain_len: usize,
    /// Zero unless it was measured.
    pub loss: Loss,
}

impl Encoding {
    /// With `measure`, each lossy segment is decoded again and compared.
    pub(crate) fn new(
        info: &TensorInfo,
        form: Form,
        tile: Option<&[usize]>,
        coder: &Coder,
        chunks: &Chunks,
        measure: bool,
    ) -> Result<Self> {
        let (dtype, shape) = info.coded();
        let width = dtype.width()?;
        // Shows a codec that lacks an option before anything is written.
        coder.bound(dtype, &[0])?;
        let grid = match tile.filter(|tile| tile.len() == info.shape.len() && info.dtype.size().is_some()) {
            Some(tile) => Grid::tiles(shape, &info.along_axes(tile))?,
            None => Grid::runs(shape, width)?,
        };
        let info = TensorInfo { codec: Some(CodecInfo::of(coder)), ..info.clone() };
        let (description, measures) =
            (Description { info, form, grid, unknown: None }, measure && coder.kind() == CodecKind::Lossy);
        Ok(Self { description, dtype, width, coder: coder.serial(), chunks: chunks.clone(), measures })
    }

    /// Encodes segment `index` from exactly its elements.
    pub(crate) fn encode(&self, index: usize, src: &[u8]) -> Result<Encoded> {
        let (grid, region) = (&self.description.grid, self.description.grid.segment(index));
        let is_run = grid.band_len() == 1;
        let first = region.start.iter().zip(&grid.shape).fold(0, |flat, (at, size)| flat * size + at);
        let encode = || {
            let mut payload = self.chunks.take(self.coder.bound(self.dtype, &region.shape)?)?;
            let written = self.coder.encode_run(
                if is_run { first } else { 0 },
                self.dtype,
                &region.shape,
                src,
                payload.bytes_mut()?,
            )?;
            payload.truncate(written);
            let mut loss = Loss::default();
            if self.measures {
                let mut decoded = self.chunks.take(src.len())?;
                self.coder.decode(self.dtype, &region.shape, &payload, decoded.bytes_mut()?)?;
                loss = Loss::of(self.coder.runtime(), self.dtype, src, self.dtype, &decoded)?;
            }
            Ok(Encoded { payload: Sealed::new(payload), plain_len: src.len(), loss })
        };
        let place = |error: crate::Error| {
            if is_run { error } else { error.within(format_args!("the tile at {:?}", region.start)) }
        };
        encode().map_err(|error| self.description.info.blame(place(error)))
    }

    /// Encodes segment `index` from the elements of its band.
    fn encode_from_band(&self, index: usize, first: usize, src: &[u8]) -> Result<Encoded> {
        let grid = &self.description.grid;
        if grid.band_len() == 1 {
            return self.encode(index, src);
        }
        let (band, tile) = (grid.band(first), grid.segment(index));
        let start: Vec<usize> = tile.start.iter().zip(&band.start).map(|(tile, band)| tile - band).collect();
        let from = Layout::dense(&band.shape, Order::C)?.region(&start, &tile.shape)?;
        let mut dense = self.chunks.take(tile.count() * self.width)?;
        copy::gather(self.coder.runtime(), self.width, &from, src, dense.bytes_mut()?)?;
        self.encode(index, &dense)
    }

    fn band_bytes(&self, first: usize) -> usize {
        self.description.grid.band(first).count() * self.width
    }
}

/// Takes one tensor's elements in pieces of any size, and writes its segments.
pub(crate) struct TensorEncoder {
    encoding: Encoding,
    runtime: Runtime,
    next_segment: usize,
    gathered: Vec<u8>,
    /// The bytes to gather before encoding: whole bands.
    goal: usize,
    loss: Loss,
}

impl TensorEncoder {
    /// Writes the tensor's record.
    pub(crate) fn begin(archive: &mut ArchiveWriter, encoding: Encoding, runtime: &Runtime) -> Result<Self> {
        archive.loose_member()?;
        archive.tensor(encoding.description.clone())?;
        let mut encoder = Self {
            encoding,
            runtime: runtime.clone(),
            next_segment: 0,
            gathered: Vec::new(),
            goal: 0,
            loss: Loss::default(),
        };
        encoder.set_goal();
        Ok(encoder)
    }

    pub(crate) fn feed(&mut self, archive: &mut ArchiveWriter, mut bytes: &[u8], meter: &Meter) -> Result<()> {
        while !bytes.is_empty() {
            if self.gathered.is_empty() && bytes.len() >= self.goal {
                let (direct, rest) = bytes.split_at(self.bands_within(bytes.len()));
                self.write_bands(archive, direct, meter)?;
                bytes = rest;
                continue;
            }
            let (piece, rest) = bytes.split_at(bytes.len().min(self.goal - self.gathered.len()));
            self.gathered.try_reserve_exact(self.goal - self.gathered.len()).map_err(|_| out_of_memory(self.goal))?;
            self.gathered.extend_from_slice(piece);
            bytes = rest;
            if self.gathered.len() == self.goal {
                let gathered = std::mem::take(&mut self.gathered);
                self.write_bands(archive, &gathered, meter)?;
                self.gathered = gathered;
                self.gathered.clear();
            }
        }
        Ok(())
    }

    /// Follows the last piece.
    pub(crate) fn end(self, archive: &mut ArchiveWriter) -> Result<Loss> {
        if self.next_segment == 0 {
            archive.segment(&self.encoding.encode(0, &[])?.payload)?;
        }
        Ok(self.loss)
    }

    fn set_goal(&mut self) {
        self.goal = self.bands_within((4 * PIECE * (self.runtime.threads() - 1)).min(MOST_GATHERED));
    }

    /// The bytes of the next bands that fit in `limit`, or of one if none does.
    fn bands_within(&self, limit: usize) -> usize {
        let grid = &self.encoding.description.grid;
        let mut total = 0;
        for len in (self.next_segment..grid.len()).step_by(grid.band_len()).map(|first| self.encoding.band_bytes(first))
        {
            if total > 0 && total + len > limit {
                break;
            }
            total += len;
        }
        total
    }

    fn write_bands(&mut self, archive: &mut ArchiveWriter, mut bytes: &[u8], meter: &Meter) -> Result<()> {
        let Self { encoding, runtime, next_segment, loss, .. } = self;
        let (encoding, band_len) = (&*encoding, encoding.description.grid.band_len());
        let write = |encoded: Result<Encoded>| {
            let encoded = encoded?;
            archive.segment(&encoded.payload)?;
            *loss = loss.merged(encoded.loss);
            meter.advance(encoded.plain_len)
        };
        runtime.pipeline(bytes.len() as u64, write, |queue| {
            while !bytes.is_empty() {
                let first = *next_segment;
                let (band, rest) = bytes.split_at(encoding.band_bytes(first));
                for index in first..first + band_len {
                    queue.push(band.len() / band_len, move || encoding.encode_from_band(index, first, band))?;
                }
                (bytes, *next_segment) = (rest, first + band_len);
            }
            Ok(())
        })?;
        self.set_goal();
        Ok(())
    }
}
