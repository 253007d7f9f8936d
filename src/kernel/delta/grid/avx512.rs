//! The grid for whole vectors of bfloat16 and of float32, in AVX-512. The steps are those of [`Words`](super::Words).

use std::arch::x86_64::*;

use bytemuck::{cast, pod_read_unaligned};

use super::{ESCAPE, Grid};
use crate::kernel::delta::bits::avx512::{FieldWriter, VECTOR, load, to_bytes};
use crate::kernel::delta::bits::{BitReader, BitWriter};
use crate::kernel::{Isa, Level};

const BFLOAT16_MANTISSA_BITS: u32 = 7;

/// A grid that has a kernel here, on a CPU that can run it.
#[derive(Clone, Copy)]
pub(super) struct Kernel(Grid);

impl Kernel {
    pub fn new(level: Level, grid: Grid) -> Option<Self> {
        (level.isa() == Isa::Avx512 && (grid.width == 4 || grid.is_bfloat16())).then_some(Self(grid))
    }

    /// Starts the stream in `room`. Returns the number of words that are done, and the stream to go on with.
    pub fn encode<'a>(
        self,
        base: &[u8],
        words: &[u8],
        symbols: &mut [u8],
        room: &'a mut [u8],
    ) -> (usize, BitWriter<'a>) {
        // SAFETY: `self` comes only from a level that has these instructions.
        unsafe {
            match self.0.width {
                2 => encode_bfloat16(self.0.exponent, base, words, symbols, room),
                _ => encode_float32(self.0, base, words, symbols, room),
            }
        }
    }

    /// Returns the number of words that are done. With no `base`, `words` holds it.
    pub fn decode(self, base: Option<&[u8]>, symbols: &[u8], stream: &mut BitReader<'_>, words: &mut [u8]) -> usize {
        // SAFETY: `self` comes only from a level that has these instructions.
        unsafe {
            match self.0.width {
                2 => decode_bfloat16(self.0.exponent, base, symbols, stream, words),
                _ => decode_float32(self.0, base, symbols, stream, words),
            }
        }
    }
}

/// Each float32's cell, the number of its bits below the step, and its magnitude.
#[inline]
#[target_feature(enable = "avx512f")]
fn cell_of_float32(grid: Grid, words: __m512i) -> [__m512i; 3] {
    let (exponent, mantissa_bits) = (splat32(grid.exponent), splat32(grid.mantissa_bits));
    let magnitude = _mm512_srlv_epi32(_mm512_and_si512(words, splat32(u32::MAX >> 1)), splat32(grid.shift));
    let own_exponent = _mm512_min_epu32(_mm512_srlv_epi32(magnitude, mantissa_bits), exponent);
    let low_count = _mm512_sub_epi32(exponent, own_exponent);
    let binade = _mm512_sllv_epi32(_mm512_sub_epi32(own_exponent, splat32(1)), mantissa_bits);
    let cell = _mm512_srlv_epi32(_mm512_sub_epi32(magnitude, binade), low_count);
    [_mm512_xor_si512(cell, _mm512_srai_epi32::<31>(words)), low_count, magnitude]
}

#[target_feature(enable = "avx512f,avx512bw,avx512vbmi2")]
fn encode_float32<'a>(
    grid: Grid,
    base: &[u8],
    words: &[u8],
    symbols: &mut [u8],
    room: &'a mut [u8],
) -> (usize, BitWriter<'a>) {
    let (mut stream, mut done) = (FieldWriter::new(room), 0);
    let vectors = base.as_chunks::<VECTOR>().0.iter().zip(words.as_chunks::<VECTOR>().0);
    for ((&base, &words), symbols) in vectors.zip(symbols.as_chunks_mut::<16>().0) {
        if !stream.has_room() {
            break;
        }
        let [cell, low_count, magnitude] = cell_of_float32(grid, load(&words));
        let moved = _mm512_sub_epi32(cell, cell_of_float32(grid, load(&base))[0]);
        let is_near = _mm512_cmplt_epu32_mask(_mm512_add_epi32(moved, splat32(127)), splat32(255));
        let fits = _mm512_mask_cmple_epu32_mask(is_near, low_count, splat32(grid.mantissa_bits));
        *symbols = cast(_mm512_mask_cvtepi32_epi8(_mm_set1_epi8(ESCAPE as i8), fits, moved));
        let low_count = _mm512_maskz_mov_epi32(fits, low_count);
        let low = _mm512_andnot_si512(_mm512_sllv_epi32(splat32(u32::MAX), low_count), magnitude);
        let (fields, counts) = join_halves(low, low_count);
        stream.put(fields, counts);
        done += symbols.len();
    }
    (done, stream.finish())
}

#[target_feature(enable = "avx512f,avx512bw,avx512cd,avx512vbmi")]
fn decode_float32(
    grid: Grid,
    base: Option<&[u8]>,
    symbols: &[u8],
    stream: &mut BitReader<'_>,
    words: &mut [u8],
) -> usize {
    let (symbols, mantissa_bits) = (symbols.as_chunks::<16>().0, splat32(grid.mantissa_bits));
    // A copy stays in registers.
    let mut reader = stream.clone();
    for (index, (words, &symbols)) in words.as_chunks_mut::<VECTOR>().0.iter_mut().zip(symbols).enumerate() {
        let base = base.map_or(*words, |base| base.as_chunks().0[index]);
        let moved = _mm512_cvtepi8_epi32(cast(symbols));
        let signed_cell = _mm512_add_epi32(cell_of_float32(grid, load(&base))[0], moved);
        let cell = _mm512_xor_si512(signed_cell, _mm512_srai_epi32::<31>(signed_cell));
        let zeros = _mm512_lzcnt_epi32(_mm512_or_si512(cell, splat32(1)));
        let fits = _mm512_cmpneq_epi32_mask(moved, _mm512_set1_epi32((ESCAPE as i8).into()));
        let low_count = _mm512_sub_epi32(zeros, splat32(31 - grid.mantissa_bits));
        let low_count = _mm512_maskz_max_epi32(fits, low_count, splat32(0));

        let first_count = _mm512_maskz_mov_epi32(0x5555, low_count);
        let fields = reader.take_fields(_mm512_add_epi64(first_count, _mm512_srli_epi64::<32>(low_count)));
        let second = _mm512_slli_epi64::<32>(_mm512_srlv_epi64(fields, first_count));
        let low = _mm512_mask_mov_epi32(second, 0x5555, fields);
        let low = _mm512_andnot_si512(_mm512_sllv_epi32(splat32(u32::MAX), low_count), low);

        let binade = _mm512_sllv_epi32(_mm512_sub_epi32(splat32(grid.exponent - 1), low_count), mantissa_bits);
        let magnitude = _mm512_add_epi32(_mm512_or_si512(_mm512_sllv_epi32(cell, low_count), low), binade);
        *words = to_bytes(select(splat32(1 << 31), signed_cell, _mm512_sllv_epi32(magnitude, splat32(grid.shift))));
    }
    *stream = reader;
    symbols.as_flattened().len()
}

/// Each bfloat16's cell, and the number of its bits below the step.
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn cell_of_bfloat16(exponent: u32, words: __m512i) -> [__m512i; 2] {
    let magnitude = _mm512_and_si512(words, splat16(0x7FFF));
    let low_count = _mm512_subs_epu16(splat16(exponent), _mm512_srli_epi16::<BFLOAT16_MANTISSA_BITS>(magnitude));
    let lowered = _mm512_sub_epi16(magnitude, splat16((exponent - 1) << BFLOAT16_MANTISSA_BITS));
    let significand = _mm512_add_epi16(lowered, _mm512_slli_epi16::<BFLOAT16_MANTISSA_BITS>(low_count));
    [_mm512_xor_si512(_mm512_srlv_epi16(significand, low_count), _mm512_srai_epi16::<15>(words)), low_count]
}

#[target_feature(enable = "avx512f,avx512bw,avx512vbmi,avx512vbmi2")]
fn encode_bfloat16<'a>(
    exponent: u32,
    base: &[u8],
    words: &[u8],
    symbols: &mut [u8],
    room: &'a mut [u8],
) -> (usize, BitWriter<'a>) {
    let (mut stream, mut done) = (FieldWriter::new(room), 0);
    let pairs = base.as_chunks::<{ 2 * VECTOR }>().0.iter().zip(words.as_chunks::<{ 2 * VECTOR }>().0);
    for ((base, words), symbols) in pairs.zip(symbols.as_chunks_mut::<VECTOR>().0) {
        if !stream.has_room() {
            break;
        }
        let half = |at: usize| {
            let [cell, low_count] = cell_of_bfloat16(exponent, load(&words[at..]));
            let moved = _mm512_sub_epi16(cell, cell_of_bfloat16(exponent, load(&base[at..]))[0]);
            let is_near = _mm512_cmplt_epu16_mask(_mm512_add_epi16(moved, splat16(127)), splat16(255));
            let fits = _mm512_mask_cmple_epu16_mask(is_near, low_count, splat16(BFLOAT16_MANTISSA_BITS));
            [_mm512_mask_mov_epi16(splat16(ESCAPE.into()), fits, moved), _mm512_maskz_mov_epi16(fits, low_count)]
        };
        let (first, second) = (half(0), half(VECTOR));
        *symbols = to_bytes(low_bytes(first[0], second[0]));
        let low_count = low_bytes(first[1], second[1]);
        let low = _mm512_and_si512(low_bytes(load(words), load(&words[VECTOR..])), low_masks(low_count));

        // Neighbours are joined into 16 bits, and those into 32.
        let first_count = _mm512_and_si512(low_count, splat16(0xFF));
        let second = _mm512_sllv_epi16(_mm512_srli_epi16::<8>(low), first_count);
        let low = _mm512_or_si512(_mm512_and_si512(low, splat16(0xFF)), second);
        let low_count = _mm512_maddubs_epi16(low_count, _mm512_set1_epi8(1));
        let second = _mm512_sllv_epi32(_mm512_srli_epi32::<16>(low), _mm512_and_si512(low_count, splat32(0xFFFF)));
        let low = _mm512_or_si512(_mm512_and_si512(low, splat32(0xFFFF)), second);
        let (fields, counts) = join_halves(low, _mm512_madd_epi16(low_count, splat16(1)));
        stream.put(fields, counts);
        done += VECTOR;
    }
    (done, stream.finish())
}

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vbmi")]
fn decode_bfloat16(
    exponent: u32,
    base: Option<&[u8]>,
    symbols: &[u8],
    stream: &mut BitReader<'_>,
    words: &mut [u8],
) -> usize {
    /// The number of low bits in each cell below 128. The others have none.
    const LOW_COUNTS: [u8; 128] = {
        let (mut counts, mut cell) = ([0; 128], 0);
        while cell < 128 {
            counts[cell] = (cell as u8 | 1).leading_zeros() as u8;
            cell += 1;
        }
        counts
    };
    let symbols = symbols.as_chunks::<VECTOR>().0;
    // A copy stays in registers.
    let mut reader = stream.clone();
    for (index, (words, symbols)) in words.as_chunks_mut::<{ 2 * VECTOR }>().0.iter_mut().zip(symbols).enumerate() {
        let base = base.map_or(&*words, |base| &base.as_chunks().0[index]);
        let signed_cells = [0, 1].map(|half| {
            let moved = _mm512_cvtepi8_epi16(pod_read_unaligned(&symbols[half * VECTOR / 2..][..VECTOR / 2]));
            _mm512_add_epi16(cell_of_bfloat16(exponent, load(&base[half * VECTOR..]))[0], moved)
        });
        let cells = signed_cells.map(|cell| _mm512_xor_si512(cell, _mm512_srai_epi16::<15>(cell)));
        let small = low_bytes(_mm512_min_epu16(cells[0], splat16(0xFF)), _mm512_min_epu16(cells[1], splat16(0xFF)));
        let fits = _mm512_cmpneq_epi8_mask(load(symbols), _mm512_set1_epi8(ESCAPE as i8));
        let has_low_bits = _mm512_mask_testn_epi8_mask(fits, small, _mm512_set1_epi8(i8::MIN));
        let low_count =
            _mm512_maskz_permutex2var_epi8(has_low_bits, load(&LOW_COUNTS), small, load(&LOW_COUNTS[VECTOR..]));

        // The product has in each byte the sum of the lane's bytes before it.
        let starts = _mm512_mullo_epi64(low_count, _mm512_set1_epi64(0x0101_0101_0101_0100));
        let fields = reader.take_fields(_mm512_sad_epu8(low_count, splat32(0)));
        let low = _mm512_and_si512(_mm512_multishift_epi64_epi8(starts, fields), low_masks(low_count));
        for half in 0..2 {
            let widen = |bytes| _mm512_cvtepu8_epi16(cast::<_, [__m256i; 2]>(to_bytes(bytes))[half]);
            let low_count = widen(low_count);
            let binade =
                _mm512_slli_epi16::<BFLOAT16_MANTISSA_BITS>(_mm512_sub_epi16(splat16(exponent - 1), low_count));
            let magnitude = _mm512_or_si512(_mm512_sllv_epi16(cells[half], low_count), widen(low));
            let word = select(splat16(1 << 15), signed_cells[half], _mm512_add_epi16(magnitude, binade));
            words[half * VECTOR..][..VECTOR].copy_from_slice(&to_bytes(word));
        }
    }
    *stream = reader;
    symbols.as_flattened().len()
}

/// Joins each two fields of 32 bits into one, and adds their counts.
#[inline]
#[target_feature(enable = "avx512f")]
fn join_halves(fields: __m512i, counts: __m512i) -> (__m512i, __m512i) {
    let first_count = _mm512_maskz_mov_epi32(0x5555, counts);
    let second = _mm512_sllv_epi64(_mm512_srli_epi64::<32>(fields), first_count);
    let joined = _mm512_or_si512(_mm512_maskz_mov_epi32(0x5555, fields), second);
    (joined, _mm512_add_epi64(first_count, _mm512_srli_epi64::<32>(counts)))
}

/// The low byte of each 16 bits, of one vector and then of another.
#[inline]
#[target_feature(enable = "avx512f,avx512vbmi")]
fn low_bytes(first: __m512i, second: __m512i) -> __m512i {
    _mm512_permutex2var_epi8(first, load(&std::array::from_fn::<u8, VECTOR, _>(|place| 2 * place as u8)), second)
}

/// Bytes with that many low bits set, which is at most 7.
#[inline]
#[target_feature(enable = "avx512f,avx512bw")]
fn low_masks(counts: __m512i) -> __m512i {
    _mm512_shuffle_epi8(_mm512_set1_epi64(i64::from_le_bytes([0, 1, 3, 7, 15, 31, 63, 127])), counts)
}

/// Takes the bits that `mask` has set from `set`, and the others from `clear`.
#[inline]
#[target_feature(enable = "avx512f")]
fn select(mask: __m512i, set: __m512i, clear: __m512i) -> __m512i {
    _mm512_or_si512(_mm512_and_si512(mask, set), _mm512_andnot_si512(mask, clear))
}

#[inline]
#[target_feature(enable = "avx512f")]
fn splat16(word: u32) -> __m512i {
    _mm512_set1_epi16(word as i16)
}

#[inline]
#[target_feature(enable = "avx512f")]
fn splat32(word: u32) -> __m512i {
    _mm512_set1_epi32(word as i32)
}
