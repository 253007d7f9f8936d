//! The steps of tree Huffman coding. A symbol's *rank* is its place among the tree's leaves.

use super::Prefetcher;
pub(crate) use super::simd::ByteMap;
use super::simd::{Simd, dispatch};
use super::strips::{self, Bits, STRIP, Strip, get, live, put, vectors};
use crate::kernel::Level;

/// Gives each symbol its rank.
pub(crate) struct Ranking {
    /// A symbol's rank less `escape`, wrapping.
    pub map: ByteMap,
    /// The rank of all the symbols that have no code of their own.
    pub escape: u8,
}

impl Ranking {
    /// Writes the ranks of `count` symbols, copies those that escape, and returns how many do. The buffers are padded.
    pub(crate) fn assign(
        &self,
        level: Level,
        symbols: &[u8],
        count: usize,
        [ranks, escaped]: [&mut [u8]; 2],
        prefetcher: &mut Prefetcher,
    ) -> usize {
        dispatch!(level, simd => self.lanes(simd, symbols, count, ranks, escaped, prefetcher))
    }

    #[inline(always)]
    fn lanes<S: Simd>(
        &self,
        simd: S,
        symbols: &[u8],
        count: usize,
        ranks: &mut [u8],
        escaped: &mut [u8],
        prefetcher: &mut Prefetcher,
    ) -> usize {
        let (escape, mut len) = (simd.splat(self.escape), 0);
        for at in (0..count).step_by(STRIP) {
            let (symbols, ranks, mut any) = (&symbols[at..at + STRIP], &mut ranks[at..at + STRIP], 0);
            let mapped = simd.lookup(&self.map, strips::load(simd, symbols));
            for lane in vectors::<S>() {
                simd.store(simd.add(mapped[lane / S::LANES], escape), &mut ranks[lane..]);
                any |= simd.equal(mapped[lane / S::LANES], simd.splat(0));
            }
            if any != 0 {
                for lane in vectors::<S>() {
                    let bits = simd.equal(simd.load(&ranks[lane..]), escape) & live::<S>(count - at, lane);
                    simd.compress(simd.load(&symbols[lane..]), bits, &mut escaped[len..]);
                    len += bits.count_ones() as usize;
                }
            }
            prefetcher.step();
        }
        len
    }
}

/// One node of the tree, at work on `count` padded ranks.
pub(crate) struct Node<'a> {
    pub ranks: &'a mut [u8],
    pub count: usize,
    pub prefetcher: &'a mut Prefetcher,
}

impl Node<'_> {
    /// Sets the mask's bit for each rank that is at least `threshold`, and returns their number.
    ///
    /// If `keep_high`, those ranks move to the start. The others go to the padded `low`, if it is given.
    pub(crate) fn partition(
        self,
        level: Level,
        threshold: u8,
        mask: &mut [u8],
        low: Option<&mut [u8]>,
        keep_high: bool,
    ) -> usize {
        // Each arm is a copy of the loop without the tests.
        dispatch!(level, simd => match (low, keep_high) {
            (None, false) => self.partition_lanes(simd, threshold, mask, None, false),
            (None, true) => self.partition_lanes(simd, threshold, mask, None, true),
            (Some(low), false) => self.partition_lanes(simd, threshold, mask, Some(low), false),
            (Some(low), true) => self.partition_lanes(simd, threshold, mask, Some(low), true),
        })
    }

    #[inline(always)]
    fn partition_lanes<S: Simd>(
        self,
        simd: S,
        threshold: u8,
        mask: &mut [u8],
        mut low: Option<&mut [u8]>,
        keep_high: bool,
    ) -> usize {
        let (Self { ranks, count, prefetcher }, threshold, mut earlier_ones) = (self, simd.splat(threshold), 0);
        strips::writing(
            mask,
            count,
            #[inline(always)]
            |at, len, bits| {
                let strip = strips::load(simd, &ranks[at..at + STRIP]);
                let mut low = low.as_deref_mut().map(|low| &mut low[at - earlier_ones..][..STRIP]);
                let (high, mut ones) = (&mut ranks[earlier_ones..earlier_ones + STRIP], 0);
                for lane in vectors::<S>() {
                    let vector = strip[lane / S::LANES];
                    let is_high = simd.at_least(vector, threshold) & live::<S>(len, lane);
                    put::<S>(bits, lane, is_high);
                    if let Some(low) = &mut low {
                        simd.compress(vector, !is_high, &mut low[lane - ones..]);
                    }
                    if keep_high {
                        simd.compress(vector, is_high, &mut high[ones..]);
                    }
                    ones += is_high.count_ones() as usize;
                }
                earlier_ones += ones;
                prefetcher.step();
            },
        );
        earlier_ones
    }

    /// Writes the low `bits` bits of each `rank - first` as that many masks in a row, the highest first.
    pub(crate) fn slice(self, level: Level, first: u8, bits: u8, masks: &mut [u8]) {
        dispatch!(level, simd => self.slice_lanes(simd, first, bits, masks))
    }

    #[inline(always)]
    fn slice_lanes<S: Simd>(self, simd: S, first: u8, bits: u8, masks: &mut [u8]) {
        let Self { ranks, count, prefetcher } = self;
        let (mask_len, rest) = (count.div_ceil(8), count % STRIP);
        for at in (0..count - rest).step_by(STRIP) {
            let mut strip = offsets_on_top(simd, &ranks[at..at + STRIP], first, bits);
            for mask in 0..usize::from(bits) {
                let room = masks[mask * mask_len + at / 8..].first_chunk_mut().expect("a mask has room for each strip");
                take_top_bits(simd, &mut strip, STRIP, room);
            }
            prefetcher.step();
        }
        if rest > 0 {
            let mut strip = offsets_on_top(simd, &ranks[count - rest..][..STRIP], first, bits);
            for mask in masks.chunks_exact_mut(mask_len) {
                let mut last = Bits::default();
                take_top_bits(simd, &mut strip, rest, &mut last);
                mask[(count - rest) / 8..].copy_from_slice(&last[..rest.div_ceil(8)]);
            }
        }
    }
}

/// Each `rank - first` of a strip, with its low `bits` bits moved to the top of the byte.
#[inline(always)]
fn offsets_on_top<S: Simd>(simd: S, ranks: &[u8], first: u8, bits: u8) -> Strip<S> {
    let mut strip = strips::load(simd, ranks);
    for vector in &mut strip[..STRIP / S::LANES] {
        *vector = simd.shift_up(simd.add(*vector, simd.splat(first.wrapping_neg())), 8 - i32::from(bits));
    }
    strip
}

/// Shifts the top bit out of each byte, into `bits` for the first `len`.
#[inline(always)]
fn take_top_bits<S: Simd>(simd: S, strip: &mut Strip<S>, len: usize, bits: &mut Bits) {
    for lane in vectors::<S>() {
        let vector = &mut strip[lane / S::LANES];
        put::<S>(bits, lane, simd.at_least(*vector, simd.splat(0x80)) & live::<S>(len, lane));
        *vector = simd.add(*vector, *vector);
    }
}

/// Undoes [`Node::slice`]: reads `count` indices from `masks`, highest bit first, and writes what `map` has for
/// them to the padded `symbols`.
pub(crate) fn unslice(
    level: Level,
    masks: &[&[u8]],
    count: usize,
    map: &ByteMap,
    symbols: &mut [u8],
    prefetcher: &mut Prefetcher,
) {
    #[inline(always)]
    fn lanes<S: Simd>(
        simd: S,
        masks: &[&[u8]],
        count: usize,
        map: &ByteMap,
        symbols: &mut [u8],
        prefetcher: &mut Prefetcher,
    ) {
        for at in (0..count).step_by(STRIP) {
            let mut indices: Strip<S> = [simd.splat(0); _];
            for mask in masks {
                let bits = strips::read(mask, at);
                for lane in vectors::<S>() {
                    indices[lane / S::LANES] = simd.shift_in(indices[lane / S::LANES], get::<S>(&bits, lane));
                }
            }
            let (found, symbols) = (simd.lookup(map, indices), &mut symbols[at..at + STRIP]);
            for lane in vectors::<S>() {
                simd.store(found[lane / S::LANES], &mut symbols[lane..]);
            }
            prefetcher.step();
        }
    }
    dispatch!(level, simd => lanes(simd, masks, count, map, symbols, prefetcher))
}
