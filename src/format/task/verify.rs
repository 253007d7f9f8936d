//! Checks a whole file, and writes nothing.

use super::replay::{Scope, Step, next_event, replay};
use super::{Report, TensorReport};
use crate::error::Result;
use crate::format::io::Source;
use crate::format::ndp::{self, FIRST_RECORD, Walker};
use crate::format::reader::Backing;
use crate::format::{Reader, safetensors};

/// Reads and decodes everything in the reader's input, and checks every checksum that its format has.
///
/// In an archive every byte is covered. Most other formats have no checksum, so only their structure
/// and length can be checked. Progress goes to the reader's callback.
pub fn verify(reader: &Reader) -> Result<Report> {
    let total = reader.tensors().iter().fold(0u64, |sum, tensor| sum.saturating_add(tensor.byte_len as u64));
    let source = match &reader.backing {
        Backing::Archive { source, .. } | Backing::Passing { source, .. } => source,
        Backing::Files { files, whole, .. } => {
            let meter = reader.meter(total);
            for index in 0..reader.tensors().len() {
                reader.with_place(index, &meter, |mut place| place.for_each_piece(&mut |_| Ok(())))?;
            }
            // A zip entry's checksum is checked with its last byte, which may follow its tensors.
            for part in files.iter().flat_map(|file| &file.contents.parts).filter(|part| !part.ends_with_tensor()) {
                let last = part.entry.as_ref().and_then(|entry| entry.size.checked_sub(1));
                last.map(|last| part.source.cursor(last)?.array::<1>()).transpose()?;
            }
            let piped_len = whole.as_ref().map_or(Ok(None), |source| finish_pipe(reader, source))?;
            let tensors = reader.tensors().iter().cloned().map(TensorReport::unchanged).collect();
            let (input_len, warnings) = (reader.input_len().or(piped_len).unwrap_or(0), reader.warnings().to_vec());
            return Ok(Report { input_len, tensors, warnings, ..Report::default() });
        }
    };
    ndp::check_file_header(source)?;
    source.stop_keeping();
    let mut walker = Walker::new(source, FIRST_RECORD, &reader.options.context, &reader.chunks)?;
    let meter = reader.meter(source.len().map(|_| total));
    replay(reader, &mut walker, Scope::Everything, |step| match step {
        Step::Bytes(bytes) => meter.advance(bytes.len()),
        Step::Checked(len) => meter.advance(len),
        _ => Ok(()),
    })?;
    let tensors = walker.catalog().tensors.iter().map(|tensor| TensorReport::unchanged(tensor.info())).collect();
    Ok(Report { input_len: walker.position(), tensors, ..Report::default() })
}

/// Only at its end does a pipe show its length, and whether the format allows that.
fn finish_pipe(reader: &Reader, source: &Source) -> Result<Option<u64>> {
    let Some(len) = source.drain()? else { return Ok(None) };
    if reader.format() == safetensors::HANDLER.name {
        safetensors::check_end(len, safetensors::scan_header(source, &reader.options.context)?.1)?;
    }
    Ok(Some(len))
}

/// Checks an archive's structure and checksums, without decoding.
pub(super) fn check_records(reader: &Reader, source: &Source) -> Result<()> {
    let mut walker = Walker::new(source, FIRST_RECORD, &reader.options.context, &reader.chunks)?;
    while next_event(reader, &mut walker)?.is_some() {
        walker.skip_segments()?;
    }
    Ok(())
}
