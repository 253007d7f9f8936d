//! Rounds the mantissas of floats, as integers. The compiler vectorizes the loop for each level.

use super::Level;
use super::exact::simd::dispatch;

/// How the floats of one type are rounded.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Rounding {
    /// The bytes in a float: 2, 4 or 8.
    pub width: usize,
    pub mantissa_bits: u32,
    pub keep_bits: u32,
}

/// Defines a function that clears the low `dropped` bits, at least one, of floats as wide as `$word`.
macro_rules! round_words {
    ($name:ident, $word:ty) => {
        #[inline(always)]
        fn $name(floats: &[u8], mantissa_bits: u32, dropped: u32, rounded: &mut [u8]) {
            const MAGNITUDE: $word = <$word>::MAX >> 1;
            let infinity = MAGNITUDE >> mantissa_bits << mantissa_bits;
            let kept = <$word>::MAX << dropped;
            let largest = (infinity - 1) & kept;
            let under_half = !kept >> 1;
            for (rounded, &float) in rounded.as_chunks_mut().0.iter_mut().zip(floats.as_chunks().0) {
                let bits = <$word>::from_le_bytes(float);
                let magnitude = bits & MAGNITUDE;
                // A tie carries only into an odd digit. A carry out of the mantissa raises the exponent, as it should.
                let nearest = magnitude.wrapping_add(under_half + (magnitude >> dropped & 1)) & kept;
                let finite = bits & !MAGNITUDE | nearest.min(largest);
                *rounded = if magnitude < infinity { finite } else { bits }.to_le_bytes();
            }
        }
    };
}

round_words!(round_16, u16);
round_words!(round_32, u32);
round_words!(round_64, u64);

impl Rounding {
    /// Rounds to nearest even, but down where that would be infinite. NaNs and infinities keep every bit.
    pub(crate) fn round(self, level: Level, floats: &[u8], rounded: &mut [u8]) {
        let Self { width, mantissa_bits, keep_bits } = self;
        if keep_bits >= mantissa_bits {
            return rounded.copy_from_slice(floats);
        }
        let dropped = mantissa_bits - keep_bits;
        dispatch!(level, _ => match width {
            2 => round_16(floats, mantissa_bits, dropped, rounded),
            4 => round_32(floats, mantissa_bits, dropped, rounded),
            _ => round_64(floats, mantissa_bits, dropped, rounded),
        })
    }
}
