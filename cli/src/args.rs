//! The command line.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand};
use ndpress::{Context, ReadOptions};

use crate::failure::Failure;
use crate::rules::Rules;
use crate::{bench, graph, info};

/// Compress, convert and inspect files of tensors: safetensors, NumPy, ND4J, DL4J and SameDiff.
#[derive(Parser)]
#[command(
    name = "ndpress",
    version,
    after_help = "\
Examples:
  ndpress compress model.safetensors          writes model.safetensors.ndp, without loss
  ndpress decompress model.safetensors.ndp    gives the file back, byte for byte
  ndpress convert model.zip -o weights.npz    gets a DL4J model's weights out

Exit status: 0 success, 1 bad data or I/O, 2 wrong usage."
)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum Command {
    /// Put a file or a folder into an .ndp archive
    #[command(after_help = "\
Examples:
  ndpress compress checkpoint/
  ndpress compress model.safetensors --codec Q8_0 --rule '*norm*=EXACT' --rule '*.bias=EXACT'
  ndpress compress field.npy --codec BOUNDED --set abs_error=1e-3")]
    Compress(Compress),
    /// Restore the file or the folder that an archive was made from
    Decompress(Decompress),
    /// Write a file's tensors in another format
    Convert(Convert),
    /// List the tensors in a file or a folder
    Info(info::Arguments),
    /// Check every checksum, and decode every tensor
    Verify(Verify),
    /// Show a SameDiff graph
    Graph(graph::Arguments),
    /// Measure every codec, on a file or on a generated sample
    Bench(bench::Arguments),
    /// List the codecs and their options
    Codecs {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The most threads to use [default: 0, for every core]
    #[arg(short = 'T', long, global = true, value_name = "N")]
    pub threads: Option<usize>,
    /// The highest SIMD level to use
    #[arg(long, global = true, value_name = "LEVEL", default_value = "auto", value_parser = ["auto", "scalar", "avx2", "avx512", "neon"])]
    pub cpu: String,
    /// The most memory that one read may allocate, in bytes [default: 64 GiB]
    #[arg(long, global = true, value_name = "N")]
    pub max_bytes: Option<u64>,
    /// The input's format [default: told from its content]
    #[arg(long, global = true, value_name = "FORMAT", value_parser = formats(false), ignore_case = true)]
    pub from: Option<String>,
    /// Show no progress and no closing line; warnings and errors still show
    #[arg(short, long, global = true)]
    pub quiet: bool,
}

impl Common {
    pub fn context(&self) -> Result<Context, Failure> {
        let context = Context::new();
        let settings = [
            ("threads", self.threads.map(|threads| threads.to_string())),
            ("cpu", Some(self.cpu.clone())),
            ("max_bytes", self.max_bytes.map(|bytes| bytes.to_string())),
        ];
        for (key, value) in settings {
            value.map(|value| context.set(key, &value)).transpose().map_err(Failure::usage)?;
        }
        Ok(context)
    }

    pub fn read_options(&self, context: &Context) -> Result<ReadOptions, Failure> {
        ReadOptions::new(context).with("format", self.from.as_deref().unwrap_or("auto")).map_err(Failure::usage)
    }
}

#[derive(Args)]
pub struct Compress {
    /// Files or folders, or - for standard input
    #[arg(value_name = "IN", required = true)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub destination: Destination,
    #[command(flatten)]
    pub rules: Rules,
    /// Apply --codec only to the tensors that match, and keep the rest exactly
    #[arg(long, value_name = "GLOB")]
    pub only: Vec<String>,
}

#[derive(Args)]
pub struct Decompress {
    /// Archives, or - for standard input
    #[arg(value_name = "IN", required = true)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub destination: Destination,
    /// Write the sound tensors of a damaged or cut archive, list the lost ones, and exit with 1
    #[arg(long)]
    pub salvage: bool,
    /// The format for tensors that have no source file [default: by OUT's extension, or safetensors]
    #[arg(long, value_parser = formats(true), ignore_case = true)]
    pub format: Option<String>,
}

#[derive(Args)]
pub struct Convert {
    /// A file or a folder, or - for standard input
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    /// The output, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// Replace an existing output
    #[arg(short, long)]
    pub force: bool,
    /// The output's format [default: by its extension]
    #[arg(long, value_parser = formats(true), ignore_case = true)]
    pub format: Option<String>,
    /// Write only the tensors that match
    #[arg(long, value_name = "GLOB")]
    pub only: Vec<String>,
    #[command(flatten)]
    pub rules: Rules,
    /// For .npz: deflate the entries, as savez_compressed does
    #[arg(long)]
    pub deflate: bool,
    /// For ND4J's streams: a is up to 1.0.0-beta, b is beta2 and beta3, c is from beta4
    #[arg(long, default_value = "c", value_parser = ["a", "b", "c"], ignore_case = true)]
    pub era: String,
    /// For .ndp: cut tensors of this rank into tiles, such as 64,64,64, so that boxes are read quickly
    #[arg(long, value_name = "SIZES", value_delimiter = ',')]
    pub tile: Option<Vec<usize>>,
    /// Wait until the output is on disk
    #[arg(long)]
    pub synchronous: bool,
}

#[derive(Args)]
pub struct Verify {
    /// Files or folders, or - for standard input
    #[arg(value_name = "IN", required = true)]
    pub inputs: Vec<PathBuf>,
}

/// Where `compress` and `decompress` write.
#[derive(Args)]
pub struct Destination {
    /// The output, or - for standard output; with several inputs, a folder [default: IN with .ndp added or stripped]
    #[arg(short, long, value_name = "OUT")]
    pub output: Option<PathBuf>,
    /// Write to standard output
    #[arg(short = 'c', long, conflicts_with = "output")]
    pub stdout: bool,
    /// Replace an existing output
    #[arg(short, long)]
    pub force: bool,
    /// Keep the input (the default)
    #[arg(short, long, overrides_with = "rm")]
    pub keep: bool,
    /// Remove the input file once the output is on disk and has lost nothing
    #[arg(long)]
    pub rm: bool,
    /// Wait until the output is on disk
    #[arg(long)]
    pub synchronous: bool,
    /// List each tensor
    #[arg(short, long)]
    pub verbose: bool,
}

fn formats(writable: bool) -> PossibleValuesParser {
    PossibleValuesParser::new(
        ndpress::format::formats().iter().filter(|format| format.writable || !writable).map(|format| format.name),
    )
}
