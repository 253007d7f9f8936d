//! Writes a zip file, one entry after another.

use std::io::{self, Seek, SeekFrom, Write};
use std::sync::{Arc, Mutex};

use ::zip::result::ZipError;
use ::zip::write::SimpleFileOptions;
use ::zip::{CompressionMethod, DateTime, ZipWriter};

use super::entry::ZipEntry;
use crate::error::{Error, Result, error};
use crate::io::sink::Sink;
use crate::runtime::lock;

/// Writes a zip file.
pub(crate) struct ZipSink {
    writer: ZipWriter<ErrorKeepingSink>,
    /// What the open entry still lacks of its size.
    left: u64,
    failure: Arc<Mutex<Option<Error>>>,
}

impl ZipSink {
    pub(crate) fn new(sink: Sink, comment: &[u8]) -> Result<Self> {
        let failure = Arc::default();
        let mut writer = ZipWriter::new(ErrorKeepingSink {
            sink: sink.seekable()?,
            position: 0,
            len: 0,
            failure: Arc::clone(&failure),
        });
        writer.set_raw_comment(comment.into()).map_err(unwritable)?;
        Ok(Self { writer, left: 0, failure })
    }

    pub(crate) fn start(&mut self, entry: &ZipEntry) -> Result<()> {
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

    pub(crate) fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.left = self.left.checked_sub(bytes.len() as u64).ok_or_else(ZipEntry::wrong_size)?;
        let written = self.writer.write_all(bytes);
        self.check(written.map_err(Error::from))
    }

    pub(crate) fn finish(self) -> Result<Sink> {
        self.check_full()?;
        let finished = self.writer.finish().map_err(unwritable);
        lock(&self.failure).clone().map_or(finished, Err).map(|inner| inner.sink)
    }

    fn check_full(&self) -> Result<()> {
        if self.left == 0 { Ok(()) } else { Err(ZipEntry::wrong_size()) }
    }

    fn check(&self, outcome: Result<()>) -> Result<()> {
        lock(&self.failure).clone().map_or(outcome, Err)
    }
}

fn unwritable(error: ZipError) -> Error {
    error!(Unsupported, "the zip file cannot be written: {}", error.to_string().escape_debug())
}

/// Keeps a failure from the zip crate, whose drop would try again and then print to standard error.
struct ErrorKeepingSink {
    sink: Sink,
    position: u64,
    len: u64,
    failure: Arc<Mutex<Option<Error>>>,
}

impl ErrorKeepingSink {
    fn attempt(&mut self, call: impl FnOnce(&mut Sink) -> Result<()>) {
        let mut failure = lock(&self.failure);
        if failure.is_none() {
            *failure = call(&mut self.sink).err();
        }
    }
}

impl Write for ErrorKeepingSink {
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

impl Seek for ErrorKeepingSink {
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
