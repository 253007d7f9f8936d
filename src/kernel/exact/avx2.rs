//! [`Simd`] in AVX2.

use std::arch::x86_64::*;

use super::simd::{ByteMap, SET_POSITIONS, Side, Simd, operations};
use super::strips::{STRIP, Strip};
use crate::kernel::{Isa, Level};

#[derive(Clone, Copy)]
pub(in crate::kernel) struct Avx2(());

impl Avx2 {
    #[inline(always)]
    pub(in crate::kernel) fn run<T>(level: Level, work: impl FnOnce(Self) -> T) -> T {
        #[target_feature(enable = "avx2,bmi1,bmi2,f16c,lzcnt,popcnt")]
        fn enabled<T>(work: impl FnOnce(Avx2) -> T) -> T {
            work(Avx2(()))
        }
        assert!(level.isa() == Isa::Avx2);
        // SAFETY: the level proves that the CPU has these instructions.
        unsafe { enabled(work) }
    }

    operations! {
        // All ones in the lanes whose bit is set.
        fn lanes_of(self, mask: u64) -> __m256i {
            const EACH: i64 = 0x0101_0101_0101_0101;
            // Each lane gets the byte of the mask that holds its bit, and then tests that bit.
            let bytes = _mm256_shuffle_epi8(_mm256_set1_epi32(mask as i32), _mm256_set_epi64x(3 * EACH, 2 * EACH, EACH, 0));
            let bit = _mm256_set1_epi64x(0x8040_2010_0804_0201_u64 as i64);
            _mm256_cmpeq_epi8(self.and(bytes, bit), bit)
        }

        // Shuffles work within halves, so the upper half gets its own 16 bytes: those after the `used` ones.
        fn pick(self, side: Side<'_, __m256i>, used: usize, order: __m256i) -> __m256i {
            match side {
                Side::Splat(vector) => vector,
                Side::Bytes(bytes) => {
                    let bytes = &bytes[..32];
                    _mm256_shuffle_epi8(_mm256_loadu2_m128i(bytes[used..][..16].as_ptr().cast(), bytes.as_ptr().cast()), order)
                }
            }
        }
    }
}

impl Simd for Avx2 {
    type Vector = __m256i;
    const LANES: usize = 32;

    #[inline(always)]
    unsafe fn stream(self, vector: __m256i, to: &mut [u8]) {
        // SAFETY: `self` proves the instruction, the slice has the room, and the caller vouches for the rest.
        unsafe { _mm256_stream_si256(to[..32].as_mut_ptr().cast(), vector) }
    }

    operations! {
        fn splat(self, byte: u8) -> __m256i { _mm256_set1_epi8(byte as i8) }
        fn load(self, from: &[u8]) -> __m256i { _mm256_loadu_si256(from[..32].as_ptr().cast()) }
        fn store(self, vector: __m256i, to: &mut [u8]) { _mm256_storeu_si256(to[..32].as_mut_ptr().cast(), vector) }

        fn or(self, a: __m256i, b: __m256i) -> __m256i { _mm256_or_si256(a, b) }
        fn and(self, a: __m256i, b: __m256i) -> __m256i { _mm256_and_si256(a, b) }
        fn add_words<const W: usize>(self, a: __m256i, b: __m256i) -> __m256i {
            match W {
                1 => _mm256_add_epi8(a, b),
                2 => _mm256_add_epi16(a, b),
                4 => _mm256_add_epi32(a, b),
                _ => _mm256_add_epi64(a, b),
            }
        }
        fn slide(self, before: __m256i, now: __m256i, bytes: usize) -> __m256i {
            let middle = _mm256_permute2x128_si256::<0x21>(before, now);
            match bytes {
                1 => _mm256_alignr_epi8::<15>(now, middle),
                2 => _mm256_alignr_epi8::<14>(now, middle),
                4 => _mm256_alignr_epi8::<12>(now, middle),
                8 => _mm256_alignr_epi8::<8>(now, middle),
                _ => middle,
            }
        }
        fn shift_up(self, vector: __m256i, bits: i32) -> __m256i { _mm256_sll_epi16(vector, _mm_cvtsi32_si128(bits)) }
        fn shift_down(self, vector: __m256i, bits: i32) -> __m256i { _mm256_srl_epi16(vector, _mm_cvtsi32_si128(bits)) }

        fn equal(self, a: __m256i, b: __m256i) -> u64 { u64::from(_mm256_movemask_epi8(_mm256_cmpeq_epi8(a, b)) as u32) }
        fn at_least(self, a: __m256i, b: __m256i) -> u64 { self.equal(_mm256_min_epu8(a, b), b) }
        fn shift_in(self, vector: __m256i, mask: u64) -> __m256i {
            _mm256_sub_epi8(self.add(vector, vector), self.lanes_of(mask))
        }

        fn lookup(self, map: &ByteMap, bytes: Strip<Self>) -> Strip<Self> {
            let (mut found, mut rows) = ([self.splat(0); _], map.used_rows);
            while rows != 0 {
                let row = rows.trailing_zeros() as usize;
                let values = _mm256_broadcastsi128_si256(_mm_loadu_si128(map.rows[row].as_ptr().cast()));
                for index in 0..STRIP / 32 {
                    // Bytes of other rows get their top bit set, which shuffles in a zero.
                    let columns = _mm256_xor_si256(bytes[index], self.splat(16 * row as u8));
                    let columns = _mm256_adds_epu8(columns, self.splat(0x70));
                    found[index] = self.or(found[index], _mm256_shuffle_epi8(values, columns));
                }
                rows &= rows - 1;
            }
            found
        }

        fn zip(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
            let (low, high) = (_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b));
            [_mm256_permute2x128_si256::<0x20>(low, high), _mm256_permute2x128_si256::<0x31>(low, high)]
        }

        fn unzip(self, a: __m256i, b: __m256i) -> [__m256i; 2] {
            let even_first = _mm256_broadcastsi128_si256(_mm_set_epi64x(0x0F0D_0B09_0705_0301, 0x0E0C_0A08_0604_0200));
            let (a, b) = (_mm256_shuffle_epi8(a, even_first), _mm256_shuffle_epi8(b, even_first));
            let (even, odd) = (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
            [_mm256_permute4x64_epi64::<0xD8>(even), _mm256_permute4x64_epi64::<0xD8>(odd)]
        }

        fn compress(self, vector: __m256i, mask: u64, to: &mut [u8]) {
            let (low, high) = (_mm256_castsi256_si128(vector), _mm256_extracti128_si256::<1>(vector));
            let eights = [low, _mm_unpackhi_epi64(low, low), high, _mm_unpackhi_epi64(high, high)];
            let (to, mut kept) = (&mut to[..32], 0);
            for (index, eight) in eights.into_iter().enumerate() {
                let bits = (mask >> (8 * index)) as u8;
                let order = _mm_loadl_epi64(SET_POSITIONS[usize::from(bits)].as_ptr().cast());
                _mm_storel_epi64(to[kept..][..8].as_mut_ptr().cast(), _mm_shuffle_epi8(eight, order));
                kept += bits.count_ones() as usize;
            }
        }

        fn merge(self, mask: u64, clear: Side<'_, __m256i>, set: Side<'_, __m256i>) -> __m256i {
            let lanes = self.lanes_of(mask);
            // Minus the number of set bits up to each lane, within its half.
            let mut sums = self.add(lanes, _mm256_slli_epi64::<8>(lanes));
            sums = self.add(sums, _mm256_slli_epi64::<16>(sums));
            sums = self.add(sums, _mm256_slli_epi64::<32>(sums));
            let eighth = _mm256_broadcastsi128_si256(_mm_set_epi64x(0x0707_0707_0707_0707, -1));
            sums = self.add(sums, _mm256_shuffle_epi8(sums, eighth));
            let places = _mm256_broadcastsi128_si256(_mm_set_epi64x(0x0F0E_0D0C_0B0A_0908, 0x0706_0504_0302_0100));
            // A clear lane takes the byte at its place less the set bits so far, and a set one that at their number less 1.
            let ones = (mask as u16).count_ones() as usize;
            let clear = self.pick(clear, 16 - ones, self.add(places, sums));
            let set = self.pick(set, ones, _mm256_xor_si256(sums, self.splat(0xFF)));
            _mm256_blendv_epi8(clear, set, lanes)
        }
    }
}
