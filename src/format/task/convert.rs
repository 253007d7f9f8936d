//! Moves tensors from one format to another.

use std::collections::HashMap;

use super::{Choice, Report, TensorReport};
use crate::array::Loss;
use crate::codec::Coder;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::format::ndp::{Description, Form};
use crate::format::place::{Data, Place};
use crate::format::progress::Meter;
use crate::format::reader::Backing;
use crate::format::writer::{Backend, Written};
use crate::format::{Reader, TensorInfo, Writer};

/// Writes the reader's tensors and metadata to the writer, and finishes it.
///
/// A tensor that the target cannot hold is refused, by name, before any is written. What else has no place
/// there is dropped with a warning. Tensors from several members keep their names if those are unique, and
/// otherwise get their full names. Progress goes to the reader's callback.
pub fn convert(reader: &Reader, writer: Writer, mut choose: impl FnMut(&TensorInfo) -> Choice) -> Result<Report> {
    let passing = matches!(reader.backing, Backing::Passing { .. });
    ensure!(!passing, Unsupported, "an archive cannot be converted in one pass; open it without that option");
    let choices = reader.tensors().iter().enumerate().filter_map(|(index, tensor)| match choose(tensor) {
        Choice::Keep => Some((index, None)),
        Choice::Codec(coder) => Some((index, coder.takes(tensor.dtype).then_some(coder))),
        Choice::Skip => None,
    });
    convert_chosen(reader, writer, &choices.collect::<Vec<_>>())
}

/// Converts the tensors with these indices, each with its codec if it gets one.
pub(super) fn convert_chosen(reader: &Reader, mut writer: Writer, chosen: &[(usize, Option<Coder>)]) -> Result<Report> {
    writer.check_idle()?;
    let mut report = Report { input_len: reader.input_len().unwrap_or(0), ..Report::default() };
    let whole = chosen.len() == reader.tensors().len()
        && chosen.iter().all(|(_, coder)| coder.is_none())
        && reader.format() == writer.format();
    let rewritten = match (&reader.backing, &mut writer.backend) {
        (Backing::Files { whole: Some(source), .. }, Backend::Flat { encoder, names }) if whole && names.is_empty() => {
            encoder.rewrite(source)?
        }
        _ => false,
    };
    if rewritten {
        report.tensors = reader.tensors().iter().cloned().map(TensorReport::unchanged).collect();
    } else {
        report.warnings = dropped(reader, &mut writer)?;
        report.tensors = write_tensors(reader, &mut writer, chosen)?;
    }
    (report.output_len, report.output) = writer.complete()?;
    Ok(report)
}

/// Passes the metadata on, and says what is not passed on.
fn dropped(reader: &Reader, writer: &mut Writer) -> Result<Vec<String>> {
    let (mut warnings, mut lost) = (reader.warnings().to_vec(), Vec::new());
    let mut passed = HashMap::new();
    for (key, value) in reader.metadata() {
        if writer.try_metadata(&key, &value)? {
            passed.insert(key, value);
        } else {
            lost.push(format!("the metadata {key:?}"));
        }
    }
    for member in reader.members().iter().filter(|member| !member.path.is_empty()) {
        let overruled = member.metadata.iter().filter(|(key, value)| passed.get(key).is_some_and(|kept| kept != value));
        lost.extend(overruled.map(|(key, _)| format!("the value that {:?} gives the metadata {key:?}", member.path)));
    }
    if let Backing::Files { files, .. } = &reader.backing {
        lost.extend(files.iter().flat_map(|file| file.contents.extras.iter().cloned()));
    }
    for member in reader.members() {
        match member.format.as_deref() {
            Some("bytes") => lost.push(format!("the file {:?}", member.path)),
            Some(format @ ("samediff" | "dl4j")) if reader.format() == "ndp" => {
                lost.push(format!("all but the tensors of the {format} file"))
            }
            _ => {}
        }
    }
    if !lost.is_empty() {
        let more = lost.len().saturating_sub(MOST_NAMED);
        let rest = if more > 0 { format!(" and {more} more") } else { String::new() };
        warnings.push(format!(
            "dropped, since the output has no place for it: {}{rest}",
            lost[..lost.len() - more].join(", ")
        ));
    }
    Ok(warnings)
}

/// The most things that one warning names.
const MOST_NAMED: usize = 8;

fn write_tensors(reader: &Reader, writer: &mut Writer, chosen: &[(usize, Option<Coder>)]) -> Result<Vec<TensorReport>> {
    let target = |&(index, _): &(usize, _)| TensorInfo {
        name: reader.unique_name(index),
        member: String::new(),
        ..reader.tensors()[index].clone()
    };
    let targets: Vec<TensorInfo> = chosen.iter().map(target).collect();
    let planned = targets.iter().map(|target| target.arranged(&writer.axes_for(target))).collect::<Result<Vec<_>>>()?;
    planned.iter().try_for_each(|target| writer.check(target))?;
    chosen.iter().try_for_each(|(_, coder)| writer.set_codec(coder.as_ref()))?;
    let order = match &mut writer.backend {
        Backend::Flat { encoder, names } if encoder.is_single() && names.len() + planned.len() != 1 => {
            let names: Vec<_> = planned.iter().take(MOST_NAMED).map(|tensor| format!("{:?}", tensor.name)).collect();
            let choose = if names.is_empty() {
                String::new()
            } else {
                format!("; choose one (--only), such as {}", names.join(", "))
            };
            return Err(error!(
                Unsupported,
                "the format {} holds one tensor, but there are {}{choose}",
                writer.format,
                planned.len()
            ));
        }
        Backend::Flat { encoder, names } if names.is_empty() => encoder.plan(&planned)?,
        _ => (0..planned.len()).collect(),
    };
    writer.measures = true;
    let total = targets.iter().fold(0u64, |sum, tensor| sum.saturating_add(tensor.byte_len as u64));
    reader.runtime.admit(if writer.gathers { total } else { 0 })?;
    let meter = reader.meter(total);
    let mut write = |at: usize| {
        let ((index, coder), target) = (&chosen[at], &targets[at]);
        writer.set_codec(coder.as_ref())?;
        let written = reader.with_place(*index, &meter, |place| transfer(place, writer, target, coder.is_some()))?;
        Ok(TensorReport { info: written.info, loss: written.loss })
    };
    order.into_iter().map(&mut write).collect()
}

fn transfer(mut place: Place<'_>, writer: &mut Writer, target: &TensorInfo, recodes: bool) -> Result<Written> {
    if let (Data::Segments(description, segments), Backend::Archive(archive), false) =
        (&mut place.data, &mut writer.backend, recodes)
    {
        description.check_known()?;
        let form = if description.form == Form::Payload { Form::Payload } else { Form::LittleEndian };
        archive.loose_member()?;
        archive.tensor(Description { info: target.clone(), form, grid: description.grid.clone(), unknown: None })?;
        for index in 0..description.grid.len() {
            archive.segment(&segments.get(index)?.into_sealed()?)?;
            place.meter.advance(description.grid.segment(index).count() * target.coded().0.width()?)?;
        }
        return Ok(Written { info: target.clone(), loss: Loss::default() });
    }
    if place.is_compressed_array() && !recodes && writer.holds_compressed() {
        return writer.write_array(target, &place.compressed()?, Meter::silent());
    }
    let in_order = target.layout()?.is_dense_along(&writer.axes_for(target));
    ensure!(
        in_order || target.dtype != DType::Opaque,
        Unsupported,
        "a type that ndpress does not interpret cannot change its order"
    );
    if !in_order || target.dtype == DType::Utf8 {
        return writer.write_array(target, &place.decoded()?, Meter::silent());
    }
    if recodes && matches!(writer.backend, Backend::Flat { .. }) {
        // Such a format takes a compressed array whole.
        place.runtime.admit(target.byte_len as u64)?;
    }
    writer.begin_tensor(target, Meter::silent())?;
    place.for_each_piece(&mut |piece| writer.write_piece(piece))?;
    writer.end_tensor()
}
