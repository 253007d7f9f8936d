//! Moves tensors from one format to another.

use std::collections::HashMap;

use super::choice::Choice;
use super::report::{Report, TensorReport};
use crate::codec::Coder;
use crate::error::{Result, ensure};
use crate::file::{Reader, Writer};
use crate::foreign::{BYTES, handler_named};
use crate::tensor::TensorInfo;

/// Writes the reader's tensors and metadata to the writer, and finishes it.
///
/// A tensor that the target cannot hold is refused, by name, before any is written. What else has no place
/// there is dropped with a warning. Tensors from several members keep their names if those are unique, and
/// otherwise get their full names. Progress goes to the reader's callback.
pub fn convert(reader: &Reader, writer: Writer, mut choose: impl FnMut(&TensorInfo) -> Choice) -> Result<Report> {
    let streamed = reader.archive().is_some_and(|archive| archive.catalog().is_none());
    ensure!(!streamed, Unsupported, "an archive cannot be converted in one pass; open it without that option");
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
    let rewritten = match reader.files().and_then(|files| files.single()) {
        Some(file) if whole => writer.rewrite(&file.source)?,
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
    if let Some(files) = reader.files() {
        lost.extend(files.scanned().flat_map(|file| file.contents.extras.iter().cloned()));
    }
    for member in reader.members() {
        let Some(handler) = member.format.as_deref().and_then(handler_named) else { continue };
        if handler.name == BYTES.name {
            lost.push(format!("the file {:?}", member.path));
        } else if handler.describes_model && reader.archive().is_some() {
            lost.push(format!("all but the tensors of the {} file", handler.name));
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
    chosen.iter().try_for_each(|(_, coder)| writer.set_codec(coder.as_ref()))?;
    let order = writer.plan(&targets)?;
    let meter = reader.meter(targets.iter().map(|tensor| tensor.byte_len as u64).fold(0, u64::saturating_add));
    let write = |at: usize| {
        let (index, coder) = &chosen[at];
        writer.set_codec(coder.as_ref())?;
        reader.with_tensor(*index, &meter, |tensor| writer.copy(tensor, &targets[at])).map(TensorReport::written)
    };
    order.into_iter().map(write).collect()
}
