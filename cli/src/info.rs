//! `ndpress info`.

use std::path::PathBuf;

use ndpress::format::CodecInfo;
use ndpress::{CodecKind, Reader, TensorInfo};
use serde_json::{Map, Value, json};

use crate::common::Common;
use crate::console::{self, counted, printable, size};
use crate::failure::{self, Failure};
use crate::files;
use crate::stdout;
use crate::table::Table;

/// Longer metadata is cut in the listing, but not in JSON.
const LONGEST_VALUE: usize = 200;

#[derive(clap::Args)]
pub struct Arguments {
    /// Files or folders, or - for standard input
    #[arg(value_name = "IN", required = true)]
    inputs: Vec<PathBuf>,
    /// Print one JSON object for each input
    #[arg(long)]
    json: bool,
    /// List what is sound in an unfinished, cut or damaged archive
    #[arg(long)]
    salvage: bool,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<(), Failure> {
    let options = common.read_options(&common.context()?)?.with("salvage", &arguments.salvage.to_string())?;
    failure::for_each(&arguments.inputs, |input| {
        let reader = files::open(input, &options)?;
        stdout::print(if arguments.json {
            console::printable_json(&as_json(&reader))
        } else {
            listing(&files::input_label(input), &reader)
        })?;
        reader.warnings().iter().for_each(|warning| console::warn(warning));
        reader.damage().iter().for_each(|damage| console::complain(&damage.error.to_string()));
        if reader.damage().is_empty() { Ok(()) } else { Err(Failure::REPORTED) }
    })
}

fn listing(label: &str, reader: &Reader) -> String {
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
        let mut table = Table::new(&["file", "format", ">size"]);
        for member in members.iter().filter(|member| !member.path.is_empty()) {
            table.row([member.path.clone(), member.format.clone().unwrap_or_default(), size(member.source_len)]);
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
    sections.extend((!tensors.is_empty()).then(|| tensor_table(tensors.iter()).to_string()));
    sections.join("\n\n")
}

pub fn tensor_table<'a>(tensors: impl Iterator<Item = &'a TensorInfo> + Clone) -> Table {
    let headings = ["tensor", "type", "shape", "order", ">size", ">ratio", "codec"];
    let columns = if tensors.clone().any(|tensor| tensor.codec.is_some()) { headings.len() } else { 5 };
    let mut table = Table::new(&headings[..columns]);
    for tensor in tensors {
        let plain = [
            tensor.full_name(),
            tensor.type_text.clone().unwrap_or_else(|| tensor.dtype.to_string()),
            format!("{:?}", tensor.shape),
            tensor.order.to_string(),
            size(tensor.byte_len as u64),
        ];
        let ratio = format!("{:.3}", tensor.byte_len as f64 / tensor.stored_len.max(1) as f64);
        table.row(plain.into_iter().chain(tensor.codec.iter().flat_map(|codec| [ratio.clone(), describe(codec)])));
    }
    table
}

fn describe(codec: &CodecInfo) -> String {
    let options = codec.options.iter().map(|(key, value)| format!(" {key}={value}")).collect::<String>();
    let owner = if codec.built_in { "" } else { " (a user's)" };
    format!("{}{options}{owner}{}", codec.name, if codec.kind == CodecKind::Lossy { " (lossy)" } else { "" })
}

fn as_json(reader: &Reader) -> Value {
    let object = |pairs: &[(String, String)]| {
        pairs.iter().map(|(key, value)| (key.clone(), Value::from(value.as_str()))).collect::<Map<_, _>>()
    };
    let members = reader.members().iter().map(|member| {
        json!({"path": member.path, "format": member.format, "size": member.source_len, "metadata": object(&member.metadata)})
    });
    let tensors = reader.tensors().iter().map(|tensor| {
        let codec = tensor.codec.as_ref();
        json!({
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
        })
    });
    json!({
        "format": reader.format(),
        "size": reader.input_len(),
        "metadata": object(&reader.metadata()),
        "members": members.collect::<Vec<_>>(),
        "tensors": tensors.collect::<Vec<_>>(),
    })
}
