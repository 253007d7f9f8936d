//! Tells how much the bytes vary at each of eight places, or *phases*. In numbers the highest byte varies least.

use super::simd::dispatch;
use crate::kernel::Level;

/// The bytes that share one profile.
pub(crate) const BLOCK: usize = 1024;
pub(crate) const PHASES: usize = 8;

/// For each phase of a block, how many of its bytes differ from the one eight places on.
pub(crate) type Profile = [u8; PHASES];

/// Only these bits are compared. They leave out the sign, and are the highest of any float's exponent.
const COMPARED: u8 = 0x78;

/// Writes the profile of each block that has eight more bytes after it.
pub(crate) fn profile(level: Level, bytes: &[u8], profiles: &mut [Profile]) {
    /// The counters that are kept side by side: a few for each phase.
    const LANES: usize = 32;
    #[inline(always)]
    fn all(bytes: &[u8], profiles: &mut [Profile]) {
        let blocks = bytes.as_chunks::<BLOCK>().0.iter().zip(bytes[PHASES.min(bytes.len())..].as_chunks::<BLOCK>().0);
        for (profile, (block, later)) in profiles.iter_mut().zip(blocks) {
            let mut counts = [0_u8; LANES];
            for (now, later) in block.as_chunks::<LANES>().0.iter().zip(later.as_chunks::<LANES>().0) {
                for lane in 0..LANES {
                    counts[lane] = counts[lane].wrapping_add(u8::from((now[lane] ^ later[lane]) & COMPARED != 0));
                }
            }
            // No sum passes 128, so adding eight counters as one number carries nothing between them.
            let eights: [u64; LANES / PHASES] = bytemuck::cast(counts);
            *profile = eights.into_iter().sum::<u64>().to_ne_bytes();
        }
    }
    dispatch!(level, _ => all(bytes, profiles))
}
