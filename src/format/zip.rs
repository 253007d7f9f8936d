//! Zip files as containers: each entry is a [`Source`], and entries are written one after another.

use std::collections::HashSet;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use ::zip::result::ZipError;
use ::zip::write::SimpleFileOptions;
use ::zip::{CompressionMethod, DateTime, ZipArchive, ZipWriter};

use super::flat::{Contents, Part};
use super::io::{Provider, Sink, Source, Stream};
use crate::error::{Error, Result, ensure, error};
use crate::runtime::lock;

/// Deflate cannot shrink anything further than this.
const MOST_DEFLATE_RATIO: u64 = 1032;

/// What is kept of an entry besides its content.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Entry {
    pub name: String,
    pub size: u64,
    pub deflated: bool,
    /// MS-DOS date and time.
    pub modified: (u16, u16),
    /// Unix permissions, or 0.
    pub mode: u32,
}

pub(super) fn sniff(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

/// Lists the entries as parts without tensors, for a handler to fill in.
pub(super) fn list(source: &Source) -> Result<Contents> {
    let mut archive = ZipArchive::new(BufReader::with_capacity(512, source.cursor(0)?)).map_err(unreadable)?;
    ensure!(!archive.has_duplicate_names(), Unsupported, "the zip file has two entries of one name");
    let (mut parts, mut names, mut claimed) = (Vec::new(), HashSet::new(), 0u64);
    let mut unlisted = archive.central_directory_start();
    for index in 0..archive.len() {
        let file = archive.by_index_raw(index).map_err(unreadable)?;
        let name = file.name().map_err(unreadable)?.into_owned();
        // Names are written back as UTF-8, in which they may be longer, or alike, where they were not.
        ensure!(name.len() <= usize::from(u16::MAX), Limit, "a zip entry's name is too long");
        ensure!(names.insert(name.clone()), Unsupported, "the zip file has two entries named {name:?}");
        unlisted = unlisted.min(file.header_start());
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
        let modified = file.last_modified().map_or((0, 0), |time| (time.datepart(), time.timepart()));
        let entry = Entry { name, size, deflated, modified, mode: file.unix_mode().unwrap_or(0) & 0o777 };
        let content = Content { zip: source.clone(), start, stored, crc: file.crc32(), entry: entry.clone() };
        parts.push(Part { entry: Some(entry), source: Source::new(content), tensors: Vec::new() });
    }
    let extras = (unlisted > 0).then(|| format!("{unlisted} bytes before the first zip entry")).into_iter().collect();
    Ok(Contents { parts, zip_comment: Some(archive.comment().to_vec()), unlisted, metadata: Vec::new(), extras })
}

impl Contents {
    /// Whether some entry's name passes `test`.
    pub(super) fn has(&self, test: impl Fn(&str) -> bool) -> bool {
        self.parts.iter().any(|part| test(part.name()))
    }
}

impl Part {
    /// The entry's name, or nothing outside a zip file.
    pub(super) fn name(&self) -> &str {
        self.entry.as_ref().map_or("", |entry| &entry.name)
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
    crc: u32,
    entry: Entry,
}

impl Provider for Content {
    fn len(&self) -> Option<u64> {
        Some(self.entry.size)
    }

    fn open(&self) -> Result<Box<dyn Stream>> {
        let stored = self.zip.cursor(self.start)?.take(self.stored);
        let inner: Box<dyn Read + Send> =
            if self.entry.deflated { Box::new(flate2::read::DeflateDecoder::new(stored)) } else { Box::new(stored) };
        let name = self.entry.name.clone();
        Ok(Box::new(Checked { inner, name, left: self.entry.size, hasher: crc32fast::Hasher::new(), crc: self.crc }))
    }
}

/// Checks an entry's CRC along with its last byte, so that a reader need not go on to the end.
struct Checked {
    inner: Box<dyn Read + Send>,
    name: String,
    left: u64,
    hasher: crc32fast::Hasher,
    crc: u32,
}

impl Read for Checked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.left.min(buffer.len() as u64) as usize;
        if wanted == 0 {
            return Ok(0);
        }
        let damaged = |why: &str| io::Error::from(error!(Corrupt, "the zip entry {:?} is damaged: {why}", self.name));
        let read = match self.inner.read(&mut buffer[..wanted]) {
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
        self.hasher.update(&buffer[..read]);
        self.left -= read as u64;
        if self.left == 0 && self.hasher.clone().finalize() != self.crc && !cfg!(fuzzing) {
            return Err(damaged("its checksum is wrong"));
        }
        Ok(read)
    }
}

impl Stream for Checked {}

/// Writes a zip file.
pub(super) struct ZipSink {
    writer: ZipWriter<Muffled>,
    /// What the open entry still lacks of its size.
    left: u64,
    failure: Arc<Mutex<Option<Error>>>,
}

impl ZipSink {
    pub(super) fn new(sink: Sink, comment: &[u8]) -> Result<Self> {
        let failure = Arc::default();
        let mut writer =
            ZipWriter::new(Muffled { sink: sink.seekable()?, position: 0, len: 0, failure: Arc::clone(&failure) });
        writer.set_raw_comment(comment.into()).map_err(unwritable)?;
        Ok(Self { writer, left: 0, failure })
    }

    pub(super) fn start(&mut self, entry: &Entry) -> Result<()> {
        self.check_full()?;
        self.left = entry.size;
        let mut options = SimpleFileOptions::default()
            .compression_method(if entry.deflated { CompressionMethod::Deflated } else { CompressionMethod::Stored })
            .last_modified_time(DateTime::try_from_msdos(entry.modified.0, entry.modified.1).unwrap_or_default())
            // Deflate may also grow the data a little.
            .large_file(entry.size > u64::from(u32::MAX / 8 * 7));
        if entry.mode != 0 {
            options = options.unix_permissions(entry.mode);
        }
        let started = if entry.name.ends_with('/') && entry.size == 0 {
            self.writer.add_directory(&entry.name, options)
        } else {
            self.writer.start_file(&entry.name, options)
        };
        self.check(started.map_err(unwritable))
    }

    pub(super) fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.left = self.left.checked_sub(bytes.len() as u64).ok_or_else(wrong_size)?;
        let written = self.writer.write_all(bytes);
        self.check(written.map_err(Error::from))
    }

    pub(super) fn finish(self) -> Result<Sink> {
        self.check_full()?;
        let finished = self.writer.finish().map_err(unwritable);
        lock(&self.failure).clone().map_or(finished, Err).map(|muffled| muffled.sink)
    }

    fn check_full(&self) -> Result<()> {
        if self.left == 0 { Ok(()) } else { Err(wrong_size()) }
    }

    fn check(&self, outcome: Result<()>) -> Result<()> {
        lock(&self.failure).clone().map_or(outcome, Err)
    }
}

fn wrong_size() -> Error {
    error!(Corrupt, "a zip entry's content does not have the size that is recorded")
}

fn unwritable(error: ZipError) -> Error {
    error!(Unsupported, "the zip file cannot be written: {}", error.to_string().escape_debug())
}

/// Keeps a failure from the zip crate, whose drop would try again and then print to standard error.
struct Muffled {
    sink: Sink,
    position: u64,
    len: u64,
    failure: Arc<Mutex<Option<Error>>>,
}

impl Muffled {
    fn attempt(&mut self, call: impl FnOnce(&mut Sink) -> Result<()>) {
        let mut failure = lock(&self.failure);
        if failure.is_none() {
            *failure = call(&mut self.sink).err();
        }
    }
}

impl Write for Muffled {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.attempt(|sink| sink.put(bytes));
        self.position += bytes.len() as u64;
        self.len = self.len.max(self.position);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Seek for Muffled {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => offset,
            SeekFrom::Current(step) => self.position.saturating_add_signed(step),
            SeekFrom::End(step) => self.len.saturating_add_signed(step),
        };
        if position != self.position {
            self.attempt(|sink| Ok(sink.seek(SeekFrom::Start(position)).map(drop)?));
            self.position = position;
        }
        Ok(position)
    }
}
