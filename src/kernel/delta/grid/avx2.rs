//! The grid for whole tiles of bfloat16, in AVX2.
//!
//! AVX2 cannot shift 16-bit words by different counts, nor find their highest bits. But a bfloat16 without its sign has
//! its exponent in one byte and its low bits in the other, so tables of 16 bytes and multiplications do both.

use std::arch::x86_64::*;

use super::{ESCAPE, Grid, TILE};
use crate::kernel::Level;
use crate::kernel::delta::bits::{BitReader, BitWriter, Bmi2};

/// The bytes of a tile's words.
const TILE_BYTES: usize = 2 * TILE;
/// Added to an index with saturation, this makes every index past a table look up 0.
const PAST_TABLE: u8 = 0x70;

/// A grid of bfloat16, on a CPU that can run this.
#[derive(Clone, Copy)]
pub(super) struct Kernel {
    bmi2: Bmi2,
    exponent: u8,
}

/// A byte for each word of a tile, aligned to be read in groups of 8.
type TileBytes = [u64; TILE / 8];

impl Kernel {
    pub fn new(level: Level, grid: Grid) -> Option<Self> {
        Some(Self { bmi2: Bmi2::at(level).filter(|_| grid.is_bfloat16())?, exponent: grid.exponent as u8 })
    }

    /// Returns the number of words that are done, or `None` if the stream is full.
    #[inline(always)]
    pub fn encode(self, base: &[u8], words: &[u8], symbols: &mut [u8], stream: &mut BitWriter<'_>) -> Option<usize> {
        // SAFETY: `self.bmi2` comes only from a level that has AVX2.
        unsafe { self.encode_tiles(base, words, symbols, stream) }?;
        Some(symbols.len() / TILE * TILE)
    }

    /// Returns the number of words that are done. With no `base`, `words` holds it.
    #[inline(always)]
    pub fn decode(self, base: Option<&[u8]>, symbols: &[u8], stream: &mut BitReader<'_>, words: &mut [u8]) -> usize {
        // SAFETY: `self.bmi2` comes only from a level that has AVX2.
        unsafe { self.decode_tiles(base, symbols, stream, words) };
        symbols.len() / TILE * TILE
    }

    #[target_feature(enable = "avx2,bmi2,popcnt")]
    fn encode_tiles(self, base: &[u8], words: &[u8], symbols: &mut [u8], stream: &mut BitWriter<'_>) -> Option<()> {
        let (mut lows, mut masks): (TileBytes, TileBytes) = ([0; _], [0; _]);
        let low_masks = table([0, 1, 3, 7, 15, 31, 63, 127]);
        let tiles = base.as_chunks::<TILE_BYTES>().0.iter().zip(words.as_chunks::<TILE_BYTES>().0);
        for ((base, words), symbols) in tiles.zip(symbols.as_chunks_mut::<TILE>().0) {
            for at in (0..TILE).step_by(32) {
                let half = |at: usize| {
                    let word = load(&words[2 * at..]);
                    let (cell, low_count) = self.cell(word);
                    let moved = _mm256_sub_epi16(cell, self.cell(load(&base[2 * at..])).0);
                    // 1 to 255 if the symbol fits. Otherwise 0 or less, which packing makes 0.
                    let lifted = _mm256_add_epi16(moved, words_of(128));
                    let lifted = _mm256_and_si256(lifted, _mm256_cmpgt_epi16(words_of(256), lifted));
                    [lifted, _mm256_srli_epi16::<8>(low_count), _mm256_and_si256(word, words_of(0x7F))]
                };
                let (first, second) = (half(at), half(at + 16));
                let (lifted, low_count) = (pack(first[0], second[0]), pack(first[1], second[1]));
                let has_cell = _mm256_cmpeq_epi8(_mm256_min_epu8(low_count, bytes_of(7)), low_count);
                let lifted = _mm256_and_si256(lifted, has_cell);
                let escapes = _mm256_cmpeq_epi8(lifted, bytes_of(0));
                let mask = _mm256_andnot_si256(escapes, _mm256_shuffle_epi8(low_masks, low_count));
                store(_mm256_xor_si256(lifted, bytes_of(ESCAPE)), &mut symbols[at..]);
                store(mask, &mut bytemuck::bytes_of_mut(&mut masks)[at..]);
                store(pack(first[2], second[2]), &mut bytemuck::bytes_of_mut(&mut lows)[at..]);
            }
            stream.extract_all(self.bmi2, &lows, &masks)?;
        }
        Some(())
    }

    #[target_feature(enable = "avx2,bmi2,popcnt")]
    fn decode_tiles(self, base: Option<&[u8]>, symbols: &[u8], stream: &mut BitReader<'_>, words: &mut [u8]) {
        let (mut lows, mut masks): (TileBytes, TileBytes) = ([0; _], [0; _]);
        let mut restored = [_mm256_setzero_si256(); TILE / 16];
        // The low bits of a cell below 128, by its high nibble or, if that is 0, by its low one.
        let by_high_nibble = table([0, 3, 2, 2, 1, 1, 1, 1]);
        let by_low_nibble = _mm256_broadcastsi128_si256(_mm_setr_epi8(7, 7, 6, 6, 5, 5, 5, 5, 4, 4, 4, 4, 4, 4, 4, 4));
        let cell_sizes = table([1, 2, 4, 8, 16, 32, 64, 128]);
        let zero = _mm256_setzero_si256();
        let tiles = words.as_chunks_mut::<TILE_BYTES>().0.iter_mut().zip(symbols.as_chunks::<TILE>().0);
        for (index, (words, symbols)) in tiles.enumerate() {
            let base = base.map_or(&*words, |base| &base.as_chunks().0[index]);
            // Two short loops overlap their steps better than a long one.
            for (at, signed_cell) in (0..TILE).step_by(16).zip(&mut restored) {
                let moved = _mm256_cvtepi8_epi16(load_half(&symbols[at..]));
                *signed_cell = _mm256_add_epi16(self.cell(load(&base[2 * at..])).0, moved);
            }
            for (at, restored) in (0..TILE).step_by(32).zip(restored.as_chunks_mut::<2>().0) {
                let cells = [without_sign(restored[0]), without_sign(restored[1])];
                // Packing and unpacking both work within the halves of a vector, so they undo each other.
                let small = _mm256_packus_epi16(cells[0], cells[1]);
                let high_nibble = _mm256_and_si256(_mm256_srli_epi16::<4>(small), bytes_of(0xF));
                let low_count = _mm256_or_si256(
                    _mm256_shuffle_epi8(by_high_nibble, high_nibble),
                    _mm256_shuffle_epi8(by_low_nibble, _mm256_adds_epu8(small, bytes_of(PAST_TABLE))),
                );
                let size = _mm256_shuffle_epi8(cell_sizes, low_count);
                let sizes = [_mm256_unpacklo_epi8(size, zero), _mm256_unpackhi_epi8(size, zero)];
                let low_counts = [_mm256_unpacklo_epi8(low_count, zero), _mm256_unpackhi_epi8(low_count, zero)];
                for half in 0..2 {
                    let exponent = _mm256_sub_epi16(words_of(u16::from(self.exponent) - 1), low_counts[half]);
                    let magnitude = _mm256_add_epi16(
                        _mm256_mullo_epi16(cells[half], sizes[half]),
                        _mm256_slli_epi16::<7>(exponent),
                    );
                    let sign = _mm256_and_si256(restored[half], words_of(0x8000));
                    restored[half] = _mm256_or_si256(sign, _mm256_and_si256(magnitude, words_of(0x7FFF)));
                }
                let mask = _mm256_permute4x64_epi64::<0xD8>(_mm256_sub_epi8(size, bytes_of(1)));
                let escapes = _mm256_cmpeq_epi8(load(&symbols[at..]), bytes_of(ESCAPE));
                store(_mm256_andnot_si256(escapes, mask), &mut bytemuck::bytes_of_mut(&mut masks)[at..]);
            }
            stream.deposit_all(self.bmi2, &masks, |index, low| lows[index] = low);
            for (at, &restored) in (0..TILE).step_by(16).zip(&restored) {
                let low = _mm256_cvtepu8_epi16(load_half(&bytemuck::bytes_of(&lows)[at..]));
                store(_mm256_or_si256(restored, low), &mut words[2 * at..]);
            }
        }
    }

    /// Each word's cell, and in its high byte the number of its bits below the step.
    #[inline]
    #[target_feature(enable = "avx2")]
    fn cell(self, words: __m256i) -> (__m256i, __m256i) {
        let exponent = u16::from(self.exponent) << 8;
        let doubled = _mm256_add_epi16(words, words);
        let low_count = _mm256_subs_epu8(words_of(exponent), doubled);
        let significand = _mm256_add_epi16(_mm256_sub_epi16(doubled, words_of(exponent - 0x100)), low_count);
        // The high half of the product with 2^(15 - n) is the doubled significand over 2^(n + 1).
        let index = _mm256_adds_epu8(low_count, words_of(u16::from_be_bytes([PAST_TABLE, 0x80])));
        let factor = _mm256_shuffle_epi8(table([128, 64, 32, 16, 8, 4, 2, 1]), index);
        (_mm256_xor_si256(_mm256_mulhi_epu16(significand, factor), _mm256_srai_epi16::<15>(words)), low_count)
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn without_sign(cells: __m256i) -> __m256i {
    _mm256_xor_si256(cells, _mm256_srai_epi16::<15>(cells))
}

/// The words of two vectors as bytes, in order and with saturation.
#[inline]
#[target_feature(enable = "avx2")]
fn pack(first: __m256i, second: __m256i) -> __m256i {
    _mm256_permute4x64_epi64::<0xD8>(_mm256_packus_epi16(first, second))
}

/// A table for a shuffle, whose other 8 bytes are 0.
#[inline]
#[target_feature(enable = "avx2")]
fn table(bytes: [u8; 8]) -> __m256i {
    _mm256_broadcastsi128_si256(_mm_set_epi64x(0, i64::from_le_bytes(bytes)))
}

#[inline]
#[target_feature(enable = "avx2")]
fn bytes_of(byte: u8) -> __m256i {
    _mm256_set1_epi8(byte as i8)
}

#[inline]
#[target_feature(enable = "avx2")]
fn words_of(word: u16) -> __m256i {
    _mm256_set1_epi16(word as i16)
}

#[inline(always)]
fn load(from: &[u8]) -> __m256i {
    bytemuck::pod_read_unaligned(&from[..32])
}

#[inline(always)]
fn load_half(from: &[u8]) -> __m128i {
    bytemuck::pod_read_unaligned(&from[..16])
}

#[inline(always)]
fn store(vector: __m256i, to: &mut [u8]) {
    to[..32].copy_from_slice(bytemuck::bytes_of(&vector));
}
