//! The inner loops of deltas.

use super::Level;
use super::exact::predict::{value, word};
use super::exact::simd::dispatch;
use super::exact::with_width;

/// Makes +0 of each float whose magnitude, as bits, is above `last_number`.
pub(crate) fn clear_nans(level: Level, width: usize, last_number: u64, floats: &mut [u8]) {
    #[inline(always)]
    fn all<const W: usize>(last_number: u64, floats: &mut [[u8; W]]) {
        for float in floats {
            let magnitude = value(*float) & u64::MAX >> (65 - 8 * W);
            *float = if magnitude > last_number { word(0) } else { *float };
        }
    }
    with_width!(width, W => dispatch!(level, _ => all::<W>(last_number, floats.as_chunks_mut().0)))
}
