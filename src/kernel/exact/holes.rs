//! Words with holes. Beside them lie *flags*, a byte for each word, which is 0 at a hole and else 0xFF.

use super::simd::dispatch;
use crate::kernel::Level;
use crate::kernel::word::{Word, with_word};

/// The flag of a word that is no hole.
pub(crate) const PRESENT: u8 = 0xFF;

/// `present` unless the flag says that there is a hole. As arithmetic, which vectorizes where a branch would not.
#[inline(always)]
fn choose<T: Word>(flag: u8, present: T, hole: T) -> T {
    let all_ones_if_present = T::of(i64::from(flag as i8) as u64);
    present & all_ones_if_present | hole & !all_ones_if_present
}

/// Writes the flags of words whose holes hold `fill`.
pub(crate) fn flag(level: Level, width: usize, words: &[u8], fill: u64, flags: &mut [u8]) {
    #[inline(always)]
    fn all<T: Word>(words: &[u8], fill: T, flags: &mut [u8]) {
        for (flag, &now) in flags.iter_mut().zip(T::all(words)) {
            *flag = if T::load(now) == fill { 0 } else { PRESENT };
        }
    }
    with_word!(width, T => dispatch!(level, _ => all(words, T::of(fill), flags)))
}

/// Writes `fill` to the holes, and to the other places the words of `from`, if that is given.
pub(crate) fn fill(level: Level, width: usize, from: Option<&[u8]>, words: &mut [u8], flags: &[u8], fill: u64) {
    #[inline(always)]
    fn all<T: Word>(from: Option<&[u8]>, words: &mut [u8], flags: &[u8], fill: T) {
        let places = T::all_mut(words).iter_mut().zip(flags);
        if let Some(from) = from {
            for ((now, &flag), &from) in places.zip(T::all(from)) {
                *now = choose(flag, T::load(from), fill).store();
            }
        } else {
            for (now, &flag) in places {
                *now = choose(flag, T::load(*now), fill).store();
            }
        }
    }
    with_word!(width, T => dispatch!(level, _ => all(from, words, flags, T::of(fill))))
}

/// Takes from each word the nearest one, a multiple of `lag` before it, that is no hole. Holes become arbitrary.
///
/// `above` is working memory for `lag` words.
pub(crate) fn difference(level: Level, width: usize, words: &mut [u8], flags: &[u8], lag: usize, above: &mut [u8]) {
    #[inline(always)]
    fn all<T: Word>(words: &mut [u8], flags: &[u8], above: &mut [u8]) {
        let above = T::all_mut(above);
        for (row, flags) in T::all_mut(words).chunks_mut(above.len()).zip(flags.chunks(above.len())) {
            for ((now, &flag), above) in row.iter_mut().zip(flags).zip(above.iter_mut()) {
                let before = T::load(*above);
                *above = choose(flag, T::load(*now), before).store();
                *now = T::load(*now).minus(before).store();
            }
        }
    }
    let above = &mut above[..lag * width];
    above.fill(0);
    with_word!(width, T => dispatch!(level, _ => all::<T>(words, flags, above)))
}

/// Makes zeros of the holes.
pub(crate) fn clear(level: Level, width: usize, words: &mut [u8], flags: &[u8]) {
    fill(level, width, None, words, flags, 0);
}

/// Replaces each word that is `fill` by the one in the same place of `others`.
pub(crate) fn replace(level: Level, width: usize, words: &mut [u8], fill: u64, others: &[u8]) {
    #[inline(always)]
    fn all<T: Word>(words: &mut [u8], fill: T, others: &[u8]) {
        for (now, &other) in T::all_mut(words).iter_mut().zip(T::all(others)) {
            let own = T::load(*now);
            *now = if own == fill { T::load(other) } else { own }.store();
        }
    }
    with_word!(width, T => dispatch!(level, _ => all(words, T::of(fill), others)))
}
