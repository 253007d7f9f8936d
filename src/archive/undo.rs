//! Takes back an append that was not flushed.

use std::fs::{self, File};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::PathBuf;

use crate::memory::Memory;

/// Takes back what was written since the last flush, unless the archive was finished.
pub(super) struct Undo {
    file: File,
    /// The file's length at the last flush, or before its old index.
    len: u64,
    before: Before,
    armed: bool,
}

/// What to go back to while nothing has been flushed.
pub(super) enum Before {
    Index(Memory),
    NoFile(PathBuf),
    Flushed,
}

impl Undo {
    pub(super) fn new(file: File, len: u64, before: Before) -> Self {
        Self { file, len, before, armed: true }
    }

    pub(super) fn flushed(&mut self, len: u64) {
        (self.len, self.before) = (len, Before::Flushed);
    }

    pub(super) fn finished(mut self) {
        self.armed = false;
    }

    fn undo(&mut self) -> io::Result<()> {
        self.file.set_len(self.len)?;
        self.file.seek(SeekFrom::Start(self.len))?;
        match &self.before {
            Before::Index(index) => self.file.write_all(index),
            Before::NoFile(path) => fs::remove_file(path),
            Before::Flushed => Ok(()),
        }
    }
}

impl Drop for Undo {
    fn drop(&mut self) {
        if self.armed {
            // If this fails, the archive is unfinished, as if the writer had been killed.
            let _ = self.undo();
        }
    }
}
