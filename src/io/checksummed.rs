//! Bytes that travel with their CRC-32.

use super::piece::Piece;

/// Bytes with their CRC-32, which is taken while they are in cache.
pub(crate) struct Checksummed<B = Piece> {
    pub bytes: B,
    pub crc: u32,
}

impl<B: AsRef<[u8]>> Checksummed<B> {
    pub(crate) fn new(bytes: B) -> Self {
        Self { crc: crc32fast::hash(bytes.as_ref()), bytes }
    }
}
