//! The `ndpress` command.

mod args;
mod bench;
mod codecs;
mod console;
mod failure;
mod files;
mod graph;
mod info;
mod loss;
mod rules;
mod signals;
mod table;
mod tasks;

use std::process::ExitCode;

use clap::{CommandFactory, Parser};

use args::{Arguments, Command};
use failure::Failure;

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => failure.report(),
    }
}

fn run(Arguments { command, common }: Arguments) -> Result<(), Failure> {
    match command {
        Command::Compress(arguments) => tasks::compress(&arguments, &common),
        Command::Decompress(arguments) => tasks::decompress(&arguments, &common),
        Command::Convert(arguments) => tasks::convert(&arguments, &common),
        Command::Verify(arguments) => tasks::verify(&arguments, &common),
        Command::Info(arguments) => info::run(&arguments, &common),
        Command::Graph(arguments) => graph::run(&arguments, &common),
        Command::Bench(arguments) => bench::run(&arguments, &common),
        Command::Codecs { json } => codecs::run(json, &common),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "ndpress", &mut script);
            console::print(String::from_utf8_lossy(&script).trim_end())
        }
    }
}
