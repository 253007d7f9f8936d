//! `ndpress graph`.

mod dot;
mod json;
mod summary;

use std::path::PathBuf;

use ndpress::graph::{Node, Variable};

use crate::args::Common;
use crate::failure::Failure;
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
    console::print(match (arguments.json, arguments.dot) {
        (true, _) => json::text(&graph)?,
        (_, true) => dot::drawing(&graph),
        _ => summary::listing(&label, &graph),
    })
}

/// The op's name, or else what the 2018 schema has in its place.
fn op_label(node: &Node) -> String {
    node.op_name.clone().unwrap_or_else(|| format!("{} {}", node.op_type, node.op_num))
}

/// The shape of the stored array, or the declared one with `?` for unknown sizes.
fn shape_label(variable: &Variable) -> String {
    let size = |&size: &i64| if size < 0 { "?".to_owned() } else { size.to_string() };
    match (&variable.array, &variable.shape) {
        (Some(array), _) => format!("{:?}", array.shape()),
        (None, Some(sizes)) => format!("[{}]", sizes.iter().map(size).collect::<Vec<_>>().join(", ")),
        (None, None) => String::new(),
    }
}
