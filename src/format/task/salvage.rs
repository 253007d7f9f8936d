//! Writes what is sound in a damaged archive.

use std::collections::HashSet;

use super::convert::convert_chosen;
use super::decompress::tensor_writer;
use super::replay::{Scope, Step, replay};
use super::restore::Restorer;
use super::{Report, verify};
use crate::error::{Error, ErrorKind, Result, error};
use crate::format::handler::Format;
use crate::format::io::Source;
use crate::format::ndp::{self, Catalog, MemberKind, Walker};
use crate::format::reader::Backing;
use crate::format::{Damage, Output, Reader, WriteOptions, Writer, safetensors};
use crate::memory::Memory;

/// Whether a failure lies in the archive, rather than in the system or the user's wish.
fn is_in_archive(error: &Error) -> bool {
    !matches!(error.kind(), ErrorKind::Io | ErrorKind::Cancelled | ErrorKind::OutOfMemory | ErrorKind::Internal)
}

/// What is wrong, unless the whole archive is sound.
pub(super) fn find_damage(reader: &Reader) -> Result<Option<Vec<Damage>>> {
    if !reader.damage().is_empty() {
        return Ok(Some(reader.damage().to_vec()));
    }
    match verify(reader) {
        Ok(_) => Ok(None),
        Err(error) if is_in_archive(&error) => Ok(Some(vec![Damage { tensor: None, error }])),
        Err(error) => Err(error),
    }
}

pub(super) fn salvage(
    reader: &Reader,
    mut damage: Vec<Damage>,
    output: Output,
    options: &WriteOptions,
) -> Result<Report> {
    let Backing::Archive { source, catalog } = &reader.backing else {
        return Err(error!(Internal, "salvage needs a file"));
    };
    let (mut sound, mut lost, meter) = (Vec::new(), Vec::new(), reader.meter(None));
    for (index, tensor) in reader.tensors().iter().enumerate() {
        match reader.with_place(index, &meter, |mut place| place.for_each_piece(&mut |_| Ok(()))) {
            Ok(()) => sound.push(index),
            Err(error) if is_in_archive(&error) => lost.push(Damage { tensor: Some(tensor.full_name()), error }),
            Err(error) => return Err(error),
        }
    }
    let told: HashSet<String> = lost.iter().map(|lost| lost.error.to_string()).collect();
    damage.retain(|known| !told.contains(&known.error.to_string()));
    damage.extend(lost);
    name_missing_tensors(reader, source, catalog, &mut damage);
    let mut report = if catalog.is_folder() {
        salvage_folder(reader, source, catalog, &sound, &mut damage, Restorer::new(output, true, options)?, options)?
    } else if sound.is_empty() {
        Report::default()
    } else {
        write_sound(reader, &sound, output, options)?
    };
    (report.input_len, report.damage) = (source.len().unwrap_or(0), damage);
    Ok(report)
}

/// The output may have the name of a source file whose format holds one tensor, or none that is written.
fn write_sound(reader: &Reader, sound: &[usize], output: Output, options: &WriteOptions) -> Result<Report> {
    let fits =
        |format: &Format| !matches!(format.name(), "nd4j" | "samediff") && (format.name() != "npy" || sound.len() == 1);
    let format = options.format.or_else(|| output.as_path().and_then(Format::of_extension).filter(fits));
    let options = WriteOptions { format: format.or(Some(Format::Flat(&safetensors::HANDLER))), ..options.clone() };
    write_to(reader, sound, tensor_writer(output, &options)?)
}

fn write_to(reader: &Reader, sound: &[usize], writer: Writer) -> Result<Report> {
    let format = writer.format();
    let mut report = convert_chosen(reader, writer, &sound.iter().map(|&index| (index, None)).collect::<Vec<_>>())?;
    report.warnings = vec![format!("the {} sound tensors were written as {format}", sound.len())];
    Ok(report)
}

/// Restores each sound file. The sound tensors of the others go into one archive beside them, which can hold any.
fn salvage_folder(
    reader: &Reader,
    source: &Source,
    catalog: &Catalog,
    sound: &[usize],
    damage: &mut Vec<Damage>,
    mut restorer: Restorer,
    options: &WriteOptions,
) -> Result<Report> {
    let mut restored = HashSet::new();
    for listed in catalog.members.iter().filter(|listed| listed.member.kind != MemberKind::Tensors) {
        let (member, context) = (&listed.member, &reader.options.context);
        if !member.is_file() {
            restorer.step(Step::Member(member.clone()))?;
            continue;
        }
        let mut walker = Walker::new(source, listed.offset, context, &reader.chunks)?;
        match replay(reader, &mut walker, Scope::OneFile, |step| restorer.step(step)) {
            Ok(()) => drop(restored.insert(&member.path)),
            Err(error) if is_in_archive(&error) => {
                restorer.discard(member)?;
                damage.push(Damage {
                    tensor: None,
                    error: error.within(format_args!("the file {:?} is lost", member.path)),
                });
            }
            Err(error) => return Err(error),
        }
    }
    let loose: Vec<usize> =
        sound.iter().copied().filter(|&index| !restored.contains(&reader.tensors()[index].member)).collect();
    let mut report = Report::default();
    if !loose.is_empty() {
        let options = WriteOptions { format: Some(Format::Archive), overwrite: false, ..options.clone() };
        // The folder may itself be the result of a salvage.
        let (mut name, mut number) = ("salvaged.ndp".to_owned(), 1);
        while restorer.place(&name)?.exists() {
            number += 1;
            name = format!("salvaged-{number}.ndp");
        }
        report = write_to(reader, &loose, Writer::with_options(Output::path(restorer.place(&name)?), &options)?)?;
        report.warnings = vec![format!("the {} sound tensors of lost files are in {name}", loose.len())];
    }
    report.output_len += restorer.finish()?.0;
    Ok(report)
}

/// Without the index, a tensor whose own record is gone has no name. A safetensors file's header still has it.
fn name_missing_tensors(reader: &Reader, source: &Source, catalog: &Catalog, damage: &mut Vec<Damage>) {
    let mut known: HashSet<String> = damage.iter().filter_map(|damage| damage.tensor.clone()).collect();
    known.extend(reader.tensors().iter().map(|tensor| tensor.full_name()));
    for listed in
        catalog.members.iter().filter(|listed| listed.member.format.as_deref() == Some(safetensors::HANDLER.name))
    {
        let header = || {
            let (context, mut bytes) = (&reader.options.context, Vec::new());
            let (mut walker, squeezer) = (
                Walker::new(source, listed.offset, context, &reader.chunks)?,
                ndp::Squeezer::new(context, &reader.chunks)?,
            );
            while let Ok(Some(event)) = walker.next() {
                match event {
                    ndp::Event::Bytes(body) if bytes.len() <= crate::limits::MAX_TEXT_BYTES => {
                        bytes.extend_from_slice(&squeezer.expand(&body, usize::MAX)?)
                    }
                    ndp::Event::Member(_) | ndp::Event::Other => {}
                    _ => break,
                }
            }
            safetensors::scan_header(&Source::from_memory(Memory::from_vec(bytes)), context)
        };
        // If the header is lost too, the damage has been reported without names.
        for mut tensor in header().into_iter().flat_map(|(contents, _)| contents.parts).flat_map(|part| part.tensors) {
            tensor.info.member.clone_from(&listed.member.path);
            if !known.contains(&tensor.info.full_name()) {
                damage.push(Damage {
                    tensor: Some(tensor.info.full_name()),
                    error: tensor.info.blame(error!(Corrupt, "it is missing")),
                });
            }
        }
    }
}
