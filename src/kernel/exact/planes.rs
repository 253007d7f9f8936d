//! Splits words into byte planes, and joins them again.
//!
//! With `gather_exponent`, the top two bytes `seeeeeee emmmmmmm` of each word become `eeeeeeee smmmmmmm`.

use super::simd::{MAX_LANES, Simd, dispatch};
use super::{Run, with_width};
use crate::kernel::Level;
use crate::kernel::stream::Fence;

/// The most bytes in a word.
pub(crate) const MAX_WIDTH: usize = 8;

/// Writes byte `i` of each word to `planes[i]`. They need no padding.
pub(crate) fn split(level: Level, words: &[u8], gather_exponent: bool, planes: &mut [&mut [u8]]) {
    #[inline(always)]
    fn step<S: Simd, const W: usize>(simd: S, words: &[u8], gather: bool) -> [S::Vector; W] {
        let mut vectors = [simd.splat(0); W];
        for (index, vector) in vectors.iter_mut().enumerate() {
            *vector = simd.load(&words[index * S::LANES..]);
        }
        // Each round parts the even bytes from the odd ones, which sorts them by one more bit of their place in a word.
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
        vectors
    }
    #[inline(always)]
    fn lanes<S: Simd, const W: usize>(simd: S, words: &[u8], gather: bool, planes: &mut [&mut [u8]]) {
        let count = words.len() / W;
        let mut planes = planes.iter_mut();
        let mut planes: [&mut [u8]; W] = std::array::from_fn(|_| &mut planes.next().expect("a plane a byte")[..count]);
        let whole = words.chunks_exact(W * S::LANES);
        let (rest, mut at) = (whole.remainder(), 0);
        for words in whole {
            for (vector, plane) in step::<S, W>(simd, words, gather).into_iter().zip(&mut planes) {
                simd.store(vector, &mut plane[at..]);
            }
            at += S::LANES;
        }
        if !rest.is_empty() {
            let mut padded = [0; MAX_WIDTH * MAX_LANES];
            padded[..rest.len()].copy_from_slice(rest);
            for (vector, plane) in step::<S, W>(simd, &padded, gather).into_iter().zip(&mut planes) {
                simd.store(vector, &mut padded);
                plane[at..].copy_from_slice(&padded[..count - at]);
            }
        }
    }
    with_width!(planes.len(), W => dispatch!(level, simd => lanes::<_, W>(simd, words, gather_exponent, planes)))
}

/// Undoes [`split`].
pub(crate) fn join(level: Level, planes: &[Run<'_>], gather_exponent: bool, words: &mut [u8]) {
    with_width!(planes.len(), W => {
        let joiner = Joiner::<W>::new(planes, gather_exponent);
        dispatch!(level, simd => joiner.store(simd, 0, words))
    })
}

/// [`join`], with stores that bypass the cache.
pub(crate) fn join_streaming(level: Level, planes: &[Run<'_>], gather_exponent: bool, words: &mut [u8]) {
    with_width!(planes.len(), W => {
        let joiner = Joiner::<W>::new(planes, gather_exponent);
        dispatch!(level, simd => joiner.stream(simd, words))
    })
}

#[derive(Clone, Copy)]
struct Joiner<'a, const W: usize> {
    planes: [Run<'a>; W],
    gather_exponent: bool,
}

impl<'a, const W: usize> Joiner<'a, W> {
    fn new(planes: &[Run<'a>], gather_exponent: bool) -> Self {
        Self { planes: std::array::from_fn(|index| planes[index]), gather_exponent }
    }

    /// Writes the words from `at` on.
    #[inline(always)]
    fn store<S: Simd>(self, simd: S, mut at: usize, words: &mut [u8]) {
        let mut whole = words.chunks_exact_mut(W * S::LANES);
        for words in &mut whole {
            for (index, vector) in self.vectors(simd, at, S::LANES).into_iter().enumerate() {
                simd.store(vector, &mut words[index * S::LANES..]);
            }
            at += S::LANES;
        }
        let rest = whole.into_remainder();
        if !rest.is_empty() {
            let mut padded = [0; MAX_WIDTH * MAX_LANES];
            for (index, vector) in self.vectors(simd, at, rest.len() / W).into_iter().enumerate() {
                simd.store(vector, &mut padded[index * S::LANES..]);
            }
            rest.copy_from_slice(&padded[..rest.len()]);
        }
    }

    #[inline(always)]
    fn stream<S: Simd>(self, simd: S, words: &mut [u8]) {
        // Cache lines can only be streamed if they start at a word.
        let to_line = words.as_ptr().addr().wrapping_neg() % MAX_LANES;
        let head = if to_line.is_multiple_of(W) { to_line.min(words.len()) } else { words.len() };
        let (head, rest) = words.split_at_mut(head);
        let (mut at, mut whole, _fence) = (head.len() / W, rest.chunks_exact_mut(W * S::LANES), Fence);
        for words in &mut whole {
            for (index, vector) in self.vectors(simd, at, S::LANES).into_iter().enumerate() {
                // SAFETY: `rest` starts on a cache line, and nothing else can reach these bytes until the fence.
                unsafe { simd.stream(vector, &mut words[index * S::LANES..]) };
            }
            at += S::LANES;
        }
        for (at, words) in [(0, head), (at, whole.into_remainder())] {
            self.store(simd, at, words);
        }
    }

    /// The `len` words from `at` on. `len` is at most a vector's lanes.
    #[inline(always)]
    fn vectors<S: Simd>(&self, simd: S, at: usize, len: usize) -> [S::Vector; W] {
        let mut vectors = [simd.splat(0); W];
        for (vector, plane) in vectors.iter_mut().zip(&self.planes) {
            *vector = match plane.cut(at, len) {
                Run::Constant(byte) => simd.splat(byte),
                Run::Bytes(bytes) if len == S::LANES => simd.load(bytes),
                Run::Bytes(bytes) => {
                    let mut padded = [0; MAX_LANES];
                    padded[..len].copy_from_slice(bytes);
                    simd.load(&padded)
                }
            };
        }
        if let (true, [.., next, top]) = (self.gather_exponent, vectors.as_mut_slice()) {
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
}
