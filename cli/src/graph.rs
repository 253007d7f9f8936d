//! `ndpress graph`.

use std::path::PathBuf;

use crate::args::Common;
use crate::failure::Failure;

#[derive(clap::Args)]
pub struct Arguments {
    /// A SameDiff graph, or - for standard input
    #[arg(value_name = "IN")]
    input: PathBuf,
}

pub fn run(arguments: &Arguments, _common: &Common) -> Result<(), Failure> {
    Err(Failure::usage(format!("{}: graphs cannot be shown yet", arguments.input.display())))
}
