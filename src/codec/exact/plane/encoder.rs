//! Writes a plane.

use zstd::zstd_safe::{CCtx, CParameter, ResetDirective};

use super::policy::{self, Candidate, Coding, Estimates, History, Partition};
use super::{CONSTANT, HUFFMAN, PARTITIONED, STORED, ZSTD, tree};
use crate::codec::exact::bytes::ByteWriter;
use crate::codec::exact::scratch::{Arena, Tools};
use crate::kernel::Level;
use crate::kernel::exact::masks::{self, ByteTest};
use crate::kernel::exact::ranks::{ByteMap, Ranking};

/// Writes a plane that has nothing to do with any other.
pub(in crate::codec) fn encode(
    tools: &mut Tools,
    arena: Arena<'_>,
    bytes: &[u8],
    count: usize,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    Series::default().encode(tools, arena, bytes, count, out)
}

pub(in crate::codec) fn encode_constant(byte: u8, count: usize, out: &mut ByteWriter<'_>) -> Option<()> {
    if count == 0 { Some(()) } else { out.bytes(&[CONSTANT, byte]) }
}

/// Writes what makes `planes` planes stored ones, and gives the room for the `count` bytes of each.
pub(in crate::codec::exact) fn reserve_stored<'a>(
    planes: usize,
    count: usize,
    out: &'a mut ByteWriter<'_>,
) -> Option<impl Iterator<Item = &'a mut [u8]>> {
    Some(out.reserve(planes * (1 + count))?.chunks_exact_mut(1 + count).map(|plane| {
        plane[0] = STORED;
        &mut plane[1..]
    }))
}

/// How hard zstd looks for repeats.
#[derive(Clone, Copy)]
pub(in crate::codec) struct Search {
    pub level: i32,
    /// The shortest repeat to look for, or 0 to leave that to zstd.
    pub least_match: u32,
}

pub(in crate::codec) fn encode_zstd(
    tools: &mut Tools,
    bytes: &[u8],
    search: Search,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    if tools.zstd_encoder.is_none() {
        tools.zstd_encoder = CCtx::try_create();
    }
    let encoder = tools.zstd_encoder.as_mut()?;
    // An attempt that ran out of room has left its frame open.
    encoder.reset(ResetDirective::SessionOnly).ok()?;
    encoder.set_parameter(CParameter::CompressionLevel(search.level)).ok()?;
    encoder.set_parameter(CParameter::MinMatch(search.least_match)).ok()?;
    out.byte(ZSTD)?;
    out.counted(|room| encoder.compress2(room, bytes).ok())
}

/// Writes the planes of one run of words, lowest first, so that each gains from what those before it showed.
#[derive(Default)]
pub(in crate::codec) struct Series(History);

impl Series {
    /// Goes on after `planes` planes of noise that were stored, unless the lowest, which is not padded, has repeats.
    pub fn after_noise(level: Level, lowest: &[u8], planes: usize) -> Option<Self> {
        History::after_noise(level, lowest, planes).map(Self)
    }

    pub fn stored_planes(&self) -> usize {
        self.0.stored_planes
    }

    pub fn encode(
        &mut self,
        tools: &mut Tools,
        mut arena: Arena<'_>,
        bytes: &[u8],
        count: usize,
        out: &mut ByteWriter<'_>,
    ) -> Option<()> {
        if count == 0 || count > 1 && masks::is_constant(&bytes[..count]) {
            return encode_constant(bytes[0], count, out);
        }
        if let Some(mut estimates) = Estimates::new(tools.level, bytes, count, &mut self.0) {
            for propose in policy::CANDIDATES {
                let Some(Candidate { coding, limit, is_last }) = propose(&mut estimates) else { continue };
                let written = out.attempt(limit, |out| write(tools, arena.lend(), &coding, bytes, count, out));
                if written.is_some() {
                    return written;
                }
                if is_last {
                    break;
                }
            }
        }
        self.0.stored_planes += 1;
        out.byte(STORED)?;
        out.bytes(&bytes[..count])
    }
}

fn write(
    tools: &mut Tools,
    arena: Arena<'_>,
    coding: &Coding<'_>,
    bytes: &[u8],
    count: usize,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    match coding {
        Coding::Zstd => encode_zstd(tools, &bytes[..count], Search { level: 1, least_match: 0 }, out),
        Coding::Huffman(code) => {
            out.byte(HUFFMAN)?;
            tree::encode(tools, arena, code, bytes, count, out)
        }
        Coding::Partitioned(partition, history) => {
            out.byte(PARTITIONED)?;
            write_partitioned(tools, arena, partition, *history, bytes, count, out)
        }
    }
}

/// Writes the mask, whose bit is clear for the bytes that `partition` sets apart, and then the two parts.
fn write_partitioned(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    partition: &Partition,
    history: History,
    bytes: &[u8],
    count: usize,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    let mask_len = count.div_ceil(8);
    let mask = arena.take(mask_len);
    let part = arena.take(count);
    let test = match partition {
        Partition::Byte(usual) => ByteTest { bytes, compared: 0xFF, usual: *usual },
        Partition::Set(members) => {
            // Ranking with this map writes 1 for the members and 0 for the others.
            let ranking = Ranking { map: ByteMap::new(&members.table()), escape: 0 };
            let unused = arena.lend().take(count);
            ranking.assign(tools.level, bytes, count, [part, unused], &mut tools.prefetcher);
            ByteTest { bytes: part, compared: 0xFF, usual: 1 }
        }
    };
    let ones = masks::mark(tools.level, &[test], count, &mut mask[..mask_len], &mut tools.prefetcher);
    Series(history.for_mask()).encode(tools, arena.lend(), mask, mask_len, out)?;

    let mut write_part = |bit: bool, count: usize, out: &mut ByteWriter<'_>| {
        masks::select(tools.level, bytes, &mask[..mask_len], bit, part, &mut tools.prefetcher);
        Series(history).encode(tools, arena.lend(), part, count, out)
    };
    match partition {
        Partition::Byte(usual) => encode_constant(*usual, count - ones, out)?,
        Partition::Set(_) => write_part(false, count - ones, out)?,
    }
    write_part(true, ones, out)
}
