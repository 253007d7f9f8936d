//! The mask of the words that changed.
//!
//! A small update gets past the rounding of a small float far more often than past that of a large one. So the mask is
//! parted by the [`classes`] of the base, and each part is coded by itself.

use super::Pair;
use super::classes;
use super::entropy::split_bits;
use super::mask::{self, Mask};
use crate::codec::exact::bytes::{ByteReader, ByteWriter};
use crate::codec::exact::plane;
use crate::codec::exact::sample::spread;
use crate::codec::exact::scratch::{Arena, Tools};
use crate::error::Result;
use crate::kernel::Level;
use crate::kernel::delta::classes::{key, merge_bits, part_bits};
use crate::kernel::delta::places::mark_changed;

/// Each class costs a pass over the mask, so the encoder makes no more than this.
const MOST_CLASSES: usize = 4;
/// About what the tables of one more class take.
const CLASS_BITS: f64 = 8.0 * 80.0;
/// One more class must save this share of the mask's size, to be worth its time.
const MIN_SAVING: f64 = 1.0 / 64.0;
/// The words that are sampled: runs of all words, and single ones that changed.
const RUNS: usize = 256;
const RUN: usize = 8;
const CHANGED_POINTS: usize = 512;

/// The memory that this module takes for `count` words, besides that of a plane.
pub(super) fn room(count: usize) -> usize {
    mask::room(count) + Arena::cost(count.div_ceil(8)) + classes::room(count)
}

pub(super) struct Changes<'a> {
    mask: Mask<'a>,
    pub places: &'a [u32],
}

impl<'a> Changes<'a> {
    pub fn find(level: Level, arena: &mut Arena<'a>, pair: Pair<'_>) -> Self {
        let groups = mask::take(arena, pair.count());
        mark_changed(level, pair.word_type.width, pair.base, pair.words, groups);
        let mask = Mask::new(level, groups);
        Self { mask, places: mask.places(level, arena) }
    }

    pub fn encode(
        &self,
        tools: &mut Tools,
        mut arena: Arena<'_>,
        pair: Pair<'_>,
        out: &mut ByteWriter<'_>,
    ) -> Option<()> {
        let (cuts, len) = (self.choose_cuts(pair), pair.count().div_ceil(8));
        classes::write_cuts(&cuts, out)?;
        let part = arena.take(len);
        if cuts.is_empty() {
            part[..len].copy_from_slice(&self.mask.bytes()[..len]);
            return plane::encode(tools, arena, part, len, out);
        }
        for class in classes::sort(tools.level, &mut arena, pair.word_type.width, pair.base, &cuts) {
            part_bits(tools.level, self.mask.groups, class.groups, part);
            plane::encode(tools, arena.lend(), part, class.ones.div_ceil(8), out)?;
        }
        Some(())
    }

    /// Adds the cut that saves most, for as long as one is worth it.
    fn choose_cuts(&self, pair: Pair<'_>) -> Vec<u8> {
        if pair.word_type.mantissa_bits.is_none() || pair.count() < RUNS * RUN {
            return Vec::new();
        }
        let below = self.count_below_each_key(pair);
        let bits_between = |start: usize, end: usize| {
            split_bits(below[end].changed - below[start].changed, below[end].same - below[start].same)
        };
        // The keys at which classes start, and the end of the last one.
        let mut starts = vec![0, below.len() - 1];
        let mut bits = bits_between(0, below.len() - 1);
        while starts.len() <= MOST_CLASSES {
            let mut best = None;
            let mut most_saved = CLASS_BITS + MIN_SAVING * bits;
            for class in starts.windows(2) {
                let whole = bits_between(class[0], class[1]);
                for cut in (class[0] + 1..class[1]).filter(|&cut| below[cut] != below[cut + 1]) {
                    let saved = whole - bits_between(class[0], cut) - bits_between(cut, class[1]);
                    if saved > most_saved {
                        (best, most_saved) = (Some(cut), saved);
                    }
                }
            }
            let Some(cut) = best else { break };
            starts.insert(starts.partition_point(|&start| start < cut), cut);
            bits -= most_saved;
        }
        starts[1..starts.len() - 1].iter().map(|&cut| cut as u8).collect()
    }

    /// From samples, about how many words have a base below each key, and below the end of the keys.
    fn count_below_each_key(&self, pair: Pair<'_>) -> [Tally; 257] {
        let key_at = |place: usize| usize::from(key(pair.word_type.width, pair.base_at(place)));
        let mut seen = [Tally::default(); 257];
        for point in spread(self.places.len(), self.places.len().min(CHANGED_POINTS), 1) {
            seen[key_at(self.places[point] as usize) + 1].changed += 1.0;
        }
        for place in spread(pair.count(), RUNS, RUN).flat_map(|start| start..start + RUN) {
            if !self.mask.has(place) {
                seen[key_at(place) + 1].same += 1.0;
            }
        }
        for key in 1..seen.len() {
            seen[key].changed += seen[key - 1].changed;
            seen[key].same += seen[key - 1].same;
        }
        let changed_weight = self.places.len() as f64 / seen[256].changed;
        let same_weight = (pair.count() - self.places.len()) as f64 / seen[256].same.max(1.0);
        seen.map(|seen| Tally { changed: seen.changed * changed_weight, same: seen.same * same_weight })
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
struct Tally {
    changed: f64,
    same: f64,
}

/// Reads the mask, and lists the places of the words that changed.
pub(super) fn decode<'a>(
    tools: &mut Tools,
    arena: &mut Arena<'a>,
    width: usize,
    base: &[u8],
    input: &mut ByteReader<'_>,
) -> Result<&'a [u32]> {
    let (count, cuts) = (base.len() / width, classes::read_cuts(input)?);
    let groups = mask::take(arena, count);
    groups.fill(0);
    let mut rest = arena.lend();
    if cuts.is_empty() {
        let bytes = plane::decode_mask(tools, &mut rest, input, count, 0)?;
        bytemuck::cast_slice_mut(groups)[..bytes.len()].copy_from_slice(bytes);
    } else {
        for class in classes::sort(tools.level, &mut rest, width, base, cuts) {
            let part = plane::decode_mask(tools, &mut rest.lend(), input, class.ones, 0)?;
            merge_bits(tools.level, part, class.groups, groups, &mut tools.prefetcher);
        }
    }
    Ok(Mask::new(tools.level, groups).places(tools.level, arena))
}
