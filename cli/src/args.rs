//! The command line.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand};

use crate::bases::Bases;
use crate::common::{Common, formats};
use crate::destination::Destination;
use crate::rules::Rules;
use crate::{bench, diff, graph, info};

/// Compress, convert and inspect files of tensors: safetensors, PyTorch, GGUF, NumPy, ND4J, DL4J and SameDiff.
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
  ndpress compress tuned.safetensors --base model.safetensors
  ndpress compress model.safetensors --codec Q8_0 --rule '*norm*=EXACT' --rule '*.bias=EXACT'
  ndpress compress field.npy --codec BOUNDED --set abs_error=1e-3")]
    Compress(Compress),
    /// Restore the file or the folder that an archive was made from
    Decompress(Decompress),
    /// Write a file's tensors in another format
    Convert(Convert),
    /// Rewrite an archive to need no base, or another one, without changing what it restores
    #[command(after_help = "\
Examples:
  ndpress rebase step-80.ndp -o alone.ndp --base checkpoints/
  ndpress rebase step-80.ndp -o new.ndp --base checkpoints/ --onto step-0.ndp")]
    Rebase(Rebase),
    /// List the tensors in a file or a folder
    Info(info::Arguments),
    /// Check every checksum, and decode every tensor
    Verify(Verify),
    /// Compare the tensors of two files, folders or archives
    #[command(after_help = "Exit status: 0 the tensors are the same, 1 they differ, 2 trouble.")]
    Diff(diff::Arguments),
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
    /// Leave out the files and folders that match, by path or by name
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    #[command(flatten)]
    pub bases: Bases,
    /// Write only what this release of ndpress reads: links are followed, and shared data is stored again
    #[arg(long, value_name = "RELEASE", value_parser = ["0.1"])]
    pub compatible: Option<String>,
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
    /// Take only the files that match out of a folder's archive, into the folder OUT or to standard output
    #[arg(long, value_name = "GLOB")]
    pub only: Vec<String>,
    /// The format for tensors that have no source file [default: by OUT's extension, or safetensors]
    #[arg(long, value_parser = formats(true), ignore_case = true)]
    pub format: Option<String>,
    #[command(flatten)]
    pub bases: Bases,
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
    /// Leave out the files and folders that match, by path or by name
    #[arg(long, value_name = "GLOB")]
    pub exclude: Vec<String>,
    /// Give the tensors of this kind (floats, integers or complex numbers) this type, such as bfloat16
    #[arg(long, value_name = "TYPE")]
    pub dtype: Option<String>,
    /// Write the sound tensors of a damaged input, list the lost ones, and exit with 1
    #[arg(long)]
    pub salvage: bool,
    /// For .npz: deflate the entries, as savez_compressed does
    #[arg(long)]
    pub deflate: bool,
    /// For ND4J's streams: a is up to 1.0.0-beta, b is beta2 and beta3, c is from beta4 [default: c]
    #[arg(long, value_parser = ["a", "b", "c"], ignore_case = true)]
    pub era: Option<String>,
    /// For .ndp: cut tensors of this rank into tiles, such as 64,64,64, so that boxes are read quickly
    #[arg(long, value_name = "SIZES", value_delimiter = ',')]
    pub tile: Option<Vec<usize>>,
    /// Wait until the output is on disk
    #[arg(long)]
    pub synchronous: bool,
    #[command(flatten)]
    pub bases: Bases,
    /// Write only what this release of ndpress reads: links are followed, and shared data is stored again
    #[arg(long, value_name = "RELEASE", value_parser = ["0.1"])]
    pub compatible: Option<String>,
}

#[derive(Args)]
pub struct Rebase {
    /// An archive, or - for standard input
    #[arg(value_name = "IN")]
    pub input: PathBuf,
    /// The new archive, or - for standard output
    #[arg(short, long, value_name = "OUT")]
    pub output: PathBuf,
    /// Replace an existing output
    #[arg(short, long)]
    pub force: bool,
    #[command(flatten)]
    pub bases: Bases,
    /// Store the new archive against this base [default: none, so that it stands alone]
    #[arg(long, value_name = "BASE")]
    pub onto: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Verify {
    /// Files or folders, or - for standard input
    #[arg(value_name = "IN", required = true)]
    pub inputs: Vec<PathBuf>,
    #[command(flatten)]
    pub bases: Bases,
}
