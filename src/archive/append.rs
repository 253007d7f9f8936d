//! Opens an archive to add to it: finished, left by a writer that was killed, or not there yet.

use std::fs::{File, TryLockError};
use std::io::{Seek, SeekFrom};
use std::path::Path;

use super::catalog::Catalog;
use super::index::read_index;
use super::record::{FIRST_RECORD, check_file_header, file_header};
use super::recover::survey;
use super::undo::{Before, Undo};
use super::write::RecordWriter;
use crate::error::{Result, ensure, error};
use crate::io::{Sink, Source, sync_folder};
use crate::tensor::Workspace;

pub(super) fn open_to_append(path: &Path, sync: bool, workspace: &Workspace) -> Result<RecordWriter> {
    let path = std::path::absolute(path)?;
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
        match read_index(&source, workspace) {
            Ok((catalog, start)) => {
                (catalog, start, Before::Index(source.load(start, len - start, &workspace.runtime)?))
            }
            Err(_) => resume(&source, workspace).map(|(catalog, end)| (catalog, end, Before::Flushed))?,
        }
    };
    if let Some(tensor) = catalog.tensors.iter().find(|tensor| tensor.header.unknown.is_some()) {
        return Err(tensor.header.info.blame(error!(Unsupported, "appending beside it needs a newer ndpress")));
    }
    let undo = Undo::new(file.try_clone()?, offset, before);
    file.set_len(offset)?;
    file.seek(SeekFrom::Start(offset))?;
    RecordWriter::resume(Sink::from_file(file, sync), catalog, offset, undo, workspace)
}

/// Finds the end of what is sound in an unfinished archive. Only what was never flushed may follow it.
fn resume(source: &Source, workspace: &Workspace) -> Result<(Catalog, u64)> {
    let whole = survey(source, workspace)?;
    if let Some(damage) = whole.damage.first().filter(|_| whole.flushed_later) {
        return Err(error!(Corrupt, "{}; salvage the archive before appending", damage.error));
    }
    let end = whole
        .sound_len
        .ok_or_else(|| error!(Corrupt, "the archive is cut inside a source file; salvage it before appending"))?;
    Ok((whole.sound, end))
}
