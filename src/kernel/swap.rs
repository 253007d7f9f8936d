//! Byte swapping.

use super::Level;

/// Reverses the bytes of each word of `width` bytes (1, 2, 4 or 8), in place.
pub(crate) fn swap_bytes(_level: Level, width: usize, words: &mut [u8]) {
    words.chunks_exact_mut(width).for_each(<[u8]>::reverse);
}
