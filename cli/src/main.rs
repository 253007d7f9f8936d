//! The `ndpress` command.

use std::process::ExitCode;

fn main() -> ExitCode {
    ExitCode::from(ndpress_cli::main(std::env::args_os()))
}
