//! A plane: a run of bytes under one of five coders. Inputs and outputs are padded unless it says otherwise.

use zstd::zstd_safe::{self, CCtx, CParameter, DCtx, ResetDirective};

use super::bytes::{ByteReader, ByteWriter, check_mask, reserved};
use super::code::Code;
use super::sample::{self, BIT, Histogram};
use super::scratch::{Arena, Tools};
use super::tree;
use crate::error::{Result, ensure, error};
use crate::kernel::exact::Run;
use crate::kernel::exact::masks::{self, ByteTest};
use crate::kernel::exact::ranks::{ByteMap, Ranking};

const STORED: u8 = 0;
const CONSTANT: u8 = 1;
const HUFFMAN: u8 = 2;
const ZSTD: u8 = 3;
/// A mask, the bytes where it is clear and those where it is set: three more planes.
const PARTED: u8 = 4;

/// The most parted planes that may lie within each other.
const MAX_DEPTH: usize = 4;
/// No table pays for fewer bytes than this.
const WORTH_CODING: usize = 24;

/// The working memory that a plane of `count` bytes takes, in either direction.
pub(super) fn room(count: usize) -> usize {
    let parts = Arena::cost(count.div_ceil(8)) + Arena::cost(count) + 2 * Arena::cost(0);
    (MAX_DEPTH + 1) * parts + tree::room(count)
}

pub(in crate::codec) fn encode(
    tools: &mut Tools,
    arena: Arena<'_>,
    bytes: &[u8],
    count: usize,
    out: &mut ByteWriter<'_>,
) -> Option<()> {
    Series::default().encode(tools, arena, bytes, count, out)
}

pub(super) fn encode_constant(byte: u8, count: usize, out: &mut ByteWriter<'_>) -> Option<()> {
    if count == 0 { Some(()) } else { out.bytes(&[CONSTANT, byte]) }
}

/// Encodes the planes of one run of words, lowest first.
///
/// Words that repeat do so in every plane, so the search for repeats ends with the first plane that has none.
#[derive(Default, Clone, Copy)]
pub(super) struct Series {
    lacks_repeats: bool,
    expects_core: bool,
    depth: usize,
}

impl Series {
    pub fn encode(
        &mut self,
        tools: &mut Tools,
        arena: Arena<'_>,
        bytes: &[u8],
        count: usize,
        out: &mut ByteWriter<'_>,
    ) -> Option<()> {
        if count == 0 || count > 1 && masks::is_constant(&bytes[..count]) {
            return encode_constant(bytes[0], count, out);
        }
        // A coder must save a little to be worth its time.
        let limit = count - count / 64;
        let coded =
            (count >= WORTH_CODING).then(|| out.attempt(limit, |out| self.code(tools, arena, bytes, count, out)));
        coded.flatten().or_else(|| out.byte(STORED).and_then(|()| out.bytes(&bytes[..count])))
    }

    fn code(
        &mut self,
        tools: &mut Tools,
        mut arena: Arena<'_>,
        bytes: &[u8],
        count: usize,
        out: &mut ByteWriter<'_>,
    ) -> Option<()> {
        let histogram = Histogram::unless_noise(&bytes[..count]);
        let may_part = self.depth < MAX_DEPTH;
        if let Some(usual) = histogram.as_ref().and_then(Histogram::dominant).filter(|_| may_part) {
            return self.part(tools, arena, bytes, count, Parting::Usual(usual), out);
        }
        let entropy = || histogram.as_ref().map_or(8 * BIT, Histogram::entropy);
        self.lacks_repeats = self.lacks_repeats || sample::repeats(tools.level, bytes, count, entropy()) < 3;
        let escapes = histogram.as_ref().is_some_and(|histogram| !may_part || histogram.likely_missed_some(count));
        let code = histogram.as_ref().map(|histogram| Code::fit(histogram, count, escapes));
        if !self.lacks_repeats {
            // zstd decodes more slowly, so it must do clearly better.
            let rival = code.as_ref().map_or(count, |(_, len)| count.min(*len));
            if out.attempt(rival - rival / 64, |out| encode_zstd(tools, &bytes[..count], 0, out)).is_some() {
                return Some(());
            }
        }
        let (histogram, (code, len)) = (histogram?, code.filter(|(_, len)| *len < count - count / 48)?);
        // Parting is slower, so it must do clearly better, unless a parting above has counted on it.
        let limit = if self.expects_core { len } else { len - len / 24 };
        if let Some(common) = histogram.even_core(count, limit).filter(|_| may_part) {
            return self.part(tools, arena, bytes, count, Parting::Common(&common), out);
        }
        if let Some(usual) = histogram.beside_even_core(count, len - len / 128).filter(|_| self.depth + 1 < MAX_DEPTH) {
            return Self { expects_core: true, ..*self }.part(tools, arena, bytes, count, Parting::Usual(usual), out);
        }
        let huffman = out.attempt(count, |out| {
            out.byte(HUFFMAN)?;
            tree::encode(tools, arena.lend(), &code, bytes, count, out)
        });
        if huffman.is_some() || escapes {
            return huffman;
        }
        // The sample missed some bytes after all.
        self.part(tools, arena, bytes, count, Parting::Common(&histogram.counts.map(|seen| (seen > 0).into())), out)
    }

    fn part(
        &self,
        tools: &mut Tools,
        mut arena: Arena<'_>,
        bytes: &[u8],
        count: usize,
        parting: Parting<'_>,
        out: &mut ByteWriter<'_>,
    ) -> Option<()> {
        let (mask_len, inner) = (count.div_ceil(8), Self { depth: self.depth + 1, ..*self });
        let (mask, part) = (arena.take(mask_len), arena.take(count));
        let test = match parting {
            Parting::Usual(usual) => ByteTest { bytes, compared: 0xFF, usual },
            Parting::Common(common) => {
                let (ranking, unused) = (Ranking { map: ByteMap::new(common), escape: 0 }, arena.lend().take(count));
                ranking.assign(tools.level, bytes, count, [part, unused], &mut tools.prefetcher);
                ByteTest { bytes: part, compared: 0xFF, usual: 1 }
            }
        };
        let ones = masks::mark(tools.level, &[test], count, &mut mask[..mask_len], &mut tools.prefetcher);
        out.byte(PARTED)?;
        Self { depth: inner.depth, ..Self::default() }.encode(tools, arena.lend(), mask, mask_len, out)?;
        [(false, count - ones), (true, ones)].into_iter().try_for_each(|(bit, count)| match parting {
            Parting::Usual(usual) if !bit => encode_constant(usual, count, out),
            _ => {
                masks::select(tools.level, bytes, &mask[..mask_len], bit, part, &mut tools.prefetcher);
                { inner }.encode(tools, arena.lend(), part, count, out)
            }
        })
    }
}

/// Which bytes to part from the others, where Huffman's whole bits would be a waste.
#[derive(Clone, Copy)]
enum Parting<'a> {
    /// One that is worth much less than a bit, or that hides an even core.
    Usual(u8),
    /// Those that this maps to 1.
    Common(&'a [u8; 256]),
}

/// `least_match` is the shortest repeat to look for, or 0 to leave that to zstd.
pub(super) fn encode_zstd(tools: &mut Tools, bytes: &[u8], least_match: u32, out: &mut ByteWriter<'_>) -> Option<()> {
    if tools.zstd_encoder.is_none() {
        tools.zstd_encoder = CCtx::try_create();
    }
    let encoder = tools.zstd_encoder.as_mut()?;
    // An attempt that ran out of room has left its frame open.
    encoder.reset(ResetDirective::SessionOnly).ok()?;
    encoder.set_parameter(CParameter::CompressionLevel(1)).ok()?;
    encoder.set_parameter(CParameter::MinMatch(least_match)).ok()?;
    out.byte(ZSTD)?;
    out.counted(|room| encoder.compress2(room, bytes).ok())
}

/// Like [`decode`], but stored bytes stay where they are in the input.
pub(super) fn decode_unpadded<'a, 'input: 'a>(
    tools: &mut Tools,
    arena: Arena<'_>,
    input: &mut ByteReader<'input>,
    count: usize,
    room: &'a mut [u8],
) -> Result<Run<'a>> {
    if count > 0 && input.0.first() == Some(&STORED) {
        return Ok(Run::Bytes(&input.bytes(1 + count)?[1..]));
    }
    decode(tools, arena, input, count, 0, room)
}

/// Reads a plane of `count` bytes that lies within `depth` parted planes, into `room` unless it is constant.
fn decode<'a>(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    input: &mut ByteReader<'_>,
    count: usize,
    depth: usize,
    room: &'a mut [u8],
) -> Result<Run<'a>> {
    if count == 0 {
        return Ok(Run::Constant(0));
    }
    match input.byte()? {
        STORED => room[..count].copy_from_slice(input.bytes(count)?),
        CONSTANT => return Ok(Run::Constant(input.byte()?)),
        HUFFMAN => tree::decode(tools, arena, input, count, room)?,
        ZSTD => decode_zstd(tools, input, &mut room[..count])?,
        PARTED => {
            ensure!(depth < MAX_DEPTH, Corrupt, "its planes are parted more than {MAX_DEPTH} deep");
            let mask = decode_mask(tools, &mut arena, input, count, depth + 1)?;
            return decode_parts(tools, arena, input, mask, count, depth + 1, room);
        }
        coder => return Err(reserved("plane coder", coder)),
    }
    Ok(Run::Bytes(room))
}

fn decode_zstd(tools: &mut Tools, input: &mut ByteReader<'_>, bytes: &mut [u8]) -> Result<()> {
    let frame = input.varint().and_then(|len| input.bytes(len))?;
    if tools.zstd_decoder.is_none() {
        tools.zstd_decoder = DCtx::try_create();
    }
    let decoder =
        tools.zstd_decoder.as_mut().ok_or_else(|| error!(OutOfMemory, "out of memory: could not start zstd"))?;
    let len = decoder.decompress(bytes, frame);
    let len = len.map_err(|code| error!(Corrupt, "a zstd plane is unsound: {}", zstd_safe::get_error_name(code)))?;
    ensure!(len == bytes.len(), Corrupt, "a zstd plane has {len} bytes, but needs {}", bytes.len());
    Ok(())
}

/// Reads a plane into working memory, even a constant one. The result is not padded.
pub(super) fn decode_bytes<'a>(
    tools: &mut Tools,
    arena: &mut Arena<'a>,
    input: &mut ByteReader<'_>,
    count: usize,
    depth: usize,
) -> Result<&'a [u8]> {
    let bytes = arena.take(count);
    if let Run::Constant(byte) = decode(tools, arena.lend(), input, count, depth, bytes)? {
        bytes.fill(byte);
    }
    Ok(&bytes[..count])
}

/// Reads a plane that is a mask of `count` bits.
pub(in crate::codec) fn decode_mask<'a>(
    tools: &mut Tools,
    arena: &mut Arena<'a>,
    input: &mut ByteReader<'_>,
    count: usize,
    depth: usize,
) -> Result<&'a [u8]> {
    let mask = decode_bytes(tools, arena, input, count.div_ceil(8), depth)?;
    check_mask(mask, count).map(|()| mask)
}

/// Reads the two planes that `mask` parts `count` bytes into, and merges them.
pub(super) fn decode_parts<'a>(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    input: &mut ByteReader<'_>,
    mask: &[u8],
    count: usize,
    depth: usize,
    room: &'a mut [u8],
) -> Result<Run<'a>> {
    let ones = masks::count(tools.level, mask);
    let (clear, set) = (arena.take(count - ones), arena.take(ones));
    let clear = decode(tools, arena.lend(), input, count - ones, depth, clear)?;
    match [clear, decode(tools, arena, input, ones, depth, set)?] {
        [Run::Constant(clear), Run::Constant(set)] if clear == set => Ok(Run::Constant(set)),
        parts => {
            masks::merge(tools.level, mask, parts, room, &mut tools.prefetcher);
            Ok(Run::Bytes(room))
        }
    }
}
