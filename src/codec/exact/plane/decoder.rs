//! Reads a plane.

use zstd::zstd_safe::{self, DCtx};

use super::{CONSTANT, HUFFMAN, MAX_DEPTH, PARTITIONED, STORED, ZSTD, tree};
use crate::codec::exact::bytes::{ByteReader, check_mask, reserved};
use crate::codec::exact::scratch::{Arena, Tools};
use crate::error::{Result, ensure, error};
use crate::kernel::exact::{Run, masks};

/// Like [`decode`], but stored bytes stay where they are in the input.
pub(in crate::codec) fn decode_unpadded<'a, 'input: 'a>(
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

/// Reads a plane of `count` bytes that lies within `depth` partitioned planes, into `room` unless it is constant.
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
        PARTITIONED => {
            ensure!(depth < MAX_DEPTH, Corrupt, "its planes are partitioned more than {MAX_DEPTH} deep");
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
pub(in crate::codec) fn decode_bytes<'a>(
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

/// Reads the two planes that `mask` partitions `count` bytes into, and merges them.
pub(in crate::codec) fn decode_parts<'a>(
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
