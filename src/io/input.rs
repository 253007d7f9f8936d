//! What a reader reads, as the caller names it.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::positioned::Positioned;
use super::remote::{RangeRequest, RemoteFile};
use super::source::Source;
use super::watch::{Watched, as_file};
use crate::error::{Result, error};
use crate::memory::Memory;
use crate::runtime::ForkSafeMutex;

/// What a [`Reader`](crate::Reader) reads. Callbacks run on the thread that calls the reader.
pub struct Input(pub(crate) Origin);

pub(crate) enum Origin {
    Path(PathBuf),
    Source(Source),
    Remote(RemoteFile),
    /// With the file that it comes from, if it has been redirected.
    Stdin(Source, Option<Box<Watched>>),
}

impl Input {
    /// A file, or a folder of files. A read fails if its file has changed since it was listed.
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

    /// Standard input, as a [stream](Self::stream). If it comes from a file, tasks treat that as their input: they do
    /// not write to it, and notice if it changes.
    pub fn stdin() -> Self {
        let watched = as_file(io::stdin()).and_then(|file| Watched::open(&file, None));
        Self(Origin::Stdin(Source::from_stream(io::stdin()), watched.ok().map(Box::new)))
    }

    pub(crate) fn as_path(&self) -> Option<&Path> {
        if let Origin::Path(path) = &self.0 { Some(path) } else { None }
    }

    /// `len` bytes behind a function that fills a buffer from an offset, and returns how much it read.
    /// If several threads read at once, so they call it.
    pub fn positioned(len: u64, read_at: impl Fn(u64, &mut [u8]) -> io::Result<usize> + Send + Sync + 'static) -> Self {
        Self(Origin::Source(Source::new(Positioned::new(len, read_at))))
    }

    /// `len` bytes that are slow to ask for, as in an object store. `fetch` fills every request whole, in parallel if it
    /// can, or fails. If several threads read at once, so they call it.
    ///
    /// The reader merges the ranges that it will need, reads ahead, and keeps up to 256 MiB of what it has fetched, or
    /// `max_bytes` if that is less. [`Reader::read_many`](crate::Reader::read_many) needs the fewest requests.
    pub fn remote(len: u64, fetch: impl Fn(&mut [RangeRequest<'_>]) -> io::Result<()> + Send + Sync + 'static) -> Self {
        Self(Origin::Remote(RemoteFile { len, fetch: Box::new(fetch) }))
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
