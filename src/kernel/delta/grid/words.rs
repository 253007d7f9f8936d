//! The grid for words of any width, which defines the result.

use super::{ESCAPE, Grid, TILE};
use crate::kernel::delta::bits::{BitReader, BitWriter, Bmi2};
use crate::kernel::word::Word;

/// A grid's numbers, as words.
#[derive(Clone, Copy)]
pub(super) struct Words<T> {
    shift: T,
    mantissa_bits: T,
    exponent: T,
}

/// A tile's words, aligned to be read 8 bytes at a time.
#[repr(align(64))]
struct Tile<T>([T; TILE]);

impl<T: Word> Tile<T> {
    /// The words in 8 bytes. Their low bits are never too many for one step of a stream.
    const GROUP: usize = 8 / size_of::<T>();

    #[inline(always)]
    fn new() -> Self {
        Self([T::ZERO; TILE])
    }

    /// The groups of 8 bytes that hold the first `len` words.
    #[inline(always)]
    fn groups(&mut self, len: usize) -> &mut [u64] {
        &mut bytemuck::cast_slice_mut(&mut self.0)[..len.div_ceil(Self::GROUP)]
    }
}

impl<T: Word> Words<T> {
    #[inline(always)]
    pub fn new(grid: Grid) -> Self {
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
        let cell = if low_count < T::of(T::BITS.into()) { significand >> low_count } else { T::ZERO };
        (cell ^ word.signs(), low_count)
    }

    #[inline(always)]
    pub fn symbol(self, base: T, word: T) -> (u8, T) {
        let (cell, low_count) = self.cell(word);
        let moved = cell.minus(self.cell(base).0);
        let fits = (moved.plus(T::of(127)) < T::of(255)) & (low_count <= self.mantissa_bits);
        let symbol = if fits { moved } else { T::of(ESCAPE.into()) };
        (symbol.into() as u8, if fits { low_count } else { T::ZERO })
    }

    /// The word in a cell, without its low bits, and their mask.
    #[inline(always)]
    fn restore(self, signed_cell: T) -> (T, T) {
        let cell = signed_cell ^ signed_cell.signs();
        let low_count = self.mantissa_bits.minus((cell | T::ONE).min(T::ONE << self.mantissa_bits).log2());
        let magnitude = (cell << low_count).plus(self.exponent.minus(T::ONE).minus(low_count) << self.mantissa_bits);
        ((magnitude << self.shift) & !T::SIGN | signed_cell & T::SIGN, self.low_mask(low_count))
    }

    #[inline(always)]
    fn low_mask(self, low_count: T) -> T {
        (T::ONE << low_count).minus(T::ONE) << self.shift
    }

    #[inline(always)]
    pub fn encode(
        self,
        bmi2: Option<Bmi2>,
        base: &[u8],
        words: &[u8],
        symbols: &mut [u8],
        stream: &mut BitWriter<'_>,
    ) -> Option<()> {
        let (mut lows, mut masks) = (Tile::<T>::new(), Tile::<T>::new());
        let tiles = T::all(base).chunks(TILE).zip(T::all(words).chunks(TILE)).zip(symbols.chunks_mut(TILE));
        for ((base, words), symbols) in tiles {
            let len = words.len().min(TILE);
            let (base, symbols) = (&base[..len], &mut symbols[..len]);
            for index in 0..len {
                let word = T::load(words[index]);
                let (symbol, low_count) = self.symbol(T::load(base[index]), word);
                symbols[index] = symbol;
                masks.0[index] = self.low_mask(low_count);
                lows.0[index] = word;
            }
            masks.0[len..].fill(T::ZERO);
            if let Some(bmi2) = bmi2 {
                stream.extract_all(bmi2, lows.groups(len), masks.groups(len))?;
                continue;
            }
            let groups = lows.0.chunks_exact(Tile::<T>::GROUP).zip(masks.0.chunks_exact(Tile::<T>::GROUP));
            for (words, masks) in groups.take(len.div_ceil(Tile::<T>::GROUP)) {
                let (mut bits, mut count) = (0, 0);
                for (&word, &mask) in words.iter().zip(masks) {
                    bits |= ((word & mask) >> self.shift).into() << count;
                    count += (mask >> self.shift).into().trailing_ones();
                }
                stream.put(bits, count)?;
            }
        }
        Some(())
    }

    #[inline(always)]
    pub fn decode(
        self,
        bmi2: Option<Bmi2>,
        base: Option<&[u8]>,
        symbols: &[u8],
        stream: &mut BitReader<'_>,
        words: &mut [u8],
    ) {
        let (mut restored, mut masks) = (Tile::<T>::new(), Tile::<T>::new());
        for (at, words) in (0..).step_by(TILE).zip(T::all_mut(words).chunks_mut(TILE)) {
            let len = words.len().min(TILE);
            let base = base.map_or(&*words, |base| &T::all(base)[at..]);
            let (base, symbols) = (&base[..len], &symbols[at..at + len]);
            // Two short loops overlap their steps better than a long one.
            for index in 0..len {
                let moved = T::of(symbols[index] as i8 as u64);
                restored.0[index] = self.cell(T::load(base[index])).0.plus(moved);
                masks.0[index] = if moved == T::of(ESCAPE as i8 as u64) { T::ZERO } else { !T::ZERO };
            }
            for index in 0..len {
                let (word, low_mask) = self.restore(restored.0[index]);
                restored.0[index] = word;
                masks.0[index] = masks.0[index] & low_mask;
            }
            masks.0[len..].fill(T::ZERO);
            if let Some(bmi2) = bmi2 {
                let groups = restored.groups(len);
                stream.deposit_all(bmi2, masks.groups(len), |index, low| groups[index] |= low);
            } else {
                let groups = restored.0.chunks_exact_mut(Tile::<T>::GROUP).zip(masks.0.chunks_exact(Tile::<T>::GROUP));
                for (words, masks) in groups.take(len.div_ceil(Tile::<T>::GROUP)) {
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
    }
}
