//! Watches over an archive that is written under its name, and takes back what was not flushed.

use std::io::{Seek, SeekFrom, Write};
use std::sync::Arc;

use super::record::HEADER_LEN;
use crate::error::{Result, at_path, ensure};
use crate::io::HeldFile;
use crate::memory::Memory;

/// Takes back what was written since the last flush, unless the archive was finished.
pub(super) struct Undo {
    file: Arc<HeldFile>,
    /// The file's length at the last flush, or before its old index.
    len: u64,
    before: Before,
    /// The last FLUSH record and its offset. A program that takes no lock and rewrites the file does not leave it.
    mark: Option<(u64, [u8; HEADER_LEN])>,
    armed: bool,
}

/// What to go back to while nothing has been flushed.
pub(super) enum Before {
    Index(Memory),
    NoFile,
    Flushed,
}

impl Undo {
    pub(super) fn new(file: Arc<HeldFile>, len: u64, before: Before) -> Self {
        Self { file, len, before, mark: None, armed: true }
    }

    /// Remembers a FLUSH record that has reached the file.
    pub(super) fn mark(&mut self, offset: u64, record: [u8; HEADER_LEN]) {
        self.mark = Some((offset, record));
    }

    /// The first `len` bytes are on disk, and stay.
    pub(super) fn flushed(&mut self, len: u64) -> Result<()> {
        self.check(len)?;
        (self.len, self.before) = (len, Before::Flushed);
        Ok(())
    }

    /// The archive is complete, with `len` bytes.
    pub(super) fn finished(mut self, len: u64) -> Result<()> {
        self.check(len)?;
        self.armed = false;
        Ok(())
    }

    /// Refuses a file that is no longer the one that was written.
    fn check(&self, len: u64) -> Result<()> {
        let check = || {
            self.file.check_in_place()?;
            let is_ours = self.file.file()?.metadata()?.len() == len && self.has_mark()?;
            ensure!(is_ours, Io, "another program has changed the file while it was being written");
            Ok(())
        };
        check().map_err(at_path(self.file.path()))
    }

    fn has_mark(&self) -> Result<bool> {
        let Some((offset, record)) = self.mark else { return Ok(true) };
        let mut found = [0; HEADER_LEN];
        Ok(self.file.source()?.cursor(offset)?.fill_some(&mut found)? == HEADER_LEN && found == record)
    }

    fn undo(&self) -> Result<()> {
        if !self.has_mark()? {
            return Ok(());
        }
        let mut file = self.file.file()?;
        file.set_len(self.len)?;
        file.seek(SeekFrom::Start(self.len))?;
        match &self.before {
            Before::Index(index) => Ok(file.write_all(index)?),
            Before::NoFile => Ok(self.file.remove()?),
            Before::Flushed => Ok(()),
        }
    }
}

impl Drop for Undo {
    fn drop(&mut self) {
        if self.armed {
            // If this fails, the archive is unfinished, as if the writer had been killed. In a forked child it fails
            // before it touches anything.
            let _ = self.undo();
        }
    }
}
