//! An output in memory.

use std::mem;

use super::piece::Piece;
use crate::error::Result;
use crate::memory::Memory;
use crate::runtime::Runtime;

/// Pieces wait until each thread can copy this many, but no more than [`MOST_WAITING`] do.
const WAITING_PER_THREAD: usize = 4;
const MOST_WAITING: usize = 48;
/// A thread copies neighbours together, since two threads that fault in one huge page each clear one.
const PIECES_PER_JOB: usize = 2;

/// Like a `Vec`, but on huge pages, and a failed allocation is an error.
pub(super) struct Growing {
    memory: Memory,
    len: usize,
    position: usize,
    /// Pieces that are not in the memory yet, with their ascending offsets.
    waiting: Vec<(usize, Piece)>,
    /// The threads that copy them.
    runtime: Runtime,
}

impl Growing {
    pub(super) fn new() -> Result<Self> {
        let runtime = Runtime::solo().clone();
        Ok(Self { memory: Memory::zeroed(0)?, len: 0, position: 0, waiting: Vec::new(), runtime })
    }

    pub(super) fn use_threads(&mut self, runtime: &Runtime) {
        self.runtime = runtime.clone();
    }

    pub(super) fn len(&self) -> usize {
        self.len
    }

    pub(super) fn reserve(&mut self, total: usize) -> Result<()> {
        if total > self.memory.len() {
            let mut larger = Memory::zeroed(total.max(2 * self.memory.len()))?;
            self.runtime.copy(&self.memory[..self.len], &mut larger.as_mut_slice()?[..self.len]);
            self.memory = larger;
        }
        Ok(())
    }

    pub(super) fn put(&mut self, bytes: &[u8]) -> Result<()> {
        let start = self.advance(bytes.len())?;
        self.memory.as_mut_slice()?[start..][..bytes.len()].copy_from_slice(bytes);
        Ok(())
    }

    /// Takes bytes that all threads copy later. The calling thread alone would hold up many others.
    pub(super) fn put_piece(&mut self, piece: Piece) -> Result<()> {
        let threads = self.runtime.threads();
        if threads == 1 {
            return self.put(&piece);
        }
        let start = self.advance(piece.len())?;
        self.waiting.push((start, piece));
        if self.waiting.len() < (WAITING_PER_THREAD * threads).min(MOST_WAITING) { Ok(()) } else { self.settle() }
    }

    /// `position` is at most the length.
    pub(super) fn move_to(&mut self, position: usize) -> Result<()> {
        self.position = position;
        self.settle()
    }

    pub(super) fn into_memory(mut self) -> Result<Memory> {
        self.settle()?;
        self.memory.shrunk_to(self.len)
    }

    /// Makes room for `len` bytes, and returns their offset.
    fn advance(&mut self, len: usize) -> Result<usize> {
        let end = self.position + len;
        self.reserve(end)?;
        self.len = self.len.max(end);
        Ok(mem::replace(&mut self.position, end))
    }

    /// Copies the waiting pieces to their places.
    fn settle(&mut self) -> Result<()> {
        let waiting = mem::take(&mut self.waiting);
        let mut rest = self.memory.as_mut_slice()?;
        let mut copies = Vec::new();
        for (start, piece) in waiting.iter().rev() {
            let place;
            (rest, place) = rest.split_at_mut(*start);
            copies.push((&mut place[..piece.len()], &**piece));
        }
        self.runtime.for_each(
            copies.chunks_mut(PIECES_PER_JOB),
            || (),
            |(), neighbours| {
                neighbours.iter_mut().for_each(|(place, bytes)| place.copy_from_slice(bytes));
                Ok(())
            },
        )
    }
}
