//! Decodes one segment.

use std::sync::Arc;

use super::header::TensorHeader;
use super::record::Record;
use super::storage::{Referent, Storage};
use crate::codec::{Coder, delta};
use crate::dtype::DType;
use crate::error::{Error, ErrorKind, Remedy, Result, error};
use crate::io::{PIECE, Piece, PiecePool};
use crate::runtime::Runtime;
use crate::tensor::Workspace;

/// Larger segments are decoded one at a time, since many under way at once would take much memory.
const MOST_PIPELINED_BYTES: usize = 16 * PIECE;

/// How one tensor's segments are decoded.
pub(super) struct SegmentDecoder {
    pub header: Arc<TensorHeader>,
    /// Segments whose codec is not known can still be copied, so that fails only when one is decoded.
    coder: Result<Coder>,
    dtype: DType,
    pub width: usize,
    pub runtime: Runtime,
    pub pieces: PiecePool,
    /// The name of the base that holds the tensor, if it is read for another archive.
    base_name: Option<String>,
}

impl SegmentDecoder {
    pub(super) fn new(header: &Arc<TensorHeader>, base_name: Option<&str>, workspace: &Workspace) -> Result<Self> {
        header.check_known()?;
        let codec = header.codec()?;
        let coder = workspace.context.recorded_codec(&codec.name, codec.built_in);
        let dtype = header.info.coded().0;
        let runtime = coder.as_ref().map_or(&workspace.runtime, Coder::runtime).clone();
        // One segment alone may use all threads; several use one each, and so does a link of a chain.
        let alone = header.grid.len() == 1 && header.info.byte_len > PIECE && base_name.is_none();
        let coder = if alone { coder } else { coder.map(|coder| coder.serial()) };
        Ok(Self {
            header: Arc::clone(header),
            coder,
            dtype,
            width: dtype.width()?,
            runtime,
            pieces: workspace.pieces.clone(),
            base_name: base_name.map(str::to_owned),
        })
    }

    pub(super) fn segment_bytes(&self, index: usize) -> usize {
        self.header.grid.segment(index).count() * self.width
    }

    /// Whether a segment is small enough for many to be under way at once.
    pub(super) fn is_pipelined(&self) -> bool {
        self.segment_bytes(0) <= if self.header.grid.len() == 1 { PIECE } else { MOST_PIPELINED_BYTES }
    }

    /// Whether a segment, which has not been checked yet, needs the elements that it is stored against.
    pub(super) fn is_delta(&self, segment: &Record) -> Result<bool> {
        Ok(matches!(self.header.storage, Storage::Difference(_)) && delta::starts_as_delta(segment.unchecked()?))
    }

    /// A buffer for a segment's elements.
    pub(super) fn room_for(&self, index: usize) -> Result<Piece> {
        self.pieces.take(self.runtime.admit(self.segment_bytes(index) as u64)?)
    }

    /// Checks a segment and decodes it: against `base`, if it [is a delta](Self::is_delta).
    pub(super) fn decode_record(
        &self,
        index: usize,
        segment: &Record,
        base: Option<&[u8]>,
        dst: &mut [u8],
    ) -> Result<()> {
        let decoded = segment.checked().and_then(|payload| self.decode_payload(index, payload, base, dst));
        decoded.map_err(|error| self.place(error))
    }

    /// Decodes a segment whose checksum has been checked.
    pub(super) fn decode_payload(
        &self,
        index: usize,
        payload: &[u8],
        base: Option<&[u8]>,
        dst: &mut [u8],
    ) -> Result<()> {
        let (coder, shape) = (self.coder.as_ref().map_err(Error::clone)?, self.header.grid.segment(index).shape);
        match base {
            Some(base) => {
                coder.decode_delta(self.dtype, &shape, base, payload, dst).map_err(|error| self.mismatch(error))
            }
            None => coder.decode(self.dtype, &shape, payload, dst),
        }
    }

    /// Says in which base a failure lies, if it is in one.
    pub(super) fn place(&self, error: Error) -> Error {
        match &self.base_name {
            Some(name) => error.within(format_args!("in the base {name:?}")),
            None => error,
        }
    }

    /// Puts a delta's refusal of its base in an archive's terms.
    fn mismatch(&self, error: Error) -> Error {
        match (&self.header.storage, error.kind()) {
            (Storage::Difference(Referent::InBase(wanted)), ErrorKind::InvalidArgument) => {
                error!(InvalidArgument, "it needs the base {:?}, and the one that was given differs", wanted.base)
                    .with_remedy(Remedy::GiveBase)
            }
            (_, ErrorKind::InvalidArgument) => error!(Corrupt, "it does not fit the tensor that it is stored against"),
            _ => error,
        }
    }
}
