//! Words of few distinct values, as ranks in a sorted table. Each channel of an image may have its own.

use super::run::{Source, StagedRun, TABLE};
use crate::codec::exact::bytes::ByteWriter;
use crate::codec::exact::info::Axis;
use crate::codec::exact::scratch::{Arena, Tools};
use crate::codec::exact::words;
use crate::error::{Result, ensure};
use crate::kernel::exact::table::{self, WordSet};

/// The most entries that the format allows in a table.
pub(super) const MAX_ENTRIES: usize = 1 << 16;
/// With up to this many entries, a rank is one byte.
pub(super) const BYTE_ENTRIES: usize = 256;
pub(super) const MAX_CHANNELS: usize = 4;
/// The most entries that the encoder searches for. More would not stay in the cache.
const MAX_HASHED_ENTRIES: usize = 4096;
/// An entry takes about as much as a word, so it must serve this many.
const WORDS_PER_ENTRY: usize = 4;
/// A word that is not in its first slot costs a mispredicted branch, so sets are kept sparse while they are small.
const SLOTS_PER_ENTRY: usize = 32;
const MAX_SLOTS: usize = 4 * MAX_HASHED_ENTRIES;

/// One table for all the words.
pub(super) const ONE_CHANNEL: Axis = Axis { stride: 1, extent: 1 };

/// The working memory for `count` words, in either direction, beside that of their integers.
pub(super) fn room(width: usize, count: usize) -> usize {
    let slots = slots_for(most_entries(width, count));
    MAX_CHANNELS * Arena::cost(slots * width)
        + Arena::cost(2 * slots)
        + 2 * Arena::cost(2 * count)
        + Arena::cost(count * width)
}

/// The most entries with which a table for `count` words pays.
pub(super) fn most_entries(width: usize, count: usize) -> usize {
    // A rank must be narrower than a word.
    (count / WORDS_PER_ENTRY).min(if width > 2 { MAX_HASHED_ENTRIES } else { BYTE_ENTRIES })
}

fn slots_for(entries: usize) -> usize {
    (entries * SLOTS_PER_ENTRY).next_power_of_two().min(MAX_SLOTS)
}

pub(super) fn rank_width(entries: usize) -> usize {
    if entries <= BYTE_ENTRIES { 1 } else { 2 }
}

/// The words of one channel: in each of the ranges, every `stride`th from the first.
fn places(channels: Axis, channel: usize, count: usize) -> (impl Iterator<Item = (usize, usize)>, usize) {
    let alternate = channels.stride == 1;
    let len = if alternate { count } else { channels.stride };
    let period = if alternate { count } else { channels.stride * channels.extent };
    let ranges = (channel * channels.stride..count).step_by(period).map(move |start| (start, count.min(start + len)));
    (ranges, if alternate { channels.extent } else { 1 })
}

pub(super) fn encode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    run: &StagedRun<'_>,
    channels: Axis,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let width = run.info.width;
    let count = run.count();
    let limit = most_entries(width, run.holes.as_ref().map_or(count, |holes| holes.present) / channels.extent);
    let slot_count = slots_for(limit);
    let slots_of_words = arena.take(2 * count);

    // Each channel's values in their order, each with its slot.
    let mut tables = Vec::new();
    for channel in 0..channels.extent {
        // The fill value is a member, so that holes need no test, but it gets no entry.
        let first = run.fill().or_else(|| run.info.word(run.words, channel * channels.stride))?;
        let skipped = usize::from(run.fill().is_some());
        let mut set = WordSet::new(width, first, &mut arena.take(slot_count * width)[..slot_count * width]);
        let (ranges, stride) = places(channels, channel, count);
        for (start, end) in ranges {
            let words = &run.words[start * width..end * width];
            set.add(words, stride, limit + skipped, &mut slots_of_words[2 * start..])?;
        }
        let mut members = set.members.split_off(skipped);
        members.sort_unstable_by_key(|&(word, _)| run.info.sort_key(word));
        tables.push(members);
    }

    let entry_count = tables.iter().map(Vec::len).max().filter(|&most| most > 0)?;
    let narrow = rank_width(entry_count);
    let ranks = arena.take(count * narrow);
    let rank_of_slot = &mut arena.take(slot_count * narrow)[..slot_count * narrow];
    let mut entries = Vec::with_capacity(tables.len() * entry_count * width);
    for (channel, members) in tables.iter().enumerate() {
        rank_of_slot.fill(0);
        for (rank, &(_, slot)) in members.iter().enumerate() {
            rank_of_slot[usize::from(slot) * narrow..][..narrow].copy_from_slice(&rank.to_le_bytes()[..narrow]);
        }
        let (ranges, stride) = places(channels, channel, count);
        for (start, end) in ranges {
            let slots = &slots_of_words[2 * start..2 * end];
            table::look_up(2, slots, narrow, rank_of_slot, stride, &mut ranks[start * narrow..]);
        }
        // A shorter table repeats its last entry, which costs next to nothing.
        for rank in 0..entry_count {
            let word = members.get(rank).or(members.last()).map_or(0, |&(word, _)| word);
            entries.extend_from_slice(&word.to_le_bytes()[..width]);
        }
    }
    write(tools, arena, run, channels, &entries, ranks, out)
}

/// Writes each channel's entries, which are equally many, and the padded ranks.
pub(super) fn write(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    run: &StagedRun<'_>,
    channels: Axis,
    entries: &[u8],
    ranks: &mut [u8],
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let entry_count = entries.len() / run.info.width / channels.extent;
    run.write_header(tools, arena.lend(), TABLE, out)?;
    out.byte(channels.extent as u8)?;
    out.varint(channels.stride)?;
    out.varint(entry_count)?;
    words::encode(tools, arena.lend(), &run.info.in_one_row(), entries, out)?;
    run.write_integers(tools, arena, rank_width(entry_count), ranks, out)
}

pub(super) fn decode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    mut source: Source<'_, '_>,
    words: &mut [u8],
) -> Result<()> {
    let Source { width, count, .. } = source;
    let extent = usize::from(source.input.byte()?);
    let stride = source.input.varint()?;
    let entry_count = source.input.varint()?;
    ensure!(
        (1..=MAX_CHANNELS).contains(&extent) && (1..=count).contains(&stride),
        Corrupt,
        "it has tables for {extent} channels, {stride} words apart, among {count} words"
    );
    ensure!(
        (1..=MAX_ENTRIES.min(count / extent)).contains(&entry_count),
        Corrupt,
        "its table of {entry_count} entries for each of {extent} channels does not fit its {count} words"
    );
    let table_len = entry_count * width;
    let entries = &mut arena.take(extent * table_len)[..extent * table_len];
    words::decode(tools, arena.lend(), width, source.input, entries, false)?;

    let narrow = rank_width(entry_count);
    let ranks = source.read_integers(tools, &mut arena, narrow)?;
    let greatest = table::greatest(tools.level, narrow, ranks);
    ensure!(greatest < entry_count, Corrupt, "it has the rank {greatest} in a table of {entry_count} entries");
    for (channel, entries) in entries.chunks(table_len).enumerate() {
        let (ranges, stride) = places(Axis { stride, extent }, channel, count);
        for (start, end) in ranges {
            let ranks = &ranks[start * narrow..end * narrow];
            table::look_up(narrow, ranks, width, entries, stride, &mut words[start * width..]);
        }
    }
    Ok(())
}
