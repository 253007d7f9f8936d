//! Lists a zip file, and reads its entries.

use std::collections::HashSet;
use std::io::{self, BufReader, Read};
use std::ops::Range;

use ::zip::result::ZipError;
use ::zip::{CompressionMethod, ZipArchive};

use super::ends::local_name;
use super::entry::ZipEntry;
use super::records::LOCAL_HEADER_LEN;
use super::stray::{Extent, stray_bytes};
use crate::error::{Error, Result, ensure, error};
use crate::io::provider::{Announcement, Provider, Ranges, Stream};
use crate::io::source::{Cursor, Source};

/// Deflate cannot shrink anything further than this.
const MOST_DEFLATE_RATIO: u64 = 1032;
/// A stored entry is read, not sought, over this many bytes, so that its CRC is still checked. That is more than any
/// `.npy` header of version 1.
pub(crate) const MOST_READ_TO_SKIP: u64 = (1 << 16) + 64;

/// About the most that an entry's local header and the header of a tensor in it take.
const HEADERS_GUESS: u64 = 1024;

/// A zip file's central directory.
#[derive(Clone)]
pub(crate) struct ZipListing {
    pub entries: Vec<ListedEntry>,
    pub comment: Vec<u8>,
    /// The bytes that belong to no entry and to no list: before the first entry, between two, or after the end.
    pub stray: u64,
}

#[derive(Clone)]
pub(crate) struct ListedEntry {
    pub entry: ZipEntry,
    /// Its content, inflated.
    pub content: Source,
    /// Where its data starts in the zip file.
    pub start: u64,
    /// Its content without a check, if it has any and yet its CRC is 0. That is how PyTorch leaves one out.
    pub without_crc: Option<Source>,
}

impl ZipListing {
    pub(crate) fn read(source: &Source) -> Result<Self> {
        let mut archive = ZipArchive::new(BufReader::with_capacity(512, source.cursor(0)?)).map_err(unreadable)?;
        let header_starts =
            (0..archive.len()).filter_map(|index| Some(archive.by_index_data(index).ok()?.header_start()));
        let _announced = source.announce(header_starts.map(|start| start..start.saturating_add(HEADERS_GUESS)));
        // Of several entries of one name only the last is listed, as in Python. The others are stray bytes.
        let mut entries = Vec::new();
        let mut names = HashSet::new();
        let mut claimed = 0u64;
        let mut extents = Vec::new();
        for index in 0..archive.len() {
            let file = archive.by_index_raw(index).map_err(unreadable)?;
            let name = file.name().map_err(unreadable)?.into_owned();
            // Names are written back as UTF-8, in which they may be longer, or alike, where they were not.
            ensure!(name.len() <= usize::from(u16::MAX), Limit, "a zip entry's name is too long");
            ensure!(names.insert(name.clone()), Unsupported, "the zip file has two entries named {name:?}");
            let deflated = file.compression() == CompressionMethod::Deflated;
            ensure!(!file.encrypted(), Unsupported, "the zip entry {name:?} is encrypted");
            ensure!(
                deflated || file.compression() == CompressionMethod::Stored,
                Unsupported,
                "the zip entry {name:?} is neither stored nor deflated"
            );
            let (size, stored) = (file.size(), file.compressed_size());
            let possible = if deflated { size / MOST_DEFLATE_RATIO <= stored } else { size == stored };
            ensure!(possible, Corrupt, "the zip entry {name:?} claims {size} bytes, which its {stored} cannot hold");
            let start = file.data_start().ok_or_else(|| error!(Corrupt, "the zip entry {name:?} has no data"))?;
            source.require(start, stored)?;
            claimed += stored;
            ensure!(Some(claimed) <= source.len(), Corrupt, "the zip file's entries overlap");
            let mut local_header = vec![0; LOCAL_HEADER_LEN + file.name_raw().len()];
            source.cursor(file.header_start())?.fill_some(&mut local_header)?;
            let names_agree = local_name(&local_header) == Some(file.name_raw()) || !name.is_ascii();
            ensure!(names_agree, Corrupt, "the zip entry {name:?} is damaged: its own header has another name");
            let modified = file.last_modified().map_or((0, 0), |time| (time.datepart(), time.timepart()));
            let entry = ZipEntry { name, size, deflated, modified, mode: file.unix_mode().unwrap_or(0) & 0o777 };
            let content = |crc| Source::new(Content { zip: source.clone(), start, stored, crc, entry: entry.clone() });
            let without_crc = (file.crc32() == 0 && size > 0).then(|| content(None));
            entries.push(ListedEntry { content: content(Some(file.crc32())), entry, start, without_crc });
            extents.push(Extent {
                local_header: file.header_start(),
                data_end: start + stored,
                crc: file.crc32(),
                central_header: file.central_header_start(),
            });
        }
        let comment = archive.comment().to_vec();
        let stray = stray_bytes(source, extents, comment.len())?;
        Ok(Self { entries, comment, stray })
    }

    /// Whether some entry's name passes `test`.
    pub(crate) fn has(&self, test: impl Fn(&str) -> bool) -> bool {
        self.entries.iter().any(|listed| test(&listed.entry.name))
    }
}

fn unreadable(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) if error.kind() != io::ErrorKind::UnexpectedEof => error.into(),
        other => error!(Corrupt, "the zip file is damaged or cut short, as by an unfinished download ({other})"),
    }
}

struct Content {
    zip: Source,
    start: u64,
    stored: u64,
    crc: Option<u32>,
    entry: ZipEntry,
}

impl Content {
    /// What must be read of the zip file for a range of the content.
    fn stored_range(&self, range: Range<u64>) -> Range<u64> {
        let range = if self.entry.deflated { 0..self.stored } else { range };
        self.start + range.start.min(self.stored)..self.start + range.end.min(self.stored)
    }
}

impl Provider for Content {
    fn len(&self) -> Option<u64> {
        Some(self.entry.size)
    }

    fn open(&self) -> Result<Box<dyn Stream>> {
        let stored = self.zip.cursor(self.start)?;
        let data = if self.entry.deflated {
            Data::Deflated(Box::new(flate2::read::DeflateDecoder::new(stored.take(self.stored))))
        } else {
            Data::Stored(stored)
        };
        let name = self.entry.name.clone();
        Ok(Box::new(Checked {
            data,
            name,
            left: self.entry.size,
            hasher: self.crc.map(|_| crc32fast::Hasher::new()),
            crc: self.crc.unwrap_or(0),
        }))
    }

    fn announce(&self, ranges: Ranges<'_>) -> Announcement {
        self.zip.announce(ranges.map(|range| self.stored_range(range)))
    }
}

enum Data {
    Stored(Cursor),
    Deflated(Box<flate2::read::DeflateDecoder<io::Take<Cursor>>>),
}

/// Checks an entry's CRC along with its last byte, so that a reader need not go on to the end.
struct Checked {
    data: Data,
    name: String,
    left: u64,
    /// `None` if there is no CRC, or once bytes have been passed over unread.
    hasher: Option<crc32fast::Hasher>,
    crc: u32,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.left.min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let damaged = |why: &str| io::Error::from(error!(Corrupt, "the zip entry {:?} is damaged: {why}", self.name));
        let read = match &mut self.data {
            Data::Stored(cursor) => cursor.read(&mut buffer[..wanted]),
            Data::Deflated(inflater) => inflater.read(&mut buffer[..wanted]),
        };
        let read = match read {
            Ok(0) => return Err(damaged("it ends early")),
            Err(error)
                if matches!(
                    error.kind(),
                    io::ErrorKind::InvalidInput | io::ErrorKind::InvalidData | io::ErrorKind::UnexpectedEof
                ) =>
            {
                return Err(damaged("it does not inflate"));
            }
            other => other?,
        };
        self.left -= read as u64;
        if let Some(hasher) = &mut self.hasher {
            hasher.update(&buffer[..read]);
            if self.left == 0 && hasher.clone().finalize() != self.crc && !cfg!(fuzzing) {
                return Err(damaged("its checksum is wrong"));
            }
        }
        Ok(read)
    }
}

impl Stream for Checked {
    fn skip(&mut self, bytes: u64) -> io::Result<()> {
        let bytes = bytes.min(self.left);
        // Until the checksum has been given up, a short way is read: it may be a header, with the whole tensor to follow.
        let seeks = bytes > MOST_READ_TO_SKIP || self.hasher.is_none();
        match &mut self.data {
            Data::Stored(cursor) if seeks => {
                cursor.move_to(cursor.position() + bytes)?;
                self.left -= bytes;
                self.hasher = None;
                Ok(())
            }
            _ => io::copy(&mut self.take(bytes), &mut io::sink()).map(drop),
        }
    }
}
