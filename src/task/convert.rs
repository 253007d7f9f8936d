//! Moves tensors from one format to another.

use std::cell::Cell;
use std::collections::HashMap;

use super::choice::Choice;
use super::loss;
use super::report::{Report, TensorReport};
use super::retype::{Retyped, retyped};
use super::wording::{counted, some_of};
use crate::archive::Archive;
use crate::array::{CodecKind, Loss};
use crate::codec::Coder;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::file::{Reader, Writer};
use crate::foreign::{BYTES, handler_named};
use crate::tensor::{Meter, OpenTensor, TensorInfo};

/// Writes the reader's tensors and metadata to the writer, and finishes it.
///
/// A tensor that the target cannot hold is refused, by name, before any is written. What else has no place
/// there is dropped with a warning. Tensors from several members keep their names if those are unique, and
/// otherwise get their full names. Only the [primary tensors](Reader::primary_tensors) are offered to `choose`, and a
/// sharded model must be complete. Progress goes to the reader's callback.
pub fn convert(reader: &Reader, writer: Writer, mut choose: impl FnMut(&TensorInfo) -> Choice) -> Result<Report> {
    reader.check_shards()?;
    let choices = reader.primary_tensors().into_iter().filter_map(|index| match choose(&reader.tensors()[index]) {
        Choice::Keep => Some(Chosen::as_it_is(index)),
        Choice::Codec(codec) => Some(Chosen { index, codec: Some(codec), dtype: None }),
        Choice::Skip => None,
    });
    let mut report = convert_chosen(reader, writer, &choices.collect::<Vec<_>>())?;
    report
        .warnings
        .extend(secondary_warning(reader, (0..reader.tensors().len()).filter(|&at| reader.is_secondary(at))));
    Ok(report)
}

/// A tensor that is to be converted.
pub(super) struct Chosen {
    pub index: usize,
    pub codec: Option<Coder>,
    /// Its new type, if it gets one.
    pub dtype: Option<DType>,
}

impl Chosen {
    pub(super) fn as_it_is(index: usize) -> Self {
        Self { index, codec: None, dtype: None }
    }

    /// Its codec, if that takes a tensor of this type.
    fn codec_for(&self, dtype: DType) -> Option<&Coder> {
        self.codec.as_ref().filter(|codec| codec.takes(dtype))
    }
}

pub(super) fn convert_chosen(reader: &Reader, mut writer: Writer, chosen: &[Chosen]) -> Result<Report> {
    let streamed = reader.archive().is_some_and(|archive| archive.catalog().is_none());
    ensure!(!streamed, Unsupported, "an archive cannot be converted in one pass; open it without that option");
    writer.check_idle()?;
    if chosen.len() == reader.tensors().len() && !reader.options().salvage {
        reader.archive().map_or(Ok(()), Archive::check_bases)?;
    }
    let mut report =
        Report { input_len: reader.input_len().unwrap_or(0), input_format: reader.format(), ..Report::default() };
    let is_unchanged = |it: &Chosen| it.dtype.is_none() && it.codec_for(reader.tensors()[it.index].dtype).is_none();
    let whole =
        chosen.len() == reader.tensors().len() && chosen.iter().all(is_unchanged) && reader.format() == writer.format();
    let rewritten = match reader.files().and_then(|files| files.single()) {
        Some(file) if whole => reader.if_untouched(writer.rewrite(&file.source))?,
        _ => false,
    };
    if rewritten {
        report.tensors = reader.tensors().iter().cloned().map(TensorReport::unchanged).collect();
    } else {
        report.warnings = dropped(reader, &mut writer)?;
        report.left_out = !report.warnings.is_empty();
        report.tensors = reader.if_untouched(write_tensors(reader, &mut writer, chosen))?;
        report.warnings.extend(loss::warnings(&report.tensors));
    }
    let Report { bases, shared_len, warnings, .. } = Report::on_written(writer.catalog());
    (report.bases, report.shared_len) = (bases, shared_len);
    report.warnings.extend(warnings);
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
        warnings.push(format!("dropped, since the output has no place for it: {}", some_of(&lost, ", ")));
    }
    Ok(warnings)
}

fn write_tensors(reader: &Reader, writer: &mut Writer, chosen: &[Chosen]) -> Result<Vec<TensorReport>> {
    let target = |chosen: &Chosen| {
        let name = reader.unique_name(chosen.index);
        let info = TensorInfo { name, member: String::new(), ..reader.tensors()[chosen.index].clone() };
        let target = chosen.dtype.map_or(Ok(info.clone()), |dtype| retyped(&info, dtype))?;
        writer.set_codec(chosen.codec_for(target.dtype))?;
        Ok(target)
    };
    let targets = chosen.iter().map(target).collect::<Result<Vec<_>>>()?;
    let order = writer.plan(&targets, &reader.workspace().runtime)?;
    let lens = chosen.iter().map(|chosen| reader.tensors()[chosen.index].byte_len as u64);
    let meter = reader.meter(lens.fold(0, u64::saturating_add));
    order.into_iter().map(|at| write_tensor(reader, writer, &chosen[at], &targets[at], &meter)).collect()
}

fn write_tensor(
    reader: &Reader,
    writer: &mut Writer,
    chosen: &Chosen,
    target: &TensorInfo,
    meter: &Meter,
) -> Result<TensorReport> {
    let codec = chosen.codec_for(target.dtype);
    writer.set_codec(codec)?;
    let retyping_loss = Cell::new(Loss::default());
    let mut written = reader.with_tensor(chosen.index, meter, |tensor| {
        let Some(to) = chosen.dtype else { return writer.copy(tensor, target) };
        let OpenTensor { info, source, runtime } = tensor;
        let source = Retyped { source, from: info.dtype, to, loss: &retyping_loss, workspace: reader.workspace() };
        writer.copy(OpenTensor { info: target, source: Box::new(source), runtime }, target)
    })?;
    written.loss = retyping_loss.get().followed_by(written.loss);
    let rounded = chosen.dtype.is_some() || codec.is_some_and(|codec| codec.kind() == CodecKind::Lossy);
    Ok(TensorReport::written(written, rounded))
}

/// Warns of the secondary tensors that `convert` leaves out, since nothing names them.
pub(super) fn secondary_warning(reader: &Reader, left_out: impl Iterator<Item = usize>) -> Option<String> {
    let mut files: Vec<_> = left_out.map(|index| format!("{:?}", reader.tensors()[index].member)).collect();
    let count = counted(files.len() as u64, "tensor");
    files.dedup();
    (!files.is_empty()).then(|| {
        let files = some_of(&files, ", ");
        format!("left out, since other files hold the model: {count} of {files}. Name them to convert them")
    })
}
