//! Samples and their entropies, from which the encoder chooses. All of it is integer arithmetic.

/// One bit, in the fixed-point unit of entropies.
pub(in crate::codec) const BIT: u64 = 1 << 16;

/// What each distinct symbol adds to a sample's bits, to correct for the sample's size as Miller and Madow do.
pub(in crate::codec) const NEW_SYMBOL: u64 = BIT * 72 / 100;

/// 2^64 over the golden ratio. Its multiples spread evenly, so it serves to scatter samples and to hash.
pub(in crate::codec) const GOLDEN_RATIO: u64 = 0x9E37_79B9_7F4A_7C15;

/// `log2(1 + i / 256)` in units of [`BIT`].
const LOG2_FRACTIONS: &[u16; 256] = &{
    let mut table = [0; 256];
    let mut index = 0;
    while index < 256 {
        // A number from 1 to 2, with 30 bits of fraction. Squaring it doubles its logarithm, whose next binary digit
        // is 1 if the square has reached 2. Then it is halved.
        let mut value = (256 + index as u64) << 22;
        let mut place = 16;
        while place > 0 {
            place -= 1;
            value = (value * value) >> 30;
            let digit = value >> 31;
            table[index] |= (digit as u16) << place;
            value >>= digit;
        }
        index += 1;
    }
    table
};

/// `count * log2(count)` in units of [`BIT`].
pub(in crate::codec) const fn weighted_log2(count: u32) -> u64 {
    let whole = (count | 1).ilog2();
    // The eight bits after the leading one.
    let fraction = LOG2_FRACTIONS[((count as u64) << 8 >> whole) as usize % 256];
    count as u64 * (whole as u64 * BIT + fraction as u64)
}

/// The share of the size that a slower coding must save.
#[derive(Clone, Copy)]
pub(super) struct Saving(usize);

impl Saving {
    pub const fn one_in(parts: usize) -> Self {
        Self(parts)
    }

    /// What is left of `size` after the saving.
    pub const fn off(self, size: usize) -> usize {
        size - size / self.0
    }
}

/// The starts of `runs` runs of `len` items, spread over `count` items, which must be enough for them.
///
/// Each lies somewhere in its own share, so that they do not keep to a few columns of a matrix.
pub(in crate::codec) fn spread(count: usize, runs: usize, len: usize) -> impl Iterator<Item = usize> + Clone {
    let share = count / runs;
    (0..runs).map(move |run| {
        // How far into its share, out of 2^32.
        let fraction = u64::from((run as u32).wrapping_mul((GOLDEN_RATIO >> 32) as u32));
        run * share + ((fraction * (share - len + 1) as u64) >> 32) as usize
    })
}

/// The eight bytes from `at` on.
pub(super) fn eight(bytes: &[u8], at: usize) -> u64 {
    bytemuck::pod_read_unaligned(&bytes[at..at + 8])
}

/// The bytes in the first sample of a plane, which tells whether a larger one is worth taking.
pub(super) const PILOT_BYTES: usize = 512;
/// The pairs of bytes in it.
const PILOT_PAIRS: usize = PILOT_BYTES * PILOT_BYTES / 2;
/// Evenly spread bytes make one pair in 256 equal. Noise may have a fifth more, which is a quarter of a bit.
const NOISE_PAIRS: usize = PILOT_PAIRS / 256 * 6 / 5;
/// Enough for a plane that is mostly one byte, since that will be partitioned and sampled again.
const SKEWED_SAMPLE_BYTES: usize = 1024;
/// A code loses about 0.7 bits for each distinct byte over the sample's size: with this many each, 1/400 of a bit.
const SAMPLE_BYTES_PER_SYMBOL: usize = 288;
const MIN_SAMPLE_BYTES: usize = 4096;
/// Counting more than one byte in this many would take as long as coding them all.
const MIN_BYTES_PER_SAMPLED: usize = 7;
/// If every byte of a sample is seen this often, there are hardly any that it missed.
const WELL_SEEN: u32 = 9;

/// Where the runs of eight start that make up the first sample of `count` bytes.
pub(super) fn pilot_places(count: usize) -> impl Iterator<Item = usize> {
    spread(count, PILOT_BYTES / 8, 8)
}

/// Whether that sample is too evenly spread for the plane to be worth coding.
pub(super) fn is_noise(pilot: &[u8; PILOT_BYTES]) -> bool {
    count_pilot(pilot.as_chunks().0.iter().copied()).1 < NOISE_PAIRS
}

/// How often each byte occurs, and the pairs of bytes that are equal.
fn count_pilot(eights: impl Iterator<Item = [u8; 8]>) -> ([u16; 256], usize) {
    let mut counts = [0_u16; 256];
    eights.for_each(|eight| eight.into_iter().for_each(|byte| counts[usize::from(byte)] += 1));
    let squares: u32 = counts.iter().map(|&count| u32::from(count) * u32::from(count)).sum();
    (counts, (squares as usize - PILOT_BYTES) / 2)
}

/// How often each byte occurs in a plane, or in a sample of it.
pub(in crate::codec) struct Histogram {
    pub counts: [u32; 256],
    pub total: u32,
}

impl Histogram {
    /// `None` if a first look finds the bytes too evenly spread to be worth coding.
    ///
    /// Beside stored planes, a code's flaws are a smaller share of the size, so it is fitted to a smaller sample.
    pub fn unless_noise(bytes: &[u8], is_beside_stored: bool) -> Option<Self> {
        if bytes.len() < PILOT_BYTES {
            return Some(Self::of(bytes, PILOT_BYTES));
        }
        let eights = pilot_places(bytes.len()).map(|at| eight(bytes, at).to_le_bytes());
        let (counts, equal_pairs) = count_pilot(eights);
        if equal_pairs < NOISE_PAIRS {
            return None;
        }
        if 2 * equal_pairs > PILOT_PAIRS {
            return Some(Self::of(bytes, SKEWED_SAMPLE_BYTES));
        }
        let distinct = counts.iter().map(|&count| u16::from(count > 0)).sum::<u16>();
        let wanted = (SAMPLE_BYTES_PER_SYMBOL * usize::from(distinct)).min(bytes.len() / MIN_BYTES_PER_SAMPLED);
        let wanted = wanted.max(MIN_SAMPLE_BYTES);
        Some(Self::of(bytes, if is_beside_stored { wanted / 2 } else { wanted }))
    }

    /// Counts about `wanted` of the bytes.
    pub fn of(bytes: &[u8], wanted: usize) -> Self {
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
        // Subtracting 1 wraps the counts of 0 out of the way.
        let rarest = self.counts.iter().map(|count| count.wrapping_sub(1)).min().unwrap_or(0);
        (self.total as usize) < count && rarest < WELL_SEEN - 1
    }

    /// The first byte that makes up this many eighths, or more.
    pub fn byte_with_eighths(&self, eighths: u32) -> Option<u8> {
        self.counts.iter().position(|&count| 8 * count >= eighths * self.total).map(|byte| byte as u8)
    }

    /// The histogram of the other bytes.
    pub fn without(&self, byte: u8) -> Self {
        let mut counts = self.counts;
        let removed = std::mem::take(&mut counts[usize::from(byte)]);
        Self { counts, total: self.total - removed }
    }
}
