//! Cheap measures of a plane, from which the encoder chooses.

use crate::kernel::Level;
use crate::kernel::exact::masks::{self, ByteTest};
use crate::kernel::exact::planes::MAX_WIDTH;

/// One bit, in the fixed-point unit of entropies.
pub(super) const BIT: u64 = 1 << 16;

/// What each distinct symbol adds to a sample's bits, to correct for the sample's size as Miller and Madow do.
pub(super) const NEW_SYMBOL: u64 = BIT * 72 / 100;

/// `log2(1 + i / 256)` in units of [`BIT`], found digit by digit through squaring.
const LOG2_FRACTIONS: &[u16; 256] = &{
    let (mut table, mut index) = ([0; 256], 0);
    while index < 256 {
        let (mut value, mut digit) = ((256 + index as u64) << 22, 16);
        while digit > 0 {
            (value, digit) = ((value * value) >> 30, digit - 1);
            table[index] |= ((value >> 31) as u16) << digit;
            value = value >> (value >> 31);
        }
        index += 1;
    }
    table
};

/// `count * log2(count)` in units of [`BIT`].
pub(super) const fn weighted_log2(count: u32) -> u64 {
    let whole = (count | 1).ilog2();
    let fraction = LOG2_FRACTIONS[((count as u64) << 8 >> whole) as usize % 256];
    count as u64 * (whole as u64 * BIT + fraction as u64)
}

/// The starts of `runs` runs of `len` items, spread over `count` items, which must be enough for them.
///
/// Each lies somewhere in its own share, so that they do not keep to a few columns of a matrix.
pub(in crate::codec) fn spread(count: usize, runs: usize, len: usize) -> impl Iterator<Item = usize> + Clone {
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
    /// `None` if a first look finds the bytes too evenly spread to be worth coding.
    pub fn unless_noise(bytes: &[u8]) -> Option<Self> {
        const GLANCE: usize = 512;
        if bytes.len() < GLANCE {
            return Some(Self::of(bytes, GLANCE));
        }
        let (mut counts, mut pairs) = ([0_u16; 256], 0);
        for at in spread(bytes.len(), GLANCE / 8, 8) {
            for byte in eight(bytes, at).to_le_bytes() {
                pairs += usize::from(counts[usize::from(byte)]);
                counts[usize::from(byte)] += 1;
            }
        }
        // Evenly spread bytes make one pair in 256 equal. Allow a fifth more, which is a quarter of a bit.
        let is_noise = pairs < GLANCE * GLANCE / 2 / 256 * 6 / 5;
        // A code loses about 0.7 bits for each distinct byte over the sample's size, so many need a larger sample.
        let distinct = counts.iter().map(|&count| u16::from(count > 0)).sum::<u16>();
        let wanted = if 2 * pairs > GLANCE * GLANCE / 2 {
            1024
        } else {
            (288 * usize::from(distinct)).min(bytes.len() / 7).max(4096)
        };
        (!is_noise).then(|| Self::of(bytes, wanted))
    }

    /// Counts about `wanted` of the bytes.
    fn of(bytes: &[u8], wanted: usize) -> Self {
        // Separate tables keep a run of one byte from waiting on one counter.
        let mut tables = [[0; 256]; 4];
        let mut count =
            |eight: u64| (0..8).for_each(|index| tables[index % 4][usize::from((eight >> (8 * index)) as u8)] += 1);
        let total = if bytes.len() <= wanted {
            let (eights, rest) = bytes.as_chunks::<8>();
            eights.iter().for_each(|&eight| count(u64::from_le_bytes(eight)));
            rest.iter().for_each(|&byte| tables[0][usize::from(byte)] += 1);
            bytes.len()
        } else {
            spread(bytes.len(), wanted / 8, 8).for_each(|at| count(eight(bytes, at)));
            wanted / 8 * 8
        };
        Self { counts: std::array::from_fn(|byte| tables.iter().map(|table| table[byte]).sum()), total: total as u32 }
    }

    fn distinct(&self) -> usize {
        self.counts.iter().filter(|&&count| count > 0).count()
    }

    /// The entropy of one byte, in units of [`BIT`].
    pub fn entropy(&self) -> u64 {
        let seen = self.counts.iter().map(|&count| weighted_log2(count)).sum();
        let correction = self.distinct().saturating_sub(1) as u64 * NEW_SYMBOL;
        (weighted_log2(self.total).saturating_sub(seen) + correction) / u64::from(self.total.max(1))
    }

    /// Whether this is a sample of `count` bytes with rare ones in it, which suggests others that it did not meet.
    pub fn likely_missed_some(&self, count: usize) -> bool {
        let rarest = self.counts.iter().map(|count| count.wrapping_sub(1)).min().unwrap_or(0);
        (self.total as usize) < count && rarest < 8
    }

    /// Finds 2, 4 or 8 bytes about as common as each other, which make up most. Rare ones beside them would cost one of them a whole bit, so
    /// this maps them to 1 if parting the two kinds takes less than `limit` for `count` bytes.
    pub fn even_core(&self, count: usize, limit: usize) -> Option<[u8; 256]> {
        let most = self.counts.iter().copied().max()?;
        let is_common = |seen: u32| 2 * seen >= most;
        let core = self.counts.iter().map(|&seen| u32::from(is_common(seen))).sum::<u32>();
        let mass = self.counts.iter().map(|&seen| seen * u32::from(is_common(seen))).sum::<u32>();
        let rare = self.total - mass;
        if !core.is_power_of_two() || !(2..=8).contains(&core) || rare == 0 || 4 * rare > self.total {
            return None;
        }
        let mask = weighted_log2(self.total).saturating_sub(weighted_log2(mass) + weighted_log2(rare));
        let rare_logs = self.counts.iter().filter(|&&seen| !is_common(seen)).map(|&seen| weighted_log2(seen)).sum();
        let parts = u64::from(mass * core.ilog2() + rare / 2) * BIT + weighted_log2(rare).saturating_sub(rare_logs);
        let parted_len = ((mask + parts) / u64::from(self.total) * count as u64 / (8 * BIT)) as usize + 48;
        (parted_len < limit).then(|| self.counts.map(|seen| is_common(seen).into()))
    }

    /// Finds a byte that makes up three eighths or more, if it pays to part that from the others and then find an
    /// [`even_core`](Self::even_core) among them. Coarsely quantized values are like that: 0, then 1 and -1.
    pub fn beside_even_core(&self, count: usize, limit: usize) -> Option<u8> {
        let usual = self.counts.iter().position(|&seen| 8 * seen >= 3 * self.total)?;
        let mut others = Self { counts: self.counts, total: self.total - self.counts[usual] };
        others.counts[usual] = 0;
        let share = count * others.total as usize / self.total as usize;
        others.even_core(share, limit.saturating_sub(count / 8)).map(|_| usual as u8)
    }

    /// The byte that makes up five eighths or more, if there is one.
    pub fn dominant(&self) -> Option<u8> {
        self.counts.iter().position(|&count| 8 * count >= 5 * self.total).map(|byte| byte as u8)
    }
}

/// Whether enough words are zero, and the others fill enough planes, that one mask for all planes pays.
pub(super) fn zeros_pay(planes: &[ByteTest<'_>], count: usize) -> bool {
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
            let bytes = eight(plane.bytes, at) & (u64::from(plane.compared) * EACH);
            (any, *filled) = (any | bytes, *filled + nonzero_bytes(bytes));
        }
        nonzero += nonzero_bytes(any);
    }
    let total = 8 * runs as u64;
    64 * (total - nonzero) >= total && filled.iter().filter(|&&filled| 2 * filled >= nonzero).count() >= 2
}

/// If two padded planes are both varied and have many repeats, about the bytes that Huffman would need for them.
pub(super) fn pairs_rival(level: Level, planes: [&[u8]; 2], count: usize) -> Option<usize> {
    let [low, high] = planes.map(|plane| Histogram::of(&plane[..count], 512).entropy());
    let promising = low > 2 * BIT && high > 2 * BIT && repeats(level, planes[0], count, low) >= 6;
    promising.then_some(((low + high) * count as u64 / (8 * BIT)) as usize)
}

/// About what percentage of `count` padded bytes, of the given entropy, repeat earlier ones.
///
/// It finds the places where a short pattern occurs. A repeat holds the pattern as often as any other stretch,
/// so the share of those places that go on alike tells the share of repeats, at any distance.
pub(super) fn repeats(level: Level, bytes: &[u8], count: usize, entropy: u64) -> usize {
    const ENOUGH: usize = 96;
    const MOST: usize = 256;
    if count < 256 {
        return 0;
    }
    let bytes_for = |bits: u64| (bits * BIT).div_ceil(entropy.max(BIT)) as usize;
    // Chance rarely repeats 36 bits, and a shorter match would save nothing.
    let (pattern_len, match_len) = (bytes_for(u64::from(count.ilog2()).clamp(12, 15) - 9), bytes_for(36));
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
            let (slot, mark) = (&mut seen[(hash >> 54) as usize], (hash >> 37) as u16 | 1);
            repeats += usize::from(*slot == mark);
            *slot = mark;
        }
        tried += found;
        if tried >= ENOUGH.min(count / 256) {
            break;
        }
        seen.fill(0);
    }
    100 * repeats.saturating_sub(1) / tried.max(1)
}
