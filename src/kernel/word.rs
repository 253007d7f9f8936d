//! Unsigned words of each width. Arithmetic in a word's own width lets the compiler fill its vectors.

use std::ops::{BitAnd, BitOr, BitXor, Not, Shl, Shr};

use bytemuck::Pod;

/// All arithmetic wraps. A count of bits to shift by must be below [`BITS`](Self::BITS).
pub(super) trait Word:
    Pod
    + Ord
    + Into<u64>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
    + Not<Output = Self>
    + Shl<Output = Self>
    + Shr<Output = Self>
{
    /// The word in memory, at any alignment.
    type Bytes: Pod;
    const BITS: u32;
    const ZERO: Self;
    const ONE: Self;
    /// The top bit.
    const SIGN: Self;

    /// The low bits of `value`.
    fn of(value: u64) -> Self;
    fn plus(self, other: Self) -> Self;
    fn minus(self, other: Self) -> Self;
    /// Shifts down, bringing in copies of the top bit.
    fn signed_shift(self, bits: Self) -> Self;
    /// The place of the highest set bit. The word is from 1 to 2^23 or, in 8 bytes, to 2^52.
    fn log2(self) -> Self;

    /// Every bit a copy of the top one.
    #[inline(always)]
    fn signs(self) -> Self {
        self.signed_shift(Self::of((Self::BITS - 1).into()))
    }

    /// Maps 0, -1, 1, -2 and so on to 0, 1, 2, 3.
    #[inline(always)]
    fn zigzag(self) -> Self {
        self.plus(self) ^ self.signs()
    }

    #[inline(always)]
    fn unzigzag(self) -> Self {
        self >> Self::ONE ^ Self::ZERO.minus(self & Self::ONE)
    }

    #[inline(always)]
    fn load(bytes: Self::Bytes) -> Self {
        bytemuck::cast(bytes)
    }

    #[inline(always)]
    fn store(self) -> Self::Bytes {
        bytemuck::cast(self)
    }

    #[inline(always)]
    fn all(bytes: &[u8]) -> &[Self::Bytes] {
        bytemuck::cast_slice(bytes)
    }

    #[inline(always)]
    fn all_mut(bytes: &mut [u8]) -> &mut [Self::Bytes] {
        bytemuck::cast_slice_mut(bytes)
    }
}

macro_rules! word {
    ($word:ty, $signed:ty, $value:ident => $log2:expr) => {
        impl Word for $word {
            type Bytes = [u8; size_of::<$word>()];
            const BITS: u32 = <$word>::BITS;
            const ZERO: Self = 0;
            const ONE: Self = 1;
            const SIGN: Self = <$signed>::MIN as $word;

            #[inline(always)]
            fn of(value: u64) -> Self {
                value as $word
            }

            #[inline(always)]
            fn plus(self, other: Self) -> Self {
                self.wrapping_add(other)
            }

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }

            #[inline(always)]
            fn signed_shift(self, bits: Self) -> Self {
                (self as $signed >> bits) as $word
            }

            #[inline(always)]
            fn log2(self) -> Self {
                let $value = self;
                $log2
            }
        }
    };
}

word!(u8, i8, value => 7 - value.leading_zeros() as u8);
word!(u16, i16, value => 15 - value.leading_zeros() as u16);
// AVX2 cannot count leading zeros, but the exponent of the same number as a float tells them.
word!(u32, i32, value => ((value as i32 as f32).to_bits() >> 23) - 127);
word!(u64, i64, value => 63 - u64::from(value.leading_zeros()));

/// Evaluates an expression with `$T` as the word of `$width` bytes, which is 1, 2, 4 or 8.
macro_rules! with_word {
    ($width:expr, $T:ident => $body:expr) => {
        match $width {
            1 => with_word!(@arm u8, $T, $body),
            2 => with_word!(@arm u16, $T, $body),
            4 => with_word!(@arm u32, $T, $body),
            8 => with_word!(@arm u64, $T, $body),
            width => unreachable!("no word has {width} bytes"),
        }
    };
    (@arm $word:ty, $T:ident, $body:expr) => {{
        type $T = $word;
        $body
    }};
}
pub(super) use with_word;
