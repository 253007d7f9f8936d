//! Writes what is sound in a damaged archive.

use std::collections::HashSet;

use super::convert::{Chosen, convert_chosen};
use super::guard::Guard;
use super::report::Report;
use super::restore::Restorer;
use super::verify::verify;
use crate::archive::{Archive, Catalog, ListedMember, MemberKind, Step};
use crate::error::{Error, ErrorKind, Remedy, Result, ensure, error};
use crate::file::{Format, Reader, WriteOptions, Writer};
use crate::foreign::{Probe, SAFETENSORS, handler_named};
use crate::io::{Output, Source};
use crate::memory::Memory;
use crate::tensor::{Damage, TensorInfo};

/// Whether a failure lies in the archive, rather than in the system, a limit or the user's wish.
fn is_in_archive(error: &Error) -> bool {
    use ErrorKind::{Cancelled, Internal, Io, Limit, OutOfMemory};
    !matches!(error.kind(), Io | Cancelled | OutOfMemory | Limit | Internal)
}

/// What is wrong, unless the whole archive is sound.
pub(super) fn find_damage(reader: &Reader) -> Result<Option<Vec<Damage>>> {
    check_base_was_given(reader)?;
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
    guard: &Guard<'_>,
) -> Result<Report> {
    let (archive, catalog) = indexed(reader).ok_or_else(|| error!(Internal, "salvage needs a file"))?;
    let sound = sound_tensors(reader, 0..reader.tensors().len(), &mut damage)?;
    let mut report = if catalog.is_folder() {
        salvage_folder(
            reader,
            archive,
            catalog,
            &sound,
            &mut damage,
            Restorer::of_folder(&output, &catalog.members[0].member, false, options, guard)?,
            options,
        )?
    } else if sound.is_empty() {
        Report::default()
    } else {
        write_sound(reader, &sound, output, options)?
    };
    report.input_len = reader.input_len().unwrap_or(0);
    report.input_format = reader.format();
    report.left_out = true;
    report.damage = damage;
    Ok(report)
}

/// Leaves out of `chosen` the tensors that cannot be read, and returns all that is known to be lost.
pub(super) fn keep_sound(reader: &Reader, chosen: &mut Vec<Chosen>) -> Result<Vec<Damage>> {
    check_base_was_given(reader)?;
    let mut damage = reader.damage().to_vec();
    let sound = sound_tensors(reader, chosen.iter().map(|chosen| chosen.index), &mut damage)?;
    chosen.retain(|chosen| sound.binary_search(&chosen.index).is_ok());
    ensure!(damage.is_empty() || !chosen.is_empty(), Corrupt, "nothing could be salvaged: {}", damage[0].error);
    Ok(damage)
}

/// A base that was forgotten is no damage. One that is given but does not serve loses the tensors that need it.
fn check_base_was_given(reader: &Reader) -> Result<()> {
    match reader.archive().filter(|_| reader.options().bases.is_empty()).map(Archive::check_bases) {
        Some(Err(error)) if error.remedy() == Some(Remedy::GiveBase) => Err(error),
        _ => Ok(()),
    }
}

fn indexed(reader: &Reader) -> Option<(&Archive, &Catalog)> {
    reader.archive().and_then(|archive| Some((archive, archive.catalog()?)))
}

/// Returns those of the tensors that can be read, and adds the others to `damage`.
fn sound_tensors(
    reader: &Reader,
    indices: impl Iterator<Item = usize>,
    damage: &mut Vec<Damage>,
) -> Result<Vec<usize>> {
    let meter = reader.meter(None);
    let mut sound = Vec::new();
    let mut lost = Vec::new();
    for index in indices {
        match reader.with_tensor(index, &meter, |tensor| tensor.check()) {
            Ok(()) => sound.push(index),
            Err(error) if is_in_archive(&error) => {
                lost.push(Damage { tensor: Some(reader.tensors()[index].full_name()), error });
            }
            Err(error) => return Err(error),
        }
    }
    let told: HashSet<String> = lost.iter().map(|lost| lost.error.to_string()).collect();
    damage.retain(|known| !told.contains(&known.error.to_string()));
    damage.extend(lost);
    if let Some((archive, catalog)) = indexed(reader) {
        name_missing_tensors(reader, archive, catalog, damage);
    }
    Ok(sound)
}

/// The output may have the name of a source file whose format holds one tensor, or none that is written.
fn write_sound(reader: &Reader, sound: &[usize], output: Output, options: &WriteOptions) -> Result<Report> {
    let fits = |format: &Format| match format {
        Format::Archive => true,
        Format::Foreign(handler) => (handler.suits_salvage)(sound.len()),
    };
    let format = options.format.or_else(|| output.as_path().and_then(Format::of_extension).filter(fits));
    let options = WriteOptions { format: Some(format.unwrap_or(Format::Foreign(&SAFETENSORS))), ..options.clone() };
    write_to(reader, sound, Writer::with_options(output, &options)?)
}

fn write_to(reader: &Reader, sound: &[usize], writer: Writer) -> Result<Report> {
    let format = writer.format();
    let mut report = convert_chosen(reader, writer, &sound.iter().copied().map(Chosen::as_it_is).collect::<Vec<_>>())?;
    report.warnings = vec![format!("the {} sound tensors were written as {format}", sound.len())];
    Ok(report)
}

/// Restores each sound file. The sound tensors of the others go into one archive beside them, which can hold any.
fn salvage_folder(
    reader: &Reader,
    archive: &Archive,
    catalog: &Catalog,
    sound: &[usize],
    damage: &mut Vec<Damage>,
    mut restorer: Restorer<'_>,
    options: &WriteOptions,
) -> Result<Report> {
    let mut restored = HashSet::new();
    for listed in catalog.members.iter().filter(|listed| listed.member.kind != MemberKind::Tensors) {
        let member = &listed.member;
        if !member.is_file() {
            restorer.step(Step::Member(member.clone()))?;
            continue;
        }
        match archive.replay_file(listed, |step| restorer.step(step)) {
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
    let of_lost_files: Vec<usize> =
        sound.iter().copied().filter(|&index| !restored.contains(&reader.tensors()[index].member)).collect();
    let mut report = Report::default();
    if !of_lost_files.is_empty() {
        let options = WriteOptions { format: Some(Format::Archive), overwrite: false, ..options.clone() };
        // The folder may itself be the result of a salvage.
        let (mut name, mut number) = ("salvaged.ndp".to_owned(), 1);
        while restorer.place(&name)?.exists() {
            number += 1;
            name = format!("salvaged-{number}.ndp");
        }
        report =
            write_to(reader, &of_lost_files, Writer::with_options(Output::path(restorer.place(&name)?), &options)?)?;
        report.warnings = vec![format!("the {} sound tensors of lost files are in {name}", of_lost_files.len())];
    }
    report.output_len += restorer.finish()?.0;
    Ok(report)
}

/// Without the index, a tensor whose own record is gone has no name. Its source file's header may still have it.
fn name_missing_tensors(reader: &Reader, archive: &Archive, catalog: &Catalog, damage: &mut Vec<Damage>) {
    let mut known: HashSet<String> = damage.iter().filter_map(|damage| damage.tensor.clone()).collect();
    known.extend(reader.tensors().iter().map(TensorInfo::full_name));
    for file in &catalog.members {
        // If the header is lost too, the damage has been reported without names.
        for tensor in tensors_in_header(reader, archive, file).unwrap_or_default() {
            if !known.contains(&tensor.full_name()) {
                let error = tensor.blame(error!(Corrupt, "it is missing"));
                damage.push(Damage { tensor: Some(tensor.full_name()), error });
            }
        }
    }
}

fn tensors_in_header(reader: &Reader, archive: &Archive, file: &ListedMember) -> Option<Vec<TensorInfo>> {
    let list = handler_named(file.member.format.as_deref()?)?.list_from_header?;
    let header = Source::from_memory(Memory::from_vec(archive.bytes_before_tensors(file).ok()?));
    let contents = list(&Probe::new(&header, &reader.workspace().context)).ok()?;
    let tensors = contents.parts.into_iter().flat_map(|part| part.tensors);
    Some(tensors.map(|tensor| TensorInfo { member: file.member.path.clone(), ..tensor.info }).collect())
}
