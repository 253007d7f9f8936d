//! Vectors of 32-bit lanes, so that a float kernel is written once for every CPU.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
mod scalar;

use super::{Isa, Level};

/// The most lanes that a vector has.
pub(crate) const MAX_LANES: usize = 16;

/// A vector whose lanes are read as float32 or, by the operations that say `int`, as int32.
///
/// Each lane gets the same result on every CPU, as long as float arithmetic sees no NaN. Loads and
/// stores use the start of their slice, at any alignment, and panic if it is too short.
///
/// The types behind this trait are private and reach a kernel only through [`run`], which is why
/// their methods are safe.
pub(crate) trait Lanes: Copy {
    const COUNT: usize;

    fn splat_int(bits: u32) -> Self;
    #[inline(always)]
    fn splat(value: f32) -> Self {
        Self::splat_int(value.to_bits())
    }

    fn load(bytes: &[u8]) -> Self;
    fn load_u16(bytes: &[u8]) -> Self;
    fn load_u8(bytes: &[u8]) -> Self;
    /// Widens float16 values, and makes a NaN quiet.
    fn load_f16(bytes: &[u8]) -> Self;
    /// The first four columns of a matrix that has a row for each lane, with rows `stride` bytes apart.
    fn load_columns(bytes: &[u8], stride: usize) -> [Self; 4];

    fn store(self, bytes: &mut [u8]);
    /// A non-temporal store, on CPUs that need one.
    ///
    /// # Safety
    /// `bytes` is aligned to the vector's size, and is not touched again before a [`Fence`](super::stream::Fence).
    #[inline(always)]
    unsafe fn stream(self, bytes: &mut [u8]) {
        self.store(bytes);
    }
    /// Stores the low half of each lane.
    fn store_u16(self, bytes: &mut [u8]);
    /// Stores the low byte of each lane.
    fn store_u8(self, bytes: &mut [u8]);
    /// Rounds to float16. A NaN becomes quiet, and keeps its sign and the top of its payload.
    fn store_f16(self, bytes: &mut [u8]);

    fn and(self, other: Self) -> Self;
    fn or(self, other: Self) -> Self;
    fn shift_left(self, bits: u32) -> Self;
    /// Shifts each lane by its own number of bits. From 32 on, nothing is left.
    fn shift_left_by(self, bits: Self) -> Self;
    fn shift_right(self, bits: u32) -> Self;
    fn shift_right_signed(self, bits: u32) -> Self;
    /// For each vector, the bits that are set in any of its lanes.
    fn or_across(vectors: [Self; 4]) -> [u32; 4];

    fn add_int(self, other: Self) -> Self;
    fn sub_int(self, other: Self) -> Self;
    /// The least int32 stays as it is.
    fn abs_int(self) -> Self;
    fn min_int(self, other: Self) -> Self;
    fn max_int(self, other: Self) -> Self;
    /// `then` where `self > other` as int32, else `otherwise`. Floats without a sign order the same way, NaN last.
    fn if_above_int(self, other: Self, then: Self, otherwise: Self) -> Self;

    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, other: Self) -> Self;
    fn div(self, other: Self) -> Self;
    /// Of two zeros, either.
    fn min(self, other: Self) -> Self;
    /// Of two zeros, either.
    fn max(self, other: Self) -> Self;
    /// To the nearest integer, with halves to the even one.
    fn round(self) -> Self;
    /// What [`round`](Self::round) takes away from a finite value. Of two zeros, either.
    #[inline(always)]
    fn rounding_error(self) -> Self {
        self.sub(self.round())
    }
    /// Drops the fraction. The value must fit an int32.
    fn to_int(self) -> Self;
    fn int_to_float(self) -> Self;

    #[inline(always)]
    fn abs(self) -> Self {
        self.and(Self::splat_int(0x7FFF_FFFF))
    }
    /// The sign bit alone.
    #[inline(always)]
    fn sign(self) -> Self {
        self.and(Self::splat_int(0x8000_0000))
    }
    #[inline(always)]
    fn clamp(self, low: f32, high: f32) -> Self {
        self.max(Self::splat(low)).min(Self::splat(high))
    }
    /// `then` where `self` is NaN, else `otherwise`.
    #[inline(always)]
    fn if_nan(self, then: Self, otherwise: Self) -> Self {
        self.abs().if_above_int(Self::splat(f32::INFINITY), then, otherwise)
    }
}

/// Work that is written once for any vector type.
pub(crate) trait Kernel {
    type Output;

    /// This and all that it calls with `L` must be `#[inline(always)]`, to inherit the CPU's features.
    fn run<L: Lanes>(self) -> Self::Output;
}

/// Runs a kernel with the level's vectors. Those of the scalar level have one lane.
#[inline]
pub(crate) fn run<K: Kernel>(level: Level, kernel: K) -> K::Output {
    match level.isa() {
        Isa::Scalar => scalar::run(kernel),
        // SAFETY: the level proves that the CPU has these features.
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 => unsafe { avx2::run(kernel) },
        // SAFETY: as above.
        #[cfg(target_arch = "x86_64")]
        Isa::Avx512 => unsafe { avx512::run(kernel) },
        // SAFETY: as above.
        #[cfg(target_arch = "aarch64")]
        Isa::Neon => unsafe { neon::run(kernel) },
    }
}

/// Defines methods of a vector type by intrinsics, which touch memory only through [`read`] and [`write`].
macro_rules! intrinsics {
    ($(fn $name:ident($($parameters:tt)*) $(-> $result:ty)? $body:block)+) => {$(
        #[inline(always)]
        #[allow(unused_unsafe)]
        fn $name($($parameters)*) $(-> $result)? {
            // SAFETY: only this CPU's `run` names the type, and it requires the features. What is read
            // and written is numbers and vectors of them.
            unsafe { $body }
        }
    )+};
}
use intrinsics;

/// # Safety
/// Any bytes must be a valid `T`.
#[inline(always)]
unsafe fn read<T>(bytes: &[u8]) -> T {
    // SAFETY: the slice has the bytes of a `T`.
    unsafe { bytes[..size_of::<T>()].as_ptr().cast::<T>().read_unaligned() }
}

/// # Safety
/// `T` must have no padding.
#[inline(always)]
unsafe fn write<T>(value: T, bytes: &mut [u8]) {
    // SAFETY: the slice has room for a `T`.
    unsafe { bytes[..size_of::<T>()].as_mut_ptr().cast::<T>().write_unaligned(value) }
}
