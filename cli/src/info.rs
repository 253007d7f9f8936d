//! `ndpress info`.

use std::path::PathBuf;

use indicatif::HumanCount;
use ndpress::format::{CodecInfo, Dependency, MemberInfo, Statistics};
use ndpress::{CodecKind, Reader, TensorInfo};
use serde_json::{Map, Value, json};

use crate::bases::Bases;
use crate::common::Common;
use crate::console::{self, counted, printable, size};
use crate::failure::{self, Failure};
use crate::files;
use crate::stdout;
use crate::table::Table;

/// Longer metadata is cut in the listing, but not in JSON.
const LONGEST_VALUE: usize = 200;
/// The columns of a tensor that has no codec.
const PLAIN_COLUMNS: usize = 5;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or folders, or - for standard input
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// Print one JSON object for each input
    #[arg(long)]
    json: bool,
    /// Read every tensor, and add its range, mean, RMS, zeros, NaNs and infinities
    #[arg(long)]
    stats: bool,
    /// List what is sound in an unfinished, cut or damaged archive
    #[arg(long)]
    salvage: bool,
    #[command(flatten)]
    bases: Bases,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<(), Failure> {
    let context = common.context()?;
    let options = common.read_options(&context)?.with("salvage", &arguments.salvage.to_string())?;
    let options = arguments.bases.give_to_reader(options, &context)?;
    failure::for_each(&arguments.inputs, |input| {
        let reader = files::open(input, &options)?;
        let label = files::input_label(input);
        let statistics = (0..reader.tensors().len()).map(|index| reader.statistics(index));
        let statistics = arguments.stats.then(|| statistics.collect::<Result<Vec<_>, _>>()).transpose();
        let statistics = statistics.map_err(|error| Failure::from(error).within(&label))?;
        stdout::print(if arguments.json {
            console::printable_json(&as_json(&reader, statistics.as_deref()))
        } else {
            listing(&label, &reader, statistics.as_deref())
        })?;
        if let Err(incomplete) = reader.check_shards() {
            console::warn(&incomplete.to_string());
        }
        reader.warnings().iter().for_each(|warning| console::warn(warning));
        reader.damage().iter().for_each(|damage| console::complain(&damage.error.to_string()));
        if reader.damage().is_empty() { Ok(()) } else { Err(Failure::REPORTED) }
    })
}

fn listing(label: &str, reader: &Reader, statistics: Option<&[Option<Statistics>]>) -> String {
    let (tensors, members) = (reader.tensors(), reader.members());
    let data = tensors.iter().fold(0u64, |sum, tensor| sum.saturating_add(tensor.byte_len as u64));
    let lossy = tensors.iter().filter(|tensor| tensor.is_lossy()).count();
    let source = members
        .first()
        .filter(|member| member.path.is_empty() && reader.format() == "ndp")
        .and_then(|member| member.format.as_ref());
    let mut sections = vec![printable(&format!(
        "{label}: {}{}, {}; {} of {}{}",
        reader.format(),
        source.map_or_else(String::new, |source| format!(" (from {source})")),
        size(reader.input_len().unwrap_or(0)),
        counted(tensors.len(), "tensor"),
        size(data),
        if lossy > 0 { format!(", {lossy} LOSSY") } else { String::new() },
    ))];
    if members.iter().any(|member| !member.path.is_empty()) {
        sections.push(member_table(members).to_string());
    }
    if !reader.bases().is_empty() {
        let mut table = Table::new(&["needs the base", ">unchanged", ">differences"]);
        for base in reader.bases() {
            table.row([base.name, size(base.same_len), size(base.difference_len)]);
        }
        sections.push(table.to_string());
    }
    if !reader.metadata().is_empty() {
        let mut table = Table::new(&["metadata", "value"]);
        for (key, value) in reader.metadata() {
            let cut = value.char_indices().nth(LONGEST_VALUE).map(|(end, _)| format!("{}...", &value[..end]));
            table.row([key, cut.unwrap_or(value)]);
        }
        sections.push(table.to_string());
    }
    if !tensors.is_empty() {
        sections.push(tensor_table(tensors.iter()).to_string());
        sections.extend(statistics.map(|statistics| statistics_table(tensors, statistics).to_string()));
        sections.push(totals(reader));
    }
    sections.join("\n\n")
}

fn member_table(members: &[MemberInfo]) -> Table {
    let mut table = Table::new(&["file", "format", ">size", ">stored"]);
    for member in members.iter().filter(|member| !member.path.is_empty()) {
        let MemberInfo { path, format, source_len, stored_len, .. } = member;
        match &member.link {
            Some(target) => table.row([format!("{path} -> {target}"), "link".to_owned()]),
            None => table.row([path.clone(), format.clone().unwrap_or_default(), size(*source_len), size(*stored_len)]),
        }
    }
    table
}

fn statistics_table(tensors: &[TensorInfo], statistics: &[Option<Statistics>]) -> Table {
    let mut table = Table::new(&["tensor", ">min", ">max", ">mean", ">RMS", ">zeros", ">NaNs", ">infinities"]);
    for (tensor, statistics) in tensors.iter().zip(statistics) {
        let Some(statistics) = statistics else { continue };
        let values = [statistics.min(), statistics.max(), statistics.mean(), statistics.rms()].map(number);
        let counts = [statistics.zeros(), statistics.nans(), statistics.infinities()].map(|count| count.to_string());
        table.row([tensor.full_name()].into_iter().chain(values).chain(counts));
    }
    table
}

/// A whole number in full, and any other with four significant digits.
fn number(value: Option<f64>) -> String {
    match value {
        None => "-".to_owned(),
        Some(value) if value.fract() == 0.0 && value.abs() < 1e12 => value.to_string(),
        Some(value) => format!("{value:.3e}"),
    }
}

fn totals(reader: &Reader) -> String {
    let mut table = Table::new(&["type", ">tensors", ">elements", ">size"]);
    for total in reader.totals() {
        let elements = HumanCount(total.elements).to_string();
        table.row([total.type_name, total.tensors.to_string(), elements, size(total.byte_len)]);
    }
    let apart = match reader.tensors().len() - reader.primary_tensors().len() {
        0 => String::new(),
        secondary => format!(", without {} beside the model", counted(secondary, "tensor")),
    };
    format!("{table}\n\nparameters: {}{apart}", HumanCount(reader.parameter_count()))
}

pub fn tensor_table<'a>(tensors: impl Iterator<Item = &'a TensorInfo> + Clone) -> Table {
    let headings = ["tensor", "type", "shape", "order", ">size", ">ratio", "codec", "depends on"];
    let columns_of = |tensor: &TensorInfo| match (&tensor.dependency, &tensor.codec) {
        (Some(_), _) => headings.len(),
        (None, Some(_)) => headings.len() - 1,
        (None, None) => PLAIN_COLUMNS,
    };
    let columns = tensors.clone().map(columns_of).max().unwrap_or(PLAIN_COLUMNS);
    let mut table = Table::new(&headings[..columns]);
    for tensor in tensors {
        let plain = [
            tensor.full_name(),
            tensor.type_text.clone().unwrap_or_else(|| tensor.dtype.to_string()),
            format!("{:?}", tensor.shape),
            tensor.order.to_string(),
            size(tensor.byte_len as u64),
        ];
        let ratio = match tensor.stored_len {
            0 if tensor.dependency.is_some() => "-".to_owned(),
            stored_len => format!("{:.3}", tensor.byte_len as f64 / stored_len.max(1) as f64),
        };
        let coded = tensor.codec.iter().flat_map(|codec| [ratio.clone(), describe(codec)]);
        let dependency = tensor.dependency.as_ref().map(|dependency| describe_dependency(tensor, dependency));
        table.row(plain.into_iter().chain(coded).chain(dependency));
    }
    table
}

fn describe_dependency(tensor: &TensorInfo, dependency: &Dependency) -> String {
    let relation = if dependency.same_len == tensor.byte_len as u64 { "same as" } else { "difference from" };
    let base = dependency.base.as_ref().map_or_else(String::new, |base| format!(" in the base {base}"));
    format!("{relation} {}{base}", dependency.tensor)
}

fn describe(codec: &CodecInfo) -> String {
    let options = codec.options.iter().map(|(key, value)| format!(" {key}={value}")).collect::<String>();
    let owner = if codec.built_in { "" } else { " (a user's)" };
    format!("{}{options}{owner}{}", codec.name, if codec.kind == CodecKind::Lossy { " (lossy)" } else { "" })
}

fn as_json(reader: &Reader, statistics: Option<&[Option<Statistics>]>) -> Value {
    let object = |pairs: &[(String, String)]| {
        pairs.iter().map(|(key, value)| (key.clone(), Value::from(value.as_str()))).collect::<Map<_, _>>()
    };
    let members = reader.members().iter().map(|member| {
        json!({
            "path": member.path,
            "format": member.format,
            "size": member.source_len,
            "stored_size": member.stored_len,
            "link": member.link,
            "metadata": object(&member.metadata),
        })
    });
    let tensors = reader.tensors().iter().enumerate().map(|(index, tensor)| {
        let codec = tensor.codec.as_ref();
        let mut json = json!({
            "name": tensor.name,
            "member": tensor.member,
            "dtype": tensor.dtype.name(),
            "type_text": tensor.type_text,
            "bits": tensor.bits,
            "shape": tensor.shape,
            "order": tensor.order.to_string(),
            "strides": tensor.strides,
            "size": tensor.byte_len,
            "stored_size": tensor.stored_len,
            "codec": codec.map(|codec| &codec.name),
            "user_codec": codec.is_some_and(|codec| !codec.built_in),
            "lossy": tensor.is_lossy(),
            "options": object(codec.map_or(&[], |codec| &codec.options)),
            "depends_on": tensor.dependency.as_ref().map(dependency_json),
        });
        if let Some(statistics) = statistics {
            json["stats"] = statistics[index].as_ref().map(statistics_json).into();
        }
        json
    });
    let totals = reader.totals().into_iter().map(|total| {
        json!({"type": total.type_name, "tensors": total.tensors, "elements": total.elements, "size": total.byte_len})
    });
    let bases = reader
        .bases()
        .into_iter()
        .map(|base| json!({"name": base.name, "same_size": base.same_len, "difference_size": base.difference_len}));
    json!({
        "format": reader.format(),
        "size": reader.input_len(),
        "metadata": object(&reader.metadata()),
        "parameters": reader.parameter_count(),
        "totals": totals.collect::<Vec<_>>(),
        "bases": bases.collect::<Vec<_>>(),
        "members": members.collect::<Vec<_>>(),
        "tensors": tensors.collect::<Vec<_>>(),
    })
}

fn dependency_json(dependency: &Dependency) -> Value {
    let Dependency { base, tensor, same_len, difference_len, .. } = dependency;
    json!({"base": base, "tensor": tensor, "same_size": same_len, "difference_size": difference_len})
}

fn statistics_json(statistics: &Statistics) -> Value {
    json!({
        "min": statistics.min(),
        "max": statistics.max(),
        "mean": statistics.mean(),
        "rms": statistics.rms(),
        "zeros": statistics.zeros(),
        "nans": statistics.nans(),
        "infinities": statistics.infinities(),
    })
}
