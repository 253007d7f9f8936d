//! Words as places in a table. An index has 1 or 2 bytes.
//!
//! Each loop takes every `stride`th word, so that channels which alternate can have a table each.

use super::predict::{value, word};
use super::simd::dispatch;
use super::with_width;
use crate::kernel::Level;

/// Evaluates `$body` with the constants `$N`, an index's width, and `$W`, a word's.
macro_rules! with_widths {
    ($narrow:expr, $width:expr, $N:ident, $W:ident => $body:expr) => {
        with_width!($width, $W => if $narrow == 1 { with_width!(@arm 1, $N, $body) } else { with_width!(@arm 2, $N, $body) })
    };
}

/// The greatest of the indices.
pub(crate) fn greatest(level: Level, narrow: usize, indices: &[u8]) -> usize {
    #[inline(always)]
    fn all<const N: usize>(indices: &[[u8; N]]) -> usize {
        let mut greatest = 0;
        for &index in indices {
            greatest = greatest.max(value(index) as u16);
        }
        greatest.into()
    }
    dispatch!(level, _ => if narrow == 1 { all::<1>(indices.as_chunks().0) } else { all::<2>(indices.as_chunks().0) })
}

/// Writes the entry for each index. An index past the table, which must not be empty, gives its last entry.
pub(crate) fn look_up(
    level: Level,
    narrow: usize,
    indices: &[u8],
    width: usize,
    table: &[u8],
    stride: usize,
    words: &mut [u8],
) {
    #[inline(always)]
    fn all<const N: usize, const W: usize>(
        indices: &[[u8; N]],
        table: &[[u8; W]],
        stride: usize,
        words: &mut [[u8; W]],
    ) {
        let last = table.len().checked_sub(1).expect("a table has entries");
        // With no branch in it, this becomes a gather on the CPUs where that is faster.
        let entry = |index: [u8; N]| table[last.min(value(index) as usize)];
        if stride == 1 {
            for (word, &index) in words.iter_mut().zip(indices) {
                *word = entry(index);
            }
        } else {
            let words = &mut words[..indices.len()];
            for at in (0..indices.len()).step_by(stride) {
                words[at] = entry(indices[at]);
            }
        }
    }
    with_widths!(narrow, width, N, W => {
        dispatch!(level, _ => all::<N, W>(indices.as_chunks().0, table.as_chunks().0, stride, words.as_chunks_mut().0))
    })
}

/// Stores each word but `fill` in the table at its index, and tells whether no two different words share one.
///
/// The table has one more entry than the indices need, which becomes arbitrary.
pub(crate) fn learn(
    narrow: usize,
    indices: &[u8],
    width: usize,
    words: &[u8],
    fill: Option<u64>,
    table: &mut [u8],
) -> bool {
    fn all<const N: usize, const W: usize>(
        indices: &[[u8; N]],
        words: &[[u8; W]],
        fill: Option<u64>,
        table: &mut [[u8; W]],
    ) -> bool {
        // Holes go to the extra entry, which spares a branch.
        let extra = table.len() - 1;
        let place = |index: [u8; N], word: [u8; W]| {
            std::hint::select_unpredictable(Some(value(word)) == fill, extra, value(index) as usize).min(extra)
        };
        for (&index, &word) in indices.iter().zip(words) {
            table[place(index, word)] = word;
        }
        indices.iter().zip(words).all(|(&index, &word)| table[place(index, word)] == word)
    }
    with_widths!(narrow, width, N, W => {
        all::<N, W>(indices.as_chunks().0, words.as_chunks().0, fill, table.as_chunks_mut().0)
    })
}

/// A hash set of words, with linear probing.
pub(crate) struct WordSet<'a> {
    width: usize,
    /// A power of two of them, and at most 2^16.
    slots: &'a mut [u8],
    /// The first member. In any slot but its own it stands for none, so no word is kept back for that.
    first: u64,
    /// Each member and its slot, as they came.
    pub members: Vec<(u64, u16)>,
}

impl<'a> WordSet<'a> {
    pub fn new(width: usize, first: u64, slots: &'a mut [u8]) -> Self {
        with_width!(width, W => slots.as_chunks_mut::<W>().0.fill(word(first)));
        let members = vec![(first, home(first, slots.len() / width) as u16)];
        Self { width, slots, first, members }
    }

    /// Adds the words, and writes the slot of each in 2 bytes. It gives up at more than `limit` members, which must be
    /// fewer than the slots, and on words that collide far more often than chance has it.
    pub fn add(&mut self, words: &[u8], stride: usize, limit: usize, slots_of_words: &mut [u8]) -> Option<()> {
        with_width!(self.width, W => self.add_all::<W>(words.as_chunks().0, stride, limit, slots_of_words.as_chunks_mut().0))
    }

    fn add_all<const W: usize>(
        &mut self,
        words: &[[u8; W]],
        stride: usize,
        limit: usize,
        slots_of_words: &mut [[u8; 2]],
    ) -> Option<()> {
        /// A quarter full, a set has no run of this many slots.
        const MAX_PROBES: usize = 64;
        let slots = self.slots.as_chunks_mut::<W>().0;
        let slots_of_words = &mut slots_of_words[..words.len()];
        let slot_of_first = usize::from(self.members[0].1);
        for at in (0..words.len()).step_by(stride) {
            let mut slot = home(value(words[at]), slots.len());
            let mut probes = 0;
            while slots[slot] != words[at] {
                if value(slots[slot]) == self.first && slot != slot_of_first {
                    slots[slot] = words[at];
                    self.members.push((value(words[at]), slot as u16));
                } else {
                    slot = (slot + 1) & (slots.len() - 1);
                    probes += 1;
                }
                if self.members.len() > limit || probes > MAX_PROBES {
                    return None;
                }
            }
            slots_of_words[at] = (slot as u16).to_le_bytes();
        }
        Some(())
    }
}

/// The slot where the search for a word starts.
#[inline(always)]
fn home(word: u64, slots: usize) -> usize {
    // The top bits of a product with an odd number depend on every bit of the word.
    (word.wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 48) as usize & (slots - 1)
}
