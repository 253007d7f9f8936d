//! What every delta has, whatever its codec: a header, a row of blocks and a checksum.

use super::family::Family;
use crate::codec::checksum::{self, CHECKSUM_BYTES};
use crate::codec::exact::bytes::{ByteReader, ByteWriter, reserved, varint_len};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::hash::Hasher128;
use crate::runtime::Runtime;

/// A delta's first byte. It is numbered among the formats of chunks, so no plain payload starts with it.
const FORMAT: u8 = 3;
const HASH_BYTES: usize = 16;
/// The most bytes that a block may decode to.
pub(super) const MAX_BLOCK_BYTES: usize = 1 << 20;
/// The encoder makes every block but the last at least this long.
const MIN_BLOCK_BYTES: usize = MAX_BLOCK_BYTES / 4;
const MAX_HEADER_BYTES: usize = 3 + varint_len(MAX_BLOCK_BYTES) + HASH_BYTES;
/// A block's method and its length.
pub(super) const MAX_BLOCK_HEADER_BYTES: usize = 1 + varint_len(MAX_BLOCK_BYTES);
/// What a codec's bound grows by, at most, when its elements are cut once more.
const CUT_BYTES: usize = 28;

/// The most that a delta of `len` bytes of elements takes beyond the bound of their plain payload.
pub(in crate::codec) fn overhead(len: usize) -> usize {
    match len.div_ceil(MIN_BLOCK_BYTES) {
        0 => 0,
        blocks => MAX_HEADER_BYTES + blocks * MAX_BLOCK_HEADER_BYTES + (blocks - 1) * CUT_BYTES + CHECKSUM_BYTES,
    }
}

/// Whether `payload` is an undamaged delta.
pub(in crate::codec) fn is_delta(runtime: &Runtime, payload: &[u8]) -> bool {
    open(payload).is_ok() && check(runtime, payload).is_ok()
}

/// Whether a payload of a codec that takes a base, if it is undamaged, is a delta.
pub(crate) fn starts_as_delta(payload: &[u8]) -> bool {
    payload.first() == Some(&FORMAT)
}

/// How a block is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    /// It has no body.
    Same = 0,
    /// As a plain payload of the codec.
    Itself = 1,
    /// As a difference that gives back every bit.
    Lossless = 2,
    /// As a difference that is the codec's own.
    Lossy = 3,
}

pub(super) struct Header {
    pub family: Family,
    pub dtype: DType,
    /// The elements in each block but the last.
    pub block_count: usize,
    pub base_hash: u128,
}

impl Header {
    pub fn len(block_count: usize) -> usize {
        3 + varint_len(block_count) + HASH_BYTES
    }

    pub fn write(&self, out: &mut ByteWriter<'_>) -> Option<()> {
        out.bytes(&[FORMAT, self.family as u8, self.dtype.code() as u8])?;
        out.varint(self.block_count)?;
        out.bytes(&self.base_hash.to_le_bytes())
    }

    fn read(input: &mut ByteReader<'_>) -> Result<Self> {
        match input.byte()? {
            FORMAT => {}
            format => return Err(reserved("format", format)),
        }
        let family =
            input.byte().and_then(|number| Family::numbered(number).ok_or_else(|| reserved("codec", number)))?;
        let dtype = DType::from_code(input.byte()?.into())?;
        let block_count = input.varint()?;
        let most = MAX_BLOCK_BYTES / dtype.width()?;
        ensure!(
            (1..=most).contains(&block_count),
            Corrupt,
            "it claims blocks of {block_count} elements, but they must have 1 to {most}"
        );
        let base_hash = u128::from_le_bytes(bytemuck::pod_read_unaligned(input.bytes(HASH_BYTES)?));
        Ok(Self { family, dtype, block_count, base_hash })
    }
}

/// What identifies a base, given the hash of each of its blocks. Blocks are hashed apart so that threads can share them.
pub(super) fn base_hash(block_hashes: impl IntoIterator<Item = u128>) -> u128 {
    let mut hasher = Hasher128::default();
    for hash in block_hashes {
        hasher.update(&hash.to_le_bytes());
    }
    hasher.finish()
}

#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub method: Method,
    pub body: &'a [u8],
}

impl<'a> Block<'a> {
    pub fn read(input: &mut ByteReader<'a>) -> Result<Self> {
        let method = match input.byte()? {
            0 => return Ok(Self { method: Method::Same, body: &[] }),
            1 => Method::Itself,
            2 => Method::Lossless,
            3 => Method::Lossy,
            method => return Err(reserved("block method", method)),
        };
        let len = input.varint()?;
        Ok(Self { method, body: input.bytes(len)? })
    }
}

/// Checks the checksum. That comes first, so that damage is not taken for a later format.
pub(super) fn check(runtime: &Runtime, payload: &[u8]) -> Result<()> {
    let (checked, stored) = payload.split_at(payload.len().saturating_sub(CHECKSUM_BYTES));
    if checksum::is_sound(runtime, checked, stored)? {
        return Ok(());
    }
    Err(match payload.first() {
        Some(&FORMAT) | None => error!(Corrupt, "the delta is damaged or cut short: its checksum does not match"),
        Some(_) => error!(Corrupt, "the payload is damaged, or is no delta"),
    })
}

/// The header, and the bytes of the blocks. It does not check the checksum.
pub(super) fn open(payload: &[u8]) -> Result<(Header, ByteReader<'_>)> {
    let mut input = ByteReader(&payload[..payload.len().saturating_sub(CHECKSUM_BYTES)]);
    Ok((Header::read(&mut input)?, input))
}

/// What a delta takes from its base.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Dependence {
    /// Every block is stored by itself, so [`into_plain`] applies.
    Nothing,
    /// It decodes to its base.
    Everything,
    /// Anything between.
    Partial,
}

impl Dependence {
    /// Reads only the headers of a delta and its blocks.
    pub(crate) fn of(delta: &[u8]) -> Result<Self> {
        if delta.is_empty() {
            return Ok(Self::Nothing);
        }
        let (_, mut blocks) = open(delta)?;
        let mut found = None;
        while !blocks.0.is_empty() {
            let dependence = match Block::read(&mut blocks)?.method {
                Method::Itself => Self::Nothing,
                Method::Same => Self::Everything,
                Method::Lossless | Method::Lossy => Self::Partial,
            };
            if *found.get_or_insert(dependence) != dependence {
                return Ok(Self::Partial);
            }
        }
        Ok(found.unwrap_or(Self::Nothing))
    }
}

/// Rewrites a delta that takes [nothing](Dependence::Nothing) from its base as a plain payload of its codec, and
/// returns that payload's length.
pub(crate) fn into_plain(delta: &mut [u8]) -> Result<usize> {
    if delta.is_empty() {
        return Ok(0);
    }
    let mut left = open(delta)?.1.0.len();
    let end = delta.len() - CHECKSUM_BYTES;
    let mut plain_len = 0;
    while left > 0 {
        let mut blocks = ByteReader(&delta[end - left..end]);
        let block = Block::read(&mut blocks)?;
        ensure!(block.method == Method::Itself, Internal, "a delta that needs its base was taken for a plain payload");
        let body_len = block.body.len();
        left = blocks.0.len();
        delta.copy_within(end - left - body_len..end - left, plain_len);
        plain_len += body_len;
    }
    Ok(plain_len)
}
