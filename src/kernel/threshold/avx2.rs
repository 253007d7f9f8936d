//! Finds and lists gradient steps with AVX2, eight elements at a time. Each kernel returns how many words it did.

use std::arch::x86_64::*;

use bytemuck::{bytes_of, pod_read_unaligned as read};
use half::{bf16, f16};

use super::{Steps, WORD_ELEMENTS, Word, marked};

/// What differs between the element types. `eight` is the bytes of eight elements.
pub(super) trait EightElements {
    /// Returns the bits of their steps, as in a word.
    ///
    /// # Safety
    /// The CPU has AVX2 and F16C.
    unsafe fn mark(steps: Steps, eight: &[u8]) -> u32;
}

impl EightElements for f32 {
    #[inline]
    #[target_feature(enable = "avx2,f16c")]
    unsafe fn mark(steps: Steps, eight: &[u8]) -> u32 {
        mark_singles(steps, read(eight))
    }
}

impl EightElements for f16 {
    #[inline]
    #[target_feature(enable = "avx2,f16c")]
    unsafe fn mark(steps: Steps, eight: &[u8]) -> u32 {
        mark_singles(steps, _mm256_cvtph_ps(read(eight)))
    }
}

impl EightElements for bf16 {
    #[inline]
    #[target_feature(enable = "avx2,f16c")]
    unsafe fn mark(steps: Steps, eight: &[u8]) -> u32 {
        mark_singles(steps, widen_bf16(eight))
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

#[inline]
#[target_feature(enable = "avx2")]
fn widen_bf16(eight: &[u8]) -> __m256 {
    _mm256_castsi256_ps(_mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(read(eight))))
}
