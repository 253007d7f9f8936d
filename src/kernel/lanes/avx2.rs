//! Eight lanes.

use std::arch::x86_64::*;

use super::{Kernel, Lanes, intrinsics, read, write};

#[target_feature(enable = "avx2,f16c,popcnt")]
pub(super) fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Avx2>()
}

#[derive(Clone, Copy)]
struct Avx2(__m256i);

impl Lanes for Avx2 {
    const COUNT: usize = 8;

    #[inline(always)]
    unsafe fn stream(self, bytes: &mut [u8]) {
        // SAFETY: the slice has room, and the caller aligns and fences.
        unsafe { _mm256_stream_si256(bytes[..32].as_mut_ptr().cast(), self.0) }
    }

    intrinsics! {
        fn splat_int(bits: u32) -> Self { Self(_mm256_set1_epi32(bits as i32)) }

        fn load(bytes: &[u8]) -> Self { Self(read(bytes)) }
        fn load_u16(bytes: &[u8]) -> Self { Self(_mm256_cvtepu16_epi32(read(bytes))) }
        fn load_u8(bytes: &[u8]) -> Self { Self(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(read(bytes)))) }
        fn load_f16(bytes: &[u8]) -> Self { Self::of(_mm256_cvtph_ps(read(bytes))) }
        fn load_columns(bytes: &[u8], stride: usize) -> [Self; 4] {
            let (a, b) = (Self::two_rows(bytes, stride), Self::two_rows(&bytes[stride..], stride));
            let (c, d) = (Self::two_rows(&bytes[2 * stride..], stride), Self::two_rows(&bytes[3 * stride..], stride));
            Self::transposed([a, b, c, d])
        }

        fn store(self, bytes: &mut [u8]) { write(self.0, bytes) }
        fn store_u16(self, bytes: &mut [u8]) {
            let halves = _mm256_shuffle_epi8(self.0, _mm256_set1_epi64x(0x0D0C_0908_0504_0100));
            write(_mm256_castsi256_si128(_mm256_permute4x64_epi64::<0b1000>(halves)), bytes)
        }
        fn store_u8(self, bytes: &mut [u8]) {
            let quarters = _mm256_shuffle_epi8(self.0, _mm256_set1_epi32(0x0C08_0400));
            let joined = _mm_unpacklo_epi32(_mm256_castsi256_si128(quarters), _mm256_extracti128_si256::<1>(quarters));
            write(_mm_cvtsi128_si64(joined), bytes)
        }
        fn store_f16(self, bytes: &mut [u8]) {
            write(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(self.floats()), bytes)
        }

        fn and(self, other: Self) -> Self { Self(_mm256_and_si256(self.0, other.0)) }
        fn or(self, other: Self) -> Self { Self(_mm256_or_si256(self.0, other.0)) }
        fn shift_left(self, bits: u32) -> Self { Self(_mm256_sllv_epi32(self.0, Self::splat_int(bits).0)) }
        fn shift_left_by(self, bits: Self) -> Self { Self(_mm256_sllv_epi32(self.0, bits.0)) }
        fn shift_right(self, bits: u32) -> Self { Self(_mm256_srlv_epi32(self.0, Self::splat_int(bits).0)) }
        fn shift_right_signed(self, bits: u32) -> Self { Self(_mm256_srav_epi32(self.0, Self::splat_int(bits).0)) }
        fn or_across(vectors: [Self; 4]) -> [u32; 4] {
            let [a, b, c, d] = Self::transposed(vectors);
            let halves = a.or(b).or(c.or(d)).0;
            bytemuck::cast(_mm_or_si128(_mm256_castsi256_si128(halves), _mm256_extracti128_si256::<1>(halves)))
        }

        fn add_int(self, other: Self) -> Self { Self(_mm256_add_epi32(self.0, other.0)) }
        fn sub_int(self, other: Self) -> Self { Self(_mm256_sub_epi32(self.0, other.0)) }
        fn abs_int(self) -> Self { Self(_mm256_abs_epi32(self.0)) }
        fn min_int(self, other: Self) -> Self { Self(_mm256_min_epi32(self.0, other.0)) }
        fn max_int(self, other: Self) -> Self { Self(_mm256_max_epi32(self.0, other.0)) }
        fn if_above_int(self, other: Self, then: Self, otherwise: Self) -> Self {
            Self(_mm256_blendv_epi8(otherwise.0, then.0, _mm256_cmpgt_epi32(self.0, other.0)))
        }

        fn add(self, other: Self) -> Self { Self::of(_mm256_add_ps(self.floats(), other.floats())) }
        fn sub(self, other: Self) -> Self { Self::of(_mm256_sub_ps(self.floats(), other.floats())) }
        fn mul(self, other: Self) -> Self { Self::of(_mm256_mul_ps(self.floats(), other.floats())) }
        fn div(self, other: Self) -> Self { Self::of(_mm256_div_ps(self.floats(), other.floats())) }
        fn min(self, other: Self) -> Self { Self::of(_mm256_min_ps(self.floats(), other.floats())) }
        fn max(self, other: Self) -> Self { Self::of(_mm256_max_ps(self.floats(), other.floats())) }
        fn round(self) -> Self { Self::of(_mm256_round_ps::<_MM_FROUND_TO_NEAREST_INT>(self.floats())) }
        fn to_int(self) -> Self { Self(_mm256_cvttps_epi32(self.floats())) }
        fn int_to_float(self) -> Self { Self::of(_mm256_cvtepi32_ps(self.0)) }
    }
}

impl Avx2 {
    intrinsics! {
        fn of(floats: __m256) -> Self { Self(_mm256_castps_si256(floats)) }
        fn floats(self) -> __m256 { _mm256_castsi256_ps(self.0) }
        fn two_rows(bytes: &[u8], stride: usize) -> Self {
            // Rows 0 and 4.
            Self(_mm256_set_m128i(read(&bytes[4 * stride..]), read(bytes)))
        }
        fn transposed(rows: [Self; 4]) -> [Self; 4] {
            // Each 128 bits are a square of their own.
            let [Self(a), Self(b), Self(c), Self(d)] = rows;
            let (top_left, top_right) = (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
            let (bottom_left, bottom_right) = (_mm256_unpacklo_epi32(c, d), _mm256_unpackhi_epi32(c, d));
            [
                Self(_mm256_unpacklo_epi64(top_left, bottom_left)),
                Self(_mm256_unpackhi_epi64(top_left, bottom_left)),
                Self(_mm256_unpacklo_epi64(top_right, bottom_right)),
                Self(_mm256_unpackhi_epi64(top_right, bottom_right)),
            ]
        }
    }
}
