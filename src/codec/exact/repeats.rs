//! Estimates how much of a plane repeats, without the cost of searching it.
//!
//! It finds the places where a short pattern occurs. A repeat holds the pattern as often as any other stretch,
//! so the share of those places that go on alike tells the share of repeats, at any distance.

use super::sample::{BIT, GOLDEN_RATIO, eight};
use crate::kernel::Level;
use crate::kernel::exact::masks;

/// The percentage of repeats from which zstd may save more than its time is worth.
pub(super) const WORTH_SEARCHING: usize = 3;

/// A shorter plane has too few places to tell.
const MIN_BYTES: usize = 256;
/// With this many places, [`WORTH_SEARCHING`] percent are more than a chance hit or two.
const ENOUGH_PLACES: usize = 96;
const MAX_PLACES: usize = 256;
/// Chance rarely repeats this many bits, and a shorter match would save nothing.
pub(super) const MATCH_BITS: u64 = 36;
/// The table of the stretches that were seen has four slots for each place.
const SLOT_BITS: u32 = (4 * MAX_PLACES).ilog2();

/// About what percentage of `count` padded bytes, of the given entropy, repeat `match_bits` of earlier ones.
pub(super) fn percent(level: Level, bytes: &[u8], count: usize, entropy: u64, match_bits: u64) -> usize {
    if count < MIN_BYTES {
        return 0;
    }
    let bytes_for = |bits: u64| (bits * BIT).div_ceil(entropy.max(BIT)) as usize;
    // A pattern of 3 to 6 bits, so that it occurs about 2^9 times in a short plane and soon enough in a long one.
    let pattern_len = bytes_for(u64::from(count.ilog2()).clamp(12, 15) - 9);
    let match_len = bytes_for(match_bits);
    let mut places = [0; MAX_PLACES];
    let mut tried = 0;
    let mut repeats = 0;
    // If one pattern is rare, try another.
    for start in [count / 2, count / 8, count / 4 * 3] {
        let found = masks::find(level, bytes, count - match_len, &bytes[start..][..pattern_len], &mut places);
        repeats += count_equal(bytes, &places[..found], match_len);
        tried += found;
        if tried >= ENOUGH_PLACES.min(count / MIN_BYTES) {
            break;
        }
    }
    // One may be chance.
    100 * repeats.saturating_sub(1) / tried.max(1)
}

/// How many of the stretches of `len` bytes at `places` equal an earlier one, going by their hashes.
fn count_equal(bytes: &[u8], places: &[u32], len: usize) -> usize {
    let mut seen = [0_u16; 1 << SLOT_BITS];
    let mut equal = 0;
    for &place in places {
        let mut hash = 0_u64;
        for offset in (0..len).step_by(8) {
            // Shifting up and down again clears the bytes past the stretch's end.
            let beyond = 8 * (offset + 8).saturating_sub(len);
            let word = eight(bytes, place as usize + offset) << beyond >> beyond;
            hash = (hash.rotate_left(29) ^ word).wrapping_mul(GOLDEN_RATIO);
        }
        // A product's top bits are its best. They pick the slot, and 16 below them tell stretches apart.
        let slot = &mut seen[(hash >> (64 - SLOT_BITS)) as usize];
        let never_empty = (hash >> (64 - SLOT_BITS - 17)) as u16 | 1;
        equal += usize::from(*slot == never_empty);
        *slot = never_empty;
    }
    equal
}
