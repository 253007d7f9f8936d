//! Turns a tensor's elements into segments.

use super::fetch::{BaseReader, Fetched};
use super::header::{DEFAULT_CODEC, Form, TensorHeader};
use super::storage::SegmentUsage;
use crate::array::{CodecKind, Loss, copy};
use crate::codec::Coder;
use crate::codec::delta::{Dependence, into_plain};
use crate::dtype::DType;
use crate::error::Result;
use crate::hash::hash128;
use crate::io::{Checksummed, Piece, PiecePool};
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
    /// `None` unless it was encoded against a base.
    pub usage: Option<SegmentUsage>,
}

impl Encoded {
    pub(super) fn copied(payload: Checksummed) -> Self {
        Self { payload, plain_len: 0, loss: Loss::default(), usage: None }
    }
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

    pub(super) fn takes_base(&self) -> bool {
        self.coder.takes_base()
    }

    /// What segment `index` is to be stored against, if the tensor has a base.
    pub(super) fn fetch_base(&self, base: &mut Option<BaseReader>, index: usize) -> Result<Option<Fetched>> {
        base.as_mut().map(|base| base.fetch(index)).transpose().map_err(|error| self.header.info.blame(error))
    }

    /// Encodes segment `index` from exactly its elements.
    pub(super) fn encode(&self, index: usize, src: &[u8], base: Option<Fetched>) -> Result<Encoded> {
        let grid = &self.header.grid;
        let encoded = match base {
            Some(base) => base.elements().and_then(|base| self.encode_against(index, src, &base)),
            None => self.encode_alone(index, src),
        };
        let place = |error: crate::Error| match grid.band_len() {
            1 => error,
            _ => error.within(format_args!("the tile at {:?}", grid.segment(index).start)),
        };
        encoded.map_err(|error| self.header.info.blame(place(error)))
    }

    fn encode_alone(&self, index: usize, src: &[u8]) -> Result<Encoded> {
        let (grid, shape) = (&self.header.grid, &self.header.grid.segment(index).shape);
        let first = if grid.band_len() == 1 { grid.first_element(index) } else { 0 };
        let payload = self.payload(shape, |room| self.coder.encode_run(first, self.dtype, shape, src, room))?;
        let mut loss = Loss::default();
        if self.measures {
            let mut decoded = self.pieces.take(src.len())?;
            self.coder.decode(self.dtype, shape, &payload, decoded.bytes_mut()?)?;
            loss = self.coder.loss(self.dtype, src, &decoded)?;
        }
        Ok(Encoded { payload: Checksummed::new(payload), plain_len: src.len(), loss, usage: None })
    }

    /// Gives a delta, or a plain payload if the base is of no use.
    fn encode_against(&self, index: usize, src: &[u8], base: &[u8]) -> Result<Encoded> {
        let shape = &self.header.grid.segment(index).shape;
        let mut payload = self.payload(shape, |room| self.coder.encode_delta(self.dtype, shape, base, src, room))?;
        let (hash, loss) = if self.coder.kind() == CodecKind::Lossy {
            // The next link of a chain is stored against what this one decodes to.
            let mut decoded = self.pieces.take(src.len())?;
            self.coder.decode_delta(self.dtype, shape, base, &payload, decoded.bytes_mut()?)?;
            (
                hash128(&decoded),
                if self.measures { self.coder.loss(self.dtype, src, &decoded)? } else { Loss::default() },
            )
        } else {
            (hash128(src), Loss::default())
        };
        let dependence = Dependence::of(&payload)?;
        if dependence == Dependence::Nothing {
            let plain_len = into_plain(payload.bytes_mut()?)?;
            payload.truncate(plain_len);
        }
        let base_hash = if dependence == Dependence::Everything { hash } else { hash128(base) };
        let usage = Some(SegmentUsage { dependence, len: src.len(), hash, base_hash });
        Ok(Encoded { payload: Checksummed::new(payload), plain_len: src.len(), loss, usage })
    }

    /// Lets `encode` write a payload and return its length.
    fn payload(&self, shape: &[usize], encode: impl FnOnce(&mut [u8]) -> Result<usize>) -> Result<Piece> {
        let mut payload = self.pieces.take(self.coder.bound(self.dtype, shape)?)?;
        let written = encode(payload.bytes_mut()?)?;
        payload.truncate(written);
        Ok(payload)
    }

    /// Encodes segment `index` from the elements of its band.
    pub(super) fn encode_from_band(&self, index: usize, src: &[u8], base: Option<Fetched>) -> Result<Encoded> {
        let grid = &self.header.grid;
        if grid.band_len() == 1 {
            return self.encode(index, src, base);
        }
        let mut dense = self.pieces.take(self.segment_bytes(index))?;
        copy::gather(self.coder.runtime(), self.width, &grid.place_in_band(index)?, src, dense.bytes_mut()?)?;
        self.encode(index, &dense, base)
    }

    pub(super) fn segment_bytes(&self, index: usize) -> usize {
        self.header.grid.segment(index).count() * self.width
    }

    pub(super) fn band_bytes(&self, first: usize) -> usize {
        self.header.grid.band(first).count() * self.width
    }
}
