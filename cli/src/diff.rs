//! `ndpress diff`.

use std::path::PathBuf;

use ndpress::TensorInfo;
use ndpress::format::{Change, Diff, TensorDiff};
use serde_json::{Value, json};

use crate::bases::Bases;
use crate::common::Common;
use crate::console::{self, Bar};
use crate::failure::Failure;
use crate::loss::percent;
use crate::table::Table;
use crate::{files, stdout};

#[derive(clap::Args)]
pub struct Arguments {
    /// A file, a folder or an archive, or - for standard input
    #[arg(value_name = "A")]
    first: PathBuf,
    /// The one to compare it with
    #[arg(value_name = "B")]
    second: PathBuf,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    bases: Bases,
}

/// Exits as `cmp` does: with 1 if the inputs differ, and with 2 on trouble.
pub fn run(arguments: &Arguments, common: &Common) -> Result<(), Failure> {
    let is_same = compare(arguments, common).map_err(Failure::into_trouble)?;
    if is_same { Ok(()) } else { Err(Failure::REPORTED) }
}

fn compare(arguments: &Arguments, common: &Common) -> Result<bool, Failure> {
    let Arguments { first, second, .. } = arguments;
    if files::is_dash(first) && files::is_dash(second) {
        return Err(Failure::usage("only one input can be standard input"));
    }
    let context = common.context()?;
    let task = arguments.bases.give_to_task(common.task(&context, [])?, &context)?;
    let bar = Bar::new(&files::input_label(first), common.quiet);
    let diff = task.with_progress(bar.observer()).diff(files::input(first)?, files::input(second)?)?;
    drop(bar);
    diff.warnings.iter().for_each(|warning| console::warn(warning));
    if arguments.json {
        stdout::print(console::printable_json(&as_json(&diff)))?;
    } else if !common.quiet {
        stdout::print(listing(&diff))?;
    }
    Ok(diff.tensors.is_empty())
}

fn listing(diff: &Diff) -> String {
    if diff.tensors.is_empty() {
        return format!("the same: {}", console::counted(diff.unchanged, "tensor"));
    }
    let mut table = Table::new(&["", "tensor", "type", "shape", ">changed", ">largest error", ">relative RMSE", ""]);
    for tensor in &diff.tensors {
        let listed = [
            tensor.change.name().to_owned(),
            tensor.name.clone(),
            before_and_after(tensor, type_name),
            before_and_after(tensor, |info| format!("{:?}", info.shape)),
        ];
        let non_finite = match tensor.loss.non_finite_changes() {
            0 => String::new(),
            count => format!("{count} to or from NaN or infinity"),
        };
        let measured = tensor.changed_share().map(|share| {
            let loss = tensor.loss;
            [percent(share), format!("{:.3e}", loss.max_abs_error()), percent(loss.relative_rmse()), non_finite]
        });
        table.row(listed.into_iter().chain(measured.into_iter().flatten()));
    }
    let [changed, added, removed] = [Change::Changed, Change::Added, Change::Removed]
        .map(|change| diff.tensors.iter().filter(|tensor| tensor.change == change).count());
    format!("{table}\n\n{changed} changed, {added} added, {removed} removed, {} the same", diff.unchanged)
}

fn type_name(info: &TensorInfo) -> String {
    info.type_text.clone().unwrap_or_else(|| info.dtype.to_string())
}

/// One description if both sides agree on it, and otherwise both.
fn before_and_after(tensor: &TensorDiff, describe: fn(&TensorInfo) -> String) -> String {
    let mut sides: Vec<_> = tensor.first.iter().chain(&tensor.second).map(describe).collect();
    sides.dedup();
    sides.join(" -> ")
}

fn as_json(diff: &Diff) -> Value {
    let side = |info: &TensorInfo| {
        let TensorInfo { name, member, dtype, type_text, shape, .. } = info;
        json!({"name": name, "member": member, "dtype": dtype.name(), "type_text": type_text, "shape": shape})
    };
    let tensors = diff.tensors.iter().map(|tensor| {
        let loss = tensor.changed_elements.map(|_| tensor.loss);
        json!({
            "name": tensor.name,
            "change": tensor.change.name(),
            "first": tensor.first.as_ref().map(side),
            "second": tensor.second.as_ref().map(side),
            "changed_elements": tensor.changed_elements,
            "changed_share": tensor.changed_share(),
            "max_abs_error": loss.map(|loss| loss.max_abs_error()),
            "relative_rmse": loss.map(|loss| loss.relative_rmse()),
            "non_finite_changes": loss.map(|loss| loss.non_finite_changes()),
        })
    });
    json!({"same": diff.tensors.is_empty(), "unchanged": diff.unchanged, "tensors": tensors.collect::<Vec<_>>()})
}
