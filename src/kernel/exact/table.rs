//! Words as places in a table. An index has 1 or 2 bytes.
//!
//! Each loop takes every `stride`th word, so that channels which alternate can have a table each.

use super::predict::{value, word};
use super::simd::dispatch;
use super::with_width;
use crate::kernel::Level;
use crate::kernel::word::Word;

/// The words in one turn of a scalar loop.
const UNROLLED: usize = 8;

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
///
/// It takes no level, since gathers are slower than plain loads on AMD's CPUs, and on Intel's with recent microcode.
pub(crate) fn look_up(narrow: usize, indices: &[u8], width: usize, table: &[u8], stride: usize, words: &mut [u8]) {
    fn all<const N: usize, const W: usize>(
        indices: &[[u8; N]],
        table: &[[u8; W]],
        stride: usize,
        words: &mut [[u8; W]],
    ) {
        let last = table.last().expect("a table has entries");
        let entry = |index: [u8; N]| match table.get(value(index) as usize) {
            Some(&entry) => entry,
            None => seldom(*last),
        };
        let words = &mut words[..indices.len()];
        let mut done = 0;
        if stride == 1 {
            for (words, indices) in
                words.as_chunks_mut::<UNROLLED>().0.iter_mut().zip(indices.as_chunks::<UNROLLED>().0)
            {
                words.iter_mut().zip(indices).for_each(|(word, &index)| *word = entry(index));
            }
            done = indices.len() / UNROLLED * UNROLLED;
        }
        for at in (done..indices.len()).step_by(stride) {
            words[at] = entry(indices[at]);
        }
    }
    with_widths!(narrow, width, N, W => {
        all::<N, W>(indices.as_chunks().0, table.as_chunks().0, stride, words.as_chunks_mut().0)
    })
}

/// Keeps a branch that is never taken from becoming arithmetic that is always done.
#[cold]
#[inline(never)]
fn seldom<T>(value: T) -> T {
    std::hint::black_box(value)
}

/// Stores each word of 4 or 8 bytes but `fill` in the table at its index, and tells whether no two different words share one.
///
/// The table has one more entry than the indices need. Where no word is stored, an entry becomes the [`vacancy`].
pub(crate) fn learn(
    level: Level,
    narrow: usize,
    indices: &[u8],
    width: usize,
    words: &[u8],
    fill: Option<u64>,
    table: &mut [u8],
) -> bool {
    const BLOCK: usize = 64;
    #[inline(always)]
    fn all<const N: usize, T: Word>(indices: &[[u8; N]], words: &[u8], fill: Option<u64>, table: &mut [u8]) -> bool {
        let (table, vacancy) = (T::all_mut(table), T::of(vacancy(fill)));
        table.fill(vacancy.store());
        let extra = table.len() as u32 - 1;
        for (indices, words) in indices.chunks(BLOCK).zip(T::all(words).chunks(BLOCK)) {
            // Holes go to the extra entry, which spares a branch.
            let mut places = [0; BLOCK];
            let mut holes = 0;
            for ((place, &index), &word) in places.iter_mut().zip(indices).zip(words) {
                let is_hole = T::load(word) == vacancy;
                *place = if is_hole { extra } else { value(index) as u32 };
                holes += u32::from(is_hole);
            }
            if holes > 0 && fill.is_none() {
                return false;
            }
            if holes as usize == BLOCK {
                continue;
            }
            let mut replaced = [vacancy; BLOCK];
            for ((replaced, &place), &word) in replaced.iter_mut().zip(&places).zip(words) {
                *replaced = T::load(std::mem::replace(&mut table[place as usize], word));
            }
            let mut clashes = 0;
            for (&replaced, &word) in replaced.iter().zip(words) {
                clashes += u32::from((replaced != vacancy) & (replaced != T::load(word)));
            }
            if clashes > 0 {
                return false;
            }
        }
        true
    }
    let indices = &indices[..words.len() / width * narrow];
    dispatch!(level, _ => match (narrow, width) {
        (1, 4) => all::<1, u32>(indices.as_chunks().0, words, fill, table),
        (_, 4) => all::<2, u32>(indices.as_chunks().0, words, fill, table),
        (1, _) => all::<1, u64>(indices.as_chunks().0, words, fill, table),
        _ => all::<2, u64>(indices.as_chunks().0, words, fill, table),
    })
}

/// What stands for no word in [`learn`]'s table: the fill value, or else a NaN, on which it gives up.
pub(crate) fn vacancy(fill: Option<u64>) -> u64 {
    fill.unwrap_or(u64::MAX)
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
