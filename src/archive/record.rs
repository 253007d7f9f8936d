//! The framing: the file's header, and the checksummed records that follow it.

use crate::error::{Result, ensure, error};
use crate::io::{Checksummed, Cursor, Deferred, Piece, Source};
use crate::tensor::Workspace;

/// The format's name and extension.
pub(crate) const NAME: &str = "ndp";
const MAGIC: [u8; 8] = *b"\x89NDP\r\n\x1a\n";
const VERSION: u16 = 1;
/// The offset of the first record.
pub(crate) const FIRST_RECORD: u64 = 16;
pub(super) const HEADER_LEN: usize = 16;
pub(super) const MARKER: u8 = 0xD9;

/// The kinds of record.
pub(super) mod kind {
    pub const MEMBER: u8 = 1;
    pub const ZIP_ENTRY: u8 = 2;
    pub const BYTES: u8 = 3;
    pub const TENSOR: u8 = 4;
    pub const SEGMENT: u8 = 5;
    pub const METADATA: u8 = 6;
    pub const CLOSE: u8 = 7;
    pub const FLUSH: u8 = 8;
    pub const INDEX: u8 = 9;
    pub const END: u8 = 10;
    pub const REPEAT: u8 = 11;
    pub const LINK: u8 = 12;
    /// From here on, a reader skips the kinds that it does not know.
    pub const OPTIONAL: u8 = 0x80;
    pub const REFERENCES: u8 = 0x80;
    pub const USAGE: u8 = 0x81;
}

/// Also passes an archive that is cut inside its magic number, or that a text-mode transfer has mangled.
pub(crate) fn sniff(head: &[u8]) -> bool {
    head.starts_with(&MAGIC[..4]) || MAGIC.starts_with(head)
}

pub(super) fn file_header() -> [u8; FIRST_RECORD as usize] {
    let mut header = [0; FIRST_RECORD as usize];
    header[..8].copy_from_slice(&MAGIC);
    header[8..10].copy_from_slice(&VERSION.to_le_bytes());
    let crc = crc32fast::hash(&header[..12]);
    header[12..].copy_from_slice(&crc.to_le_bytes());
    header
}

pub(crate) fn check_file_header(source: &Source) -> Result<()> {
    let header: [u8; FIRST_RECORD as usize] = source.cursor(0)?.array()?;
    ensure!(header[..4] == MAGIC[..4], Corrupt, "this is not an ndpress archive: it lacks the magic number");
    ensure!(header[..8] == MAGIC, Corrupt, "the archive's magic number is damaged, as by a transfer in text mode");
    let (version, flags) = (u16::from_le_bytes([header[8], header[9]]), u16::from_le_bytes([header[10], header[11]]));
    if !matches(crc32fast::hash(&header[..12]), &header[12..]) {
        let or_newer =
            if version > VERSION { format!(", or of version {version} from a newer ndpress") } else { String::new() };
        return Err(error!(Corrupt, "the archive's header is damaged{or_newer}"));
    }
    ensure!(
        version == VERSION,
        Unsupported,
        "the archive has format version {version}, and needs a newer ndpress; this one reads version {VERSION}"
    );
    ensure!(flags == 0, Unsupported, "the archive has the flags {flags:#x}, and needs a newer ndpress");
    Ok(())
}

/// Whether the first member's record is followed by the one that warns of references. A pipe keeps what this reads.
/// Damage is left for a walk to report.
pub(super) fn announces_references(source: &Source) -> Result<bool> {
    /// An archive that was flushed before it had a member starts with a few short records.
    const MOST_SEARCHED: u64 = 1 << 20;
    let mut cursor = source.cursor(FIRST_RECORD)?;
    let mut after_member = false;
    loop {
        let (offset, mut bytes) = (cursor.position(), [0; HEADER_LEN]);
        let is_whole = cursor.fill_some(&mut bytes)? == HEADER_LEN;
        match RecordHeader::parse(offset, &bytes).filter(|header| is_whole && header.end() < MOST_SEARCHED) {
            Some(header) if after_member => return Ok(header.kind == kind::REFERENCES),
            Some(header) if matches!(header.kind, kind::FLUSH | kind::MEMBER) => {
                after_member = header.kind == kind::MEMBER;
                cursor.move_to(header.end())?;
            }
            _ => return Ok(false),
        }
    }
}

/// A fuzzer must get past the checksums to reach what lies behind them.
fn matches(crc: u32, stored: &[u8]) -> bool {
    cfg!(fuzzing) || crc.to_le_bytes() == stored
}

/// A record's header.
#[derive(Clone, Copy)]
pub(super) struct RecordHeader {
    pub offset: u64,
    pub kind: u8,
    pub len: u64,
    crc: [u8; 4],
}

impl RecordHeader {
    pub(super) fn new(offset: u64, kind: u8, body: &Checksummed<impl AsRef<[u8]>>) -> Self {
        Self { offset, kind, len: body.bytes.as_ref().len() as u64, crc: body.crc.to_le_bytes() }
    }

    pub(super) fn to_bytes(self) -> [u8; HEADER_LEN] {
        let mut bytes = [0; HEADER_LEN];
        bytes[..2].copy_from_slice(&[MARKER, self.kind]);
        bytes[2..8].copy_from_slice(&self.len.to_le_bytes()[..6]);
        bytes[8..12].copy_from_slice(&self.crc);
        let crc = header_crc(self.offset, &bytes);
        bytes[12..].copy_from_slice(&crc.to_le_bytes());
        bytes
    }

    pub(super) fn parse(offset: u64, bytes: &[u8; HEADER_LEN]) -> Option<Self> {
        let &[marker, kind, a, b, c, d, e, f, w, x, y, z, ..] = bytes;
        let header = Self { offset, kind, len: u64::from_le_bytes([a, b, c, d, e, f, 0, 0]), crc: [w, x, y, z] };
        (marker == MARKER && matches(header_crc(offset, bytes), &bytes[12..])).then_some(header)
    }

    pub(super) fn read(cursor: &mut Cursor) -> Result<Self> {
        let (offset, mut bytes) = (cursor.position(), [0; HEADER_LEN]);
        let read = cursor.fill_some(&mut bytes)?;
        ensure!(
            read == HEADER_LEN,
            Corrupt,
            "the archive is cut short or unfinished: it ends at byte {}",
            offset + read as u64
        );
        Self::parse(offset, &bytes).ok_or_else(|| error!(Corrupt, "the record at byte {offset} is damaged"))
    }

    /// Where the next record starts.
    pub(super) fn end(self) -> u64 {
        self.offset + HEADER_LEN as u64 + self.len
    }

    /// Takes the body, which follows the header, without checking it yet.
    pub(super) fn body(self, cursor: &mut Cursor, workspace: &Workspace) -> Result<Record> {
        cursor.source().require(cursor.position(), self.len)?;
        let bytes = cursor.deferred(workspace.runtime.admit(self.len)?, &workspace.pieces)?;
        Ok(Record { offset: self.offset, len: self.len, header: Some(self), bytes })
    }
}

/// The offset is part of the checksum, so that a record which has moved, or one of an archive that is
/// stored inside this one, is never taken for the right one.
fn header_crc(offset: u64, bytes: &[u8; HEADER_LEN]) -> u32 {
    let mut covered = [0; 20];
    covered[..8].copy_from_slice(&offset.to_le_bytes());
    covered[8..].copy_from_slice(&bytes[..12]);
    crc32fast::hash(&covered)
}

/// A record that was found. Whichever thread uses its body checks it, and reads it too if the file is local.
pub(crate) struct Record {
    offset: u64,
    len: u64,
    /// `None` if `bytes` start with it.
    header: Option<RecordHeader>,
    bytes: Deferred,
}

impl Record {
    /// The segment of `len` bytes that the index lists at the cursor. One read gets its header and its body.
    pub(super) fn listed_segment(cursor: &mut Cursor, len: u64, workspace: &Workspace) -> Result<Self> {
        let offset = cursor.position();
        let bytes = cursor.deferred(HEADER_LEN + workspace.runtime.admit(len)?, &workspace.pieces)?;
        Ok(Self { offset, len, header: None, bytes })
    }

    pub(crate) fn checked(&self) -> Result<&[u8]> {
        self.checked_parts().map(|(_, body)| body)
    }

    pub(super) fn len(&self) -> usize {
        self.len as usize
    }

    /// The body, which may be damaged.
    pub(super) fn unchecked(&self) -> Result<&[u8]> {
        self.parts().map(|(_, body)| body)
    }

    /// The body, for a caller that has checked it.
    pub(super) fn into_body(self) -> Result<Piece> {
        let mut body = self.bytes.into_piece()?;
        body.skip(body.len() - self.len as usize);
        Ok(body)
    }

    pub(crate) fn into_checksummed(self) -> Result<Checksummed> {
        let crc = u32::from_le_bytes(self.checked_parts()?.0.crc);
        Ok(Checksummed { crc, bytes: self.into_body()? })
    }

    fn checked_parts(&self) -> Result<(RecordHeader, &[u8])> {
        let (header, body) = self.parts()?;
        let sound = matches(crc32fast::hash(body), &header.crc);
        ensure!(sound, Corrupt, "the record at byte {} is damaged: its checksum is wrong", self.offset);
        Ok((header, body))
    }

    fn parts(&self) -> Result<(RecordHeader, &[u8])> {
        let (offset, bytes) = (self.offset, self.bytes.get()?);
        if let Some(header) = self.header {
            return Ok((header, bytes));
        }
        let header = bytes.first_chunk().and_then(|header| RecordHeader::parse(offset, header));
        let header = header.ok_or_else(|| error!(Corrupt, "the record at byte {offset} is damaged"))?;
        let expected = header.kind == kind::SEGMENT && header.len == self.len;
        ensure!(expected, Corrupt, "the record at byte {offset} is not the segment that the index lists");
        Ok((header, &bytes[HEADER_LEN..]))
    }
}
