//! Differences of floats, counted in the cells of a grid.
//!
//! An update has about the same size everywhere, so in last places it is large where the base is small. On a grid of
//! even steps it is not. A float is its cell, and the *low bits* of its mantissa that lie within the cell. Where floats
//! are further apart than a step, each is a cell of its own.

use super::bits::{BitReader, BitWriter, Bmi2};
use super::widen;
use super::word::{Word, with_word};
use crate::kernel::Level;
use crate::kernel::exact::simd::dispatch;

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

impl Grid {
    /// One word's symbol, and the number of its low bits.
    #[inline]
    pub(crate) fn symbol(self, base: u64, word: u64) -> (u8, u32) {
        with_word!(self.width, T => {
            let (symbol, low_count) = Typed::<T>::new(self).symbol(T::of(base), T::of(word));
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
        let bmi2 = Bmi2::at(level);
        with_word!(self.width, T => {
            dispatch!(level, _ => Typed::<T>::new(self).encode(bmi2, base, words, symbols, stream))
        })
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
        let bmi2 = Bmi2::at(level);
        with_word!(self.width, T => {
            dispatch!(level, _ => Typed::<T>::new(self).decode(bmi2, base, symbols, stream, words))
        })
    }
}

#[derive(Clone, Copy)]
struct Typed<T> {
    shift: T,
    mantissa_bits: T,
    exponent: T,
}

/// A tile's words, aligned to be read 8 bytes at a time.
#[repr(align(64))]
struct Tile<T>([T; TILE]);

impl<T: Word> Tile<T> {
    #[inline(always)]
    fn new() -> Self {
        Self([T::ZERO; TILE])
    }

    /// The groups of 8 bytes that hold the first `len` words.
    #[inline(always)]
    fn groups(&mut self, len: usize) -> &mut [u64] {
        &mut bytemuck::cast_slice_mut(&mut self.0)[..(len * size_of::<T>()).div_ceil(8)]
    }
}

impl<T: Word> Typed<T> {
    #[inline(always)]
    fn new(grid: Grid) -> Self {
        let of = |number: u32| T::of(number.into());
        Self { shift: of(grid.shift), mantissa_bits: of(grid.mantissa_bits), exponent: of(grid.exponent) }
    }

    /// A word's cell, which is negative if the word is, and the number of its bits below the step.
    #[inline(always)]
    fn cell(self, word: T) -> (T, T) {
        let magnitude = (word & !T::SIGN) >> self.shift;
        let exponent = (magnitude >> self.mantissa_bits).min(self.exponent);
        let low_count = self.exponent.minus(exponent);
        let significand = magnitude.minus(exponent.minus(T::ONE) << self.mantissa_bits);
        let cell = significand >> low_count.min(T::of((T::BITS - 1).into()));
        (cell ^ word.signs(), low_count)
    }

    #[inline(always)]
    fn symbol(self, base: T, word: T) -> (u8, T) {
        let (cell, low_count) = self.cell(word);
        let moved = cell.minus(self.cell(base).0);
        let fits = (moved.plus(T::of(127)) < T::of(255)) & (low_count <= self.mantissa_bits);
        let symbol = if fits { moved } else { T::of(ESCAPE.into()) };
        (symbol.into() as u8, if fits { low_count } else { T::ZERO })
    }

    /// The word without its low bits, and their mask.
    #[inline(always)]
    fn restore(self, base: T, symbol: u8) -> (T, T) {
        let moved = T::of(symbol as i8 as u64);
        let signed_cell = self.cell(base).0.plus(moved);
        let cell = signed_cell ^ signed_cell.signs();
        let low_count = self.mantissa_bits.minus((cell | T::ONE).min(T::ONE << self.mantissa_bits).log2());
        let cell_size = T::ONE << low_count;
        let magnitude = cell.times(cell_size).plus(self.exponent.minus(T::ONE).minus(low_count) << self.mantissa_bits);
        let word = (magnitude << self.shift) & !T::SIGN | signed_cell & T::SIGN;
        let low_mask = cell_size.minus(T::ONE) << self.shift;
        (word, if moved == T::of(ESCAPE as i8 as u64) { T::ZERO } else { low_mask })
    }

    #[inline(always)]
    fn encode(
        self,
        bmi2: Option<Bmi2>,
        base: &[u8],
        words: &[u8],
        symbols: &mut [u8],
        stream: &mut [u8],
    ) -> Option<usize> {
        let (mut lows, mut masks) = (Tile::<T>::new(), Tile::<T>::new());
        let mut stream = BitWriter::new(stream);
        let tiles = T::all(base).chunks(TILE).zip(T::all(words).chunks(TILE)).zip(symbols.chunks_mut(TILE));
        for ((base, words), symbols) in tiles {
            let len = words.len().min(TILE);
            let (base, symbols) = (&base[..len], &mut symbols[..len]);
            for index in 0..len {
                let word = T::load(words[index]);
                let (symbol, low_count) = self.symbol(T::load(base[index]), word);
                symbols[index] = symbol;
                masks.0[index] = (T::ONE << low_count).minus(T::ONE) << self.shift;
                lows.0[index] = word;
            }
            masks.0[len..].fill(T::ZERO);
            if let Some(bmi2) = bmi2 {
                for (&group, &mask) in lows.groups(len).iter().zip(&*masks.groups(len)) {
                    stream.put(bmi2.extract(group, mask), mask.count_ones())?;
                }
                continue;
            }
            for (words, masks) in lows.0.chunks_exact(8 / size_of::<T>()).zip(masks.0[..len].chunks(8 / size_of::<T>()))
            {
                let (mut bits, mut count) = (0, 0);
                for (&word, &mask) in words.iter().zip(masks) {
                    bits |= ((word & mask) >> self.shift).into() << count;
                    count += (mask >> self.shift).into().trailing_ones();
                }
                stream.put(bits, count)?;
            }
        }
        Some(stream.bit_count().div_ceil(8))
    }

    #[inline(always)]
    fn decode(self, bmi2: Option<Bmi2>, base: Option<&[u8]>, symbols: &[u8], stream: &[u8], words: &mut [u8]) -> usize {
        let (mut restored, mut masks) = (Tile::<T>::new(), Tile::<T>::new());
        let mut stream = BitReader::new(stream);
        for (at, words) in (0..).step_by(TILE).zip(T::all_mut(words).chunks_mut(TILE)) {
            let len = words.len().min(TILE);
            let base = base.map_or(&*words, |base| &T::all(base)[at..]);
            let (base, symbols) = (&base[..len], &symbols[at..at + len]);
            for index in 0..len {
                (restored.0[index], masks.0[index]) = self.restore(T::load(base[index]), symbols[index]);
            }
            masks.0[len..].fill(T::ZERO);
            if let Some(bmi2) = bmi2 {
                for (group, &mask) in restored.groups(len).iter_mut().zip(&*masks.groups(len)) {
                    *group |= bmi2.deposit(stream.peek(), mask);
                    stream.skip(mask.count_ones());
                }
            } else {
                let groups = restored.0.chunks_exact_mut(8 / size_of::<T>());
                for (words, masks) in groups.zip(masks.0[..len].chunks(8 / size_of::<T>())) {
                    let (bits, mut count) = (stream.peek(), 0);
                    for (word, &mask) in words.iter_mut().zip(masks) {
                        *word = *word | (T::of(bits >> count) << self.shift) & mask;
                        count += (mask >> self.shift).into().trailing_ones();
                    }
                    stream.skip(count);
                }
            }
            words.copy_from_slice(bytemuck::cast_slice(&restored.0[..len]));
        }
        stream.position()
    }
}
