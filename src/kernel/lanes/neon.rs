//! Four lanes.

use std::arch::aarch64::*;

use super::{Kernel, Lanes, intrinsics, read, write};

#[target_feature(enable = "neon")]
pub(super) fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Neon>()
}

#[derive(Clone, Copy)]
struct Neon(int32x4_t);

impl Lanes for Neon {
    const COUNT: usize = 4;

    intrinsics! {
        fn splat_int(bits: u32) -> Self { Self(vdupq_n_s32(bits as i32)) }

        fn load(bytes: &[u8]) -> Self { Self(read(bytes)) }
        fn load_u16(bytes: &[u8]) -> Self { Self(vreinterpretq_s32_u32(vmovl_u16(read(bytes)))) }
        fn load_u8(bytes: &[u8]) -> Self {
            let halves = vmovl_u8(vcreate_u8(read::<u32>(bytes).into()));
            Self(vreinterpretq_s32_u32(vmovl_u16(vget_low_u16(halves))))
        }
        fn load_f16(bytes: &[u8]) -> Self { Self::of(vcvt_f32_f16(vreinterpret_f16_u16(read(bytes)))) }
        fn load_columns(bytes: &[u8], stride: usize) -> [Self; 4] {
            let (a, b) = (Self::load(bytes), Self::load(&bytes[stride..]));
            Self::transposed([a, b, Self::load(&bytes[2 * stride..]), Self::load(&bytes[3 * stride..])])
        }

        fn store(self, bytes: &mut [u8]) { write(self.0, bytes) }
        fn store_u16(self, bytes: &mut [u8]) { write(vmovn_s32(self.0), bytes) }
        fn store_u8(self, bytes: &mut [u8]) {
            let halves = vmovn_s32(self.0);
            write(vget_lane_u32::<0>(vreinterpret_u32_s8(vmovn_s16(vcombine_s16(halves, halves)))), bytes)
        }
        fn store_f16(self, bytes: &mut [u8]) { write(vreinterpret_u16_f16(vcvt_f16_f32(self.floats())), bytes) }

        fn and(self, other: Self) -> Self { Self(vandq_s32(self.0, other.0)) }
        fn or(self, other: Self) -> Self { Self(vorrq_s32(self.0, other.0)) }
        fn shift_left(self, bits: u32) -> Self { Self(vshlq_s32(self.0, vdupq_n_s32(bits as i32))) }
        fn shift_left_by(self, bits: Self) -> Self {
            // The instruction reads only the low byte of each number, and with a sign.
            let bits = vminq_u32(vreinterpretq_u32_s32(bits.0), vdupq_n_u32(32));
            Self(vshlq_s32(self.0, vreinterpretq_s32_u32(bits)))
        }
        fn shift_right(self, bits: u32) -> Self {
            Self(vreinterpretq_s32_u32(vshlq_u32(vreinterpretq_u32_s32(self.0), vdupq_n_s32(-(bits as i32)))))
        }
        fn shift_right_signed(self, bits: u32) -> Self { Self(vshlq_s32(self.0, vdupq_n_s32(-(bits as i32)))) }
        fn or_across(vectors: [Self; 4]) -> [u32; 4] {
            let [a, b, c, d] = Self::transposed(vectors);
            std::mem::transmute::<int32x4_t, [u32; 4]>(a.or(b).or(c.or(d)).0)
        }

        fn add_int(self, other: Self) -> Self { Self(vaddq_s32(self.0, other.0)) }
        fn sub_int(self, other: Self) -> Self { Self(vsubq_s32(self.0, other.0)) }
        fn abs_int(self) -> Self { Self(vabsq_s32(self.0)) }
        fn min_int(self, other: Self) -> Self { Self(vminq_s32(self.0, other.0)) }
        fn max_int(self, other: Self) -> Self { Self(vmaxq_s32(self.0, other.0)) }
        fn if_above_int(self, other: Self, then: Self, otherwise: Self) -> Self {
            Self(vbslq_s32(vcgtq_s32(self.0, other.0), then.0, otherwise.0))
        }

        fn add(self, other: Self) -> Self { Self::of(vaddq_f32(self.floats(), other.floats())) }
        fn sub(self, other: Self) -> Self { Self::of(vsubq_f32(self.floats(), other.floats())) }
        fn mul(self, other: Self) -> Self { Self::of(vmulq_f32(self.floats(), other.floats())) }
        fn div(self, other: Self) -> Self { Self::of(vdivq_f32(self.floats(), other.floats())) }
        fn min(self, other: Self) -> Self { Self::of(vminq_f32(self.floats(), other.floats())) }
        fn max(self, other: Self) -> Self { Self::of(vmaxq_f32(self.floats(), other.floats())) }
        fn round(self) -> Self { Self::of(vrndnq_f32(self.floats())) }
        fn to_int(self) -> Self { Self(vcvtq_s32_f32(self.floats())) }
        fn int_to_float(self) -> Self { Self::of(vcvtq_f32_s32(self.0)) }
    }
}

impl Neon {
    intrinsics! {
        fn of(floats: float32x4_t) -> Self { Self(vreinterpretq_s32_f32(floats)) }
        fn floats(self) -> float32x4_t { vreinterpretq_f32_s32(self.0) }
        fn transposed(rows: [Self; 4]) -> [Self; 4] {
            let [Self(a), Self(b), Self(c), Self(d)] = rows;
            let (a, b, c, d) = (vzip1q_s32(a, c), vzip2q_s32(a, c), vzip1q_s32(b, d), vzip2q_s32(b, d));
            [Self(vzip1q_s32(a, c)), Self(vzip2q_s32(a, c)), Self(vzip1q_s32(b, d)), Self(vzip2q_s32(b, d))]
        }
    }
}
