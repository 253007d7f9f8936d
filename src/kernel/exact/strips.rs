//! The outer loop of the kernels that read or write a mask.
//!
//! They take a strip of a few vectors at a time. Slices are cut once a strip, to a length that the compiler knows,
//! so the bounds checks cost next to nothing.

use super::simd::Simd;

/// The items in a strip.
pub(super) const STRIP: usize = 256;

/// A strip's part of a mask.
pub(super) type Bits = [u8; STRIP / 8];

/// A strip in registers. Wide vectors need only the first few places.
pub(super) type Strip<S> = [<S as Simd>::Vector; STRIP / 16];

#[inline(always)]
pub(super) fn load<S: Simd>(simd: S, bytes: &[u8]) -> Strip<S> {
    let mut strip = [simd.splat(0); _];
    for lane in vectors::<S>() {
        strip[lane / S::LANES] = simd.load(&bytes[lane..]);
    }
    strip
}

/// Where the vectors of a strip start.
#[inline(always)]
pub(super) fn vectors<S: Simd>() -> impl Iterator<Item = usize> {
    (0..STRIP / S::LANES).map(|index| index * S::LANES)
}

/// The bits of the vector at `lane`.
#[inline(always)]
pub(super) fn get<S: Simd>(bits: &Bits, lane: usize) -> u64 {
    let mut word = [0; 8];
    word[..S::LANES / 8].copy_from_slice(&bits[lane / 8..][..S::LANES / 8]);
    u64::from_le_bytes(word)
}

#[inline(always)]
pub(super) fn put<S: Simd>(bits: &mut Bits, lane: usize, word: u64) {
    bits[lane / 8..][..S::LANES / 8].copy_from_slice(&word.to_le_bytes()[..S::LANES / 8]);
}

/// The bits of the vector at `lane` that are among a strip's first `len`.
#[inline(always)]
pub(super) fn live<S: Simd>(len: usize, lane: usize) -> u64 {
    // In 128 bits, since a shift by all 64 lanes would overflow.
    ((1_u128 << len.saturating_sub(lane).min(S::LANES)) - 1) as u64
}

/// The part of `mask` for the strip at item `at`. Past the mask's end, the bits are clear.
#[inline(always)]
pub(super) fn read(mask: &[u8], at: usize) -> Bits {
    #[inline(never)]
    fn last(rest: &[u8]) -> Bits {
        let mut bits = Bits::default();
        bits[..rest.len()].copy_from_slice(rest);
        bits
    }
    let rest = &mask[at / 8..];
    rest.first_chunk().copied().unwrap_or_else(|| last(rest))
}

/// Calls `strip` with each strip's first item and its bits.
#[inline(always)]
pub(super) fn reading(mask: &[u8], mut strip: impl FnMut(usize, &Bits)) {
    let (whole, rest) = mask.as_chunks();
    for (index, bits) in whole.iter().enumerate() {
        strip(index * STRIP, bits);
    }
    if !rest.is_empty() {
        strip(whole.len() * STRIP, &read(rest, 0));
    }
}

/// Calls `strip` with each strip's first item, its length and its bits, which must stay clear past that length.
#[inline(always)]
pub(super) fn writing(mask: &mut [u8], count: usize, mut strip: impl FnMut(usize, usize, &mut Bits)) {
    let (whole, rest) = mask.split_at_mut(count / STRIP * STRIP / 8);
    for (index, bits) in whole.as_chunks_mut().0.iter_mut().enumerate() {
        strip(index * STRIP, STRIP, bits);
    }
    if !rest.is_empty() {
        let mut bits = read(rest, 0);
        strip(count / STRIP * STRIP, count % STRIP, &mut bits);
        rest.copy_from_slice(&bits[..rest.len()]);
    }
}
