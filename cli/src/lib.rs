//! The `ndpress` command, as a function, so that the Python package can install it too.

mod args;
mod bases;
mod bench;
mod codecs;
mod common;
mod console;
mod destination;
mod diff;
mod failure;
mod files;
mod graph;
mod info;
mod loss;
mod rules;
mod signals;
mod stdout;
mod table;
mod tasks;

use std::ffi::OsString;

use clap::{CommandFactory, Parser};

use args::{Arguments, Command};
use failure::Failure;

/// Runs the command and returns its exit status. The first of `arguments` is the program's name.
///
/// It takes over the process's signals, so call it from a program that does nothing else.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    match Arguments::try_parse_from(arguments) {
        Ok(arguments) => run(arguments).map_or_else(Failure::report, |()| 0),
        Err(usage) => {
            // As in clap's own `exit`, a closed pipe is no reason to change the status.
            let _ = usage.print();
            usage.exit_code() as u8
        }
    }
}

fn run(Arguments { command, common }: Arguments) -> Result<(), Failure> {
    match command {
        Command::Compress(arguments) => tasks::compress(&arguments, &common),
        Command::Decompress(arguments) => tasks::decompress(&arguments, &common),
        Command::Convert(arguments) => tasks::convert(&arguments, &common),
        Command::Verify(arguments) => tasks::verify(&arguments, &common),
        Command::Diff(arguments) => diff::run(&arguments, &common),
        Command::Rebase(arguments) => tasks::rebase(&arguments, &common),
        Command::Info(arguments) => info::run(&arguments, &common),
        Command::Graph(arguments) => graph::run(&arguments, &common),
        Command::Bench(arguments) => bench::run(&arguments, &common),
        Command::Codecs { json } => codecs::run(json, &common),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "ndpress", &mut script);
            stdout::print(String::from_utf8_lossy(&script).trim_end())
        }
    }
}
