//! Pieces of a file on their way through the pipeline, in buffers that are reused.

use std::ops::{Deref, Range};
use std::sync::{Arc, Mutex};

use crate::error::{Result, error};
use crate::memory::Memory;
use crate::runtime::{PerProcess, lock};

/// The bytes that are read, coded and written at a time.
pub(crate) const PIECE: usize = 1 << 20;
/// Reuse pays between these sizes: below, `malloc` does it, and the top fits any built-in codec's piece.
const POOLED: Range<usize> = (64 << 10)..(2 * PIECE + (64 << 10));

/// Spare buffers. Fresh pages would cost more than the coding.
#[derive(Clone)]
pub(crate) struct PiecePool(Arc<PerProcess<Mutex<Vec<Memory>>>>);

impl Default for PiecePool {
    fn default() -> Self {
        Self(Arc::new(PerProcess::new()))
    }
}

impl PiecePool {
    /// A buffer of `len` bytes with any content.
    pub(crate) fn take(&self, len: usize) -> Result<Piece> {
        let home = POOLED.contains(&len).then(|| self.clone());
        let spare = home.as_ref().and_then(|home| lock(&home.0.get()).pop());
        let memory = spare.map_or_else(|| Memory::zeroed(if home.is_some() { POOLED.end } else { len }), Ok)?;
        Ok(Piece { bytes: Held::Own(Some(memory), home), range: 0..len })
    }
}

/// Some bytes: in a buffer of their own, or still in the memory that is being read.
pub(crate) struct Piece {
    bytes: Held,
    range: Range<usize>,
}

enum Held {
    /// The memory is there until the drop returns it to its home.
    Own(Option<Memory>, Option<PiecePool>),
    Shared(Arc<Memory>),
}

impl Piece {
    pub(super) fn shared(memory: Arc<Memory>, range: Range<usize>) -> Self {
        Self { bytes: Held::Shared(memory), range }
    }

    /// The bytes of a buffer from [`PiecePool::take`].
    pub(crate) fn bytes_mut(&mut self) -> Result<&mut [u8]> {
        match &mut self.bytes {
            Held::Own(Some(memory), _) => Ok(&mut memory.as_mut_slice()?[self.range.clone()]),
            _ => Err(error!(Internal, "a shared piece cannot be written")),
        }
    }

    /// Drops the first `len` bytes.
    pub(crate) fn skip(&mut self, len: usize) {
        self.range.start = self.range.end.min(self.range.start + len);
    }

    /// Moves the bytes to a buffer of their own size, for a piece that will be kept for long.
    pub(crate) fn shrink(&mut self) -> Result<()> {
        *self = Self { bytes: Held::Own(Some(Memory::copy_of(self)?), None), range: 0..self.len() };
        Ok(())
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.range.end = self.range.end.min(self.range.start + len);
    }
}

impl Deref for Piece {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.bytes {
            Held::Own(memory, _) => &memory.as_deref().unwrap_or_default()[self.range.clone()],
            Held::Shared(memory) => &memory[self.range.clone()],
        }
    }
}

impl Drop for Piece {
    fn drop(&mut self) {
        if let Held::Own(memory, Some(home)) = &mut self.bytes {
            lock(&home.0.get()).extend(memory.take());
        }
    }
}

impl AsRef<[u8]> for Piece {
    fn as_ref(&self) -> &[u8] {
        self
    }
}
