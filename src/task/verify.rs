//! Checks a whole file, and writes nothing.

use std::io::{self, BufReader};

use super::incomplete;
use super::report::{Report, TensorReport};
use super::wording::{first_of, some_of};
use crate::archive::{Archive, Step};
use crate::error::{Result, ensure};
use crate::file::{Reader, Scanned};
use crate::foreign::{BYTES, Probe};
use crate::io::PIECE;

/// The most files that a warning names as not checked.
const MOST_UNCHECKED: usize = 100;

/// Reads and decodes everything in the reader's input, and checks every checksum that its format has.
///
/// In an archive every byte is covered. Most other formats have no checksum, so only their structure
/// and length can be checked. Progress goes to the reader's callback.
pub fn verify(reader: &Reader) -> Result<Report> {
    let total = reader.tensors().iter().fold(0u64, |sum, tensor| sum.saturating_add(tensor.byte_len as u64));
    let gaps = incomplete::warnings(reader)?;
    // An archive is sound if it restores what went in, even if that was half a model.
    ensure!(gaps.is_empty() || reader.archive().is_some(), Corrupt, "{}", some_of(&gaps, "; "));
    let mut report = reader.if_untouched(match reader.archive() {
        Some(archive) => verify_archive(reader, archive, total),
        None => verify_files(reader, total),
    })?;
    report.warnings.extend(gaps);
    Ok(Report { input_format: reader.format(), ..report })
}

fn verify_archive(reader: &Reader, archive: &Archive, total: u64) -> Result<Report> {
    let meter = reader.meter(archive.catalog().map(|_| total));
    let walked = archive.replay_everything(|step| match step {
        Step::Bytes(bytes) => meter.advance(bytes.len()),
        Step::Checked(len) => meter.advance(len),
        _ => Ok(()),
    })?;
    let tensors = walked.catalog.tensor_infos().map(TensorReport::unchanged).collect();
    Ok(Report { input_len: walked.len, tensors, ..Report::on(Some(&walked.catalog)) })
}

fn verify_files(reader: &Reader, total: u64) -> Result<Report> {
    let meter = reader.meter(total);
    // A view has no bytes of its own, and may have far more elements than the file.
    let is_view = |index| reader.files().is_some_and(|files| files.is_view(index));
    for index in (0..reader.tensors().len()).filter(|&index| !is_view(index)) {
        reader.with_tensor(index, &meter, |tensor| tensor.check())?;
    }
    let mut input_len = reader.input_len().unwrap_or(0);
    for file in reader.files().into_iter().flat_map(|files| files.scanned()) {
        // A zip entry's checksum is checked with its last byte, which may follow its tensors.
        for part in file.contents.parts.iter().filter(|part| !part.ends_with_tensor()) {
            if part.entry.is_some() {
                io::copy(&mut BufReader::with_capacity(PIECE, part.source.cursor(0)?), &mut io::sink())?;
            }
        }
        // Only at its end does a pipe show its length, and whether the format allows that.
        if let Some(len) = file.source.drain()? {
            (file.handler.check_piped_len)(&Probe::new(&file.source, &reader.workspace().context), len)?;
            input_len = len;
        }
    }
    let tensors = reader.tensors().iter().cloned().map(TensorReport::unchanged).collect();
    let warnings = reader.warnings().iter().cloned().chain(unchecked(reader)).collect();
    Ok(Report { input_len, tensors, warnings, ..Report::default() })
}

/// Names the files of which nothing can be said, and those that lack their format's checksums.
fn unchecked(reader: &Reader) -> impl Iterator<Item = String> {
    let warning = |test: fn(&Scanned) -> bool, why: &str| {
        let files = reader.files()?.all().iter().filter(|file| file.scanned.as_ref().is_some_and(test));
        let name = |path: &str| if path.is_empty() { "the file".to_owned() } else { format!("{path:?}") };
        let names: Vec<_> = files.map(|file| name(&file.path)).collect();
        (!names.is_empty()).then(|| format!("{why}: {}", first_of(&names, MOST_UNCHECKED, ", ")))
    };
    let plain = warning(|file| file.handler.name == BYTES.name, "not checked, being of no format that ndpress reads");
    plain
        .into_iter()
        .chain(warning(|file| file.contents.lacks_checksums, "saved without CRCs, so the data is not checked"))
}
