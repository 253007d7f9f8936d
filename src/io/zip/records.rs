//! The signatures and sizes of a zip file's records, from PKWARE's APPNOTE.

pub(super) const LOCAL_SIGNATURE: [u8; 4] = *b"PK\x03\x04";
pub(super) const DESCRIPTOR_SIGNATURE: [u8; 4] = *b"PK\x07\x08";
pub(super) const CENTRAL_SIGNATURE: [u8; 4] = *b"PK\x01\x02";
pub(super) const ZIP64_END_SIGNATURE: [u8; 4] = *b"PK\x06\x06";
pub(super) const ZIP64_LOCATOR_SIGNATURE: [u8; 4] = *b"PK\x06\x07";
pub(super) const END_SIGNATURE: [u8; 4] = *b"PK\x05\x06";

/// A local header without its name and extra field, and the places of three of its 16-bit fields.
pub(super) const LOCAL_HEADER_LEN: usize = 30;
pub(super) const METHOD_AT: usize = 8;
pub(super) const NAME_LEN_AT: usize = 26;
pub(super) const EXTRA_LEN_AT: usize = 28;
/// The method of an entry that is not compressed.
pub(super) const STORED: u16 = 0;
/// Zip64's end record and its locator stand before the end record.
pub(super) const ZIP64_END_LEN: usize = 56;
pub(super) const ZIP64_LOCATOR_LEN: usize = 20;
/// The end record without its comment.
pub(super) const END_LEN: usize = 22;
