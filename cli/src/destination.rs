//! Where `compress` and `decompress` write.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use clap::Args;

use crate::failure::Failure;
use crate::files::{input_label, is_dash, output_label};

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
    /// Remove the input once the output is on disk and has lost nothing
    #[arg(long)]
    pub rm: bool,
    /// Wait until the output is on disk
    #[arg(long)]
    pub synchronous: bool,
    /// List each tensor
    #[arg(short, long)]
    pub verbose: bool,
}

/// Gives an input's output when none was named.
type Derive = fn(&Path) -> Result<PathBuf, Failure>;

impl Destination {
    /// The task's options that these flags stand for.
    pub fn options(&self) -> [(&'static str, Option<String>); 3] {
        [("overwrite", self.force), ("sync", self.synchronous), ("remove_input", self.rm)]
            .map(|(key, value)| (key, Some(value.to_string())))
    }

    pub fn check(&self, inputs: &[PathBuf], derive: Derive) -> Result<(), Failure> {
        let one_output = self.stdout || self.output.as_ref().is_some_and(|output| !output.is_dir());
        if inputs.len() > 1 && one_output {
            return Err(Failure::usage(
                "several inputs need an output each: leave -o out, or name a folder that exists",
            ));
        }
        let mut sources = HashMap::new();
        for input in inputs {
            // An input that has no output fails alone, in its turn.
            let Ok(output) = self.path_for(input, inputs.len(), derive) else { continue };
            if let Some(earlier) = sources.insert(output.clone(), input) {
                let (earlier, input, output) = (input_label(earlier), input_label(input), output_label(&output));
                return Err(Failure::usage(format!("{earlier} and {input} would both be written to {output}")));
            }
        }
        Ok(())
    }

    /// The output for one of `count` inputs.
    pub fn path_for(&self, input: &Path, count: usize, derive: Derive) -> Result<PathBuf, Failure> {
        match &self.output {
            Some(output) if count == 1 => Ok(output.clone()),
            _ if self.stdout || is_dash(input) => Ok("-".into()),
            Some(folder) => Ok(folder.join(derive(input)?.file_name().unwrap_or_default())),
            None => derive(input),
        }
    }
}
