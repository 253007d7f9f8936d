//! Cursors over encoded bytes.

use crate::error::{Error, Result, ensure, error};

/// Appends to a slice. `None` means that the slice is full: the coding does not pay, and the caller tries a plainer one.
pub(in crate::codec) struct ByteWriter<'a> {
    room: &'a mut [u8],
    len: usize,
}

impl<'a> ByteWriter<'a> {
    pub fn new(room: &'a mut [u8]) -> Self {
        Self { room, len: 0 }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    /// The next `len` bytes, for the caller to fill.
    pub fn reserve(&mut self, len: usize) -> Option<&mut [u8]> {
        let reserved = self.room.get_mut(self.len..self.len + len)?;
        self.len += len;
        Some(reserved)
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Option<()> {
        self.reserve(bytes.len()).map(|room| room.copy_from_slice(bytes))
    }

    pub fn byte(&mut self, byte: u8) -> Option<()> {
        self.bytes(&[byte])
    }

    pub fn varint(&mut self, value: usize) -> Option<()> {
        self.reserve(varint_len(value)).map(|room| put_varint(room, value))
    }

    /// Appends a varint length, and that many bytes. `fill` writes them at the start of its room and returns the length.
    pub fn counted(&mut self, fill: impl FnOnce(&mut [u8]) -> Option<usize>) -> Option<()> {
        let rest = &mut self.room[self.len..];
        let (length, room) = rest.split_at_mut_checked(varint_len(rest.len()))?;
        let len = fill(room)?;
        put_varint(length, len);
        self.len += length.len() + len;
        Some(())
    }

    /// Keeps what `write` appends if it succeeds within `limit` bytes.
    pub fn attempt(&mut self, limit: usize, write: impl FnOnce(&mut ByteWriter<'_>) -> Option<()>) -> Option<()> {
        let end = self.room.len().min(self.len + limit);
        let mut trial = ByteWriter::new(&mut self.room[self.len..end]);
        write(&mut trial)?;
        self.len += trial.len;
        Some(())
    }
}

pub(in crate::codec) const fn varint_len(value: usize) -> usize {
    (value | 1).ilog2() as usize / 7 + 1
}

/// Fills `room` with a varint, which may be longer than it need be.
pub(in crate::codec) fn put_varint(room: &mut [u8], value: usize) {
    let last = room.len() - 1;
    for (index, byte) in room.iter_mut().enumerate() {
        *byte = (value >> (7 * index)) as u8 & 0x7F | if index < last { 0x80 } else { 0 };
    }
}

/// Consumes untrusted bytes.
pub(in crate::codec) struct ByteReader<'a>(pub &'a [u8]);

impl<'a> ByteReader<'a> {
    pub fn bytes(&mut self, len: usize) -> Result<&'a [u8]> {
        let have = self.0.len();
        self.0
            .split_off(..len)
            .ok_or_else(|| error!(Corrupt, "it is cut short: {have} bytes are left, but {len} are needed"))
    }

    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.bytes(1)?[0])
    }

    /// A little-endian number of `width` bytes.
    pub fn number(&mut self, width: usize) -> Result<u64> {
        Ok(self.bytes(width)?.iter().rfold(0, |number, &byte| number << 8 | u64::from(byte)))
    }

    pub fn varint(&mut self) -> Result<usize> {
        let mut value = 0;
        for shift in [0, 7, 14, 21] {
            let byte = self.byte()?;
            value |= usize::from(byte & 0x7F) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Err(error!(Corrupt, "a number takes more than 4 bytes"))
    }

    /// A distance between two of `count` words.
    pub fn lag(&mut self, count: usize) -> Result<usize> {
        let lag = self.varint()?;
        ensure!((1..count).contains(&lag), Corrupt, "it has a lag of {lag} among {count} words");
        Ok(lag)
    }

    /// A mask of `count` bits.
    pub fn mask(&mut self, count: usize) -> Result<&'a [u8]> {
        let mask = self.bytes(count.div_ceil(8))?;
        check_mask(mask, count)?;
        Ok(mask)
    }
}

/// Checks that a mask's last byte has no bit set past `count`.
pub(in crate::codec) fn check_mask(mask: &[u8], count: usize) -> Result<()> {
    let clean = mask.get(count / 8).is_none_or(|last| last >> (count % 8) == 0);
    ensure!(clean, Corrupt, "a mask of {count} bits has bits set past its end");
    Ok(())
}

/// The error for a number that the format keeps for later.
pub(in crate::codec) fn reserved(what: &str, number: u8) -> Error {
    error!(Unsupported, "it uses {what} {number}, which needs a newer ndpress")
}
