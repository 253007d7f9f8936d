//! `ndpress bench`.

mod measure;
mod sample;

use std::path::PathBuf;

use ndpress::{Coder, Context};
use serde_json::{Value, json};

use crate::common::Common;
use crate::console::{self, counted, printable, size};
use crate::failure::Failure;
use crate::stdout;
use crate::table::Table;
use crate::{files, loss};
use measure::Row;
use sample::Sample;

/// BOUNDED has no default bound. This one is near Q8_0's error on weights.
const BOUNDED_SETTING: (&str, &str) = ("rel_error", "1e-4");

#[derive(clap::Args)]
pub struct Arguments {
    /// A file or a folder. Its tensors of the commonest type are joined [default: generated weights]
    #[arg(value_name = "IN")]
    input: Option<PathBuf>,
    /// Measure only this codec; may be repeated
    #[arg(long = "codec", value_name = "NAME[,KEY=VALUE]...")]
    codecs: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<(), Failure> {
    let context = common.context()?;
    coders(&context, &arguments.codecs)?;
    let sample = match &arguments.input {
        Some(path) => {
            let (label, reader) = (files::input_label(path), files::open(path, &common.read_options(&context)?)?);
            Sample::of_file(&label, &reader).map_err(|failure| failure.within(&label))?
        }
        None => Sample::generated()?,
    };
    let (dtype, bytes, cpu) = (sample.array.dtype(), sample.array.byte_len()?, context.get("cpu")?);
    if !arguments.json {
        stdout::print(format_args!("{}: {} of {dtype}; {cpu}", printable(&sample.label), size(bytes as u64)))?;
        stdout::print("GB/s count uncompressed bytes, best of several rounds. Every round trip is checked.")?;
    }
    let most: usize = context.get("threads")?.parse().map_err(Failure::data)?;
    let mut results = Vec::new();
    for threads in [1, most].into_iter().skip(usize::from(common.threads.is_some() || most == 1)) {
        context.set("threads", &threads.to_string())?;
        let coders: Vec<Coder> =
            coders(&context, &arguments.codecs)?.into_iter().filter(|coder| coder.accepts(dtype)).collect();
        let rows = measure::measure(&sample.array, &coders, threads)?;
        if !arguments.json {
            stdout::print(format_args!("\n{}\n{}", counted(threads, "thread"), table(&rows)))?;
        }
        results.extend(rows.iter().map(|row| as_json(row, threads)));
    }
    if arguments.json {
        let report =
            json!({"input": sample.label, "dtype": dtype.name(), "size": bytes, "cpu": cpu, "results": results});
        stdout::print(format_args!("{report:#}"))?;
    }
    Ok(())
}

fn coders(context: &Context, named: &[String]) -> Result<Vec<Coder>, Failure> {
    let with_default = |coder: Coder| {
        if coder.name() == "BOUNDED" { coder.with(BOUNDED_SETTING.0, BOUNDED_SETTING.1) } else { Ok(coder) }
    };
    let parse = |text: &String| {
        let coder =
            if text.contains(',') { context.parse_codec(text) } else { context.codec(text).and_then(with_default) };
        coder.map_err(Failure::usage)
    };
    if named.is_empty() {
        context.codecs().into_iter().map(|coder| Ok(with_default(coder)?)).collect()
    } else {
        named.iter().map(parse).collect()
    }
}

fn table(rows: &[Row]) -> Table {
    let mut table =
        Table::new(&["codec", ">ratio", ">largest error", ">relative RMSE", ">compress GB/s", ">decompress GB/s"]);
    let mut refusals = Vec::new();
    for row in rows {
        let name = row.options.iter().fold(row.name.clone(), |name, (key, value)| format!("{name} {key}={value}"));
        match &row.outcome {
            Ok(figures) => table.row([
                name,
                format!("{:.3}", figures.ratio),
                figures.loss.map_or_else(|| "0".to_owned(), |loss| format!("{:.2e}", loss.max_abs_error())),
                figures.loss.map_or_else(|| "0".to_owned(), |loss| loss::percent(loss.relative_rmse())),
                format!("{:.2}", figures.compress_gb_s),
                format!("{:.2}", figures.decompress_gb_s),
            ]),
            Err(refusal) => refusals.push(refusal),
        }
    }
    refusals.iter().for_each(|refusal| console::warn(&format!("not measured: {refusal}")));
    table
}

fn as_json(row: &Row, threads: usize) -> Value {
    let options: serde_json::Map<_, _> =
        row.options.iter().map(|(key, value)| (key.clone(), Value::from(value.as_str()))).collect();
    let figures = row.outcome.as_ref().ok();
    let loss = figures.map(|figures| figures.loss.unwrap_or_default());
    json!({
        "codec": row.name,
        "options": options,
        "threads": threads,
        "ratio": figures.map(|figures| figures.ratio),
        "max_abs_error": loss.map(|loss| loss.max_abs_error()),
        "relative_rmse": loss.map(|loss| loss.relative_rmse()),
        "compress_gb_s": figures.map(|figures| figures.compress_gb_s),
        "decompress_gb_s": figures.map(|figures| figures.decompress_gb_s),
        "refused": row.outcome.as_ref().err().map(ToString::to_string),
    })
}
