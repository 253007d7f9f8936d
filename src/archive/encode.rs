//! Turns a tensor's elements into segments.

use super::header::{DEFAULT_CODEC, Form, TensorHeader};
use crate::array::{CodecKind, Layout, Loss, Order, copy};
use crate::codec::Coder;
use crate::dtype::DType;
use crate::error::Result;
use crate::io::{Checksummed, PiecePool};
use crate::tensor::{CodecInfo, Coding, Grid, TensorInfo, Workspace};

/// How one tensor's segments are encoded.
pub(super) struct SegmentEncoder {
    pub header: TensorHeader,
    dtype: DType,
    pub width: usize,
    coder: Coder,
    pieces: PiecePool,
    measures: bool,
}

pub(super) struct Encoded {
    pub payload: Checksummed,
    pub plain_len: usize,
    /// Zero unless it was measured.
    pub loss: Loss,
}

impl SegmentEncoder {
    pub(super) fn new(info: &TensorInfo, form: Form, coding: Coding<'_>, workspace: &Workspace) -> Result<Self> {
        let coder = match coding.codec {
            Some(codec) => codec.serial(),
            None => workspace.context.recorded_codec(DEFAULT_CODEC, true)?.serial(),
        };
        let (dtype, shape) = info.coded();
        let width = dtype.width()?;
        // Shows a codec that lacks an option before anything is written.
        coder.bound(dtype, &[0])?;
        let grid = match coding.tile.filter(|tile| tile.len() == info.shape.len() && info.dtype.size().is_some()) {
            Some(tile) => Grid::tiles(shape, &info.along_axes(tile))?,
            None => Grid::runs(shape, width)?,
        };
        let mut header = TensorHeader::new(info, form, grid);
        header.info.codec = Some(CodecInfo::of(&coder));
        let measures = coding.measure && coder.kind() == CodecKind::Lossy;
        Ok(Self { header, dtype, width, coder, pieces: workspace.pieces.clone(), measures })
    }

    /// Encodes segment `index` from exactly its elements.
    pub(super) fn encode(&self, index: usize, src: &[u8]) -> Result<Encoded> {
        let (grid, region) = (&self.header.grid, self.header.grid.segment(index));
        let is_run = grid.band_len() == 1;
        let first = region.start.iter().zip(&grid.shape).fold(0, |flat, (at, size)| flat * size + at);
        let encode = || {
            let mut payload = self.pieces.take(self.coder.bound(self.dtype, &region.shape)?)?;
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
                let mut decoded = self.pieces.take(src.len())?;
                self.coder.decode(self.dtype, &region.shape, &payload, decoded.bytes_mut()?)?;
                loss = self.coder.loss(self.dtype, src, &decoded)?;
            }
            Ok(Encoded { payload: Checksummed::new(payload), plain_len: src.len(), loss })
        };
        let place = |error: crate::Error| {
            if is_run { error } else { error.within(format_args!("the tile at {:?}", region.start)) }
        };
        encode().map_err(|error| self.header.info.blame(place(error)))
    }

    /// Encodes segment `index` from the elements of its band.
    pub(super) fn encode_from_band(&self, index: usize, first: usize, src: &[u8]) -> Result<Encoded> {
        let grid = &self.header.grid;
        if grid.band_len() == 1 {
            return self.encode(index, src);
        }
        let (band, tile) = (grid.band(first), grid.segment(index));
        let start: Vec<usize> = tile.start.iter().zip(&band.start).map(|(tile, band)| tile - band).collect();
        let from = Layout::dense(&band.shape, Order::C)?.region(&start, &tile.shape)?;
        let mut dense = self.pieces.take(tile.count() * self.width)?;
        copy::gather(self.coder.runtime(), self.width, &from, src, dense.bytes_mut()?)?;
        self.encode(index, &dense)
    }

    pub(super) fn band_bytes(&self, first: usize) -> usize {
        self.header.grid.band(first).count() * self.width
    }
}
