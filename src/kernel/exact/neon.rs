//! [`Simd`] in NEON.

use std::arch::aarch64::*;

use super::simd::{ByteMap, SET_POSITIONS, Side, Simd, operations};
use super::strips::Strip;
use crate::kernel::{Isa, Level};

#[derive(Clone, Copy)]
pub(in crate::kernel) struct Neon(());

/// Each lane's bit in its byte of a mask.
const LANE_BITS: [u8; 16] = [1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128];
const PLACES: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

impl Neon {
    #[inline(always)]
    pub(in crate::kernel) fn run<T>(level: Level, work: impl FnOnce(Self) -> T) -> T {
        assert!(level.isa() == Isa::Neon);
        work(Self(()))
    }

    operations! {
        // All ones in the lanes whose bit is set.
        fn lanes_of(self, mask: u64) -> uint8x16_t {
            vtstq_u8(vcombine_u8(vdup_n_u8(mask as u8), vdup_n_u8((mask >> 8) as u8)), self.load(&LANE_BITS))
        }

        fn mask_of(self, lanes: uint8x16_t) -> u64 {
            let bits = self.and(lanes, self.load(&LANE_BITS));
            u64::from(vaddv_u8(vget_low_u8(bits))) | u64::from(vaddv_u8(vget_high_u8(bits))) << 8
        }

        fn pick(self, side: Side<'_, uint8x16_t>, order: uint8x16_t) -> uint8x16_t {
            match side {
                Side::Splat(vector) => vector,
                Side::Bytes(bytes) => vqtbl1q_u8(self.load(bytes), order),
            }
        }
    }
}

impl Simd for Neon {
    type Vector = uint8x16_t;
    const LANES: usize = 16;

    operations! {
        fn splat(self, byte: u8) -> uint8x16_t { vdupq_n_u8(byte) }
        fn load(self, from: &[u8]) -> uint8x16_t { vld1q_u8(from[..16].as_ptr()) }
        fn store(self, vector: uint8x16_t, to: &mut [u8]) { vst1q_u8(to[..16].as_mut_ptr(), vector) }

        fn or(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t { vorrq_u8(a, b) }
        fn and(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t { vandq_u8(a, b) }
        fn add_words<const W: usize>(self, a: uint8x16_t, b: uint8x16_t) -> uint8x16_t {
            match W {
                1 => vaddq_u8(a, b),
                2 => vreinterpretq_u8_u16(vaddq_u16(vreinterpretq_u16_u8(a), vreinterpretq_u16_u8(b))),
                4 => vreinterpretq_u8_u32(vaddq_u32(vreinterpretq_u32_u8(a), vreinterpretq_u32_u8(b))),
                _ => vreinterpretq_u8_u64(vaddq_u64(vreinterpretq_u64_u8(a), vreinterpretq_u64_u8(b))),
            }
        }
        fn slide(self, before: uint8x16_t, now: uint8x16_t, bytes: usize) -> uint8x16_t {
            vqtbl2q_u8(uint8x16x2_t(before, now), self.add(self.load(&PLACES), self.splat(16 - bytes as u8)))
        }
        fn shift_up(self, vector: uint8x16_t, bits: i32) -> uint8x16_t { vshlq_u8(vector, vdupq_n_s8(bits as i8)) }
        fn shift_down(self, vector: uint8x16_t, bits: i32) -> uint8x16_t { vshlq_u8(vector, vdupq_n_s8(-bits as i8)) }

        fn equal(self, a: uint8x16_t, b: uint8x16_t) -> u64 { self.mask_of(vceqq_u8(a, b)) }
        fn at_least(self, a: uint8x16_t, b: uint8x16_t) -> u64 { self.mask_of(vcgeq_u8(a, b)) }
        fn shift_in(self, vector: uint8x16_t, mask: u64) -> uint8x16_t {
            vsubq_u8(self.add(vector, vector), self.lanes_of(mask))
        }

        fn lookup(self, map: &ByteMap, bytes: Strip<Self>) -> Strip<Self> {
            let mut found = [self.splat(0); _];
            for (quarter, values) in map.rows.as_flattened().chunks_exact(64).enumerate() {
                if map.used_rows >> (4 * quarter) & 0xF != 0 {
                    let (values, first) = (vld1q_u8_x4(values.as_ptr()), self.splat(64 * quarter as u8));
                    for (found, &vector) in found.iter_mut().zip(&bytes) {
                        *found = vqtbx4q_u8(*found, values, vsubq_u8(vector, first));
                    }
                }
            }
            found
        }

        fn zip(self, a: uint8x16_t, b: uint8x16_t) -> [uint8x16_t; 2] { [vzip1q_u8(a, b), vzip2q_u8(a, b)] }
        fn unzip(self, a: uint8x16_t, b: uint8x16_t) -> [uint8x16_t; 2] { [vuzp1q_u8(a, b), vuzp2q_u8(a, b)] }

        fn compress(self, vector: uint8x16_t, mask: u64, to: &mut [u8]) {
            let mut kept = 0;
            for (eight, bits) in [(vget_low_u8(vector), mask as u8), (vget_high_u8(vector), (mask >> 8) as u8)] {
                let order = vld1_u8(SET_POSITIONS[usize::from(bits)].as_ptr());
                vst1_u8(to[kept..][..8].as_mut_ptr(), vtbl1_u8(eight, order));
                kept += bits.count_ones() as usize;
            }
        }

        fn merge(self, mask: u64, clear: Side<'_, uint8x16_t>, set: Side<'_, uint8x16_t>) -> uint8x16_t {
            let (lanes, zero) = (self.lanes_of(mask), self.splat(0));
            // Minus the number of set bits up to each lane.
            let mut sums = self.add(lanes, vextq_u8::<15>(zero, lanes));
            sums = self.add(sums, vextq_u8::<14>(zero, sums));
            sums = self.add(sums, vextq_u8::<12>(zero, sums));
            sums = self.add(sums, vextq_u8::<8>(zero, sums));
            vbslq_u8(lanes, self.pick(set, vmvnq_u8(sums)), self.pick(clear, self.add(self.load(&PLACES), sums)))
        }
    }
}
