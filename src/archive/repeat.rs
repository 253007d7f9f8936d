//! Bytes of a source file that an earlier BYTES record has already.

use std::collections::HashMap;

use super::bytes_coder::BytesCoder;
use super::record::{RecordHeader, kind};
use crate::error::{Result, ensure, error};
use crate::io::{Checksummed, Piece, Source};
use crate::limits::MAX_BYTES_RECORD_BYTES;
use crate::tensor::Workspace;

/// The body of a REPEAT record.
#[derive(Clone, Copy)]
pub(super) struct Repeat {
    /// Of the BYTES record.
    pub offset: u64,
    /// The count of its bytes, once they are decoded.
    pub len: usize,
}

impl Repeat {
    pub(super) fn to_bytes(self) -> Vec<u8> {
        [&self.offset.to_le_bytes()[..], &(self.len as u32).to_le_bytes()].concat()
    }

    /// `own_offset` is that of the REPEAT record.
    pub(super) fn parse(body: &[u8], own_offset: u64) -> Result<Self> {
        let parsed = body.split_first_chunk().and_then(|(offset, len)| {
            Some(Self { offset: u64::from_le_bytes(*offset), len: u32::from_le_bytes(len.try_into().ok()?) as usize })
        });
        let sound = parsed.filter(|repeat| repeat.offset < own_offset && repeat.len <= MAX_BYTES_RECORD_BYTES);
        sound.ok_or_else(|| error!(Corrupt, "the record at byte {own_offset} repeats no earlier one"))
    }

    /// The checked body of the BYTES record.
    pub(super) fn read(self, source: &Source, workspace: &Workspace) -> Result<Piece> {
        let mut cursor = source.cursor(self.offset)?;
        let header = RecordHeader::read(&mut cursor)?;
        // Otherwise each of many short records could have a long one read.
        let is_likely = header.kind == kind::BYTES && header.len <= 2 * self.len as u64 + 64;
        ensure!(is_likely, Corrupt, "the record at byte {} is repeated, but holds no such bytes", self.offset);
        let body = header.body(&mut cursor, workspace)?.into_checksummed()?.bytes;
        let len = BytesCoder::plain_len(&body, MAX_BYTES_RECORD_BYTES)?;
        ensure!(len == self.len, Corrupt, "the record at byte {} is repeated with another length", self.offset);
        Ok(body)
    }
}

/// The BYTES records that a writer has written, by the checksum and the length of their bodies.
#[derive(Default)]
pub(super) struct WrittenBytes(HashMap<(u32, usize), Repeat>);

impl WrittenBytes {
    /// The record that may have the same body. Only comparing the two settles that.
    pub(super) fn candidate(&self, body: &Checksummed) -> Option<Repeat> {
        self.0.get(&(body.crc, body.bytes.len())).copied()
    }

    pub(super) fn add(&mut self, body: &Checksummed, written: Repeat) {
        self.0.insert((body.crc, body.bytes.len()), written);
    }
}
