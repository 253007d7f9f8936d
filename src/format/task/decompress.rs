//! Gives back what an archive was made from.

use super::replay::{Scope, Step, replay};
use super::restore::Restorer;
use super::{Choice, Report, TensorReport, convert, salvage, verify};
use crate::error::{Result, error};
use crate::format::handler::Format;
use crate::format::ndp::{Event, FIRST_RECORD, MemberKind, Walker};
use crate::format::reader::Backing;
use crate::format::{Output, Reader, WriteOptions, Writer, safetensors};

/// Restores the file or the folder that the reader's archive was made from, checking every byte of the archive.
///
/// An archive that had no source file is converted instead: to the format of the options or of the path's
/// extension, or else to safetensors. So are the sound tensors of a damaged file, if the reader has the
/// option `salvage`; the report then lists what is lost. Progress goes to the reader's callback.
pub fn decompress(reader: &Reader, output: Output, options: &WriteOptions) -> Result<Report> {
    let (source, total) = match &reader.backing {
        Backing::Archive { source, .. } => {
            (source, Some(reader.members().iter().fold(0u64, |sum, member| sum.saturating_add(member.source_len))))
        }
        Backing::Passing { source, .. } => (source, None),
        Backing::Files { .. } => {
            return Err(error!(Unsupported, "this is not an ndpress archive, but {}", reader.format()));
        }
    };
    if reader.options.salvage
        && let Some(damage) = salvage::find_damage(reader)?
    {
        return salvage::salvage(reader, damage, output, options);
    }
    let walk = || Walker::new(source, FIRST_RECORD, &reader.options.context, &reader.chunks);
    let first = match walk()?.next()? {
        Some(Event::Member(member)) if member.kind != MemberKind::Tensors => member,
        _ if total.is_none() => {
            return decompress(&Reader::of_archive(source.spooled()?, &reader.options)?, output, options);
        }
        _ => {
            verify::check_records(reader, source)?;
            return convert(reader, tensor_writer(output, options)?, |_| Choice::Keep);
        }
    };
    source.stop_keeping();
    let (mut walker, meter, to_memory) = (walk()?, reader.meter(total), output.is_memory());
    let mut restorer = Restorer::new(output, first.kind == MemberKind::Folder || !first.path.is_empty(), options)?;
    replay(reader, &mut walker, Scope::Files, |step| {
        let len = if let Step::Bytes(bytes) = &step { bytes.len() } else { 0 };
        reader.runtime.admit(if to_memory { meter.done() + len as u64 } else { 0 })?;
        restorer.step(step).and_then(|()| meter.advance(len))
    })?;
    let (catalog, (output_len, output)) = (walker.catalog(), restorer.finish()?);
    let loose = catalog.members.iter().filter(|listed| listed.member.kind == MemberKind::Tensors);
    let appended: u64 = loose.map(|listed| listed.tensor_count).sum();
    let warning = (appended > 0)
        .then(|| format!("{appended} appended tensors belong to no file, and were left out; convert writes them"));
    let tensors = catalog.tensors.iter().map(|tensor| TensorReport::unchanged(tensor.info())).collect();
    Ok(Report {
        input_len: walker.position(),
        output_len,
        output,
        tensors,
        warnings: warning.into_iter().collect(),
        damage: Vec::new(),
    })
}

/// A writer for tensors that have no source file to go back to.
pub(super) fn tensor_writer(output: Output, options: &WriteOptions) -> Result<Writer> {
    let format = options.format.or_else(|| output.as_path().and_then(Format::of_extension));
    Writer::with_options(
        output,
        &WriteOptions { format: format.or(Some(Format::Flat(&safetensors::HANDLER))), ..options.clone() },
    )
}
