//! Sorts words into classes by their size, and parts what belongs to each word by its class.

use super::bits::{BitReader, BitWriter, Bmi2, deposit_few, extract_few};
use super::places::{GROUP, bits_where, for_each_group};
use super::word::{Word, with_word};
use crate::kernel::Level;
use crate::kernel::exact::simd::{Side, Simd, dispatch};

/// The most classes.
pub(crate) const MAX_CLASSES: usize = 8;

/// What sorts a word: the 8 bits below its top one. In bfloat16 and float32 they are the exponent.
pub(crate) fn key(width: usize, word: u64) -> u8 {
    with_word!(width, T => key_of(T::of(word)))
}

#[inline(always)]
fn key_of<T: Word>(word: T) -> u8 {
    ((word << T::ONE) >> T::of((T::BITS - 8).into())).into() as u8
}

/// Writes a padded mask for each class, `stride` bytes apart. A word's class is the number of the rising `cuts` that
/// its [`key`] reaches.
pub(crate) fn classify(level: Level, width: usize, words: &[u8], cuts: &[u8], masks: &mut [u8], stride: usize) {
    #[inline(always)]
    fn all<S: Simd, T: Word>(simd: S, words: &[u8], cuts: &[u8], masks: &mut [u8], stride: usize) {
        let masks = masks.as_chunks_mut::<8>().0;
        for_each_group(
            [T::all(words)],
            #[inline(always)]
            |mut at, [words], live| {
                let mut keys = [0; GROUP];
                for (key, &word) in keys.iter_mut().zip(words) {
                    *key = key_of(T::load(word));
                }
                let mut unsorted = live;
                for &cut in cuts {
                    let higher = bits_where(simd, &keys, |keys| simd.at_least(keys, simd.splat(cut)));
                    masks[at] = (unsorted & !higher).to_le_bytes();
                    unsorted &= higher;
                    at += stride / 8;
                }
                masks[at] = unsorted.to_le_bytes();
            },
        );
    }
    with_word!(width, T => dispatch!(level, simd => all::<_, T>(simd, words, cuts, masks, stride)))
}

/// Writes the bits of `mask` at the places of `class`, side by side, to the padded `part`. The masks are whole groups.
pub(crate) fn part_bits(level: Level, mask: &[u8], class: &[u8], part: &mut [u8]) {
    let bmi2 = Bmi2::at(level);
    dispatch!(level, _ => {
        let mut part = BitWriter::new(part);
        // A whole group may be too much for one call of the writer.
        for (&bits, &class) in mask.as_chunks().0.iter().zip(class.as_chunks().0) {
            let (bits, class) = (u32::from_le_bytes(bits).into(), u32::from_le_bytes(class).into());
            let bits = match bmi2 {
                Some(bmi2) => bmi2.extract(bits, class),
                None => extract_few(bits, class),
            };
            part.put(bits, class.count_ones()).expect("the part is padded");
        }
    })
}

/// Undoes [`part_bits`], by setting bits in `mask`.
pub(crate) fn merge_bits(level: Level, part: &[u8], class: &[u8], mask: &mut [u8]) {
    let bmi2 = Bmi2::at(level);
    dispatch!(level, _ => {
        let mut part = BitReader::new(part);
        for (bits, &class) in mask.as_chunks_mut().0.iter_mut().zip(class.as_chunks().0) {
            let class = u64::from_le_bytes(class);
            let added = match bmi2 {
                Some(bmi2) => bmi2.deposit(part.peek_word(), class),
                None => deposit_few(part.peek_word(), class),
            };
            *bits = (u64::from_le_bytes(*bits) | added).to_le_bytes();
            part.skip(class.count_ones());
        }
    })
}

/// Spreads the padded `part` over the places of `class` in the padded `merged`. The other places keep their bytes,
/// or are cleared if this is the first part. The mask is whole groups.
pub(crate) fn merge_bytes(level: Level, part: &[u8], class: &[u8], is_first: bool, merged: &mut [u8]) {
    #[inline(always)]
    fn all<S: Simd>(simd: S, part: &[u8], class: &[u8], kept: u8, merged: &mut [u8]) {
        let (zero, kept, mut used) = (simd.splat(0), simd.splat(kept), 0);
        for (merged, &class) in merged.as_chunks_mut::<GROUP>().0.iter_mut().zip(class.as_chunks().0) {
            for lane in (0..GROUP).step_by(S::LANES) {
                let bits = u64::from_le_bytes(class) >> lane & u64::MAX >> (GROUP - S::LANES);
                let spread = simd.merge(bits, Side::Splat(zero), Side::Bytes(&part[used..]));
                simd.store(simd.or(simd.and(simd.load(&merged[lane..]), kept), spread), &mut merged[lane..]);
                used += bits.count_ones() as usize;
            }
        }
    }
    dispatch!(level, simd => all(simd, part, class, if is_first { 0 } else { 0xFF }, merged))
}
