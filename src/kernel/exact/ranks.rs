//! The steps of tree Huffman coding. A symbol's *rank* is its place among the tree's leaves.

pub(crate) use super::simd::ByteMap;
use super::simd::{Simd, dispatch, get_bits, live, put_bits};
use crate::kernel::Level;

/// Writes the ranks of `count` symbols, and copies the symbols that have the rank `escape`. Returns their number.
///
/// `map` gives each symbol's rank less `escape`, wrapping. All three buffers are padded.
pub(crate) fn assign(
    level: Level,
    symbols: &[u8],
    count: usize,
    (map, escape): (&ByteMap, u8),
    ranks: &mut [u8],
    escaped: &mut [u8],
) -> usize {
    #[inline(always)]
    fn lanes<S: Simd>(
        simd: S,
        symbols: &[u8],
        count: usize,
        (map, escape): (&ByteMap, u8),
        ranks: &mut [u8],
        escaped: &mut [u8],
    ) -> usize {
        let mut len = 0;
        for at in (0..count).step_by(S::LANES) {
            let vector = simd.load(&symbols[at..]);
            let mapped = simd.lookup(map, vector);
            simd.store(simd.add(mapped, simd.splat(escape)), &mut ranks[at..]);
            let bits = simd.equal(mapped, simd.splat(0));
            if bits != 0 {
                let bits = bits & live::<S>(count, at);
                simd.compress(vector, bits, &mut escaped[len..]);
                len += bits.count_ones() as usize;
            }
        }
        len
    }
    dispatch!(level, simd => lanes(simd, symbols, count, (map, escape), ranks, escaped))
}

/// Sets the mask's bit for each of `count` ranks that is at least `threshold`, and returns their number.
///
/// If `keep_high`, those ranks move to the start of `ranks`. The others go to `low`, if given. Both are padded.
pub(crate) fn part(
    level: Level,
    (ranks, count): (&mut [u8], usize),
    threshold: u8,
    mask: &mut [u8],
    low: Option<&mut [u8]>,
    keep_high: bool,
) -> usize {
    #[inline(always)]
    fn lanes<S: Simd>(
        simd: S,
        (ranks, count): (&mut [u8], usize),
        threshold: u8,
        mask: &mut [u8],
        mut low: Option<&mut [u8]>,
        keep_high: bool,
    ) -> usize {
        let (threshold, mut ones) = (simd.splat(threshold), 0);
        for at in (0..count).step_by(S::LANES) {
            let vector = simd.load(&ranks[at..]);
            let bits = simd.at_least(vector, threshold) & live::<S>(count, at);
            put_bits::<S>(mask, at, bits);
            if let Some(low) = &mut low {
                simd.compress(vector, !bits, &mut low[at - ones..]);
            }
            if keep_high {
                simd.compress(vector, bits, &mut ranks[ones..]);
            }
            ones += bits.count_ones() as usize;
        }
        ones
    }
    // Each arm is a copy of the loop without the tests.
    dispatch!(level, simd => match (low, keep_high) {
        (None, false) => lanes(simd, (ranks, count), threshold, mask, None, false),
        (None, true) => lanes(simd, (ranks, count), threshold, mask, None, true),
        (Some(low), false) => lanes(simd, (ranks, count), threshold, mask, Some(low), false),
        (Some(low), true) => lanes(simd, (ranks, count), threshold, mask, Some(low), true),
    })
}

/// Writes bit `bit` of `rank - first`, for each of `count` padded ranks, as a mask.
pub(crate) fn slice(level: Level, ranks: &[u8], count: usize, first: u8, bit: u32, mask: &mut [u8]) {
    #[inline(always)]
    fn lanes<S: Simd>(simd: S, ranks: &[u8], count: usize, first: u8, bit: u32, mask: &mut [u8]) {
        for at in (0..count).step_by(S::LANES) {
            let offsets = simd.add(simd.load(&ranks[at..]), simd.splat(first.wrapping_neg()));
            put_bits::<S>(mask, at, simd.top_bits(simd.shift_up(offsets, 7 - bit as i32)) & live::<S>(count, at));
        }
    }
    dispatch!(level, simd => lanes(simd, ranks, count, first, bit, mask))
}

/// Undoes [`slice`]: reads `count` indices from `masks`, highest bit first, and writes what `map` has for them to
/// the padded `symbols`.
pub(crate) fn unslice(level: Level, masks: &[&[u8]], count: usize, map: &ByteMap, symbols: &mut [u8]) {
    #[inline(always)]
    fn lanes<S: Simd>(simd: S, masks: &[&[u8]], count: usize, map: &ByteMap, symbols: &mut [u8]) {
        for at in (0..count).step_by(S::LANES) {
            let mut indices = simd.splat(0);
            for mask in masks {
                indices = simd.shift_in(indices, get_bits::<S>(mask, at));
            }
            simd.store(simd.lookup(map, indices), &mut symbols[at..]);
        }
    }
    dispatch!(level, simd => lanes(simd, masks, count, map, symbols))
}
