//! Parts a run of bytes in two under a mask, and merges the parts again.

use super::Run;
use super::simd::{Side, Simd, dispatch, get_bits, live, put_bits};
use crate::kernel::Level;

/// The number of set bits.
pub(crate) fn count(level: Level, mask: &[u8]) -> usize {
    dispatch!(level, _ => {
        let (words, rest) = mask.as_chunks::<8>();
        let mut ones = rest.iter().map(|byte| u64::from(byte.count_ones())).sum();
        for word in words {
            ones += u64::from(u64::from_le_bytes(*word).count_ones());
        }
        let ones: u64 = ones;
        ones as usize
    })
}

/// Whether all of `count` padded bytes equal the first.
pub(crate) fn is_constant(level: Level, bytes: &[u8], count: usize) -> bool {
    #[inline(always)]
    fn lanes<S: Simd>(simd: S, bytes: &[u8], count: usize) -> bool {
        let first = simd.splat(bytes[0]);
        for at in (0..count).step_by(S::LANES) {
            if !simd.equal(simd.load(&bytes[at..]), first) & live::<S>(count, at) != 0 {
                return false;
            }
        }
        true
    }
    dispatch!(level, simd => lanes(simd, bytes, count))
}

/// Looks for bytes that differ from `usual` in the bits that `heeded` has set.
#[derive(Clone, Copy)]
pub(crate) struct Test<'a> {
    /// Padded.
    pub bytes: &'a [u8],
    pub heeded: u8,
    pub usual: u8,
}

/// Sets the mask's bit for each of `count` places where any test finds a difference. Returns how many there are.
pub(crate) fn mark(level: Level, tests: &[Test<'_>], count: usize, mask: &mut [u8]) -> usize {
    #[inline(always)]
    fn lanes<S: Simd>(simd: S, test: Test<'_>, count: usize, mask: &mut [u8]) -> usize {
        let (heeded, usual, mut ones) = (simd.splat(test.heeded), simd.splat(test.usual), 0);
        for at in (0..count).step_by(S::LANES) {
            let same = simd.equal(simd.and(simd.load(&test.bytes[at..]), heeded), usual);
            let bits = get_bits::<S>(mask, at) | !same & live::<S>(count, at);
            put_bits::<S>(mask, at, bits);
            ones += bits.count_ones() as usize;
        }
        ones
    }
    mask.fill(0);
    tests.iter().fold(0, |_, &test| {
        let mask = &mut *mask;
        dispatch!(level, simd => lanes(simd, test, count, mask))
    })
}

/// Copies those of `count` bytes whose bit equals `wanted`. `bytes` and `kept` are padded.
pub(crate) fn select(level: Level, bytes: &[u8], count: usize, mask: &[u8], wanted: bool, kept: &mut [u8]) {
    #[inline(always)]
    fn lanes<S: Simd>(simd: S, bytes: &[u8], count: usize, mask: &[u8], flip: u64, kept: &mut [u8]) {
        let mut len = 0;
        for at in (0..count).step_by(S::LANES) {
            let bits = get_bits::<S>(mask, at) ^ flip;
            if bits != 0 {
                simd.compress(simd.load(&bytes[at..]), bits, &mut kept[len..]);
                len += bits.count_ones() as usize;
            }
        }
    }
    #[inline(always)]
    fn flip<S: Simd>(_: S, wanted: bool) -> u64 {
        if wanted { 0 } else { live::<S>(S::LANES, 0) }
    }
    dispatch!(level, simd => lanes(simd, bytes, count, mask, flip(simd, wanted), kept))
}

/// Writes `count` bytes, each the next of `set` if its bit is set, and else the next of `clear`. Both are
/// padded, and so is `merged`.
pub(crate) fn merge(level: Level, mask: &[u8], count: usize, [clear, set]: [Run<'_>; 2], merged: &mut [u8]) {
    #[inline(always)]
    fn side<S: Simd>(simd: S, run: Run<'_>, used: usize) -> Side<'_, S::Vector> {
        match run {
            Run::Constant(byte) => Side::Splat(simd.splat(byte)),
            Run::Bytes(bytes) => Side::Bytes(&bytes[used..used + S::LANES]),
        }
    }
    #[inline(always)]
    fn lanes<S: Simd>(simd: S, mask: &[u8], count: usize, clear: Run<'_>, set: Run<'_>, merged: &mut [u8]) {
        let mut ones = 0;
        for at in (0..count).step_by(S::LANES) {
            let bits = get_bits::<S>(mask, at);
            simd.store(simd.merge(bits, side(simd, clear, at - ones), side(simd, set, ones)), &mut merged[at..]);
            ones += bits.count_ones() as usize;
        }
    }
    // Each arm is a copy of the loop with its kinds of run known.
    use Run::{Bytes, Constant};
    dispatch!(level, simd => match (clear, set) {
        (Constant(clear), Constant(set)) => lanes(simd, mask, count, Constant(clear), Constant(set), merged),
        (Constant(clear), Bytes(set)) => lanes(simd, mask, count, Constant(clear), Bytes(set), merged),
        (Bytes(clear), Constant(set)) => lanes(simd, mask, count, Bytes(clear), Constant(set), merged),
        (Bytes(clear), Bytes(set)) => lanes(simd, mask, count, Bytes(clear), Bytes(set), merged),
    })
}

/// Lists the places among `count` padded bytes where `pattern` starts, until `places` is full. Returns how many.
pub(crate) fn find(level: Level, bytes: &[u8], count: usize, pattern: &[u8], places: &mut [u32]) -> usize {
    #[inline(always)]
    fn lanes<S: Simd>(simd: S, bytes: &[u8], starts: usize, pattern: &[u8], places: &mut [u32]) -> usize {
        let mut found = 0;
        for at in (0..starts).step_by(S::LANES) {
            let mut bits = live::<S>(starts, at);
            for (offset, &byte) in pattern.iter().enumerate() {
                bits &= simd.equal(simd.load(&bytes[at + offset..]), simd.splat(byte));
            }
            while bits != 0 {
                let Some(place) = places.get_mut(found) else { return found };
                *place = at as u32 + bits.trailing_zeros();
                (bits, found) = (bits & (bits - 1), found + 1);
            }
        }
        found
    }
    dispatch!(level, simd => lanes(simd, bytes, (count + 1).saturating_sub(pattern.len()), pattern, places))
}
