//! One lane, which defines what each operation gives.

use half::f16;

use super::{Kernel, Lanes, intrinsics, read, write};

pub(super) fn run<K: Kernel>(kernel: K) -> K::Output {
    kernel.run::<Scalar>()
}

#[derive(Clone, Copy)]
struct Scalar(u32);

impl Lanes for Scalar {
    const COUNT: usize = 1;

    intrinsics! {
        fn splat_int(bits: u32) -> Self { Self(bits) }

        fn load(bytes: &[u8]) -> Self { Self(read(bytes)) }
        fn load_u16(bytes: &[u8]) -> Self { Self(read::<u16>(bytes).into()) }
        fn load_u8(bytes: &[u8]) -> Self { Self(bytes[0].into()) }
        fn load_f16(bytes: &[u8]) -> Self { Self::splat(read::<f16>(bytes).to_f32_const()) }
        fn load_columns(bytes: &[u8], _stride: usize) -> [Self; 4] { read::<[u32; 4]>(bytes).map(Self) }

        fn store(self, bytes: &mut [u8]) { write(self.0, bytes) }
        fn store_u16(self, bytes: &mut [u8]) { write(self.0 as u16, bytes) }
        fn store_u8(self, bytes: &mut [u8]) { write(self.0 as u8, bytes) }
        fn store_f16(self, bytes: &mut [u8]) { write(f16::from_f32_const(self.float()), bytes) }

        fn and(self, other: Self) -> Self { Self(self.0 & other.0) }
        fn or(self, other: Self) -> Self { Self(self.0 | other.0) }
        fn shift_left(self, bits: u32) -> Self { Self(self.0 << bits) }
        fn shift_left_by(self, bits: Self) -> Self { Self(self.0.unbounded_shl(bits.0)) }
        fn shift_right(self, bits: u32) -> Self { Self(self.0 >> bits) }
        fn shift_right_signed(self, bits: u32) -> Self { Self((self.int() >> bits) as u32) }
        fn or_across(vectors: [Self; 4]) -> [u32; 4] { vectors.map(|vector| vector.0) }

        fn add_int(self, other: Self) -> Self { Self(self.0.wrapping_add(other.0)) }
        fn sub_int(self, other: Self) -> Self { Self(self.0.wrapping_sub(other.0)) }
        fn abs_int(self) -> Self { Self(self.int().unsigned_abs()) }
        fn min_int(self, other: Self) -> Self { Self(self.int().min(other.int()) as u32) }
        fn max_int(self, other: Self) -> Self { Self(self.int().max(other.int()) as u32) }
        fn if_above_int(self, other: Self, then: Self, otherwise: Self) -> Self {
            if self.int() > other.int() { then } else { otherwise }
        }

        fn add(self, other: Self) -> Self { Self::splat(self.float() + other.float()) }
        fn sub(self, other: Self) -> Self { Self::splat(self.float() - other.float()) }
        fn mul(self, other: Self) -> Self { Self::splat(self.float() * other.float()) }
        fn div(self, other: Self) -> Self { Self::splat(self.float() / other.float()) }
        fn min(self, other: Self) -> Self { if self.float() < other.float() { self } else { other } }
        fn max(self, other: Self) -> Self { if self.float() > other.float() { self } else { other } }
        fn round(self) -> Self {
            // A sum of this size has no bits for a fraction. `round_ties_even` is a call on old CPUs.
            const WHOLE: f32 = (1 << 23) as f32;
            let size = self.float().abs();
            if size < WHOLE { Self::splat((size + WHOLE - WHOLE).copysign(self.float())) } else { self }
        }
        fn to_int(self) -> Self { Self(self.float() as i32 as u32) }
        fn int_to_float(self) -> Self { Self::splat(self.int() as f32) }
    }
}

impl Scalar {
    intrinsics! {
        fn int(self) -> i32 { self.0 as i32 }
        fn float(self) -> f32 { f32::from_bits(self.0) }
    }
}
