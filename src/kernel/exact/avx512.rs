//! [`Simd`] in AVX-512 with VBMI2.

use std::arch::x86_64::*;

use super::simd::{ByteMap, Side, Simd, operations};
use super::strips::{STRIP, Strip};
use crate::kernel::{Isa, Level};

#[derive(Clone, Copy)]
pub(in crate::kernel) struct Avx512(());

impl Avx512 {
    #[inline(always)]
    pub(in crate::kernel) fn run<T>(level: Level, work: impl FnOnce(Self) -> T) -> T {
        #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,avx512vpopcntdq")]
        #[target_feature(enable = "bmi1,bmi2,f16c,lzcnt,popcnt")]
        fn enabled<T>(work: impl FnOnce(Avx512) -> T) -> T {
            work(Avx512(()))
        }
        assert!(level.isa() == Isa::Avx512);
        // SAFETY: the level proves that the CPU has these instructions.
        unsafe { enabled(work) }
    }
}

/// Where each byte of two vectors comes from, if it is `first + step * (i / 2) + odd * (i % 2)` for byte `i`.
const fn order(first: u8, step: u8, odd: u8) -> [u8; 64] {
    let (mut order, mut lane) = ([0; 64], 0);
    while lane < 64 {
        order[lane as usize] = first + step * (lane / 2) + odd * (lane % 2);
        lane += 1;
    }
    order
}

const PLACES: [u8; 64] = order(0, 2, 1);
const ZIP: [[u8; 64]; 2] = [order(0, 1, 64), order(32, 1, 64)];
const UNZIP: [[u8; 64]; 2] = [order(0, 4, 2), order(1, 4, 2)];

impl Simd for Avx512 {
    type Vector = __m512i;
    const LANES: usize = 64;

    #[inline(always)]
    unsafe fn stream(self, vector: __m512i, to: &mut [u8]) {
        // SAFETY: `self` proves the instruction, the slice has the room, and the caller vouches for the rest.
        unsafe { _mm512_stream_si512(to[..64].as_mut_ptr().cast(), vector) }
    }

    operations! {
        fn splat(self, byte: u8) -> __m512i { _mm512_set1_epi8(byte as i8) }
        fn load(self, from: &[u8]) -> __m512i { _mm512_loadu_si512(from[..64].as_ptr().cast()) }
        fn store(self, vector: __m512i, to: &mut [u8]) { _mm512_storeu_si512(to[..64].as_mut_ptr().cast(), vector) }

        fn or(self, a: __m512i, b: __m512i) -> __m512i { _mm512_or_si512(a, b) }
        fn and(self, a: __m512i, b: __m512i) -> __m512i { _mm512_and_si512(a, b) }
        fn add_words<const W: usize>(self, a: __m512i, b: __m512i) -> __m512i {
            match W {
                1 => _mm512_add_epi8(a, b),
                2 => _mm512_add_epi16(a, b),
                4 => _mm512_add_epi32(a, b),
                _ => _mm512_add_epi64(a, b),
            }
        }
        fn slide(self, before: __m512i, now: __m512i, bytes: usize) -> __m512i {
            _mm512_permutex2var_epi8(before, self.add(self.load(&PLACES), self.splat(64 - bytes as u8)), now)
        }
        fn shift_up(self, vector: __m512i, bits: i32) -> __m512i { _mm512_sll_epi16(vector, _mm_cvtsi32_si128(bits)) }
        fn shift_down(self, vector: __m512i, bits: i32) -> __m512i { _mm512_srl_epi16(vector, _mm_cvtsi32_si128(bits)) }

        fn equal(self, a: __m512i, b: __m512i) -> u64 { _mm512_cmpeq_epi8_mask(a, b) }
        fn at_least(self, a: __m512i, b: __m512i) -> u64 { _mm512_cmpge_epu8_mask(a, b) }

        fn shift_in(self, vector: __m512i, mask: u64) -> __m512i {
            let doubled = self.add(vector, vector);
            _mm512_mask_add_epi8(doubled, mask, doubled, self.splat(1))
        }

        fn lookup(self, map: &ByteMap, mut bytes: Strip<Self>) -> Strip<Self> {
            let values = map.rows.as_flattened();
            for vector in &mut bytes[..STRIP / 64] {
                let low = _mm512_permutex2var_epi8(self.load(values), *vector, self.load(&values[64..]));
                let high = _mm512_permutex2var_epi8(self.load(&values[128..]), *vector, self.load(&values[192..]));
                *vector = _mm512_mask_blend_epi8(_mm512_movepi8_mask(*vector), low, high);
            }
            bytes
        }

        fn zip(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
            [_mm512_permutex2var_epi8(a, self.load(&ZIP[0]), b), _mm512_permutex2var_epi8(a, self.load(&ZIP[1]), b)]
        }

        fn unzip(self, a: __m512i, b: __m512i) -> [__m512i; 2] {
            [_mm512_permutex2var_epi8(a, self.load(&UNZIP[0]), b), _mm512_permutex2var_epi8(a, self.load(&UNZIP[1]), b)]
        }

        // Compressing straight to memory is very slow on Zen 4, and the zeroing forms have a false dependency.
        fn compress(self, vector: __m512i, mask: u64, to: &mut [u8]) {
            self.store(_mm512_mask_compress_epi8(vector, mask, vector), to)
        }

        fn merge(self, mask: u64, clear: Side<'_, __m512i>, set: Side<'_, __m512i>) -> __m512i {
            match (clear, set) {
                (Side::Splat(clear), Side::Splat(set)) => _mm512_mask_blend_epi8(mask, clear, set),
                (Side::Splat(clear), Side::Bytes(set)) => _mm512_mask_expand_epi8(clear, mask, self.load(set)),
                (Side::Bytes(clear), Side::Splat(set)) => _mm512_mask_expand_epi8(set, !mask, self.load(clear)),
                (Side::Bytes(clear), Side::Bytes(set)) => {
                    let clear = self.load(clear);
                    _mm512_mask_expand_epi8(_mm512_mask_expand_epi8(clear, !mask, clear), mask, self.load(set))
                }
            }
        }
    }
}
