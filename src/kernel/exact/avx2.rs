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
        fn pick(self, bytes: &[u8], used: usize, order: __m256i) -> __m256i {
            let bytes = &bytes[..32];
            _mm256_shuffle_epi8(_mm256_loadu2_m128i(bytes[used..][..16].as_ptr().cast(), bytes.as_ptr().cast()), order)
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
            let to = &mut to[..32];
            let order = |bits: u16| {
                let [low, high] = bits.to_le_bytes();
                // The second eight's positions, moved up past the first's by loading some of the zeros before them.
                let later = &LATER_POSITIONS[16 * usize::from(high) + 8 - low.count_ones() as usize..][..16];
                _mm_or_si128(_mm_loadl_epi64(SET_POSITIONS[usize::from(low)].as_ptr().cast()), _mm_loadu_si128(later.as_ptr().cast()))
            };
            let first = _mm_shuffle_epi8(_mm256_castsi256_si128(vector), order(mask as u16));
            let second = _mm_shuffle_epi8(_mm256_extracti128_si256::<1>(vector), order((mask >> 16) as u16));
            _mm_storeu_si128(to.as_mut_ptr().cast(), first);
            _mm_storeu_si128(to[(mask as u16).count_ones() as usize..][..16].as_mut_ptr().cast(), second);
        }

        fn merge(self, mask: u64, clear: Side<'_, __m256i>, set: Side<'_, __m256i>) -> __m256i {
            let [a, b, c, d] = (mask as u32).to_le_bytes().map(usize::from);
            let [first, second] = &MERGE_ORDERS.0;
            let order = self.add(
                _mm256_loadu2_m128i(first[c].as_ptr().cast(), first[a].as_ptr().cast()),
                _mm256_loadu2_m128i(second[d].as_ptr().cast(), second[b].as_ptr().cast()),
            );
            let (ones, inverse) = ((mask as u16).count_ones() as usize, _mm256_xor_si256(order, self.splat(0xFF)));
            match (clear, set) {
                (Side::Splat(clear), Side::Splat(set)) => _mm256_blendv_epi8(clear, set, self.lanes_of(mask)),
                (Side::Splat(clear), Side::Bytes(set)) => _mm256_blendv_epi8(self.pick(set, ones, order), clear, order),
                (Side::Bytes(clear), Side::Splat(set)) => _mm256_blendv_epi8(set, self.pick(clear, 16 - ones, inverse), order),
                (Side::Bytes(clear), Side::Bytes(set)) => self.or(self.pick(clear, 16 - ones, inverse), self.pick(set, ones, order)),
            }
        }
    }
}

/// For each 8-bit mask, eight zeros and then 8 more than each of its [`SET_POSITIONS`].
static LATER_POSITIONS: [u8; 16 * 257] = {
    let mut table = [0; _];
    let mut at = 0;
    while at < 8 * 256 {
        table[at / 8 * 16 + 8 + at % 8] = 8 + SET_POSITIONS[at / 8][at % 8];
        at += 1;
    }
    table
};

#[repr(align(64))]
struct MergeOrders([[[u8; 16]; 256]; 2]);

/// The shares that the first and the second byte of a 16-bit mask have in the shuffle that merges under it.
///
/// In their sum, a set lane has the place of its byte. A clear lane has the inverse of its own, so the top bit, which
/// shuffles in a zero. Either grows by one with each set bit before it.
static MERGE_ORDERS: MergeOrders = {
    let mut orders = [[[0; 16]; 256]; 2];
    let mut mask = 0;
    while mask < 256 {
        let (mut lane, mut ones) = (0, 0);
        while lane < 8 {
            let is_set = mask >> lane & 1 != 0;
            orders[0][mask][lane] = if is_set { ones } else { !(lane as u8 - ones) };
            orders[1][mask][8 + lane] = if is_set { ones } else { !(8 + lane as u8 - ones) };
            orders[0][mask][8 + lane] = mask.count_ones() as u8;
            ones += is_set as u8;
            lane += 1;
        }
        mask += 1;
    }
    MergeOrders(orders)
};
