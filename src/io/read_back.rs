//! Reads an output while it is still being written.

use std::io::{Seek, SeekFrom, Write};
use std::sync::Arc;

use super::owned_file::OwnedFile;
use super::positioned::{Positioned, read_at};
use super::sink::Sink;
use super::source::Source;
use crate::error::{Error, Result};

/// The output's own file, or else an unnamed temporary file that gets the same bytes.
pub(crate) struct ReadBack {
    file: Arc<OwnedFile>,
    is_copy: bool,
}

impl ReadBack {
    /// For the bytes that `sink` gets from now on, which start at `offset`.
    pub(crate) fn new(sink: &Sink, offset: u64) -> Result<Self> {
        // Elsewhere a read moves the position that the writes use.
        if let Some(file) = sink.file().filter(|_| cfg!(unix)) {
            return Ok(Self { file: Arc::new(OwnedFile::new(file.get()?.try_clone()?)), is_copy: false });
        }
        let copy = sink.spool()?;
        copy.get()?.set_len(offset)?;
        Ok(Self { file: Arc::new(copy), is_copy: true })
    }

    /// Is told of all that the sink gets.
    pub(crate) fn put(&self, bytes: &[u8]) -> Result<()> {
        if !self.is_copy {
            return Ok(());
        }
        let mut file = self.file.get()?;
        let copied = file.seek(SeekFrom::End(0)).and_then(|_| file.write_all(bytes));
        copied.map_err(|cause| Error::from(cause).within("copying the output to a temporary file"))
    }

    /// The first `len` bytes. The sink must have been drained since it got those that are read.
    pub(crate) fn source(&self, len: u64) -> Source {
        let file = Arc::clone(&self.file);
        Source::new(Positioned::new(len, move |offset, buffer| read_at(file.get()?, offset, buffer)))
    }
}
