//! Chooses how to code a plane. Each of the [`CANDIDATES`] estimates from a sample whether its coder pays.

use super::MAX_DEPTH;
use super::code::Code;
use crate::codec::exact::repeats;
use crate::codec::exact::sample::{BIT, Histogram, PILOT_BYTES, Saving, eight, pilot_places, weighted_log2};
use crate::kernel::Level;
use crate::kernel::exact::PADDING;

/// In the order in which they are tried. The first that keeps to its limit is taken, and with none the plane is stored.
pub(super) const CANDIDATES: [for<'a> fn(&'a mut Estimates<'_>) -> Option<Candidate<'a>>; 6] =
    [dominant_byte_apart, zstd, uniform_set_apart, frequent_byte_apart, huffman, sampled_bytes_apart];

/// No table pays for fewer bytes than this.
const MIN_CODED_BYTES: usize = 24;
/// Stored bytes cost no time, so any coder must save this much.
const CODER_SAVING: Saving = Saving::one_in(64);
/// A Huffman code must promise a little more, since its size is only estimated.
const HUFFMAN_SAVING: Saving = Saving::one_in(48);
/// Over Huffman, which decodes several times as fast.
const ZSTD_SAVING: Saving = Saving::one_in(64);
/// Over Huffman, since a partition takes three more passes.
const PARTITION_SAVING: Saving = Saving::one_in(24);
/// Over Huffman, whose root would set a frequent byte apart in much the same time.
const FREQUENT_BYTE_SAVING: Saving = Saving::one_in(128);

/// From this many eighths of a plane, a byte is worth much less than the whole bit that Huffman gives it.
const DOMINANT_EIGHTHS: u32 = 5;
/// From this many eighths of a plane, a byte is worth about the one bit that a mask gives it.
const FREQUENT_EIGHTHS: u32 = 3;
/// From this many eighths of a plane, a byte may be a background.
const BACKGROUND_EIGHTHS: u32 = 2;
/// In a shorter plane, the tables of a partition would cost more than zstd's time.
const MIN_BACKGROUND_BYTES: usize = 32 << 10;
/// The most bytes in a uniform set. Among more, one longer code matters little.
const MAX_UNIFORM_BYTES: u32 = 8;
/// About what the tables of a partition's three planes take.
const PARTITION_OVERHEAD_BYTES: usize = 48;

/// A coding that is worth trying.
pub(super) struct Candidate<'a> {
    pub coding: Coding<'a>,
    /// The most bytes that it may take.
    pub limit: usize,
    /// Whether to store the plane if this fails. Partitions nest, so trying more after one would multiply the time.
    pub is_last: bool,
}

pub(super) enum Coding<'a> {
    Zstd,
    Huffman(&'a Code),
    /// With the history that its parts start from.
    Partitioned(Partition, History),
}

/// Which bytes to set apart from the others, where Huffman's whole bits would be a waste.
pub(super) enum Partition {
    Byte(u8),
    Set(ByteSet),
}

/// A bit for each byte.
pub(super) struct ByteSet([u64; 4]);

impl ByteSet {
    fn of(histogram: &Histogram, is_member: impl Fn(u32) -> bool) -> Self {
        let mut bits = [0; 4];
        for (byte, &seen) in histogram.counts.iter().enumerate() {
            bits[byte / 64] |= u64::from(is_member(seen)) << (byte % 64);
        }
        Self(bits)
    }

    /// Maps the members to 1, and the other bytes to 0.
    pub fn table(&self) -> [u8; 256] {
        std::array::from_fn(|byte| (self.0[byte / 64] >> (byte % 64)) as u8 & 1)
    }
}

/// What the planes before a plane, and the partitions around it, tell about it.
#[derive(Default, Clone, Copy)]
pub(super) struct History {
    /// Words that repeat do so in every plane, so the search for repeats ends with the first plane that has none.
    lacks_repeats: bool,
    /// A partition around it was chosen for the sake of a uniform set within.
    expects_uniform_set: bool,
    /// The partitions around it.
    depth: usize,
    /// The planes before it that were stored.
    pub stored_planes: usize,
    /// The words are floats as they came, whose lowest plane is noise.
    is_after_noise: bool,
}

impl History {
    pub fn after_noise(level: Level, lowest: &[u8], stored_planes: usize) -> Option<Self> {
        // The last bytes serve as padding.
        let repeats = repeats::percent(level, lowest, lowest.len() - PADDING, 8 * BIT, repeats::MATCH_BITS);
        (repeats < repeats::WORTH_SEARCHING).then_some(Self {
            lacks_repeats: true,
            stored_planes,
            is_after_noise: true,
            ..Self::default()
        })
    }

    fn has_only_noise(self) -> bool {
        self.is_after_noise && self.depth == 0
    }

    /// A partition's mask has nothing in common with its parts but the depth.
    pub fn for_mask(self) -> Self {
        Self { depth: self.depth, ..Self::default() }
    }
}

/// What a sample tells about a plane.
pub(super) struct Estimates<'a> {
    level: Level,
    bytes: &'a [u8],
    count: usize,
    history: &'a mut History,
    /// `None` for noise.
    histogram: Option<Histogram>,
    /// The coder that the others must beat. `None` for noise, and where a byte is dominant.
    huffman: Option<Huffman>,
}

struct Huffman {
    code: Code,
    len: usize,
    /// Whether the code also takes the bytes that the sample missed.
    escapes: bool,
}

impl<'a> Estimates<'a> {
    /// `None` if the plane is too short to code.
    #[inline]
    pub fn new(level: Level, bytes: &'a [u8], count: usize, history: &'a mut History) -> Option<Self> {
        if count < MIN_CODED_BYTES {
            return None;
        }
        let histogram = Histogram::unless_noise(&bytes[..count], history.has_only_noise());
        let mut estimates = Self { level, bytes, count, history, histogram, huffman: None };
        if let Some(histogram) = &estimates.histogram
            && estimates.dominant_byte().is_none()
        {
            // Without escapes, a missed byte needs a partition.
            let escapes = !estimates.may_nest(1) || histogram.likely_missed_some(count);
            let (code, len) = Code::fit(histogram, count, escapes, estimates.history.stored_planes);
            estimates.huffman = Some(Huffman { code, len, escapes });
        }
        Some(estimates)
    }

    fn may_nest(&self, partitions: usize) -> bool {
        self.history.depth + partitions <= MAX_DEPTH
    }

    fn dominant_byte(&self) -> Option<u8> {
        self.histogram.as_ref()?.byte_with_eighths(DOMINANT_EIGHTHS).filter(|_| self.may_nest(1))
    }

    /// A frequent byte that mostly comes in runs. Those are the repeats that zstd would find, and a mask takes them
    /// several times as fast. The other bytes can still be searched.
    fn background(&self) -> Option<u8> {
        let histogram = self.histogram.as_ref().filter(|_| self.may_nest(1) && self.count >= MIN_BACKGROUND_BYTES)?;
        let byte = histogram.byte_with_eighths(BACKGROUND_EIGHTHS)?;
        let runs = pilot_places(self.count).filter(|&at| eight(self.bytes, at).to_le_bytes() == [byte; 8]).count();
        let in_runs = 8 * runs * histogram.total as usize;
        (2 * in_runs >= histogram.counts[usize::from(byte)] as usize * PILOT_BYTES).then_some(byte)
    }

    /// The histogram and its code, if coding byte by byte pays at all.
    fn compressible(&self) -> Option<(&Histogram, &Huffman)> {
        let huffman = self.huffman.as_ref().filter(|huffman| huffman.len < HUFFMAN_SAVING.off(self.count))?;
        Some((self.histogram.as_ref()?, huffman))
    }

    fn partitioned(&self, partition: Partition, expects_uniform_set: bool) -> Candidate<'static> {
        let history = History {
            expects_uniform_set: self.history.expects_uniform_set || expects_uniform_set,
            depth: self.history.depth + 1,
            ..*self.history
        };
        Candidate {
            coding: Coding::Partitioned(partition, history),
            limit: CODER_SAVING.off(self.count),
            is_last: true,
        }
    }
}

fn dominant_byte_apart<'a>(plane: &'a mut Estimates<'_>) -> Option<Candidate<'a>> {
    // A plane that has a code was found to have no dominant byte.
    let byte = if plane.huffman.is_none() { plane.dominant_byte()? } else { return None };
    Some(plane.partitioned(Partition::Byte(byte), false))
}

fn zstd<'a>(plane: &'a mut Estimates<'_>) -> Option<Candidate<'a>> {
    if plane.history.lacks_repeats {
        return None;
    }
    let entropy = plane.histogram.as_ref().map_or(8 * BIT, Histogram::entropy);
    if repeats::percent(plane.level, plane.bytes, plane.count, entropy, repeats::MATCH_BITS) < repeats::WORTH_SEARCHING
    {
        plane.history.lacks_repeats = true;
        return None;
    }
    if let Some(byte) = plane.background() {
        return Some(plane.partitioned(Partition::Byte(byte), false));
    }
    let to_beat = plane.huffman.as_ref().map_or(plane.count, |huffman| huffman.len.min(plane.count));
    Some(Candidate { coding: Coding::Zstd, limit: ZSTD_SAVING.off(to_beat), is_last: false })
}

fn uniform_set_apart<'a>(plane: &'a mut Estimates<'_>) -> Option<Candidate<'a>> {
    let (histogram, huffman) = plane.compressible().filter(|_| plane.may_nest(1))?;
    let to_beat = if plane.history.expects_uniform_set { huffman.len } else { PARTITION_SAVING.off(huffman.len) };
    let set = uniform_set(histogram, plane.count, to_beat)?;
    Some(plane.partitioned(Partition::Set(set), false))
}

/// Sets a frequent byte apart if that lays bare a uniform set. Coarsely quantized values are so: 0, then 1 and -1.
fn frequent_byte_apart<'a>(plane: &'a mut Estimates<'_>) -> Option<Candidate<'a>> {
    let (histogram, huffman) = plane.compressible().filter(|_| plane.may_nest(2))?;
    let byte = histogram.byte_with_eighths(FREQUENT_EIGHTHS)?;
    let others = histogram.without(byte);
    let other_count = plane.count * others.total as usize / histogram.total as usize;
    let mask_len = plane.count / 8;
    uniform_set(&others, other_count, FREQUENT_BYTE_SAVING.off(huffman.len).saturating_sub(mask_len))?;
    Some(plane.partitioned(Partition::Byte(byte), true))
}

fn huffman<'a>(plane: &'a mut Estimates<'_>) -> Option<Candidate<'a>> {
    let (_, huffman) = plane.compressible()?;
    let limit = CODER_SAVING.off(plane.count);
    Some(Candidate { coding: Coding::Huffman(&huffman.code), limit, is_last: huffman.escapes })
}

/// For when a code without escapes has met a byte that the sample missed.
fn sampled_bytes_apart<'a>(plane: &'a mut Estimates<'_>) -> Option<Candidate<'a>> {
    let (histogram, _) = plane.compressible()?;
    Some(plane.partitioned(Partition::Set(ByteSet::of(histogram, |seen| seen > 0)), false))
}

/// Finds 2, 4 or 8 bytes that are about equally common and make up three quarters, if `count` bytes then take less
/// than `to_beat`. Alone they would have codes of one length, but the rare bytes cost one of them a whole bit more.
fn uniform_set(histogram: &Histogram, count: usize, to_beat: usize) -> Option<ByteSet> {
    let Histogram { counts, total } = histogram;
    let most = counts.iter().copied().max()?;
    let is_common = |seen: u32| 2 * seen >= most;
    let members = counts.iter().map(|&seen| u32::from(is_common(seen))).sum::<u32>();
    let common = counts.iter().map(|&seen| seen * u32::from(is_common(seen))).sum::<u32>();
    let rare = total - common;
    if !members.is_power_of_two() || !(2..=MAX_UNIFORM_BYTES).contains(&members) || rare == 0 || 4 * rare > *total {
        return None;
    }
    let mask_bits = weighted_log2(*total).saturating_sub(weighted_log2(common) + weighted_log2(rare));
    let common_bits = u64::from(common * members.ilog2()) * BIT;
    let rare_logs = counts.iter().filter(|&&seen| !is_common(seen)).map(|&seen| weighted_log2(seen)).sum();
    // Their entropy, and half a bit each for what their code and the mask's will lose.
    let rare_bits = weighted_log2(rare).saturating_sub(rare_logs) + u64::from(rare / 2) * BIT;
    let bits_each = (mask_bits + common_bits + rare_bits) / u64::from(*total);
    let len = (bits_each * count as u64 / (8 * BIT)) as usize + PARTITION_OVERHEAD_BYTES;
    (len < to_beat).then(|| ByteSet::of(histogram, is_common))
}
