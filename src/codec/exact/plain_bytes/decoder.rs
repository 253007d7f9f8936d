//! Reads plain bytes.

use super::kind::{Kind, Stream, TypedRange};
use crate::codec::exact::bytes::{ByteReader, reserved};
use crate::codec::exact::scratch::{Arena, Tools};
use crate::codec::exact::stages::{self, RANGES};
use crate::error::{Result, ensure};
use crate::kernel::swap::swap_bytes;

/// Reads a body of one-byte elements: ranges, or one run. With `streams`, the bytes may bypass the cache.
pub(in crate::codec::exact) fn decode(
    tools: &mut Tools,
    mut arena: Arena<'_>,
    input: &mut ByteReader<'_>,
    bytes: &mut [u8],
    streams: bool,
) -> Result<()> {
    if input.0.first() != Some(&RANGES) {
        return stages::decode(tools, arena, 1, input, bytes, streams);
    }
    input.byte()?;
    let ranges = read_ranges(input, bytes.len())?;
    for kind in Kind::ALL {
        let mut stream = Stream::new(&ranges, kind);
        while stream.len > 0 {
            let count = input.varint()?;
            let left = stream.len / kind.width;
            ensure!((1..=left).contains(&count), Corrupt, "it has a run of {count} words where {left} are left");
            let len = count * kind.width;
            let mut scope = arena.lend();
            let in_place = stream.take_contiguous(len);
            let run = match in_place.clone() {
                Some(range) => &mut bytes[range],
                None => &mut scope.take(len)[..len],
            };
            let is_final = in_place.is_some() && !kind.is_big_endian;
            stages::decode(tools, scope, kind.width, input, run, streams && is_final)?;
            if kind.is_big_endian {
                swap_bytes(tools.level, kind.width, run);
            }
            if in_place.is_none() {
                let run = arena.lend().take(len);
                stream.take(len, |to, from| bytes[to].copy_from_slice(&run[from]));
            }
        }
    }
    Ok(())
}

fn read_ranges(input: &mut ByteReader<'_>, len: usize) -> Result<Vec<TypedRange>> {
    let mut ranges = Vec::new();
    let mut start = 0;
    while start < len {
        let number = input.byte()?;
        let kind = *Kind::ALL.get(usize::from(number)).ok_or_else(|| reserved("the kind of word", number))?;
        let count = input.varint()?;
        let most = (len - start) / kind.width;
        ensure!((1..=most).contains(&count), Corrupt, "it has a range of {count} words where {most} fit");
        let end = start + count * kind.width;
        ranges.push(TypedRange { kind, bytes: start..end });
        start = end;
    }
    Ok(ranges)
}
