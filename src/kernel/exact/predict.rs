//! Arithmetic on words of 1, 2, 4 or 8 bytes, which wraps. The compiler vectorizes the plain loops for each level.

use super::simd::{Simd, dispatch};
use super::with_width;
use crate::kernel::Level;

/// The value of a little-endian word.
#[inline(always)]
pub(crate) fn value<const W: usize>(word: [u8; W]) -> u64 {
    let mut bytes = [0; 8];
    bytes[..W].copy_from_slice(&word);
    u64::from_le_bytes(bytes)
}

/// The low bytes of `value`.
#[inline(always)]
pub(crate) fn word<const W: usize>(value: u64) -> [u8; W] {
    let mut word = [0; W];
    word.copy_from_slice(&value.to_le_bytes()[..W]);
    word
}

/// Maps the words 0, -1, 1, -2 and so on to 0, 1, 2, 3. Bits above the word's are ignored, and clear in the result.
#[inline(always)]
pub(crate) fn zigzag<const W: usize>(signed: u64) -> u64 {
    let negative = signed >> (8 * W - 1) & 1;
    // Negating the sign bit gives all ones or none, which flips the bits of negative words.
    value(word::<W>(signed << 1 ^ negative.wrapping_neg()))
}

/// Undoes [`zigzag`].
#[inline(always)]
pub(crate) fn unzigzag(folded: u64) -> u64 {
    folded >> 1 ^ (folded & 1).wrapping_neg()
}

/// Writes each word less the one `lag` places before it. The first `lag` words are copied.
pub(crate) fn difference(level: Level, width: usize, words: &[u8], lag: usize, differences: &mut [u8]) {
    #[inline(always)]
    fn all<const W: usize>(words: &[[u8; W]], lag: usize, differences: &mut [[u8; W]]) {
        differences[..lag].copy_from_slice(&words[..lag]);
        for ((difference, &now), &before) in differences[lag..].iter_mut().zip(&words[lag..]).zip(words) {
            *difference = word(value(now).wrapping_sub(value(before)));
        }
    }
    with_width!(width, W => dispatch!(level, _ => all::<W>(words.as_chunks().0, lag, differences.as_chunks_mut().0)))
}

/// Undoes [`difference`] in place.
pub(crate) fn accumulate(level: Level, width: usize, words: &mut [u8], lag: usize) {
    /// Each round adds sums from twice as far back, until the lag has grown to a whole vector.
    #[inline(always)]
    fn near<S: Simd, const W: usize>(simd: S, words: &mut [u8], lag_bytes: usize) {
        let (mut before, mut total) = ([simd.splat(0); 6], simd.splat(0));
        for bytes in words.chunks_exact_mut(S::LANES) {
            let mut sums = simd.load(bytes);
            #[expect(clippy::needless_range_loop, reason = "a plain range unrolls, with each distance known")]
            for round in W.ilog2() as usize..S::LANES.ilog2() as usize {
                if 1 << round >= lag_bytes {
                    let earlier = simd.slide(before[round], sums, 1 << round);
                    (before[round], sums) = (sums, simd.add_words::<W>(sums, earlier));
                }
            }
            total = simd.add_words::<W>(total, sums);
            simd.store(total, bytes);
        }
    }
    #[inline(always)]
    fn all<S: Simd, const W: usize>(simd: S, bytes: &mut [u8], lag: usize) {
        let mut done = 0;
        if lag.is_power_of_two() && lag * W <= S::LANES {
            near::<S, W>(simd, bytes, lag * W);
            done = bytes.len() / S::LANES * S::LANES / W;
        }
        let words = bytes.as_chunks_mut::<W>().0;
        if lag * W <= S::LANES {
            for at in done.max(lag)..words.len() {
                words[at] = word(value(words[at]).wrapping_add(value(words[at - lag])));
            }
            return;
        }
        let mut rows = words.chunks_mut(lag);
        let Some(mut above) = rows.next() else { return };
        for row in rows {
            for (now, &before) in row.iter_mut().zip(&*above) {
                *now = word(value(*now).wrapping_add(value(before)));
            }
            above = row;
        }
    }
    with_width!(width, W => dispatch!(level, simd => all::<_, W>(simd, words, lag)))
}

/// Writes the [`zigzag`] of each word less `center`.
pub(crate) fn fold(level: Level, width: usize, words: &[u8], center: u64, folded: &mut [u8]) {
    #[inline(always)]
    fn all<const W: usize>(words: &[[u8; W]], center: u64, folded: &mut [[u8; W]]) {
        for (folded, &now) in folded.iter_mut().zip(words) {
            *folded = word(zigzag::<W>(value(now).wrapping_sub(center)));
        }
    }
    with_width!(width, W => dispatch!(level, _ => all::<W>(words.as_chunks().0, center, folded.as_chunks_mut().0)))
}

/// Undoes [`fold`] in place.
pub(crate) fn unfold(level: Level, width: usize, words: &mut [u8], center: u64) {
    #[inline(always)]
    fn all<const W: usize>(words: &mut [[u8; W]], center: u64) {
        for now in words {
            *now = word(unzigzag(value(*now)).wrapping_add(center));
        }
    }
    with_width!(width, W => dispatch!(level, _ => all::<W>(words.as_chunks_mut().0, center)))
}
