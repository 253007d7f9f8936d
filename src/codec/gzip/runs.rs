//! Runs of bytes that equal the byte or the element before: zeros, and the high bytes of smooth or sorted data.
//!
//! They are the matches that cost no search. Having one distance, they also take fewer bits than most.

use std::ops::Range;

use crate::kernel::Level;
use crate::kernel::deflate::compare;

/// The lengths that a match can have.
pub(super) const MATCH_LENGTHS: Range<usize> = 3..259;

/// The runs of one block.
#[derive(Default)]
pub(super) struct Runs {
    /// Bit `i` is set if byte `i + distance` equals byte `i`. The last mask is zero.
    equal: Vec<u64>,
    distance: usize,
}

impl Runs {
    /// Finds the runs, and returns a measure of them if they are enough to be worth coding.
    pub(super) fn find(&mut self, level: Level, block: &[u8], distance: usize) -> Option<usize> {
        self.distance = distance;
        self.equal.resize(block.len() / 64 + 2, 0);
        let measure = compare(level, block.get(distance..).unwrap_or_default(), block, &mut self.equal);
        (measure > block.len() / 512).then_some(measure)
    }

    pub(super) fn distance(&self) -> usize {
        self.distance
    }

    /// The matches that cover the runs within `range`, in order.
    pub(super) fn matches(&self, range: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        /// How many positions a window can tell the start of a run for.
        const STARTS: usize = 64 - (MATCH_LENGTHS.start - 1);
        let (mut at, end) = (range.start.saturating_sub(self.distance), range.end.saturating_sub(self.distance));
        std::iter::from_fn(move || {
            while at < end {
                let window = self.window(at);
                let starts = window & window >> 1 & window >> 2;
                if starts == 0 {
                    at += STARTS;
                    continue;
                }
                let start = at + starts.trailing_zeros() as usize;
                let limit = end.min(start + MATCH_LENGTHS.end - 1);
                at = start;
                while at < limit {
                    let ones = self.window(at).trailing_ones() as usize;
                    at += ones;
                    if ones < 64 {
                        break;
                    }
                }
                at = at.min(limit);
                return (at >= start + MATCH_LENGTHS.start).then(|| start + self.distance..at + self.distance);
            }
            None
        })
    }

    /// The 64 bits from position `at` on.
    #[inline]
    fn window(&self, at: usize) -> u64 {
        ((u128::from(self.equal[at / 64 + 1]) << 64 | u128::from(self.equal[at / 64])) >> (at % 64)) as u64
    }
}
