//! Drops the low bits that are zero in every word, and puts them back.

use super::predict::{value, word};
use super::simd::dispatch;
use super::with_width;
use crate::kernel::Level;

/// The bits that are set in any word but `skipped`.
pub(crate) fn used_bits(level: Level, width: usize, words: &[u8], skipped: u64) -> u64 {
    #[inline(always)]
    fn all<const W: usize>(words: &[[u8; W]], skipped: [u8; W]) -> u64 {
        let mut used = [0; W];
        for &now in words {
            used = word(value(used) | if value(now) == value(skipped) { 0 } else { value(now) });
        }
        value(used)
    }
    with_width!(width, W => dispatch!(level, _ => all::<W>(words.as_chunks().0, word(skipped))))
}

/// Shifts each word of `from_width` bytes by `bits`, up if that is positive, and writes it in `to_width` bytes.
pub(crate) fn shift(level: Level, from_width: usize, from: &[u8], bits: i32, to_width: usize, to: &mut [u8]) {
    #[inline(always)]
    fn all<const F: usize, const T: usize>(from: &[[u8; F]], bits: i32, to: &mut [[u8; T]]) {
        let up = bits.max(0) as u32;
        let down = bits.min(0).unsigned_abs();
        for (to, &from) in to.iter_mut().zip(from) {
            // A vector holds twice as many 32-bit lanes.
            *to = word(if F.max(T) <= 4 {
                (value(from) as u32 >> (down % 32) << (up % 32)).into()
            } else {
                value(from) >> (down % 64) << (up % 64)
            });
        }
    }
    with_width!(from_width, F => with_width!(to_width, T => {
        dispatch!(level, _ => all::<F, T>(from.as_chunks().0, bits, to.as_chunks_mut().0))
    }))
}
