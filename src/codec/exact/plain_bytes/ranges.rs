//! Finds where a chunk holds numbers, from how much the bytes of each block vary at each phase.

use std::ops::Range;

use super::guess;
use super::kind::{Kind, TypedRange};
use crate::kernel::Level;
use crate::kernel::exact::phases::{self, BLOCK, PHASES, Profile};

/// A block in which no phase has this many changes is about constant, and may belong to anything.
const MIN_CHANGES: u32 = 16;
/// Two phases differ if their counts do by this many standard deviations,
const DEVIATIONS: u32 = 3;
/// and by one part in this many, which is more than text shows.
const MIN_CONTRAST: u32 = 5;
/// One odd block may be chance, so numbers start where this many agree.
const AGREEING_BLOCKS: usize = 2;

/// What a block looks like.
#[derive(Clone, Copy, PartialEq)]
enum Pattern {
    Constant,
    /// All phases vary alike, as in text and noise.
    Even,
    /// Words, whose steadiest bytes lie at the phases from `first` to `last`, which may wrap round.
    Words {
        width: usize,
        first: usize,
        last: usize,
    },
}

impl Pattern {
    fn of(profile: Profile) -> Self {
        let mut changes = profile.map(u32::from);
        let (least, most) = extremes(&changes);
        if most < MIN_CHANGES {
            return Self::Constant;
        }
        // Halve the width for as long as both halves look the same.
        let mut width = PHASES;
        let mut contrast = most - least;
        while width > 1 {
            let (low, high) = changes[..width].split_at_mut(width / 2);
            let differ = |(&a, &b): (&u32, &u32)| 2 * a.abs_diff(b) > contrast && clearly_differ(a, b);
            if low.iter().zip(&*high).any(differ) {
                break;
            }
            low.iter_mut().zip(&*high).for_each(|(low, high)| *low += high);
            width /= 2;
            let (least, most) = extremes(&changes[..width]);
            contrast = most - least;
        }
        let (least, most) = extremes(&changes[..width]);
        let is_steady = |phase: usize| 2 * changes[phase & (width - 1)] < least + most;
        let first = (0..width).find(|&phase| is_steady(phase) && !is_steady(phase + width - 1));
        let last = (0..width).find(|&phase| is_steady(phase) && !is_steady(phase + 1));
        first.zip(last).map_or(Self::Even, |(first, last)| Self::Words { width, first, last })
    }

    /// Whether two blocks may hold the same array. Its steady bytes start at the highest, and reach more or less far.
    fn agrees_with(self, other: Self) -> bool {
        match (self, other) {
            (
                Self::Words { width, first, last },
                Self::Words { width: other_width, first: other_first, last: other_last },
            ) => width == other_width && (first == other_first || last == other_last),
            _ => self == other,
        }
    }
}

fn extremes(counts: &[u32]) -> (u32, u32) {
    counts.iter().fold((u32::MAX, 0), |(least, most), &count| (least.min(count), most.max(count)))
}

fn clearly_differ(a: u32, b: u32) -> bool {
    // A count's variance is at most the count.
    let difference = a.abs_diff(b);
    difference * difference >= DEVIATIONS * DEVIATIONS * a.max(b) && MIN_CONTRAST * difference >= a.max(b)
}

/// Cuts the bytes into ranges that are not empty, and of which no two in a row have the same kind.
pub(super) fn find(level: Level, bytes: &[u8]) -> Vec<TypedRange> {
    let mut profiles = vec![Profile::default(); bytes.len().saturating_sub(PHASES) / BLOCK];
    phases::profile(level, bytes, &mut profiles);
    let patterns: Vec<Pattern> = profiles.into_iter().map(Pattern::of).collect();

    let mut ranges = Vec::new();
    let mut block = 0;
    while block < patterns.len() {
        let pattern = patterns[block];
        let Some(width) = starts_words(&patterns[block..]) else {
            block += 1;
            continue;
        };
        let start = block * BLOCK;
        block += blocks_that_continue(pattern, &patterns[block..]);
        // The last bytes have no profile, and are most likely more of the same.
        let end = if block == patterns.len() { bytes.len() } else { block * BLOCK };
        let (kind, offset) = guess::kind_and_offset(&bytes[start..end], width);
        let first = start + offset;
        push(&mut ranges, kind, first..end - (end - first) % width);
    }
    push(&mut ranges, Kind::BYTES, bytes.len()..bytes.len());
    ranges
}

/// The width of the words that the first blocks agree on.
fn starts_words(patterns: &[Pattern]) -> Option<usize> {
    let [first @ Pattern::Words { width, .. }, others @ ..] = patterns.get(..AGREEING_BLOCKS)? else { return None };
    others.iter().all(|other| other.agrees_with(*first)).then_some(*width)
}

/// How many of the blocks belong to the array that the first one starts.
fn blocks_that_continue(start: Pattern, patterns: &[Pattern]) -> usize {
    let continues = |at: usize| {
        let next_agrees = || patterns.get(at + 1).is_none_or(|next| next.agrees_with(start));
        match patterns[at] {
            Pattern::Constant => true,
            // A header between two tensors is best coded with the other headers.
            Pattern::Even => false,
            pattern => pattern.agrees_with(start) || next_agrees(),
        }
    };
    (0..patterns.len()).take_while(|&at| continues(at)).count()
}

/// Adds a range, with whatever lies between it and the one before as bytes.
fn push(ranges: &mut Vec<TypedRange>, kind: Kind, bytes: Range<usize>) {
    let gap = ranges.last().map_or(0, |last| last.bytes.end)..bytes.start;
    for (kind, bytes) in [(Kind::BYTES, gap), (kind, bytes)] {
        match ranges.last_mut() {
            _ if bytes.is_empty() => {}
            Some(last) if last.kind == kind => last.bytes.end = bytes.end,
            _ => ranges.push(TypedRange { kind, bytes }),
        }
    }
}
