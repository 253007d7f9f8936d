//! Puts a file or a folder into an archive, with all that it takes to restore it.

use std::collections::HashSet;

use super::choice::Choice;
use super::file_plan::{FilePlan, in_order_of_steps, plan_files};
use super::report::{Report, TensorReport};
use super::split::split_files;
use super::{incomplete, loss, sharing};
use crate::error::{Result, error};
use crate::file::{Reader, Writer};
use crate::tensor::{TensorInfo, Written};

/// Stores the reader's file or folder in the writer's archive, which must be empty, and finishes it.
///
/// The tensors are coded as tensors, as `choose` says, and all other bytes are kept. If no lossy codec is
/// chosen, [`decompress`](crate::format::decompress) gives the input back byte for byte; of a zip file that has
/// deflated entries, those entries. It needs one pass and a few MiB for each thread, and fails if the input changes
/// meanwhile. Progress goes to the reader's callback.
///
/// Only the [primary tensors](Reader::primary_tensors) are offered to `choose`. The others are kept exactly.
pub fn compress(reader: &Reader, writer: Writer, mut choose: impl FnMut(&TensorInfo) -> Choice) -> Result<Report> {
    let choice = |(index, tensor)| if reader.is_secondary(index) { Choice::Keep } else { choose(tensor) };
    compress_chosen(reader, writer, &reader.tensors().iter().enumerate().map(choice).collect::<Vec<_>>())
}

/// Takes one choice for each of the reader's tensors.
pub(super) fn compress_chosen(reader: &Reader, mut writer: Writer, choices: &[Choice]) -> Result<Report> {
    writer.check_idle()?;
    let files = reader
        .files()
        .ok_or_else(|| error!(Unsupported, "this is already an ndpress archive; convert changes its codecs"))?;
    let format = writer.format();
    let shares = !writer.runtime().is_compatible();
    let archive = writer.archive().ok_or_else(|| {
        error!(InvalidArgument, "compress writes an archive, not {format}; convert writes other formats")
    })?;
    let mut warnings = reader.warnings().to_vec();
    warnings.extend(incomplete::warnings(reader)?);
    let mut plans = plan_files(files.all(), choices, shares, &mut warnings)?;
    if archive.deduplicates() && reader.if_untouched(sharing::is_series(files))? {
        plans = in_order_of_steps(plans);
    }
    if shares && plans.iter().any(FilePlan::refers_back) {
        archive.announce_references();
    }
    let total = plans.iter().map(FilePlan::len).sum::<Option<u64>>();
    let meter = reader.meter(total);
    let workspace = reader.workspace();
    let written = reader.if_untouched(archive.pack_files(workspace, total.unwrap_or(u64::MAX), &meter, |packer| {
        split_files(&plans, shares, packer, workspace)
    }))?;
    let mut dependencies = Report::on_written(writer.catalog());
    warnings.append(&mut dependencies.warnings);
    let (output_len, output) = writer.complete()?;
    let rounded: HashSet<String> = plans.iter().flat_map(FilePlan::rounded).map(TensorInfo::full_name).collect();
    let report = |written: Written| {
        let is_rounded = written.info.is_lossy() && rounded.contains(&written.info.full_name());
        TensorReport::written(written, is_rounded)
    };
    let tensors: Vec<_> = written.into_iter().map(report).collect();
    warnings.extend(loss::warnings(&tensors));
    let input_len = reader.input_len().unwrap_or(meter.done());
    Ok(Report { input_len, output_len, output, tensors, warnings, input_format: reader.format(), ..dependencies })
}
