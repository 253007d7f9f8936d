//! Bytes that the calling thread has found, and that the thread which needs them reads.

use std::cell::OnceCell;

use super::piece::{Piece, PiecePool};
use super::positioned::Positioned;
use crate::error::Result;

/// A piece of a local file is read on first use. Any other source's callbacks belong on the calling thread, so its
/// piece has been read already.
pub(crate) enum Deferred {
    Read(Piece),
    Unread { place: Place, pieces: PiecePool, read: OnceCell<Piece> },
}

/// Some bytes of a source that any thread may read.
pub(crate) struct Place {
    pub(super) bytes: Positioned,
    pub(super) offset: u64,
    pub(super) len: usize,
}

impl Place {
    /// Fills `dst`, which has exactly the room.
    pub(crate) fn fill(&self, dst: &mut [u8]) -> Result<()> {
        self.bytes.fill_at(self.offset, dst)
    }

    fn piece(&self, pieces: &PiecePool) -> Result<Piece> {
        let mut piece = pieces.take(self.len)?;
        self.fill(piece.bytes_mut()?)?;
        Ok(piece)
    }
}

impl Deferred {
    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Read(piece) => piece.len(),
            Self::Unread { place, .. } => place.len,
        }
    }

    pub(crate) fn get(&self) -> Result<&[u8]> {
        match self {
            Self::Read(piece) => Ok(piece),
            Self::Unread { place, pieces, read } => match read.get() {
                Some(piece) => Ok(piece),
                None => place.piece(pieces).map(|piece| &**read.get_or_init(|| piece)),
            },
        }
    }

    pub(crate) fn into_piece(self) -> Result<Piece> {
        match self {
            Self::Read(piece) => Ok(piece),
            Self::Unread { place, pieces, read } => read.into_inner().map_or_else(|| place.piece(&pieces), Ok),
        }
    }
}
