//! Sorts words into classes by their size, and parts a mask by those classes.

use super::bits::{BitReader, BitWriter, Bmi2, deposit_few, extract_few};
use super::places::{GROUP, for_each_group};
use crate::kernel::Level;
use crate::kernel::exact::simd::{Simd, dispatch};
use crate::kernel::exact::{Prefetcher, with_width};

/// The most classes.
pub(crate) const MAX_CLASSES: usize = 8;

/// What sorts a word: the 8 bits below its top one. In bfloat16 and float32 they are the exponent.
pub(crate) fn key(width: usize, word: u64) -> u8 {
    (word << 1 >> (8 * width - 8)) as u8
}

/// Writes a mask in whole groups for each class, `stride` groups apart. A word's class is the number of the rising
/// `cuts` that its [`key`] reaches.
pub(crate) fn classify(level: Level, width: usize, words: &[u8], cuts: &[u8], masks: &mut [u64], stride: usize) {
    /// The keys of a vector's lanes of words.
    #[inline(always)]
    fn keys<S: Simd, const W: usize>(simd: S, words: &[u8]) -> S::Vector {
        let mut vectors = [simd.splat(0); W];
        for (index, vector) in vectors.iter_mut().enumerate() {
            let words = simd.load(&words[index * S::LANES..]);
            *vector = simd.add_words::<W>(words, words);
        }
        // Each round keeps the higher half of what is left of each word.
        for round in 1..=W.ilog2() {
            for pair in 0..W >> round {
                vectors[pair] = simd.unzip(vectors[2 * pair], vectors[2 * pair + 1])[1];
            }
        }
        vectors[0]
    }
    #[inline(always)]
    fn all<S: Simd, const W: usize>(simd: S, words: &[[u8; W]], cuts: &[u8], masks: &mut [u64], stride: usize) {
        const MAX_VECTORS: usize = GROUP / 16;
        for_each_group(
            [words],
            #[inline(always)]
            |at, [words], live| {
                let mut vectors = [simd.splat(0); MAX_VECTORS];
                for (index, vector) in vectors[..GROUP / S::LANES].iter_mut().enumerate() {
                    *vector = keys::<S, W>(simd, words[index * S::LANES..].as_flattened());
                }
                let mut unsorted = live;
                for (class, &cut) in cuts.iter().enumerate() {
                    let mut higher = 0;
                    for (index, &keys) in vectors[..GROUP / S::LANES].iter().enumerate() {
                        higher |= simd.at_least(keys, simd.splat(cut)) << (index * S::LANES);
                    }
                    masks[class * stride + at] = unsorted & !higher;
                    unsorted &= higher;
                }
                masks[cuts.len() * stride + at] = unsorted;
            },
        );
    }
    // The usual counts of cuts get copies of the loop that keep them in registers.
    with_width!(width, W => dispatch!(level, simd => match *cuts {
        [cut] if W == 2 => all::<_, W>(simd, words.as_chunks().0, &[cut], masks, stride),
        [low, middle, high] if W == 2 => all::<_, W>(simd, words.as_chunks().0, &[low, middle, high], masks, stride),
        _ => all::<_, W>(simd, words.as_chunks().0, cuts, masks, stride),
    }))
}

/// Writes the bits of `mask` at the places of `class`, side by side, to the padded `part`.
pub(crate) fn part_bits(level: Level, mask: &[u64], class: &[u64], part: &mut [u8]) {
    let bmi2 = Bmi2::at(level);
    dispatch!(level, _ => {
        let mut part = BitWriter::new(part);
        // A whole group may be too much for one call of the writer.
        let halves = bytemuck::cast_slice::<u64, u32>;
        for (&bits, &class) in halves(mask).iter().zip(halves(class)) {
            let bits = match bmi2 {
                Some(bmi2) => bmi2.extract(bits.into(), class.into()),
                None => extract_few(bits.into(), class.into()),
            };
            part.put(bits, class.count_ones()).expect("the part is padded");
        }
    })
}

/// Undoes [`part_bits`], by setting bits in `mask`.
pub(crate) fn merge_bits(level: Level, part: &[u8], class: &[u64], mask: &mut [u64], prefetcher: &mut Prefetcher) {
    /// The groups between two looks at how much of `part` is left.
    const RUN: usize = 16;
    let bmi2 = Bmi2::at(level);
    dispatch!(level, _ => {
        let mut part = BitReader::new(part);
        let Some(bmi2) = bmi2 else {
            for (bits, &class) in mask.iter_mut().zip(class) {
                *bits |= deposit_few(part.peek_word(), class);
                part.skip(class.count_ones());
            }
            return;
        };
        let (whole, rest) = class.as_chunks::<RUN>();
        for (mask, class) in mask.as_chunks_mut::<RUN>().0.iter_mut().zip(whole) {
            part.deposit_all_words(bmi2, class, |index, bits| mask[index] |= bits);
            prefetcher.step();
            prefetcher.step();
        }
        part.deposit_all_words(bmi2, rest, |index, bits| mask[whole.len() * RUN + index] |= bits);
    })
}
