//! Gradient steps with AVX2, eight elements at a time. Each kernel returns how many words it did.

use std::arch::x86_64::*;

use bytemuck::{bytes_of, pod_read_unaligned as read};
use half::{bf16, f16};

use super::{Steps, WORD_ELEMENTS, Word, marked};

/// What differs between the element types. `eight` is the bytes of eight elements, and `full` and
/// `negative` have a bit for each.
pub(super) trait EightElements {
    /// Returns `full`, and `negative` 16 bits higher.
    ///
    /// # Safety
    /// The CPU has AVX2 and F16C.
    unsafe fn mark(steps: Steps, eight: &[u8]) -> u32;

    /// # Safety
    /// The CPU has AVX2 and F16C.
    unsafe fn apply(steps: Steps, full: u8, negative: u8, eight: &mut [u8]);
}

impl EightElements for f32 {
    #[inline]
    #[target_feature(enable = "avx2,f16c")]
    unsafe fn mark(steps: Steps, eight: &[u8]) -> u32 {
        mark_singles(steps, read(eight))
    }

    #[inline]
    #[target_feature(enable = "avx2,f16c")]
    unsafe fn apply(steps: Steps, full: u8, negative: u8, eight: &mut [u8]) {
        let old = read(eight);
        let sums = step_singles(steps, full, negative, old);
        eight.copy_from_slice(bytes_of(&_mm256_blendv_ps(old, sums, signs_of_singles(full | negative))));
    }
}

impl EightElements for f16 {
    #[inline]
    #[target_feature(enable = "avx2,f16c")]
    unsafe fn mark(steps: Steps, eight: &[u8]) -> u32 {
        mark_singles(steps, _mm256_cvtph_ps(read(eight)))
    }

    #[inline]
    #[target_feature(enable = "avx2,f16c")]
    unsafe fn apply(steps: Steps, full: u8, negative: u8, eight: &mut [u8]) {
        let sums = step_singles(steps, full, negative, _mm256_cvtph_ps(read(eight)));
        replace_halves(full | negative, _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(sums), eight);
    }
}

impl EightElements for bf16 {
    #[inline]
    #[target_feature(enable = "avx2,f16c")]
    unsafe fn mark(steps: Steps, eight: &[u8]) -> u32 {
        mark_singles(steps, widen_bf16(eight))
    }

    #[inline]
    #[target_feature(enable = "avx2,f16c")]
    unsafe fn apply(steps: Steps, full: u8, negative: u8, eight: &mut [u8]) {
        let sums = _mm256_castps_si256(step_singles(steps, full, negative, widen_bf16(eight)));
        // A NaN here came from a bfloat16, so its low half is zero and rounding leaves it alone.
        let odd = _mm256_and_si256(_mm256_srli_epi32::<16>(sums), _mm256_set1_epi32(1));
        let rounded = _mm256_srli_epi32::<16>(_mm256_add_epi32(sums, _mm256_add_epi32(odd, _mm256_set1_epi32(0x7FFF))));
        let packed = _mm_packus_epi32(_mm256_castsi256_si128(rounded), _mm256_extracti128_si256::<1>(rounded));
        replace_halves(full | negative, packed, eight);
    }
}

impl EightElements for f64 {
    #[inline]
    #[target_feature(enable = "avx2,f16c")]
    unsafe fn mark(steps: Steps, eight: &[u8]) -> u32 {
        let mark_four = |values: __m256d| {
            let magnitudes = _mm256_andnot_pd(_mm256_set1_pd(-0.0), values);
            let full = _mm256_movemask_pd(_mm256_cmp_pd::<_CMP_GE_OQ>(magnitudes, _mm256_set1_pd(steps.full)));
            let negative = _mm256_movemask_pd(_mm256_cmp_pd::<_CMP_LE_OQ>(values, _mm256_set1_pd(-steps.half)));
            (full | negative << WORD_ELEMENTS) as u32
        };
        mark_four(read(&eight[..32])) | mark_four(read(&eight[32..])) << 4
    }

    #[inline]
    #[target_feature(enable = "avx2,f16c")]
    unsafe fn apply(steps: Steps, full: u8, negative: u8, eight: &mut [u8]) {
        let signs = |bits: u8| {
            _mm256_castsi256_pd(_mm256_sllv_epi64(_mm256_set1_epi64x(bits.into()), _mm256_setr_epi64x(63, 62, 61, 60)))
        };
        for (four, shift) in eight.chunks_exact_mut(32).zip([0, 4]) {
            let (old, full, negative) = (read(four), signs(full >> shift), signs(negative >> shift));
            let full_steps = _mm256_blendv_pd(_mm256_set1_pd(steps.full), _mm256_set1_pd(-steps.full), negative);
            let sums = _mm256_add_pd(old, _mm256_blendv_pd(_mm256_set1_pd(-steps.half), full_steps, full));
            four.copy_from_slice(bytes_of(&_mm256_blendv_pd(old, sums, _mm256_or_pd(full, negative))));
        }
    }
}

/// Also returns how many elements take a step.
#[target_feature(enable = "avx2,f16c,popcnt")]
pub(super) fn mark<T: EightElements>(steps: Steps, elements: &[u8], words: &mut [Word]) -> (usize, usize) {
    let groups = elements.chunks_exact(WORD_ELEMENTS * size_of::<T>()).zip(words);
    let (done, mut count) = (groups.len(), 0);
    for (group, out) in groups {
        let (low, high) = group.split_at(8 * size_of::<T>());
        // SAFETY: this function has the features.
        let word = unsafe { T::mark(steps, low) | T::mark(steps, high) << 8 };
        *out = word.to_le_bytes();
        count += marked(word).count_ones() as usize;
    }
    (done, count)
}

#[target_feature(enable = "avx2,f16c")]
pub(super) fn apply<T: EightElements>(steps: Steps, words: &[Word], elements: &mut [u8]) -> usize {
    let groups = elements.chunks_exact_mut(WORD_ELEMENTS * size_of::<T>()).zip(words);
    let done = groups.len();
    for (group, word) in groups {
        if *word != [0; 4] {
            let (low, high) = group.split_at_mut(8 * size_of::<T>());
            // SAFETY: this function has the features.
            unsafe {
                T::apply(steps, word[0], word[2], low);
                T::apply(steps, word[1], word[3], high);
            }
        }
    }
    done
}

/// Also returns how many entries it wrote. It stops where a word might not fit.
#[target_feature(enable = "avx2,popcnt")]
pub(super) fn list(words: &[Word], first: u32, entries: &mut [Word]) -> (usize, usize) {
    let mut listed = 0;
    for (at, &[full_low, full_high, negative_low, negative_high]) in words.iter().enumerate() {
        if full_low | full_high == 0 {
            continue;
        }
        if entries.len() - listed < WORD_ELEMENTS {
            return (at, listed);
        }
        for (offset, full, negative) in [(0, full_low, negative_low), (8, full_high, negative_high)] {
            let lanes = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(SET_BITS[usize::from(full)]));
            let start = first.wrapping_add((at * WORD_ELEMENTS + offset) as u32);
            let positions = _mm256_add_epi32(_mm256_set1_epi32(start as i32), lanes);
            let to_sign = _mm256_sub_epi32(_mm256_set1_epi32(31), lanes);
            let flip = _mm256_srai_epi32::<31>(_mm256_sllv_epi32(_mm256_set1_epi32(negative.into()), to_sign));
            let signed = _mm256_sub_epi32(_mm256_xor_si256(positions, flip), flip);
            entries[listed..][..8].as_flattened_mut().copy_from_slice(bytes_of(&signed));
            listed += full.count_ones() as usize;
        }
    }
    (words.len(), listed)
}

/// For each byte, the indices of its set bits, one to a byte.
static SET_BITS: [i64; 256] = {
    let mut table = [0; 256];
    let mut bits = 1usize;
    while bits < 256 {
        table[bits] = table[bits & (bits - 1)] << 8 | bits.trailing_zeros() as i64;
        bits += 1;
    }
    table
};

#[inline]
#[target_feature(enable = "avx2")]
fn mark_singles(steps: Steps, values: __m256) -> u32 {
    let magnitudes = _mm256_andnot_ps(_mm256_set1_ps(-0.0), values);
    let full = _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_GE_OQ>(magnitudes, _mm256_set1_ps(steps.full as f32)));
    let negative = _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LE_OQ>(values, _mm256_set1_ps(-steps.half as f32)));
    (full | negative << WORD_ELEMENTS) as u32
}

/// The sums. Those of elements without a step mean nothing.
#[inline]
#[target_feature(enable = "avx2")]
fn step_singles(steps: Steps, full: u8, negative: u8, values: __m256) -> __m256 {
    let splat = |step: f64| _mm256_set1_ps(step as f32);
    let full_steps = _mm256_blendv_ps(splat(steps.full), splat(-steps.full), signs_of_singles(negative));
    _mm256_add_ps(values, _mm256_blendv_ps(splat(-steps.half), full_steps, signs_of_singles(full)))
}

/// Moves each bit to its lane's sign, where a blend looks for it.
#[inline]
#[target_feature(enable = "avx2")]
fn signs_of_singles(bits: u8) -> __m256 {
    let shifts = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
    _mm256_castsi256_ps(_mm256_sllv_epi32(_mm256_set1_epi32(bits.into()), shifts))
}

#[inline]
#[target_feature(enable = "avx2")]
fn widen_bf16(eight: &[u8]) -> __m256 {
    _mm256_castsi256_ps(_mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(read(eight))))
}

/// Replaces the 16-bit elements that `chosen` has a bit for.
#[inline]
#[target_feature(enable = "avx2")]
fn replace_halves(chosen: u8, new: __m128i, eight: &mut [u8]) {
    let lane_bits = _mm_setr_epi16(1, 2, 4, 8, 16, 32, 64, 128);
    let mask = _mm_cmpeq_epi16(_mm_and_si128(_mm_set1_epi16(chosen.into()), lane_bits), lane_bits);
    let blended = _mm_blendv_epi8(read(eight), new, mask);
    eight.copy_from_slice(bytes_of(&blended));
}
