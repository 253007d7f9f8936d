//! Sixteen lanes.

use std::arch::x86_64::*;

use super::{Kernel, Lanes, intrinsics, read, write};

#[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,popcnt")]
pub(super) fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Avx512>()
}

#[derive(Clone, Copy)]
struct Avx512(__m512i);

impl Lanes for Avx512 {
    const COUNT: usize = 16;

    #[inline(always)]
    unsafe fn stream(self, bytes: &mut [u8]) {
        // SAFETY: the slice has room, and the caller aligns and fences.
        unsafe { _mm512_stream_si512(bytes[..64].as_mut_ptr().cast(), self.0) }
    }

    intrinsics! {
        fn splat_int(bits: u32) -> Self { Self(_mm512_set1_epi32(bits as i32)) }

        fn load(bytes: &[u8]) -> Self { Self(read(bytes)) }
        fn load_u16(bytes: &[u8]) -> Self { Self(_mm512_cvtepu16_epi32(read(bytes))) }
        fn load_u8(bytes: &[u8]) -> Self { Self(_mm512_cvtepu8_epi32(read(bytes))) }
        fn load_f16(bytes: &[u8]) -> Self { Self::of(_mm512_cvtph_ps(read(bytes))) }
        fn load_columns(bytes: &[u8], stride: usize) -> [Self; 4] {
            let (a, b) = (Self::four_rows(bytes, stride), Self::four_rows(&bytes[stride..], stride));
            let (c, d) = (Self::four_rows(&bytes[2 * stride..], stride), Self::four_rows(&bytes[3 * stride..], stride));
            Self::transposed([a, b, c, d])
        }

        fn store(self, bytes: &mut [u8]) { write(self.0, bytes) }
        fn store_u16(self, bytes: &mut [u8]) { write(_mm512_cvtepi32_epi16(self.0), bytes) }
        fn store_u8(self, bytes: &mut [u8]) { write(_mm512_cvtepi32_epi8(self.0), bytes) }
        fn store_f16(self, bytes: &mut [u8]) {
            write(_mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(self.floats()), bytes)
        }

        fn and(self, other: Self) -> Self { Self(_mm512_and_si512(self.0, other.0)) }
        fn or(self, other: Self) -> Self { Self(_mm512_or_si512(self.0, other.0)) }
        fn shift_left(self, bits: u32) -> Self { Self(_mm512_sllv_epi32(self.0, Self::splat_int(bits).0)) }
        fn shift_left_by(self, bits: Self) -> Self { Self(_mm512_sllv_epi32(self.0, bits.0)) }
        fn shift_right(self, bits: u32) -> Self { Self(_mm512_srlv_epi32(self.0, Self::splat_int(bits).0)) }
        fn shift_right_signed(self, bits: u32) -> Self { Self(_mm512_srav_epi32(self.0, Self::splat_int(bits).0)) }
        fn or_across(vectors: [Self; 4]) -> [u32; 4] {
            let [a, b, c, d] = Self::transposed(vectors);
            let quarters = a.or(b).or(c.or(d)).0;
            let halves = _mm256_or_si256(_mm512_castsi512_si256(quarters), _mm512_extracti64x4_epi64::<1>(quarters));
            bytemuck::cast(_mm_or_si128(_mm256_castsi256_si128(halves), _mm256_extracti128_si256::<1>(halves)))
        }

        fn add_int(self, other: Self) -> Self { Self(_mm512_add_epi32(self.0, other.0)) }
        fn sub_int(self, other: Self) -> Self { Self(_mm512_sub_epi32(self.0, other.0)) }
        fn abs_int(self) -> Self { Self(_mm512_abs_epi32(self.0)) }
        fn min_int(self, other: Self) -> Self { Self(_mm512_min_epi32(self.0, other.0)) }
        fn max_int(self, other: Self) -> Self { Self(_mm512_max_epi32(self.0, other.0)) }
        fn if_above_int(self, other: Self, then: Self, otherwise: Self) -> Self {
            Self(_mm512_mask_blend_epi32(_mm512_cmpgt_epi32_mask(self.0, other.0), otherwise.0, then.0))
        }

        fn add(self, other: Self) -> Self { Self::of(_mm512_add_ps(self.floats(), other.floats())) }
        fn sub(self, other: Self) -> Self { Self::of(_mm512_sub_ps(self.floats(), other.floats())) }
        fn mul(self, other: Self) -> Self { Self::of(_mm512_mul_ps(self.floats(), other.floats())) }
        fn div(self, other: Self) -> Self { Self::of(_mm512_div_ps(self.floats(), other.floats())) }
        fn min(self, other: Self) -> Self { Self::of(_mm512_min_ps(self.floats(), other.floats())) }
        fn max(self, other: Self) -> Self { Self::of(_mm512_max_ps(self.floats(), other.floats())) }
        fn round(self) -> Self { Self::of(_mm512_roundscale_ps::<_MM_FROUND_TO_NEAREST_INT>(self.floats())) }
        fn rounding_error(self) -> Self { Self::of(_mm512_reduce_ps::<_MM_FROUND_TO_NEAREST_INT>(self.floats())) }
        fn to_int(self) -> Self { Self(_mm512_cvttps_epi32(self.floats())) }
        fn int_to_float(self) -> Self { Self::of(_mm512_cvtepi32_ps(self.0)) }
    }
}

impl Avx512 {
    intrinsics! {
        fn of(floats: __m512) -> Self { Self(_mm512_castps_si512(floats)) }
        fn floats(self) -> __m512 { _mm512_castsi512_ps(self.0) }
        fn four_rows(bytes: &[u8], stride: usize) -> Self {
            // Rows 0, 4, 8 and 12.
            let low = _mm256_set_m128i(read(&bytes[4 * stride..]), read(bytes));
            let high = _mm256_set_m128i(read(&bytes[12 * stride..]), read(&bytes[8 * stride..]));
            Self(_mm512_inserti64x4::<1>(_mm512_castsi256_si512(low), high))
        }
        fn transposed(rows: [Self; 4]) -> [Self; 4] {
            // Each 128 bits are a square of their own.
            let [Self(a), Self(b), Self(c), Self(d)] = rows;
            let (top_left, top_right) = (_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b));
            let (bottom_left, bottom_right) = (_mm512_unpacklo_epi32(c, d), _mm512_unpackhi_epi32(c, d));
            [
                Self(_mm512_unpacklo_epi64(top_left, bottom_left)),
                Self(_mm512_unpackhi_epi64(top_left, bottom_left)),
                Self(_mm512_unpacklo_epi64(top_right, bottom_right)),
                Self(_mm512_unpackhi_epi64(top_right, bottom_right)),
            ]
        }
    }
}
