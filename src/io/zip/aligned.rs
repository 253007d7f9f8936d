//! Writes a zip file as PyTorch does: front to back, with each entry stored at a multiple of an alignment.
//!
//! PyTorch may compute where an entry starts from the sizes of those before it, in place of looking it up. So every
//! record here has the very length that it has there, which no general zip library offers.

use super::entry::ZipEntry;
use super::records::*;
use crate::error::{Result, ensure, error};
use crate::io::sink::Sink;

/// The largest alignment whose padding a header has room for.
pub(crate) const MAX_ALIGNMENT: u32 = 1 << 16;

const ZIP64_VERSION: u16 = 45;
const UTF8_FLAG: u16 = 1 << 11;
const DESCRIPTOR_FLAG: u16 = 1 << 3;
const ZIP64_FIELD: u16 = 1;
const PADDING_FIELD: [u8; 2] = *b"FB";
const PADDING_BYTE: u8 = b'Z';
/// An extra field starts with its id and its length.
const FIELD_HEADER_LEN: usize = 4;
/// What zip64's end record does not count in its own length: its signature and that length.
const ZIP64_END_PREFIX_LEN: usize = 12;

/// The numbers' little-endian bytes, one after another.
macro_rules! fields {
    ($($number:expr),+) => { [$(&$number.to_le_bytes()[..]),+].concat() };
}

pub(crate) struct AlignedZipSink {
    sink: Sink,
    alignment: u64,
    comment: Vec<u8>,
    open: Option<OpenEntry>,
    /// The central headers of the entries that are complete.
    directory: Vec<u8>,
    count: u64,
}

struct OpenEntry {
    entry: ZipEntry,
    header_start: u64,
    left: u64,
    hasher: crc32fast::Hasher,
}

impl AlignedZipSink {
    pub(crate) fn new(sink: Sink, alignment: u32, comment: &[u8]) -> Result<Self> {
        ensure!((1..=MAX_ALIGNMENT).contains(&alignment), Corrupt, "a zip file cannot have the alignment {alignment}");
        let comment = comment.to_vec();
        Ok(Self { sink, alignment: alignment.into(), comment, open: None, directory: Vec::new(), count: 0 })
    }

    pub(crate) fn start(&mut self, entry: &ZipEntry) -> Result<()> {
        self.close_entry()?;
        let header_start = self.sink.len();
        let open = OpenEntry { entry: entry.clone(), header_start, left: entry.size, hasher: Default::default() };
        let mut extra = open.zip64_field();
        let unpadded = header_start + (LOCAL_HEADER_LEN + entry.name.len() + extra.len() + FIELD_HEADER_LEN) as u64;
        let padding = (unpadded.next_multiple_of(self.alignment) - unpadded) as usize;
        extra.extend(PADDING_FIELD.into_iter().chain(short_len(padding)?.to_le_bytes()));
        extra.resize(extra.len() + padding, PADDING_BYTE);
        // The CRC and the sizes follow the data.
        let fields = open.shared_fields(0, 0, &extra)?;
        self.sink.put(&[&LOCAL_SIGNATURE[..], &fields, entry.name.as_bytes(), &extra].concat())?;
        self.open = Some(open);
        Ok(())
    }

    pub(crate) fn put(&mut self, bytes: &[u8]) -> Result<()> {
        let open = self.open.as_mut().ok_or_else(ZipEntry::wrong_size)?;
        open.left = open.left.checked_sub(bytes.len() as u64).ok_or_else(ZipEntry::wrong_size)?;
        open.hasher.update(bytes);
        self.sink.put(bytes)
    }

    pub(crate) fn finish(mut self) -> Result<Sink> {
        self.close_entry()?;
        let (start, len, count) = (self.sink.len(), self.directory.len() as u64, self.count);
        let short_count = u16::try_from(count).unwrap_or(u16::MAX);
        let (disk, disks, rest_len) = (0u32, 1u32, (ZIP64_END_LEN - ZIP64_END_PREFIX_LEN) as u64);
        self.sink.put(&self.directory)?;
        let end = [
            &ZIP64_END_SIGNATURE[..],
            &fields!(rest_len, ZIP64_VERSION, ZIP64_VERSION, disk, disk, count, count, len, start),
            &ZIP64_LOCATOR_SIGNATURE,
            &fields!(disk, start + len, disks),
            &END_SIGNATURE,
            &fields!(disk, short_count, short_count, narrow(len), narrow(start), short_len(self.comment.len())?),
            &self.comment,
        ];
        self.sink.put(&end.concat())?;
        Ok(self.sink)
    }

    fn close_entry(&mut self) -> Result<()> {
        let Some(open) = self.open.take() else { return Ok(()) };
        if open.left > 0 {
            return Err(ZipEntry::wrong_size());
        }
        let (size, crc, extra) = (open.entry.size, open.hasher.clone().finalize(), open.zip64_field());
        if size > 0 {
            let sizes = if extra.is_empty() { fields!(narrow(size), narrow(size)) } else { fields!(size, size) };
            self.sink.put(&[&DESCRIPTOR_SIGNATURE[..], &fields!(crc), &sizes].concat())?;
        }
        let (comment_len, disk, internal_attributes, external_attributes) = (0u16, 0u16, 0u16, 0u32);
        let header = [
            &CENTRAL_SIGNATURE[..],
            &fields!(ZIP64_VERSION),
            &open.shared_fields(crc, narrow(size), &extra)?,
            &fields!(comment_len, disk, internal_attributes, external_attributes, narrow(open.header_start)),
            open.entry.name.as_bytes(),
            &extra,
        ];
        self.directory.extend(header.concat());
        self.count += 1;
        Ok(())
    }
}

impl OpenEntry {
    /// What the local and the central header have in common.
    fn shared_fields(&self, crc: u32, size: u32, extra: &[u8]) -> Result<Vec<u8>> {
        let flags = if self.entry.size > 0 { UTF8_FLAG | DESCRIPTOR_FLAG } else { UTF8_FLAG };
        let (date, time) = self.entry.modified;
        let (name_len, extra_len) = (short_len(self.entry.name.len())?, short_len(extra.len())?);
        Ok(fields!(ZIP64_VERSION, flags, STORED, time, date, crc, size, size, name_len, extra_len))
    }

    /// The extra field for the sizes and the offset that need more than 32 bits. Empty if none does.
    fn zip64_field(&self) -> Vec<u8> {
        let numbers = [self.entry.size, self.entry.size, self.header_start];
        let wide = numbers.into_iter().filter(|&number| narrow(number) == u32::MAX);
        let wide: Vec<u8> = wide.flat_map(u64::to_le_bytes).collect();
        if wide.is_empty() { wide } else { [fields!(ZIP64_FIELD, wide.len() as u16), wide].concat() }
    }
}

/// All ones say that the number is in zip64's field or record.
fn narrow(number: u64) -> u32 {
    u32::try_from(number).unwrap_or(u32::MAX)
}

fn short_len(len: usize) -> Result<u16> {
    u16::try_from(len)
        .map_err(|_| error!(Corrupt, "a zip file has no room for a name, a comment or padding of {len} bytes"))
}
