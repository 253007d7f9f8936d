//! Cheap measures of a plane, from which the encoder chooses.

use crate::kernel::Level;
use crate::kernel::exact::masks::{self, Test};
use crate::kernel::exact::planes::MAX_WIDTH;

/// One bit, in the fixed-point unit of entropies.
pub(super) const BIT: u64 = 1 << 16;

/// `log2(1 + i / 256)` in units of [`BIT`], found digit by digit through squaring.
static LOG2_FRACTIONS: [u16; 256] = {
    let (mut table, mut index) = ([0; 256], 0);
    while index < 256 {
        let (mut value, mut digit) = ((256 + index as u64) << 22, 16);
        while digit > 0 {
            (value, digit) = ((value * value) >> 30, digit - 1);
            table[index] |= ((value >> 31) as u16) << digit;
            value >>= value >> 31;
        }
        index += 1;
    }
    table
};

/// `count * log2(count)` in units of [`BIT`].
pub(super) fn weighted_log2(count: u32) -> u64 {
    let whole = (count | 1).ilog2();
    let fraction = LOG2_FRACTIONS[(u64::from(count) << 8 >> whole) as usize % 256];
    u64::from(count) * (u64::from(whole) * BIT + u64::from(fraction))
}

/// The starts of `runs` runs of `len` items, spread over `count` items, which must be enough for them.
///
/// Each lies somewhere in its own share, so that they do not keep to a few columns of a matrix.
pub(super) fn spread(count: usize, runs: usize, len: usize) -> impl Iterator<Item = usize> + Clone {
    let share = count / runs;
    (0..runs).map(move |run| {
        let fraction = u64::from((run as u32).wrapping_mul(0x9E37_79B9));
        run * share + ((fraction * (share - len + 1) as u64) >> 32) as usize
    })
}

fn eight(bytes: &[u8], at: usize) -> u64 {
    bytemuck::pod_read_unaligned(&bytes[at..at + 8])
}

/// How often each byte occurs in a plane, or in a sample of it.
pub(super) struct Histogram {
    pub counts: [u32; 256],
    pub total: u32,
}

impl Histogram {
    pub const EMPTY: Self = Self { counts: [0; 256], total: 0 };

    /// `None` if a first look finds the bytes too evenly spread to be worth coding.
    pub fn unless_noise(bytes: &[u8]) -> Option<Self> {
        const GLANCE: usize = 512;
        if bytes.len() >= GLANCE {
            // Evenly spread bytes make one pair in 256 equal. Allow a fifth more, which is a quarter of a bit.
            let (mut counts, mut pairs) = ([0_u16; 256], 0);
            for byte in spread(bytes.len(), GLANCE / 8, 8).flat_map(|at| &bytes[at..at + 8]) {
                pairs += usize::from(counts[usize::from(*byte)]);
                counts[usize::from(*byte)] += 1;
            }
            if pairs < GLANCE * GLANCE / 2 / 256 * 6 / 5 {
                return None;
            }
        }
        // A code loses about 0.7 bits for each distinct byte over the sample's size, so many need a larger sample.
        let first = Self::of(bytes, 4096);
        let enough = 160 * first.distinct();
        Some(if enough > 8192 && bytes.len() > 4096 { Self::of(bytes, enough) } else { first })
    }

    /// Counts about `wanted` of the bytes.
    fn of(bytes: &[u8], wanted: usize) -> Self {
        // Separate tables keep a run of one byte from waiting on one counter.
        let mut tables = [[0; 256]; 4];
        let mut count = |eight: &[u8]| {
            eight.iter().enumerate().for_each(|(index, &byte)| tables[index % 4][usize::from(byte)] += 1);
        };
        let total = if bytes.len() <= wanted {
            let (eights, rest) = bytes.as_chunks::<8>();
            eights.iter().for_each(|eight| count(eight));
            count(rest);
            bytes.len()
        } else {
            spread(bytes.len(), wanted / 8, 8).for_each(|at| count(&bytes[at..at + 8]));
            wanted / 8 * 8
        };
        Self { counts: std::array::from_fn(|byte| tables.iter().map(|table| table[byte]).sum()), total: total as u32 }
    }

    fn distinct(&self) -> usize {
        self.counts.iter().filter(|&&count| count > 0).count()
    }

    /// The entropy of one byte, in units of [`BIT`], corrected for the sample's size as by Miller and Madow.
    pub fn entropy(&self) -> u64 {
        let seen = self.counts.iter().map(|&count| weighted_log2(count)).sum();
        let correction = self.distinct().saturating_sub(1) as u64 * BIT * 72 / 100;
        (weighted_log2(self.total).saturating_sub(seen) + correction) / u64::from(self.total.max(1))
    }

    /// The byte that makes up five eighths or more, if there is one.
    pub fn dominant(&self) -> Option<u8> {
        self.counts.iter().position(|&count| 8 * count >= 5 * self.total).map(|byte| byte as u8)
    }
}

/// Whether enough words are zero, and the others fill enough planes, that one mask for all planes pays.
pub(super) fn zeros_pay(planes: &[Test<'_>], count: usize) -> bool {
    const EACH: u64 = u64::MAX / 0xFF;
    let runs = (count / 8).min(128);
    if planes.len() < 2 || runs < 8 {
        return false;
    }
    let nonzero_bytes =
        |eight: u64| ((((eight & (0x7F * EACH)) + 0x7F * EACH) | eight) >> 7 & EACH).wrapping_mul(EACH) >> 56;
    let (mut filled, mut nonzero) = ([0; MAX_WIDTH], 0);
    for at in spread(count, runs, 8) {
        let mut any = 0;
        for (plane, filled) in planes.iter().zip(&mut filled) {
            let bytes = eight(plane.bytes, at) & (u64::from(plane.heeded) * EACH);
            (any, *filled) = (any | bytes, *filled + nonzero_bytes(bytes));
        }
        nonzero += nonzero_bytes(any);
    }
    let total = 8 * runs as u64;
    64 * (total - nonzero) >= total && filled.iter().filter(|&&filled| 2 * filled >= nonzero).count() >= 2
}

/// Whether a fair share of `count` padded bytes, of the given entropy, repeats earlier ones.
///
/// It finds the places where a short pattern occurs. A repeat holds the pattern as often as any other stretch,
/// so the share of those places that go on alike tells the share of repeats, at any distance.
pub(super) fn has_repeats(level: Level, bytes: &[u8], count: usize, entropy: u64) -> bool {
    const ENOUGH: usize = 96;
    const MOST: usize = 512;
    if count < 256 {
        return false;
    }
    let bytes_for = |bits: u64| (bits * BIT).div_ceil(entropy.max(BIT)) as usize;
    // Chance rarely repeats 36 bits, and a shorter match would save nothing.
    let (pattern_len, match_len) =
        (bytes_for(u64::from(count.ilog2()).min(16).saturating_sub(9).max(1)), bytes_for(36));
    let (mut places, mut seen) = ([0; MOST], [0_u16; 4 * MOST]);
    let (mut tried, mut repeats) = (0, 0);
    for start in [count / 2, count / 8, count / 4 * 3] {
        let found = masks::find(level, bytes, count - match_len, &bytes[start..][..pattern_len], &mut places);
        for &place in &places[..found] {
            let hash = (0..match_len).step_by(8).fold(0_u64, |hash, offset| {
                let beyond = 8 * (offset + 8).saturating_sub(match_len);
                (hash.rotate_left(29) ^ eight(bytes, place as usize + offset) << beyond >> beyond)
                    .wrapping_mul(0x9E37_79B9_7F4A_7C15)
            });
            let (slot, mark) = (&mut seen[(hash >> 53) as usize], (hash >> 37) as u16 | 1);
            repeats += usize::from(*slot == mark);
            *slot = mark;
        }
        tried += found;
        if tried >= ENOUGH.min(count / 256) {
            break;
        }
        seen.fill(0);
    }
    repeats > 1 && 32 * repeats >= tried
}
