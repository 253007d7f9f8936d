//! The operations on vectors of bytes that each CPU supplies.

#[cfg(target_arch = "aarch64")]
pub(in crate::kernel) use super::neon::Neon;
pub(in crate::kernel) use super::portable::Portable;
#[cfg(target_arch = "x86_64")]
pub(in crate::kernel) use super::{avx2::Avx2, avx512::Avx512};

use super::strips::Strip;

/// Evaluates `$body` with `$simd` bound to the [`Simd`] of `$level`, compiled for that level's instructions.
/// Whatever it calls must be `#[inline(always)]` to inherit them.
macro_rules! dispatch {
    ($level:expr, $simd:pat => $body:expr) => {{
        use $crate::kernel::{Isa, exact::simd};
        match $level.isa() {
            Isa::Scalar => {
                let $simd = simd::Portable;
                $body
            }
            #[cfg(target_arch = "x86_64")]
            Isa::Avx2 => simd::Avx2::run(
                $level,
                #[inline(always)]
                move |$simd| $body,
            ),
            #[cfg(target_arch = "x86_64")]
            Isa::Avx512 => simd::Avx512::run(
                $level,
                #[inline(always)]
                move |$simd| $body,
            ),
            #[cfg(target_arch = "aarch64")]
            Isa::Neon => simd::Neon::run(
                $level,
                #[inline(always)]
                move |$simd| $body,
            ),
        }
    }};
}
pub(in crate::kernel) use dispatch;

/// Implements methods of [`Simd`] whose bodies are intrinsics.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! operations {
    ($(fn $name:ident $(<const $N:ident: $kind:ty>)? ($($arguments:tt)*) $(-> $result:ty)? $body:block)+) => {$(
        #[inline(always)]
        fn $name $(<const $N: $kind>)? ($($arguments)*) $(-> $result)? {
            // SAFETY: `self` exists only on a CPU that has these instructions. Each pointer comes from a slice
            // that was just cut to the length of the access.
            unsafe { $body }
        }
    )+};
}
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use operations;

pub(super) const MAX_LANES: usize = 64;

/// A map from bytes to bytes, in 16 rows of 16.
pub(crate) struct ByteMap {
    pub(super) rows: [[u8; 16]; 16],
    /// A bit for each row that is not all zero. The others cost nothing to look up.
    pub(super) used_rows: u16,
}

impl ByteMap {
    /// Maps `i` to `values[i]`, and bytes past their end to zero.
    pub(crate) fn new(values: &[u8]) -> Self {
        let mut rows = [[0; 16]; 16];
        rows.as_flattened_mut()[..values.len()].copy_from_slice(values);
        let used_rows = rows.iter().rfold(0, |used, row| used << 1 | u16::from(*row != [0; 16]));
        Self { rows, used_rows }
    }
}

/// Proof that the CPU has a set of instructions, and the operations written in them.
///
/// A `u64` argument or result has one bit a lane. Slices must hold a whole vector, or the call panics.
pub(in crate::kernel) trait Simd: Copy {
    type Vector: Copy;
    /// The bytes in a vector: 16, 32 or 64.
    const LANES: usize;

    fn splat(self, byte: u8) -> Self::Vector;
    fn load(self, from: &[u8]) -> Self::Vector;
    fn store(self, vector: Self::Vector, to: &mut [u8]);
    /// A store that bypasses the cache, on CPUs that need one.
    ///
    /// # Safety
    /// `to` is aligned to a vector's size, and is not touched again before a [`Fence`](crate::kernel::stream::Fence).
    #[inline(always)]
    unsafe fn stream(self, vector: Self::Vector, to: &mut [u8]) {
        self.store(vector, to);
    }

    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// Adds words of `W` bytes, wrapping.
    fn add_words<const W: usize>(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// The last `bytes` of `before`, and then the start of `now`. `bytes` is a power of two, below the lanes.
    fn slide(self, before: Self::Vector, now: Self::Vector, bytes: usize) -> Self::Vector;
    /// Shifts each byte up. The bits that come in are unspecified.
    fn shift_up(self, vector: Self::Vector, bits: i32) -> Self::Vector;
    /// Shifts each byte down. The bits that come in are unspecified.
    fn shift_down(self, vector: Self::Vector, bits: i32) -> Self::Vector;

    fn equal(self, a: Self::Vector, b: Self::Vector) -> u64;
    /// Unsigned `a >= b`.
    fn at_least(self, a: Self::Vector, b: Self::Vector) -> u64;
    /// Doubles each byte and adds its bit of the mask.
    fn shift_in(self, vector: Self::Vector, mask: u64) -> Self::Vector;
    fn lookup(self, map: &ByteMap, bytes: Strip<Self>) -> Strip<Self>;

    /// `a[0], b[0], a[1], b[1]` and so on, in two vectors.
    fn zip(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];
    /// Undoes [`zip`](Self::zip): the even bytes, and the odd bytes.
    fn unzip(self, a: Self::Vector, b: Self::Vector) -> [Self::Vector; 2];

    /// Stores the bytes whose bit is set at the start of `to`. The rest of a vector's room there is unspecified.
    fn compress(self, vector: Self::Vector, mask: u64, to: &mut [u8]);
    /// Takes each lane from the next unused byte of `set` if its bit is set, and else from that of `clear`.
    fn merge(self, mask: u64, clear: Side<'_, Self::Vector>, set: Side<'_, Self::Vector>) -> Self::Vector;

    #[inline(always)]
    fn add(self, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        self.add_words::<1>(a, b)
    }

    /// Takes the bits that are set in `bits` from `a`, and the others from `b`.
    #[inline(always)]
    fn mix(self, bits: u8, a: Self::Vector, b: Self::Vector) -> Self::Vector {
        self.or(self.and(a, self.splat(bits)), self.and(b, self.splat(!bits)))
    }
}

/// One input of [`Simd::merge`].
#[derive(Clone, Copy)]
pub(in crate::kernel) enum Side<'a, V> {
    Splat(V),
    Bytes(&'a [u8]),
}

/// For each 8-bit mask, the positions of its set bits.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) static SET_POSITIONS: [[u8; 8]; 256] = {
    let mut table = [[0; 8]; 256];
    let mut mask = 0;
    while mask < 256 {
        let (mut rest, mut found) = (mask as u8, 0);
        while rest != 0 {
            table[mask][found] = rest.trailing_zeros() as u8;
            (rest, found) = (rest & (rest - 1), found + 1);
        }
        mask += 1;
    }
    table
};
