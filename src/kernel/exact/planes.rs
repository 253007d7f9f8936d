//! Splits words into byte planes, and joins them again.
//!
//! With `gather_exponent`, the top two bytes `seeeeeee emmmmmmm` of each word become `eeeeeeee smmmmmmm`.

use super::simd::{Simd, dispatch};
use super::{PADDING, Run, with_width};
use crate::kernel::Level;

/// The most bytes in a word.
pub(crate) const MAX_WIDTH: usize = 8;

/// Writes byte `i` of each word to `planes[i]`. The planes are padded.
pub(crate) fn split(level: Level, words: &[u8], gather_exponent: bool, planes: &mut [&mut [u8]]) {
    #[inline(always)]
    fn step<S: Simd, const W: usize>(simd: S, words: &[u8], gather: bool, planes: &mut [&mut [u8]], at: usize) {
        let mut vectors = [simd.splat(0); W];
        for (index, vector) in vectors.iter_mut().enumerate() {
            *vector = simd.load(&words[index * S::LANES..]);
        }
        for _ in 0..W.ilog2() {
            let before = vectors;
            for pair in 0..W / 2 {
                [vectors[pair], vectors[W / 2 + pair]] = simd.unzip(before[2 * pair], before[2 * pair + 1]);
            }
        }
        if let (true, [.., next, top]) = (gather, vectors.as_mut_slice()) {
            (*top, *next) =
                (simd.mix(0xFE, simd.add(*top, *top), simd.shift_down(*next, 7)), simd.mix(0x80, *top, *next));
        }
        for index in 0..W {
            simd.store(vectors[index], &mut planes[index][at..]);
        }
    }
    #[inline(always)]
    fn lanes<S: Simd, const W: usize>(simd: S, words: &[u8], gather: bool, planes: &mut [&mut [u8]]) {
        let whole = words.chunks_exact(W * S::LANES);
        let (rest, mut at) = (whole.remainder(), 0);
        for words in whole {
            step::<S, W>(simd, words, gather, planes, at);
            at += S::LANES;
        }
        if !rest.is_empty() {
            let mut padded = [0; MAX_WIDTH * PADDING];
            padded[..rest.len()].copy_from_slice(rest);
            step::<S, W>(simd, &padded, gather, planes, at);
        }
    }
    with_width!(planes.len(), W => dispatch!(level, simd => lanes::<_, W>(simd, words, gather_exponent, planes)))
}

/// Undoes [`split`]. These planes need no padding.
pub(crate) fn join(level: Level, planes: &[Run<'_>], gather_exponent: bool, words: &mut [u8]) {
    /// The `len` words from `at` on. `len` is at most a vector's lanes.
    #[inline(always)]
    fn step<S: Simd, const W: usize>(
        simd: S,
        planes: &[Run<'_>; W],
        gather: bool,
        at: usize,
        len: usize,
    ) -> [S::Vector; W] {
        let mut vectors = [simd.splat(0); W];
        for index in 0..W {
            vectors[index] = match planes[index] {
                Run::Constant(byte) => simd.splat(byte),
                Run::Bytes(bytes) if len == S::LANES => simd.load(&bytes[at..at + len]),
                Run::Bytes(bytes) => {
                    let mut padded = [0; PADDING];
                    padded[..len].copy_from_slice(&bytes[at..at + len]);
                    simd.load(&padded)
                }
            };
        }
        if let (true, [.., next, top]) = (gather, vectors.as_mut_slice()) {
            (*top, *next) =
                (simd.mix(0x80, *next, simd.shift_down(*top, 1)), simd.mix(0x80, simd.shift_up(*top, 7), *next));
        }
        for _ in 0..W.ilog2() {
            let before = vectors;
            for pair in 0..W / 2 {
                [vectors[2 * pair], vectors[2 * pair + 1]] = simd.zip(before[pair], before[W / 2 + pair]);
            }
        }
        vectors
    }
    #[inline(always)]
    fn store<S: Simd, const W: usize>(simd: S, vectors: [S::Vector; W], words: &mut [u8]) {
        for index in 0..W {
            simd.store(vectors[index], &mut words[index * S::LANES..]);
        }
    }
    #[inline(always)]
    fn lanes<S: Simd, const W: usize>(simd: S, planes: &[Run<'_>], gather: bool, words: &mut [u8]) {
        let planes: [Run<'_>; W] = std::array::from_fn(|index| planes[index]);
        let (mut whole, mut at) = (words.chunks_exact_mut(W * S::LANES), 0);
        for words in &mut whole {
            store(simd, step(simd, &planes, gather, at, S::LANES), words);
            at += S::LANES;
        }
        let rest = whole.into_remainder();
        if !rest.is_empty() {
            let mut padded = [0; MAX_WIDTH * PADDING];
            store(simd, step(simd, &planes, gather, at, rest.len() / W), &mut padded);
            rest.copy_from_slice(&padded[..rest.len()]);
        }
    }
    with_width!(planes.len(), W => dispatch!(level, simd => lanes::<_, W>(simd, planes, gather_exponent, words)))
}
