//! What a reader reads, as the caller names it.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::positioned::Positioned;
use super::source::Source;
use crate::error::{Result, error};
use crate::memory::Memory;
use crate::runtime::ForkSafeMutex;

/// What a [`Reader`](crate::Reader) reads. Callbacks run on the thread that calls the reader.
pub struct Input(pub(crate) Origin);

pub(crate) enum Origin {
    Path(PathBuf),
    Source(Source),
}

impl Input {
    /// A file, or a folder of files. It must not change while the reader is open.
    pub fn path(path: impl AsRef<Path>) -> Self {
        Self(Origin::Path(path.as_ref().to_owned()))
    }

    /// The bytes of a file. They are not copied.
    pub fn memory(memory: Memory) -> Self {
        Self(Origin::Source(Source::from_memory(memory)))
    }

    /// Bytes that come once and in order, as from a pipe.
    pub fn stream(stream: impl Read + Send + 'static) -> Self {
        Self(Origin::Source(Source::from_stream(stream)))
    }

    /// `len` bytes behind a function that fills a buffer from an offset, and returns how much it read.
    /// If several threads read at once, so they call it.
    pub fn positioned(len: u64, read_at: impl Fn(u64, &mut [u8]) -> io::Result<usize> + Send + Sync + 'static) -> Self {
        Self(Origin::Source(Source::new(Positioned::new(len, read_at))))
    }

    /// All the bytes of something that can seek. Forked processes share a file's position, so only one of them may
    /// read it; [`path`](Self::path) and [`positioned`](Self::positioned) suit all.
    pub fn seekable(mut inner: impl Read + Seek + Send + 'static) -> Result<Self> {
        let len = inner.seek(SeekFrom::End(0))?;
        let inner = ForkSafeMutex::new(inner);
        Ok(Self::positioned(len, move |offset, buffer| {
            inner.with(|inner| {
                inner.seek(SeekFrom::Start(offset))?;
                let read = inner.read(buffer)?;
                if inner.stream_position()? != offset + read as u64 {
                    return Err(error!(Io, "another process has moved the position of the file").into());
                }
                Ok(read)
            })?
        }))
    }
}
