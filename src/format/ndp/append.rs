//! Opens an archive to add to it: finished, left by a writer that was killed, or not there yet.

use std::fs::{self, File, TryLockError};
use std::io::{self, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use super::record::{FIRST_RECORD, check_file_header, file_header};
use super::recover::survey;
use super::{ArchiveWriter, Catalog, read_index};
use crate::error::{Result, ensure, error};
use crate::format::WriteOptions;
use crate::format::io::{Sink, Source, sync_folder};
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
enum Before {
    Index(Memory),
    NoFile(PathBuf),
    Flushed,
}

impl Undo {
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

pub(crate) fn open_to_append(path: &Path, options: &WriteOptions) -> Result<ArchiveWriter> {
    let (path, context) = (std::path::absolute(path)?, &options.context);
    let existed = path.try_exists()?;
    let mut file = File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
    ensure!(file.metadata()?.is_file(), Unsupported, "only a file can be appended to");
    // A file system that has no locks gets none.
    ensure!(
        !matches!(file.try_lock(), Err(TryLockError::WouldBlock)),
        InvalidState,
        "another writer is appending to the archive"
    );
    let source = Source::from_file(file.try_clone()?)?;
    let len = source.len().unwrap_or(0);
    let (catalog, offset, before) = if len < FIRST_RECORD && file_header().starts_with(&source.head(len as usize)?) {
        sync_folder(path.parent().unwrap_or(&path))?;
        (Catalog::default(), 0, if existed { Before::Flushed } else { Before::NoFile(path) })
    } else {
        check_file_header(&source)?;
        match read_index(&source, context) {
            Ok((catalog, start)) => {
                (catalog, start, Before::Index(source.load(start, len - start, &context.runtime())?))
            }
            Err(_) => resume(&source, options).map(|(catalog, end)| (catalog, end, Before::Flushed))?,
        }
    };
    if let Some(tensor) = catalog.tensors.iter().find(|tensor| tensor.description.unknown.is_some()) {
        return Err(tensor.description.info.blame(error!(Unsupported, "appending beside it needs a newer ndpress")));
    }
    let undo = Undo { file: file.try_clone()?, len: offset, before, armed: true };
    file.set_len(offset)?;
    file.seek(SeekFrom::Start(offset))?;
    ArchiveWriter::resume(Sink::from_file(file, options.sync), catalog, offset, undo, context)
}

/// Finds the end of what is sound in an unfinished archive. Only what was never flushed may follow it.
fn resume(source: &Source, options: &WriteOptions) -> Result<(Catalog, u64)> {
    let whole = survey(source, &options.context)?;
    if let Some(damage) = whole.damage.first().filter(|_| whole.flushed_later) {
        return Err(error!(Corrupt, "{}; salvage the archive before appending", damage.error));
    }
    let end = whole
        .sound_len
        .ok_or_else(|| error!(Corrupt, "the archive is cut inside a source file; salvage it before appending"))?;
    Ok((whole.sound, end))
}
