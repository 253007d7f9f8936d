//! Words with holes. Beside them lie *flags*, a byte for each word, which is 0 at a hole and else 0xFF.

use super::predict::{value, word};
use super::simd::dispatch;
use super::with_width;
use crate::kernel::Level;

/// The flag of a word that is no hole.
pub(crate) const PRESENT: u8 = 0xFF;

/// `present` unless the flag says that there is a hole. As arithmetic, which vectorizes where a branch would not.
#[inline(always)]
fn choose<const W: usize>(flag: u8, present: u64, hole: u64) -> [u8; W] {
    let all_ones_if_present = i64::from(flag as i8) as u64;
    word(present & all_ones_if_present | hole & !all_ones_if_present)
}

/// Writes the flags of words whose holes hold `fill`.
pub(crate) fn flag(level: Level, width: usize, words: &[u8], fill: u64, flags: &mut [u8]) {
    #[inline(always)]
    fn all<const W: usize>(words: &[[u8; W]], fill: [u8; W], flags: &mut [u8]) {
        for (flag, &now) in flags.iter_mut().zip(words) {
            *flag = if value(now) == value(fill) { 0 } else { PRESENT };
        }
    }
    with_width!(width, W => dispatch!(level, _ => all::<W>(words.as_chunks().0, word(fill), flags)))
}

/// Writes `fill` to the holes.
pub(crate) fn fill(level: Level, width: usize, words: &mut [u8], flags: &[u8], fill: u64) {
    #[inline(always)]
    fn all<const W: usize>(words: &mut [[u8; W]], flags: &[u8], fill: u64) {
        for (now, &flag) in words.iter_mut().zip(flags) {
            *now = choose(flag, value(*now), fill);
        }
    }
    with_width!(width, W => dispatch!(level, _ => all::<W>(words.as_chunks_mut().0, flags, fill)))
}

/// Takes from each word the nearest one, a multiple of `lag` before it, that is no hole. Holes become arbitrary.
///
/// `above` is working memory for `lag` words.
pub(crate) fn difference(level: Level, width: usize, words: &mut [u8], flags: &[u8], lag: usize, above: &mut [u8]) {
    #[inline(always)]
    fn all<const W: usize>(words: &mut [[u8; W]], flags: &[u8], above: &mut [[u8; W]]) {
        for (row, flags) in words.chunks_mut(above.len()).zip(flags.chunks(above.len())) {
            for ((now, &flag), above) in row.iter_mut().zip(flags).zip(above.iter_mut()) {
                let before = value(*above);
                *above = choose(flag, value(*now), before);
                *now = word(value(*now).wrapping_sub(before));
            }
        }
    }
    let above = &mut above[..lag * width];
    above.fill(0);
    with_width!(width, W => dispatch!(level, _ => all::<W>(words.as_chunks_mut().0, flags, above.as_chunks_mut().0)))
}

/// Undoes [`difference`] in place. A hole becomes the word `lag` before it, or else zero.
pub(crate) fn accumulate(level: Level, width: usize, words: &mut [u8], flags: &[u8], lag: usize) {
    #[inline(always)]
    fn all<const W: usize>(words: &mut [[u8; W]], flags: &[u8], lag: usize) {
        let mut rows = words.chunks_mut(lag).zip(flags.chunks(lag));
        let Some((mut above, _)) = rows.next() else { return };
        for (row, flags) in rows {
            for ((now, &flag), &before) in row.iter_mut().zip(flags).zip(&*above) {
                *now = word(value(choose::<W>(flag, value(*now), 0)).wrapping_add(value(before)));
            }
            above = row;
        }
    }
    fill(level, width, &mut words[..lag * width], flags, 0);
    with_width!(width, W => dispatch!(level, _ => all::<W>(words.as_chunks_mut().0, flags, lag)))
}
