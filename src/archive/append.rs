//! Opens an archive to add to it: finished, left by a writer that was killed, or not there yet.

use std::io::{Seek, SeekFrom};
use std::path::Path;
use std::sync::Arc;

use super::catalog::Catalog;
use super::index::{END_LEN, read_index};
use super::record::{FIRST_RECORD, HEADER_LEN, RecordHeader, check_file_header, file_header, kind};
use super::recover::{find_header, header_at, only_damage};
use super::undo::{Before, Undo};
use super::walk::{Event, Walker};
use super::write::RecordWriter;
use crate::error::{Error, Remedy, Result, error};
use crate::io::{Attributes, Checksummed, Sink, Source};
use crate::tensor::Workspace;

pub(super) fn open_to_append(
    path: &Path,
    attributes: Attributes,
    sync: bool,
    workspace: &Workspace,
) -> Result<RecordWriter> {
    let (sink, held, is_new) = Sink::in_place(path, attributes, sync)?;
    let source = held.source()?;
    let len = source.len().unwrap_or(0);
    let (catalog, offset, before) = if len < FIRST_RECORD && file_header().starts_with(&source.head(len as usize)?) {
        (Catalog::default(), 0, if is_new { Before::NoFile } else { Before::Flushed })
    } else {
        check_file_header(&source)?;
        match read_index(&source, workspace) {
            Ok((catalog, start)) => {
                (catalog, start, Before::Index(source.load(start, len - start, &workspace.runtime)?))
            }
            Err(error) => {
                only_damage(error)?;
                let (catalog, end) = before_torn_tail(&source, workspace)?;
                (catalog, end, Before::Flushed)
            }
        }
    };
    if let Some(tensor) = catalog.tensors.iter().find(|tensor| tensor.header.unknown.is_some()) {
        return Err(tensor.header.info.blame(error!(Unsupported, "appending beside it needs a newer ndpress")));
    }
    let undo = Undo::new(Arc::clone(&held), offset, before);
    held.file()?.set_len(offset)?;
    held.file()?.seek(SeekFrom::Start(offset))?;
    RecordWriter::resume(sink, catalog, offset, undo, workspace)
}

/// What an unfinished archive holds, and where that ends. Only a torn tail may follow it.
fn before_torn_tail(source: &Source, workspace: &Workspace) -> Result<(Catalog, u64)> {
    let mut walker = Walker::new(source, FIRST_RECORD, workspace)?;
    loop {
        let start = walker.position();
        let (index_start, is_in_file) = (walker.index_start(), walker.is_in_file());
        let (error, in_tensor) = match walker.next() {
            Ok(Some(Event::Tensor(_))) => match walker.skip_segments() {
                Ok(()) => continue,
                Err(error) => (error, true),
            },
            Ok(Some(_)) => continue,
            Ok(None) => (error!(Corrupt, "the archive's index cannot be read"), false),
            Err(error) => (error, false),
        };
        let error = only_damage(error)?;
        if !is_torn(source, start, in_tensor, workspace)? {
            return Err(needs_salvage(&error));
        }
        if is_in_file {
            return Err(needs_salvage(&error!(Corrupt, "the archive is cut inside a source file")));
        }
        walker.resume(start, in_tensor)?;
        return Ok((walker.into_catalog(), index_start.unwrap_or(start)));
    }
}

fn needs_salvage(damage: &Error) -> Error {
    error!(Corrupt, "{damage}; salvage the archive before appending").with_remedy(Remedy::Salvage)
}

/// Whether the record or the tensor at `offset`, which a walk could not read, was only left incomplete: it has a
/// record that is not whole, and nothing sound lies beyond that.
fn is_torn(source: &Source, mut offset: u64, in_tensor: bool, workspace: &Workspace) -> Result<bool> {
    let start = offset;
    let beyond = loop {
        let Some(header) = header_at(source, offset)? else { break offset + 1 };
        let mut cursor = source.cursor(offset + HEADER_LEN as u64)?;
        if let Err(error) = header.body(&mut cursor, workspace).and_then(|record| record.checked().map(drop)) {
            only_damage(error)?;
            // Whatever follows an END was not written by a writer that was stopped.
            if header.kind == kind::END && Some(header.end()) < source.len() {
                return Ok(false);
            }
            break header.end();
        }
        if !in_tensor || (offset > start && header.kind != kind::SEGMENT) {
            return Ok(false);
        }
        offset = header.end();
    };
    Ok(find_header(source, beyond)?.is_none() && !ends_like_finished(source)?)
}

/// Whether the last bytes are an END record, though perhaps of another offset. Then bytes were lost or added before
/// it, and the records that have moved cannot be recognized.
fn ends_like_finished(source: &Source) -> Result<bool> {
    /// The rest of a header is the checksum that covers its offset.
    const SAME_ANYWHERE: usize = HEADER_LEN - 4;
    let Some(offset) = source.len().and_then(|len| len.checked_sub(END_LEN)) else { return Ok(false) };
    let last: [u8; END_LEN as usize] = source.cursor(offset)?.array()?;
    let end = RecordHeader::new(offset, kind::END, &Checksummed::new(&last[HEADER_LEN..])).to_bytes();
    Ok(last[..SAME_ANYWHERE] == end[..SAME_ANYWHERE])
}
