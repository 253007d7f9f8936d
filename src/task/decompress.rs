//! Gives back what an archive was made from.

use super::choice::Choice;
use super::convert::convert;
use super::guard::Guard;
use super::report::{Report, TensorReport};
use super::restore::Restorer;
use super::salvage;
use super::wording::counted;
use crate::archive::{Catalog, MemberKind, Step};
use crate::error::{Result, error};
use crate::file::{Format, Reader, WriteOptions, Writer};
use crate::foreign::SAFETENSORS;
use crate::io::Output;

/// Restores the file or the folder that the reader's archive was made from, checking every byte of the archive.
///
/// An archive that had no source file is converted instead: to the format of the options or of the path's
/// extension, or else to safetensors. So are the sound tensors of a damaged file, if the reader has the
/// option `salvage`; the report then lists what is lost. Progress goes to the reader's callback.
pub fn decompress(reader: &Reader, output: Output, options: &WriteOptions) -> Result<Report> {
    restore(reader, output, options, &Guard::new(reader, None))
}

pub(super) fn restore(reader: &Reader, output: Output, options: &WriteOptions, guard: &Guard<'_>) -> Result<Report> {
    let archive = reader
        .archive()
        .ok_or_else(|| error!(Unsupported, "this is not an ndpress archive, but {}", reader.format()))?;
    if reader.options().salvage
        && let Some(damage) = salvage::find_damage(reader)?
    {
        return salvage::salvage(reader, damage, output, options, guard);
    }
    let first = match archive.first_member()? {
        Some(member) if member.kind != MemberKind::Tensors => member,
        _ if archive.catalog().is_none() => return restore(&reader.spooled(archive)?, output, options, guard),
        _ => {
            archive.check_records()?;
            return convert(reader, tensor_writer(output, options)?, |_| Choice::Keep);
        }
    };
    let source_lens = reader.members().iter().map(|member| member.source_len);
    let meter = reader.meter(archive.catalog().map(|_| source_lens.fold(0, u64::saturating_add)));
    let to_memory = output.is_memory();
    let mut restorer = Restorer::new(output, &first, options, guard)?;
    let walked = archive.replay_files(|step| {
        let len = if let Step::Bytes(bytes) = &step { bytes.len() } else { 0 };
        if to_memory {
            reader.workspace().runtime.admit(meter.done() + len as u64)?;
        }
        restorer.step(step).and_then(|()| meter.advance(len))
    });
    let walked = reader.if_untouched(walked)?;
    let (output_len, output) = restorer.finish()?;
    let warnings = appended(&walked.catalog);
    Ok(Report {
        input_len: walked.len,
        output_len,
        output,
        tensors: walked.catalog.tensor_infos().map(TensorReport::unchanged).collect(),
        left_out: !warnings.is_empty(),
        warnings,
        input_format: reader.format(),
        ..Report::on(Some(&walked.catalog))
    })
}

/// Warns of what was appended to the archive, and so belongs to no file.
fn appended(catalog: &Catalog) -> Vec<String> {
    let members = || catalog.members.iter().filter(|listed| listed.member.kind == MemberKind::Tensors);
    let tensors: u64 = members().map(|listed| listed.tensor_count).sum();
    let pairs: usize = members().map(|listed| listed.metadata.len()).sum();
    let mut warnings = Vec::new();
    if tensors > 0 {
        warnings.push(format!("{tensors} appended tensors belong to no file, and were left out; convert writes them"));
    }
    if pairs > 0 {
        let keys = counted(pairs as u64, "key");
        warnings.push(format!("appended metadata ({keys}) belongs to no file, and was left out; convert writes it"));
    }
    warnings
}

/// A writer for tensors that have no source file to go back to.
fn tensor_writer(output: Output, options: &WriteOptions) -> Result<Writer> {
    let format = options.format.or_else(|| output.as_path().and_then(Format::of_extension));
    let format = Some(format.unwrap_or(Format::Foreign(&SAFETENSORS)));
    Writer::with_options(output, &WriteOptions { format, ..options.clone() })
}
