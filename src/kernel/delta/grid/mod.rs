//! Differences of floats, counted in the cells of a grid.
//!
//! An update has about the same size everywhere, so in last places it is large where the base is small. On a grid of
//! even steps it is not. A float is its cell, and the *low bits* of its mantissa that lie within the cell. Where floats
//! are further apart than a step, each is a cell of its own.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod words;

use super::bits::{BitReader, BitWriter, Bmi2};
use super::widen;
use crate::kernel::Level;
use crate::kernel::exact::simd::dispatch;
use crate::kernel::word::{Word, with_word};
use words::Words;

/// The symbol of a word that is stored whole: it moved too far, or it is within a step of zero.
pub(crate) const ESCAPE: u8 = 0x80;
/// The words that are worked on at a time, in the first-level cache.
const TILE: usize = 256;

#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub width: usize,
    /// The low bits that are dropped.
    pub shift: u32,
    /// The mantissa's other bits.
    pub mantissa_bits: u32,
    /// The exponent field, 1 or more, of the floats that are one step apart.
    pub exponent: u32,
}

/// Evaluates `$body` with `$words` bound to the grid's [`Words`]. Plain float32 gets a copy with its numbers known.
macro_rules! with_words {
    ($grid:expr, $level:expr, $words:ident => $body:expr) => {
        match $grid {
            Grid { width: 4, shift: 0, mantissa_bits: 23, exponent } => dispatch!($level, _ => {
                let $words = Words::<u32>::new(Grid { width: 4, shift: 0, mantissa_bits: 23, exponent });
                $body
            }),
            grid => with_word!(grid.width, T => dispatch!($level, _ => {
                let $words = Words::<T>::new(grid);
                $body
            })),
        }
    };
}

impl Grid {
    /// One word's symbol, and the number of its low bits.
    #[inline]
    pub(crate) fn symbol(self, base: u64, word: u64) -> (u8, u32) {
        with_word!(self.width, T => {
            let (symbol, low_count) = Words::<T>::new(self).symbol(T::of(base), T::of(word));
            (symbol, widen(low_count) as u32)
        })
    }

    /// Writes a symbol for each word, and its low bits to `stream`. Returns the stream's length, unless it does not fit.
    pub(crate) fn encode(
        self,
        level: Level,
        base: &[u8],
        words: &[u8],
        symbols: &mut [u8],
        stream: &mut [u8],
    ) -> Option<usize> {
        let (done, mut stream) = self.encode_vectors(level, base, words, symbols, stream)?;
        let (bmi2, at, rest) = (Bmi2::at(level), done * self.width, &mut stream);
        with_words!(self, level, kernel => kernel.encode(bmi2, &base[at..], &words[at..], &mut symbols[done..], rest))?;
        Some(stream.bit_count().div_ceil(8))
    }

    /// Undoes [`encode`](Self::encode), but for the words that escape. With no `base`, `words` holds it. Returns the
    /// number of bits that it needed of the stream.
    pub(crate) fn decode(
        self,
        level: Level,
        base: Option<&[u8]>,
        symbols: &[u8],
        stream: &[u8],
        words: &mut [u8],
    ) -> usize {
        let mut stream = BitReader::new(stream);
        let done = self.decode_vectors(level, base, symbols, &mut stream, words);
        let (bmi2, at, rest) = (Bmi2::at(level), done * self.width, &mut stream);
        let base = base.map(|base| &base[at..]);
        with_words!(self, level, kernel => kernel.decode(bmi2, base, &symbols[done..], rest, &mut words[at..]));
        stream.position()
    }

    /// Encodes the first words, if a kernel is written for this CPU and type. Returns their number, and the stream.
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    fn encode_vectors<'a>(
        self,
        level: Level,
        base: &[u8],
        words: &[u8],
        symbols: &mut [u8],
        room: &'a mut [u8],
    ) -> Option<(usize, BitWriter<'a>)> {
        #[cfg(target_arch = "x86_64")]
        if let Some(kernel) = avx512::Kernel::new(level, self) {
            return Some(kernel.encode(base, words, symbols, room));
        } else if let Some(kernel) = avx2::Kernel::new(level, self) {
            let mut stream = BitWriter::new(room);
            return kernel.encode(base, words, symbols, &mut stream).map(|done| (done, stream));
        }
        Some((0, BitWriter::new(room)))
    }

    /// Undoes [`encode_vectors`](Self::encode_vectors).
    #[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
    fn decode_vectors(
        self,
        level: Level,
        base: Option<&[u8]>,
        symbols: &[u8],
        stream: &mut BitReader<'_>,
        words: &mut [u8],
    ) -> usize {
        #[cfg(target_arch = "x86_64")]
        if let Some(kernel) = avx512::Kernel::new(level, self) {
            return kernel.decode(base, symbols, stream, words);
        } else if let Some(kernel) = avx2::Kernel::new(level, self) {
            return kernel.decode(base, symbols, stream, words);
        }
        0
    }

    #[cfg(target_arch = "x86_64")]
    fn is_bfloat16(self) -> bool {
        (self.width, self.shift, self.mantissa_bits) == (2, 0, 7)
    }
}
