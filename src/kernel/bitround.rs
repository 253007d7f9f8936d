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
    /// The bits of a float that is kept, and that no other is rounded to.
    pub fill: Option<u64>,
}

/// Defines a function that clears the low `dropped` bits, at least one, of floats as wide as `$word`.
macro_rules! round_words {
    ($name:ident, $word:ty) => {
        #[inline(always)]
        fn $name(floats: &[u8], mantissa_bits: u32, dropped: u32, fill: u64, rounded: &mut [u8]) {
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
                let may_round = (magnitude < infinity) & (bits != fill as $word) & (finite != fill as $word);
                *rounded = if may_round { finite } else { bits }.to_le_bytes();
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
        let Self { width, mantissa_bits, keep_bits, fill } = self;
        if keep_bits >= mantissa_bits {
            return rounded.copy_from_slice(floats);
        }
        let dropped = mantissa_bits - keep_bits;
        // That is a NaN at any width, so it changes nothing.
        let fill = fill.unwrap_or(u64::MAX);
        dispatch!(level, _ => match width {
            2 => round_16(floats, mantissa_bits, dropped, fill, rounded),
            4 => round_32(floats, mantissa_bits, dropped, fill, rounded),
            _ => round_64(floats, mantissa_bits, dropped, fill, rounded),
        })
    }
}
