//! A plane: a run of bytes under one of five coders. Inputs and outputs are padded unless it says otherwise.

use zstd::zstd_safe::{self, CCtx, DCtx};

use super::bytes::{Reader, Writer, check_mask, reserved};
use super::code::Code;
use super::sample::{self, BIT, Histogram};
use super::scratch::{Spare, Tools};
use super::tree;
use crate::error::{Result, ensure, error};
use crate::kernel::exact::Run;
use crate::kernel::exact::masks::{self, Test};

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

/// The spare memory that a plane of `count` bytes takes, in either direction.
pub(super) fn room(count: usize) -> usize {
    let parts = Spare::cost(count.div_ceil(8)) + Spare::cost(count) + 2 * Spare::cost(0);
    (MAX_DEPTH + 1) * parts + tree::room(count)
}

pub(super) fn encode(
    tools: &mut Tools,
    spare: Spare<'_>,
    bytes: &[u8],
    count: usize,
    out: &mut Writer<'_>,
) -> Option<()> {
    Series::default().encode(tools, spare, bytes, count, out)
}

pub(super) fn encode_constant(byte: u8, count: usize, out: &mut Writer<'_>) -> Option<()> {
    if count == 0 { Some(()) } else { out.bytes(&[CONSTANT, byte]) }
}

/// Encodes the planes of one run of words, lowest first.
///
/// Words that repeat do so in every plane, so the search for repeats ends with the first plane that has none.
#[derive(Default, Clone, Copy)]
pub(super) struct Series {
    lacks_repeats: bool,
    depth: usize,
}

impl Series {
    pub fn encode(
        &mut self,
        tools: &mut Tools,
        spare: Spare<'_>,
        bytes: &[u8],
        count: usize,
        out: &mut Writer<'_>,
    ) -> Option<()> {
        if count == 0 || count > 1 && masks::is_constant(tools.level, bytes, count) {
            return encode_constant(bytes[0], count, out);
        }
        // A coder must save a little to be worth its time.
        let limit = count - count / 64;
        let coded =
            (count >= WORTH_CODING).then(|| out.attempt(limit, |out| self.code(tools, spare, bytes, count, out)));
        coded.flatten().or_else(|| out.byte(STORED).and_then(|()| out.bytes(&bytes[..count])))
    }

    fn code(
        &mut self,
        tools: &mut Tools,
        spare: Spare<'_>,
        bytes: &[u8],
        count: usize,
        out: &mut Writer<'_>,
    ) -> Option<()> {
        let histogram = Histogram::unless_noise(&bytes[..count]);
        let entropy = histogram.as_ref().map_or(8 * BIT, Histogram::entropy);
        if let Some(usual) = histogram.as_ref().and_then(Histogram::dominant).filter(|_| self.depth < MAX_DEPTH) {
            return self.part(tools, spare, Test { bytes, heeded: 0xFF, usual }, count, out);
        }
        self.lacks_repeats = self.lacks_repeats || !sample::has_repeats(tools.level, bytes, count, entropy);
        let code = histogram.map(|histogram| Code::fit(&histogram, count));
        if !self.lacks_repeats {
            // zstd decodes more slowly, so it must do clearly better.
            let rival = code.as_ref().map_or(count, |(_, len)| count.min(*len));
            if out.attempt(rival - rival / 64, |out| encode_zstd(tools, &bytes[..count], out)).is_some() {
                return Some(());
            }
        }
        let (code, _) = code.filter(|(_, len)| *len < count - count / 48)?;
        out.byte(HUFFMAN)?;
        tree::encode(tools.level, spare, &code, bytes, count, out)
    }

    /// Takes out a byte so common that Huffman's least of one bit would be a waste.
    fn part(
        &self,
        tools: &mut Tools,
        mut spare: Spare<'_>,
        test: Test<'_>,
        count: usize,
        out: &mut Writer<'_>,
    ) -> Option<()> {
        let (mask_len, mut inner) = (count.div_ceil(8), Self { depth: self.depth + 1, ..*self });
        let mask = spare.take(mask_len);
        let ones = masks::mark(tools.level, &[test], count, &mut mask[..mask_len]);
        out.byte(PARTED)?;
        Self { lacks_repeats: false, ..inner }.encode(tools, spare.lend(), mask, mask_len, out)?;
        encode_constant(test.usual, count - ones, out)?;
        let others = spare.take(ones);
        masks::select(tools.level, test.bytes, count, &mask[..mask_len], true, others);
        inner.encode(tools, spare, others, ones, out)
    }
}

fn encode_zstd(tools: &mut Tools, bytes: &[u8], out: &mut Writer<'_>) -> Option<()> {
    if tools.zstd_encoder.is_none() {
        tools.zstd_encoder = CCtx::try_create();
    }
    out.byte(ZSTD)?;
    out.counted(|room| tools.zstd_encoder.as_mut()?.compress(room, bytes, 1).ok())
}

/// Like [`decode`], but stored bytes stay where they are in the input.
pub(super) fn decode_unpadded<'a, 'input: 'a>(
    tools: &mut Tools,
    spare: Spare<'_>,
    input: &mut Reader<'input>,
    count: usize,
    room: &'a mut [u8],
) -> Result<Run<'a>> {
    if count > 0 && input.0.first() == Some(&STORED) {
        return Ok(Run::Bytes(&input.bytes(1 + count)?[1..]));
    }
    decode(tools, spare, input, count, 0, room)
}

/// Reads a plane of `count` bytes that lies within `depth` parted planes, into `room` unless it is constant.
fn decode<'a>(
    tools: &mut Tools,
    mut spare: Spare<'_>,
    input: &mut Reader<'_>,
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
        HUFFMAN => tree::decode(tools.level, spare, input, count, room)?,
        ZSTD => decode_zstd(tools, input, &mut room[..count])?,
        PARTED => {
            ensure!(depth < MAX_DEPTH, Corrupt, "its planes are parted more than {MAX_DEPTH} deep");
            let mask = decode_mask(tools, &mut spare, input, count, depth + 1)?;
            return decode_parts(tools, spare, input, mask, count, depth + 1, room);
        }
        coder => return Err(reserved("plane coder", coder)),
    }
    Ok(Run::Bytes(room))
}

fn decode_zstd(tools: &mut Tools, input: &mut Reader<'_>, bytes: &mut [u8]) -> Result<()> {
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

/// Reads a plane that is a mask of `count` bits.
pub(super) fn decode_mask<'a>(
    tools: &mut Tools,
    spare: &mut Spare<'a>,
    input: &mut Reader<'_>,
    count: usize,
    depth: usize,
) -> Result<&'a [u8]> {
    let len = count.div_ceil(8);
    let mask = spare.take(len);
    if let Run::Constant(byte) = decode(tools, spare.lend(), input, len, depth, mask)? {
        mask.fill(byte);
    }
    check_mask(&mask[..len], count)?;
    Ok(&mask[..len])
}

/// Reads the two planes that `mask` parts `count` bytes into, and merges them.
pub(super) fn decode_parts<'a>(
    tools: &mut Tools,
    mut spare: Spare<'_>,
    input: &mut Reader<'_>,
    mask: &[u8],
    count: usize,
    depth: usize,
    room: &'a mut [u8],
) -> Result<Run<'a>> {
    let ones = masks::count(tools.level, mask);
    let (clear, set) = (spare.take(count - ones), spare.take(ones));
    let clear = decode(tools, spare.lend(), input, count - ones, depth, clear)?;
    match [clear, decode(tools, spare, input, ones, depth, set)?] {
        [Run::Constant(clear), Run::Constant(set)] if clear == set => Ok(Run::Constant(set)),
        parts => {
            masks::merge(tools.level, mask, count, parts, room);
            Ok(Run::Bytes(room))
        }
    }
}
