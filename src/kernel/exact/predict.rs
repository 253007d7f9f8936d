//! Arithmetic on words of 1, 2, 4 or 8 bytes, which wraps. The compiler vectorizes the plain loops for each level.

use super::simd::{Simd, dispatch};
use super::with_width;
use crate::kernel::Level;
use crate::kernel::word::{Word, with_word};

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

/// Writes each word less the one `lag` places before it, which is zero for the first `lag` words. With a center, it
/// goes on to [`fold`] the differences.
pub(crate) fn difference(level: Level, width: usize, words: &[u8], lag: usize, center: Option<u64>, to: &mut [u8]) {
    #[inline(always)]
    fn all<T: Word>(words: &[u8], lag: usize, to: &mut [u8], finish: impl Fn(T) -> T) {
        let words = T::all(words);
        let (first, rest) = T::all_mut(to).split_at_mut(lag);
        for (to, &now) in first.iter_mut().zip(words) {
            *to = finish(T::load(now)).store();
        }
        for ((to, &now), &before) in rest.iter_mut().zip(&words[lag..]).zip(words) {
            *to = finish(T::load(now).minus(T::load(before))).store();
        }
    }
    with_word!(width, T => dispatch!(level, _ => match center.map(T::of) {
        None => all::<T>(words, lag, to, |difference| difference),
        Some(center) => all::<T>(words, lag, to, |difference| difference.minus(center).zigzag()),
    }))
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
        let lag_bytes = lag * W;
        let mut done = 0;
        if lag_bytes > S::LANES {
            done = lag_bytes;
            while done + S::LANES <= bytes.len() {
                let (before, now) = bytes[done - lag_bytes..done + S::LANES].split_at_mut(lag_bytes);
                simd.store(simd.add_words::<W>(simd.load(now), simd.load(before)), now);
                done += S::LANES;
            }
        } else if lag.is_power_of_two() {
            near::<S, W>(simd, bytes, lag_bytes);
            done = bytes.len() / S::LANES * S::LANES;
        }
        let words = bytes.as_chunks_mut::<W>().0;
        for at in (done / W).max(lag)..words.len() {
            words[at] = word(value(words[at]).wrapping_add(value(words[at - lag])));
        }
    }
    with_width!(width, W => dispatch!(level, simd => all::<_, W>(simd, words, lag)))
}

/// Writes the [`zigzag`] of each word less `center`.
pub(crate) fn fold(level: Level, width: usize, words: &[u8], center: u64, folded: &mut [u8]) {
    #[inline(always)]
    fn all<T: Word>(words: &[u8], center: T, folded: &mut [u8]) {
        for (folded, &now) in T::all_mut(folded).iter_mut().zip(T::all(words)) {
            *folded = T::load(now).minus(center).zigzag().store();
        }
    }
    with_word!(width, T => dispatch!(level, _ => all(words, T::of(center), folded)))
}

/// Undoes [`fold`] in place.
pub(crate) fn unfold(level: Level, width: usize, words: &mut [u8], center: u64) {
    #[inline(always)]
    fn all<T: Word>(words: &mut [u8], center: T) {
        for now in T::all_mut(words) {
            *now = T::load(*now).unzigzag().plus(center).store();
        }
    }
    with_word!(width, T => dispatch!(level, _ => all(words, T::of(center))))
}
