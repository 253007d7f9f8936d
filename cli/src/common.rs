//! The options that every subcommand has.

use clap::Args;
use clap::builder::PossibleValuesParser;
use ndpress::format::Task;
use ndpress::{Context, ReadOptions};

use crate::failure::Failure;

#[derive(Args)]
#[command(next_help_heading = "Common options")]
pub struct Common {
    /// The most threads to use [default: 0, for every core]
    #[arg(short = 'T', long, global = true, value_name = "N")]
    pub threads: Option<usize>,
    /// The highest SIMD level to use
    #[arg(long, global = true, value_name = "LEVEL", default_value = "auto", value_parser = ["auto", "scalar", "avx2", "avx512", "neon"])]
    pub cpu: String,
    /// The most memory that one read may allocate, in bytes or with a unit, as in 2G [default: 64G]
    #[arg(long, global = true, value_name = "SIZE")]
    pub max_bytes: Option<String>,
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
            ("max_bytes", self.max_bytes.clone()),
        ];
        for (key, value) in settings {
            value.map(|value| context.set(key, &value)).transpose().map_err(Failure::usage)?;
        }
        Ok(context)
    }

    /// The same, for writing what the release `compatible` reads, if one is named.
    pub fn context_for(&self, compatible: Option<&str>) -> Result<Context, Failure> {
        let context = self.context()?;
        context.set("compatible", compatible.unwrap_or("off")).map_err(Failure::usage)?;
        Ok(context)
    }

    /// A task with those of `options` that have a value.
    pub fn task<'a>(
        &self,
        context: &Context,
        options: impl IntoIterator<Item = (&'a str, Option<String>)>,
    ) -> Result<Task, Failure> {
        let mut task = Task::new(context);
        for (key, value) in [("from", self.from.clone())].into_iter().chain(options) {
            value.map(|value| task.set(key, &value)).transpose().map_err(Failure::usage)?;
        }
        Ok(task)
    }

    pub fn read_options(&self, context: &Context) -> Result<ReadOptions, Failure> {
        ReadOptions::new(context).with("format", self.from.as_deref().unwrap_or("auto")).map_err(Failure::usage)
    }
}

pub fn formats(writable: bool) -> PossibleValuesParser {
    PossibleValuesParser::new(
        ndpress::format::formats().iter().filter(|format| format.writable || !writable).map(|format| format.name),
    )
}
