//! The inner loops of deltas.
//!
//! The arithmetic is in plain loops over [`Word`]s, which the compiler vectorizes for each level. Masks
//! come from EXACT's [`Simd`](super::exact::simd::Simd) operations, and *mask* and *padded* mean what they do there.

mod bits;
pub(crate) mod classes;
pub(crate) mod grid;
pub(crate) mod places;
pub(crate) mod subtract;

use super::Level;
use super::exact::simd::dispatch;
use super::word::{Word, with_word};

/// Makes +0 of each float whose magnitude, as bits, is above `last_number`.
pub(crate) fn clear_nans(level: Level, width: usize, last_number: u64, floats: &mut [u8]) {
    #[inline(always)]
    fn all<T: Word>(last_number: T, floats: &mut [u8]) {
        for float in T::all_mut(floats) {
            let is_nan = T::load(*float) & !T::SIGN > last_number;
            *float = if is_nan { T::ZERO.store() } else { *float };
        }
    }
    with_word!(width, T => dispatch!(level, _ => all(T::of(last_number), floats)))
}

/// The value of one of the words.
#[inline]
pub(crate) fn word_at(width: usize, words: &[u8], place: usize) -> u64 {
    with_word!(width, T => widen(T::load(bytemuck::pod_read_unaligned(&words[place * width..][..size_of::<T>()]))))
}

#[inline(always)]
fn widen(word: impl Word) -> u64 {
    word.into()
}

/// The bits that are set in any of the words.
pub(crate) fn used_bits(level: Level, width: usize, words: &[u8]) -> u64 {
    #[inline(always)]
    fn all<T: Word>(words: &[u8]) -> u64 {
        let mut used = T::ZERO;
        for &word in T::all(words) {
            used = used | T::load(word);
        }
        used.into()
    }
    with_word!(width, T => dispatch!(level, _ => all::<T>(words)))
}
