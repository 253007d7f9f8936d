//! Codes the bytes of an archive that are no tensor.

use super::header::DEFAULT_CODEC;
use crate::codec::Coder;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::io::{Checksummed, Piece, PiecePool};
use crate::tensor::Workspace;

/// A body is the bytes' length as a u32, then their EXACT payload as uint8.
#[derive(Clone)]
pub(super) struct BytesCoder {
    exact: Coder,
    pieces: PiecePool,
}

impl BytesCoder {
    pub(super) fn new(workspace: &Workspace) -> Result<Self> {
        Ok(Self {
            exact: workspace.context.recorded_codec(DEFAULT_CODEC, true)?.serial(),
            pieces: workspace.pieces.clone(),
        })
    }

    /// For the index, which every release must be able to list.
    pub(super) fn compatible(self) -> Self {
        Self { exact: self.exact.compatible(), ..self }
    }

    pub(super) fn encode(&self, bytes: &[u8]) -> Result<Checksummed> {
        let len =
            u32::try_from(bytes.len()).map_err(|_| error!(Internal, "a record of {} plain bytes", bytes.len()))?;
        let mut body = self.pieces.take(4 + self.exact.bound(DType::UInt8, &[bytes.len()])?)?;
        let (prefix, payload) = body.bytes_mut()?.split_at_mut(4);
        prefix.copy_from_slice(&len.to_le_bytes());
        let written = self.exact.encode(DType::UInt8, &[bytes.len()], bytes, payload)?;
        body.truncate(4 + written);
        Ok(Checksummed::new(body))
    }

    /// The length that a body decodes to, if that is at most `limit`.
    pub(super) fn plain_len(body: &[u8], limit: usize) -> Result<usize> {
        let len = body.first_chunk().map(|prefix| u32::from_le_bytes(*prefix) as usize);
        len.filter(|&len| len <= limit)
            .ok_or_else(|| error!(Corrupt, "a record claims more than the {limit} bytes that it may hold"))
    }

    pub(super) fn decode(&self, body: &[u8], limit: usize) -> Result<Piece> {
        let len = self.exact.runtime().admit(Self::plain_len(body, limit)? as u64)?;
        let mut plain = self.pieces.take(len)?;
        self.exact.decode(DType::UInt8, &[len], &body[4..], plain.bytes_mut()?)?;
        Ok(plain)
    }
}
