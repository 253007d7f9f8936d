//! Writes plain bytes.

use super::kind::{Kind, Stream, TypedRange};
use super::{guess, ranges};
use crate::codec::exact::bytes::ByteWriter;
use crate::codec::exact::chunks::CHUNK_BYTES;
use crate::codec::exact::info::WordInfo;
use crate::codec::exact::plan::Plan;
use crate::codec::exact::sample::{BIT, Histogram};
use crate::codec::exact::scratch::{Arena, Tools};
use crate::codec::exact::stages::{self, RANGES};
use crate::codec::exact::{repeats, words};
use crate::dtype::DType;
use crate::kernel::Level;
use crate::kernel::exact::PADDING;
use crate::kernel::swap::swap_bytes;

/// Repeats are looked for in windows of this size, since a chunk of an archive may hold several files.
const WINDOW_BYTES: usize = 128 << 10;
/// Lists of words, such as a tokenizer's, repeat only short stretches, and zstd still gains a tenth on them.
const TEXT_MATCH_BITS: u64 = 24;
/// The sample from which an entropy is taken.
const ENTROPY_SAMPLE_BYTES: usize = 1024;
/// Below this entropy, masks and Huffman codes may beat zstd, so both are tried.
const TEXT_ENTROPY: u64 = 3 * BIT;
/// Words gain a tenth or more over their bytes, so zstd needs this percentage of repeats to have a chance.
const REPEATS_TO_BEAT_WORDS: usize = 10;
/// Up to this length samples mislead easily, and trying both ways takes little time.
const SHORT_BYTES: usize = 16 << 10;
/// Among text, less than one part in this many is not worth taking out as numbers.
const MIN_NUMBERS_SHARE: usize = 32;

pub(in crate::codec::exact) fn encode(
    tools: &mut Tools,
    arena: Arena<'_>,
    bytes: &[u8],
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let mut ranges = ranges::find(tools.level, bytes);
    let number_len = bytes.len() - Stream::new(&ranges, Kind::BYTES).len;
    if number_len < bytes.len() / MIN_NUMBERS_SHARE || number_len == 0 {
        if bytes.len() <= CHUNK_BYTES || is_text(tools.level, bytes) {
            return write_bytes(tools, arena, bytes, out);
        }
        ranges = vec![TypedRange { kind: Kind::BYTES, bytes: 0..bytes.len() }];
    }
    let write =
        |tools: &mut Tools, arena: Arena<'_>, out: &mut ByteWriter<'_>| write_ranges(tools, arena, bytes, &ranges, out);
    if bytes.len() <= SHORT_BYTES {
        return write_smaller(tools, arena, bytes, write_bytes, 0, write, out);
    }
    // What looked like numbers may be records that repeat, or text in two bytes a letter.
    let middle = &bytes[bytes.len() / 4..];
    if number_len > 0 && repeats_in(tools.level, middle, repeats::MATCH_BITS) >= REPEATS_TO_BEAT_WORDS {
        write_smaller(tools, arena, bytes, write_text, 0, write, out)
    } else {
        write(tools, arena, out)
    }
}

/// About what percentage of the bytes repeat.
fn repeats_in(level: Level, bytes: &[u8], match_bits: u64) -> usize {
    // The last bytes serve as padding.
    repeats::percent(level, bytes, bytes.len().saturating_sub(PADDING), entropy(bytes), match_bits)
}

fn entropy(bytes: &[u8]) -> u64 {
    Histogram::of(bytes, ENTROPY_SAMPLE_BYTES).entropy()
}

/// Whether any part of the bytes has repeats for zstd to find.
fn is_text(level: Level, bytes: &[u8]) -> bool {
    bytes.chunks(WINDOW_BYTES).any(|window| repeats_in(level, window, TEXT_MATCH_BITS) >= repeats::WORTH_SEARCHING)
}

/// Writes one run of one-byte words.
fn write_bytes(tools: &mut Tools, arena: Arena<'_>, bytes: &[u8], out: &mut ByteWriter<'_>) -> Option<()> {
    let info = WordInfo::new(DType::UInt8, &[]).ok()?;
    let plan = Plan::choose(&info, bytes);
    let write = |tools: &mut Tools, arena: Arena<'_>, out: &mut ByteWriter<'_>| {
        words::encode_planned(tools, arena, &info, &plan, bytes, out)
    };
    if !is_text(tools.level, bytes) {
        return write(tools, arena, out);
    }
    let entropy = entropy(bytes);
    let is_plain_text = plan.passes() == 0 && entropy >= TEXT_ENTROPY && bytes.len() > SHORT_BYTES;
    let least_len = if is_plain_text { entropy * bytes.len() as u64 / (8 * BIT) } else { 0 };
    write_smaller(tools, arena, bytes, write_text, least_len as usize, write, out)
}

fn write_text(tools: &mut Tools, _: Arena<'_>, bytes: &[u8], out: &mut ByteWriter<'_>) -> Option<()> {
    words::encode_text(tools, bytes, out)
}

/// Keeps the smaller of what `rival` gives and what `write` does, which is taken to need at least `least_len` bytes.
fn write_smaller(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    bytes: &[u8],
    rival: fn(&mut Tools, Arena<'_>, &[u8], &mut ByteWriter<'_>) -> Option<()>,
    least_len: usize,
    write: impl FnOnce(&mut Tools, Arena<'_>, &mut ByteWriter<'_>) -> Option<()>,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let by_rival = &mut arena.take(bytes.len())[..bytes.len()];
    let mut trial = ByteWriter::new(by_rival);
    let Some(len) = rival(tools, arena.lend(), bytes, &mut trial).map(|()| trial.len()) else {
        return write(tools, arena, out);
    };
    let written = if len > least_len { out.attempt(len, |out| write(tools, arena, out)) } else { None };
    written.or_else(|| out.bytes(&by_rival[..len]))
}

fn write_ranges(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    bytes: &[u8],
    ranges: &[TypedRange],
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    out.byte(RANGES)?;
    for range in ranges {
        out.byte(range.kind.number())?;
        out.varint(range.bytes.len() / range.kind.width)?;
    }
    let gathered = arena.take(bytes.len());
    for kind in Kind::ALL {
        let mut stream = Stream::new(ranges, kind);
        // Equal runs that stay in the cache. Beside numbers, bytes are headers and text, which gain from one long run.
        let runs = if kind == Kind::BYTES && ranges.len() > 1 { 1 } else { stream.len.div_ceil(CHUNK_BYTES).max(1) };
        let share = stream.len.div_ceil(runs).next_multiple_of(kind.width);
        while stream.len > 0 {
            let len = share.min(stream.len);
            let in_place = if kind.is_big_endian { None } else { stream.take_contiguous(len) };
            let run = match in_place {
                Some(range) => &bytes[range],
                None => {
                    stream.take(len, |from, to| gathered[to].copy_from_slice(&bytes[from]));
                    if kind.is_big_endian {
                        swap_bytes(tools.level, kind.width, &mut gathered[..len]);
                    }
                    &gathered[..len]
                }
            };
            out.varint(len / kind.width)?;
            if kind == Kind::BYTES {
                write_bytes(tools, arena.lend(), run, out)?;
            } else {
                let info = WordInfo::new(guess::dtype(run, kind.width), &[]).ok()?;
                stages::survey_and_encode(tools, arena.lend(), &info, run, out)?;
            }
        }
    }
    Some(())
}
