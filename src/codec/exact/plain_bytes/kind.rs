//! The kinds of word, and the ranges of a chunk that hold them.

use std::ops::Range;

/// How bytes make a word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Kind {
    pub width: usize,
    pub is_big_endian: bool,
}

impl Kind {
    pub const BYTES: Self = Self::new(1, false);
    /// By their numbers in the format, which is also the order in which they are stored.
    pub const ALL: [Self; 7] = [
        Self::BYTES,
        Self::new(2, false),
        Self::new(2, true),
        Self::new(4, false),
        Self::new(4, true),
        Self::new(8, false),
        Self::new(8, true),
    ];

    pub const fn new(width: usize, is_big_endian: bool) -> Self {
        Self { width, is_big_endian }
    }

    pub fn number(self) -> u8 {
        Self::ALL.iter().take_while(|&&kind| kind != self).count() as u8
    }
}

/// Whole words of one kind.
pub(super) struct TypedRange {
    pub kind: Kind,
    pub bytes: Range<usize>,
}

/// Goes through the ranges of one kind as if they lay end to end.
pub(super) struct Stream {
    /// What is left of them, the next one last.
    ranges: Vec<Range<usize>>,
    /// The bytes that are left.
    pub len: usize,
}

impl Stream {
    pub fn new(ranges: &[TypedRange], kind: Kind) -> Self {
        let ranges: Vec<_> =
            ranges.iter().rev().filter(|range| range.kind == kind).map(|range| range.bytes.clone()).collect();
        Self { len: ranges.iter().map(Range::len).sum(), ranges }
    }

    /// The next `len` bytes, if they lie in one range.
    pub fn take_contiguous(&mut self, len: usize) -> Option<Range<usize>> {
        let next = self.ranges.last_mut().filter(|next| next.len() >= len)?;
        let taken = next.start..next.start + len;
        next.start += len;
        self.ranges.pop_if(|next| next.start == next.end);
        self.len -= len;
        Some(taken)
    }

    /// Calls `piece` for each piece of the next `len` bytes, with its places in the chunk and among those bytes.
    pub fn take(&mut self, len: usize, mut piece: impl FnMut(Range<usize>, Range<usize>)) {
        let mut done = 0;
        while done < len
            && let Some(next_len) = self.ranges.last().map(Range::len)
            && let Some(taken) = self.take_contiguous(next_len.min(len - done))
        {
            let end = done + taken.len();
            piece(taken, done..end);
            done = end;
        }
    }
}
