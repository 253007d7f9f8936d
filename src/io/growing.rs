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
    /// What is not in the memory yet, by ascending offsets.
    waiting: Vec<Waiting>,
    /// The threads that copy them.
    runtime: Runtime,
}

struct Waiting {
    start: usize,
    /// The few bytes before the piece. Writing them at once would fault in a huge page on the calling thread.
    head: Vec<u8>,
    piece: Piece,
}

impl Waiting {
    fn copy_to(&self, place: &mut [u8]) {
        let (head, rest) = place.split_at_mut(self.head.len());
        head.copy_from_slice(&self.head);
        rest[..self.piece.len()].copy_from_slice(&self.piece);
    }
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

    /// Takes `head` and then `piece`, which all threads copy later. The calling thread alone would hold up many others.
    pub(super) fn put_piece(&mut self, head: &[u8], piece: Piece) -> Result<()> {
        let threads = self.runtime.threads();
        if threads == 1 {
            return self.put(head).and_then(|()| self.put(&piece));
        }
        let start = self.advance(head.len() + piece.len())?;
        self.waiting.push(Waiting { start, head: head.to_vec(), piece });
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
        for each in waiting.iter().rev() {
            let place;
            (rest, place) = rest.split_at_mut(each.start);
            copies.push((each, place));
        }
        self.runtime.for_each(
            copies.chunks_mut(PIECES_PER_JOB),
            || (),
            |(), neighbours| {
                neighbours.iter_mut().for_each(|(each, place)| each.copy_to(place));
                Ok(())
            },
        )
    }
}
