//! `ndpress graph`.

mod dot;
mod json;
mod labels;
mod summary;

use std::path::PathBuf;

use crate::common::Common;
use crate::failure::Failure;
use crate::stdout;
use crate::{console, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// A SameDiff graph or its archive, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
    /// Print every variable, node and property as JSON
    #[arg(long)]
    json: bool,
    /// Draw the graph for Graphviz, as in `ndpress graph model.fb --dot | dot -Tsvg > model.svg`
    #[arg(long, conflicts_with = "json")]
    dot: bool,
}

pub fn run(arguments: &Arguments, common: &Common) -> Result<(), Failure> {
    let label = files::input_label(&arguments.input);
    let reader = files::open(&arguments.input, &common.read_options(&common.context()?)?)?;
    let graph = reader.graph().map_err(|error| Failure::from(error).within(&label))?;
    graph.dropped.iter().for_each(|dropped| console::warn(&format!("not shown: {dropped}")));
    graph.warnings().iter().for_each(|warning| console::warn(warning));
    stdout::print(match (arguments.json, arguments.dot) {
        (true, _) => json::text(&graph)?,
        (_, true) => dot::drawing(&graph),
        _ => summary::listing(&label, &graph),
    })
}
