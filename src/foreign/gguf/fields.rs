//! The numbers, strings and counts of a GGUF header, each checked against what is left of the file.

use std::io::{BufReader, Read};

use crate::error::{Error, Result, ensure, error};
use crate::io::{Cursor, Source};
use crate::limits::MAX_NAME_BYTES;

/// A tokenizer's strings are many and short.
const BUFFER_LEN: usize = 64 << 10;

pub(super) struct Fields {
    input: BufReader<Cursor>,
    position: u64,
    end: u64,
    pub big_endian: bool,
}

impl Fields {
    /// `source` is no pipe.
    pub(super) fn new(source: &Source) -> Result<Self> {
        let input = BufReader::with_capacity(BUFFER_LEN, source.cursor(0)?);
        Ok(Self { input, position: 0, end: source.len().unwrap_or(0), big_endian: false })
    }

    pub(super) fn position(&self) -> u64 {
        self.position
    }

    /// The bytes of a number, lowest first.
    pub(super) fn number<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.advance(N as u64)?;
        let mut bytes = [0; N];
        self.input.read_exact(&mut bytes)?;
        if self.big_endian {
            bytes.reverse();
        }
        Ok(bytes)
    }

    pub(super) fn u32(&mut self) -> Result<u32> {
        self.number().map(u32::from_le_bytes)
    }

    pub(super) fn u64(&mut self) -> Result<u64> {
        self.number().map(u64::from_le_bytes)
    }

    /// The count of `what`, of which each takes at least `least_len` bytes.
    pub(super) fn count(&mut self, what: &str, least_len: u64) -> Result<u64> {
        let count = self.u64()?;
        let left = self.end - self.position;
        ensure!(
            count <= left / least_len,
            Corrupt,
            "the GGUF file is damaged or cut short: it claims {count} {what}, but only {left} bytes are left"
        );
        Ok(count)
    }

    pub(super) fn string_len(&mut self) -> Result<u64> {
        self.count("bytes in a string", 1)
    }

    /// The bytes that follow a string's length, which the caller has bounded.
    pub(super) fn string_of(&mut self, len: u64) -> Result<String> {
        self.advance(len)?;
        let mut bytes = vec![0; len as usize];
        self.input.read_exact(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    /// A key, or a tensor's name.
    pub(super) fn name(&mut self) -> Result<String> {
        let len = self.string_len()?;
        ensure!(
            len <= MAX_NAME_BYTES as u64,
            Limit,
            "a name in the GGUF file has {len} bytes, but at most {MAX_NAME_BYTES} are supported"
        );
        self.string_of(len)
    }

    pub(super) fn skip(&mut self, len: u64) -> Result<()> {
        self.advance(len)?;
        Ok(self.input.seek_relative(len as i64)?)
    }

    fn advance(&mut self, len: u64) -> Result<()> {
        ensure!(len <= self.end - self.position, Corrupt, "the GGUF file is cut short: it ends inside its header");
        self.position += len;
        Ok(())
    }
}

pub(super) fn damaged(why: &str) -> Error {
    error!(Corrupt, "the GGUF file is damaged: {why}")
}
