//! Partitions a run of bytes in two under a mask, and merges the parts again.

use super::simd::{MAX_LANES, Side, Simd, dispatch};
use super::strips::{self, STRIP, get, live, put, vectors};
use super::{Prefetcher, Run, with_width};
use crate::kernel::Level;

/// The number of set bits.
pub(crate) fn count(level: Level, mask: &[u8]) -> usize {
    dispatch!(level, _ => {
        let (words, rest) = mask.as_chunks::<8>();
        let mut ones = 0;
        for word in words {
            ones += u64::from_le_bytes(*word).count_ones() as usize;
        }
        ones + rest.iter().fold(0_u64, |word, &byte| word << 8 | u64::from(byte)).count_ones() as usize
    })
}

/// Repeats each bit of a mask of words for each of a word's `width` bytes.
pub(crate) fn widen(mask: &[u8], width: usize, wide: &mut [u8]) {
    fn all<const W: usize>(mask: &[u8], wide: &mut [[u8; W]]) {
        let widened: &[[u8; W]; 256] = &const {
            let mut table = [[0; W]; 256];
            let mut bit = 0;
            while bit < 256 * 8 * W {
                let (byte, place) = (bit / (8 * W), bit % (8 * W));
                table[byte][place / 8] |= ((byte >> (place / W) & 1) as u8) << (place % 8);
                bit += 1;
            }
            table
        };
        for (wide, &byte) in wide.iter_mut().zip(mask) {
            *wide = widened[usize::from(byte)];
        }
    }
    with_width!(width, W => all::<W>(mask, wide.as_chunks_mut().0))
}

/// Whether all the bytes equal the first.
pub(crate) fn is_constant(bytes: &[u8]) -> bool {
    let (head, rest) = bytes.split_at(bytes.len().min(MAX_LANES));
    // If the rest equals the bytes a head's length before it, it repeats the head. That is one call of memcmp.
    head.iter().all(|&byte| byte == bytes[0]) && *rest == bytes[..rest.len()]
}

/// Looks for bytes that differ from `usual` in the bits that `compared` has set.
#[derive(Clone, Copy)]
pub(crate) struct ByteTest<'a> {
    /// Padded.
    pub bytes: &'a [u8],
    pub compared: u8,
    pub usual: u8,
}

/// Sets the mask's bit for each of `count` places where any test finds a difference. Returns how many there are.
pub(crate) fn mark(
    level: Level,
    tests: &[ByteTest<'_>],
    count: usize,
    mask: &mut [u8],
    prefetcher: &mut Prefetcher,
) -> usize {
    #[inline(always)]
    fn lanes<S: Simd>(simd: S, test: ByteTest<'_>, count: usize, mask: &mut [u8], prefetcher: &mut Prefetcher) {
        let (compared, usual) = (simd.splat(test.compared), simd.splat(test.usual));
        strips::writing(
            mask,
            count,
            #[inline(always)]
            |at, len, bits| {
                let bytes = &test.bytes[at..at + STRIP];
                for lane in vectors::<S>() {
                    let same = simd.equal(simd.and(simd.load(&bytes[lane..]), compared), usual);
                    put::<S>(bits, lane, get::<S>(bits, lane) | !same & live::<S>(len, lane));
                }
                prefetcher.step();
            },
        );
    }
    mask.fill(0);
    for &test in tests {
        let (mask, prefetcher) = (&mut *mask, &mut *prefetcher);
        dispatch!(level, simd => lanes(simd, test, count, mask, prefetcher));
    }
    self::count(level, mask)
}

/// Copies the bytes whose bit equals `wanted`. `bytes` and `kept` are padded.
pub(crate) fn select(
    level: Level,
    bytes: &[u8],
    mask: &[u8],
    wanted: bool,
    kept: &mut [u8],
    prefetcher: &mut Prefetcher,
) {
    #[inline(always)]
    fn lanes<S: Simd>(simd: S, bytes: &[u8], mask: &[u8], wanted: bool, kept: &mut [u8], prefetcher: &mut Prefetcher) {
        let (flip, mut len) = (if wanted { 0 } else { live::<S>(STRIP, 0) }, 0);
        strips::reading(
            mask,
            #[inline(always)]
            |at, bits| {
                if !wanted || *bits != [0; _] {
                    let (bytes, kept, mut added) = (&bytes[at..at + STRIP], &mut kept[len..len + STRIP], 0);
                    for lane in vectors::<S>() {
                        let bits = get::<S>(bits, lane) ^ flip;
                        simd.compress(simd.load(&bytes[lane..]), bits, &mut kept[added..]);
                        added += bits.count_ones() as usize;
                    }
                    len += added;
                }
                prefetcher.step();
            },
        );
    }
    dispatch!(level, simd => lanes(simd, bytes, mask, wanted, kept, prefetcher))
}

/// Writes a byte for each bit: the next of `set` if the bit is set, and else the next of `clear`. Both are
/// padded, and so is `merged`.
pub(crate) fn merge(
    level: Level,
    mask: &[u8],
    [clear, set]: [Run<'_>; 2],
    merged: &mut [u8],
    prefetcher: &mut Prefetcher,
) {
    #[inline(always)]
    fn side<S: Simd>(simd: S, run: Run<'_>, used: usize) -> Side<'_, S::Vector> {
        match run {
            Run::Constant(byte) => Side::Splat(simd.splat(byte)),
            Run::Bytes(bytes) => Side::Bytes(&bytes[used..]),
        }
    }
    #[inline(always)]
    fn lanes<S: Simd>(
        simd: S,
        mask: &[u8],
        clear: Run<'_>,
        set: Run<'_>,
        merged: &mut [u8],
        prefetcher: &mut Prefetcher,
    ) {
        let mut earlier_ones = 0;
        strips::reading(
            mask,
            #[inline(always)]
            |at, bits| {
                let (clear, set) = (clear.cut(at - earlier_ones, STRIP), set.cut(earlier_ones, STRIP));
                let (merged, mut ones) = (&mut merged[at..at + STRIP], 0);
                for lane in vectors::<S>() {
                    let bits = get::<S>(bits, lane);
                    let vector = simd.merge(bits, side(simd, clear, lane - ones), side(simd, set, ones));
                    simd.store(vector, &mut merged[lane..]);
                    ones += bits.count_ones() as usize;
                }
                earlier_ones += ones;
                prefetcher.step();
            },
        );
    }
    // Each arm is a copy of the loop with its kinds of run known.
    use Run::{Bytes, Constant};
    dispatch!(level, simd => match (clear, set) {
        (Constant(clear), Constant(set)) => lanes(simd, mask, Constant(clear), Constant(set), merged, prefetcher),
        (Constant(clear), Bytes(set)) => lanes(simd, mask, Constant(clear), Bytes(set), merged, prefetcher),
        (Bytes(clear), Constant(set)) => lanes(simd, mask, Bytes(clear), Constant(set), merged, prefetcher),
        (Bytes(clear), Bytes(set)) => lanes(simd, mask, Bytes(clear), Bytes(set), merged, prefetcher),
    })
}

/// Lists the first place in each 64 of `starts` where `pattern` starts, until `places` is full. Returns how many
/// it listed. `bytes` is padded past the last place that a pattern could reach.
pub(crate) fn find(level: Level, bytes: &[u8], starts: usize, pattern: &[u8], places: &mut [u32]) -> usize {
    #[inline(always)]
    fn lanes<S: Simd>(simd: S, bytes: &[u8], starts: usize, pattern: &[u8], places: &mut [u32]) -> usize {
        let mut found = 0;
        for at in (0..starts / 64).map(|index| 64 * index) {
            let mut bits = u64::MAX;
            for (offset, &byte) in pattern.iter().enumerate() {
                let (bytes, mut equal) = (&bytes[at + offset..][..64], 0);
                for lane in (0..64 / S::LANES).map(|index| index * S::LANES) {
                    equal |= simd.equal(simd.load(&bytes[lane..]), simd.splat(byte)) << lane;
                }
                bits &= equal;
            }
            let Some(place) = places.get_mut(found) else { break };
            *place = at as u32 + bits.trailing_zeros();
            found += usize::from(bits != 0);
        }
        found
    }
    dispatch!(level, simd => match *pattern {
        [byte] => lanes(simd, bytes, starts, &[byte], places),
        _ => lanes(simd, bytes, starts, pattern, places),
    })
}
