//! `--base`, which several subcommands take.

use std::path::{Path, PathBuf};

use clap::Args;
use ndpress::format::{Report, Task};
use ndpress::{Context, ReadOptions, Reader};

use crate::console::{printable, size};
use crate::failure::Failure;
use crate::files;

#[derive(Args)]
pub struct Bases {
    /// A file, a folder or an archive that the archive is stored against. Give each link of a chain, or their folder
    #[arg(long = "base", value_name = "BASE")]
    paths: Vec<PathBuf>,
}

impl Bases {
    pub fn give_to_task(&self, mut task: Task, context: &Context) -> Result<Task, Failure> {
        self.paths.iter().try_for_each(|path| Ok::<_, Failure>(task.add_base(&open(path, context)?)?))?;
        Ok(task)
    }

    pub fn give_to_reader(&self, options: ReadOptions, context: &Context) -> Result<ReadOptions, Failure> {
        self.paths.iter().try_fold(options, |options, path| Ok(options.with_base(&open(path, context)?)?))
    }
}

pub fn open(path: &Path, context: &Context) -> Result<Reader, Failure> {
    let options = ReadOptions::new(context).with("skip_unreadable", "true")?;
    files::open(path, &options).map_err(|failure| failure.within("the base"))
}

/// How much of an archive's tensors lies elsewhere, to follow the closing line.
pub fn summary(report: &Report) -> String {
    let mut summary = String::new();
    for base in &report.bases {
        summary += &format!(
            "; found in the base {}: {} unchanged, {} as differences",
            printable(&base.name),
            size(base.same_len),
            size(base.difference_len)
        );
    }
    if report.shared_len > 0 {
        summary += &format!("; found earlier in the archive: {}", size(report.shared_len));
    }
    summary
}
