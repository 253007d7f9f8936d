//! `compress`, `decompress`, `convert`, `rebase` and `verify`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use ndpress::format::{self, FormatInfo, Report, Task};
use ndpress::{Input, Output};

use crate::args::{Compress, Convert, Decompress, Rebase, Verify};
use crate::common::Common;
use crate::console::{self, Bar, counted, printable, size};
use crate::failure::{self, Failure};
use crate::{bases, files, info, loss, signals, stdout};

pub fn compress(arguments: &Compress, common: &Common) -> Result<(), Failure> {
    let Compress { inputs, destination, .. } = arguments;
    let options = (arguments.rules.options(Some("EXACT"))?.into_iter())
        .chain(destination.options())
        .chain(each("only", &arguments.only))
        .chain(each("exclude", &arguments.exclude));
    let context = common.context_for(arguments.compatible.as_deref())?;
    let task = protecting(arguments.bases.give_to_task(common.task(&context, options)?, &context)?, inputs);
    let name = |input: &Path| Ok(format::archive_path(input)?);
    destination.check(inputs, name)?;
    signals::clean_up_on_signals()?;
    for_each_input(inputs, |input| {
        let output = destination.path_for(input, inputs.len(), name)?;
        let mut run = Run::new(input, &output, common);
        let report = run.perform(&task, destination.force, Task::compress)?;
        run.conclude(&report, report.input_len, report.output_len, destination.verbose)
    })
}

pub fn decompress(arguments: &Decompress, common: &Common) -> Result<(), Failure> {
    let Decompress { inputs, destination, .. } = arguments;
    let options = [("salvage", Some(arguments.salvage.to_string())), ("format", arguments.format.clone())];
    let options = options.into_iter().chain(destination.options()).chain(each("only", &arguments.only));
    let context = common.context()?;
    let task = protecting(arguments.bases.give_to_task(common.task(&context, options)?, &context)?, inputs);
    let name = |input: &Path| {
        format::restored_path(input)
            .ok_or_else(|| Failure::usage("the name does not end in .ndp, so give the output's name with -o"))
    };
    destination.check(inputs, name)?;
    signals::clean_up_on_signals()?;
    for_each_input(inputs, |input| {
        let output = destination.path_for(input, inputs.len(), name)?;
        let mut run = Run::new(input, &output, common);
        let report = run.perform(&task, destination.force, Task::decompress)?;
        run.conclude(&report, report.output_len, report.input_len, destination.verbose)
    })
}

pub fn convert(arguments: &Convert, common: &Common) -> Result<(), Failure> {
    let tile = arguments.tile.as_ref().map(|sizes| sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(","));
    let values = [
        ("format", arguments.format.clone()),
        ("era", arguments.era.as_deref().map(str::to_ascii_lowercase)),
        ("dtype", arguments.dtype.clone()),
        ("tile", tile),
    ];
    let flags = [
        ("overwrite", arguments.force),
        ("sync", arguments.synchronous),
        ("deflate", arguments.deflate),
        ("salvage", arguments.salvage),
    ];
    let options = (arguments.rules.options(None)?.into_iter())
        .chain(values)
        .chain(flags.map(|(key, value)| (key, Some(value.to_string()))))
        .chain(each("only", &arguments.only))
        .chain(each("exclude", &arguments.exclude));
    let context = common.context_for(arguments.compatible.as_deref())?;
    let task = arguments.bases.give_to_task(common.task(&context, options)?, &context)?;
    signals::clean_up_on_signals()?;
    for_each_input(std::slice::from_ref(&arguments.input), |input| {
        let mut run = Run::new(input, &arguments.output, common);
        let report = run.perform(&task, arguments.force, Task::convert)?;
        run.conclude(&report, report.input_len, report.output_len, false)
    })
}

pub fn rebase(arguments: &Rebase, common: &Common) -> Result<(), Failure> {
    let context = common.context()?;
    let options = [("overwrite", Some(arguments.force.to_string()))];
    let mut task = arguments.bases.give_to_task(common.task(&context, options)?, &context)?;
    for path in &arguments.onto {
        task.add_onto(&bases::open(path, &context)?)?;
    }
    signals::clean_up_on_signals()?;
    for_each_input(std::slice::from_ref(&arguments.input), |input| {
        let mut run = Run::new(input, &arguments.output, common);
        let report = run.perform(&task, arguments.force, Task::rebase)?;
        run.conclude(&report, report.input_len, report.output_len, false)
    })
}

pub fn verify(arguments: &Verify, common: &Common) -> Result<(), Failure> {
    let context = common.context()?;
    let task = arguments.bases.give_to_task(common.task(&context, [])?, &context)?;
    for_each_input(&arguments.inputs, |input| {
        let run = Run::new(input, Path::new(""), common);
        let report = run.with_bar(&task, |task| Ok(task.verify(files::input(input)?)?))?;
        report.warnings.iter().for_each(|warning| console::warn(warning));
        let checksummed = FormatInfo::named(report.input_format).is_ok_and(|format| format.checksummed);
        let caveat = if checksummed { "" } else { " (structure only: the format has no checksums)" };
        let label = printable(&files::input_label(input));
        run.say(&format!(
            "{label}: ok, {}, {}{caveat}",
            counted(report.tensors.len(), "tensor"),
            size(report.input_len)
        ))
    })
}

/// One option for each value of a flag that may be repeated.
fn each<'a>(key: &'static str, values: &'a [String]) -> impl Iterator<Item = (&'static str, Option<String>)> + 'a {
    values.iter().map(move |value| (key, Some(value.clone())))
}

/// A task knows its own input, but not those whose turn comes later.
fn protecting(mut task: Task, inputs: &[PathBuf]) -> Task {
    if inputs.len() > 1 {
        inputs.iter().filter(|input| !files::is_dash(input)).for_each(|input| task.protect(input));
    }
    task
}

fn for_each_input(inputs: &[PathBuf], mut work: impl FnMut(&Path) -> Result<(), Failure>) -> Result<(), Failure> {
    failure::for_each(inputs, |input| work(input).map_err(|failure| failure.within(&files::input_label(input))))
}

/// The work on one input, and what is said about it.
struct Run<'a> {
    input: &'a Path,
    output: &'a Path,
    quiet: bool,
    seconds: f64,
}

impl<'a> Run<'a> {
    fn new(input: &'a Path, output: &'a Path, common: &Common) -> Self {
        Self { input, output, quiet: common.quiet, seconds: 0.0 }
    }

    fn perform(
        &mut self,
        task: &Task,
        force: bool,
        call: fn(&Task, Input, Output) -> ndpress::Result<Report>,
    ) -> Result<Report, Failure> {
        let start = Instant::now();
        let (input, output) = (files::input(self.input)?, files::output(self.output, force)?);
        let report = self.with_bar(task, |task| Ok(call(task, input, output)?))?;
        self.seconds = start.elapsed().as_secs_f64();
        Ok(report)
    }

    fn with_bar(&self, task: &Task, call: impl FnOnce(&Task) -> Result<Report, Failure>) -> Result<Report, Failure> {
        let bar = Bar::new(&files::input_label(self.input), self.quiet);
        call(&task.clone().with_progress(bar.observer()))
    }

    /// Prints the warnings, the closing line and the loss. The ratio is `plain` over `packed`.
    fn conclude(&self, report: &Report, plain: u64, packed: u64, verbose: bool) -> Result<(), Failure> {
        report.warnings.iter().for_each(|warning| console::warn(warning));
        self.check_damage(report)?;
        if verbose {
            self.say(&info::tensor_table(report.tensors.iter().map(|tensor| &tensor.info)).to_string())?;
        }
        self.say(&format!(
            "{} -> {}: {} -> {}, ratio {:.3}, {}/s{}",
            printable(&files::input_label(self.input)),
            printable(&files::output_label(self.output)),
            size(report.input_len),
            size(report.output_len),
            plain as f64 / packed.max(1) as f64,
            size((plain.max(packed) as f64 / self.seconds) as u64),
            bases::summary(report),
        ))?;
        loss::summary(&report.tensors).map_or(Ok(()), |summary| self.say(&summary))
    }

    /// Lists what a salvage could not recover, and then fails.
    fn check_damage(&self, report: &Report) -> Result<(), Failure> {
        if report.damage.is_empty() {
            return Ok(());
        }
        for damage in &report.damage {
            console::complain(&format!(
                "{}: {}",
                if damage.tensor.is_some() { "lost" } else { "damage" },
                damage.error
            ));
        }
        let outcome = if report.output_len == 0 {
            "nothing could be salvaged".to_owned()
        } else {
            format!("what was sound is in {}", files::output_label(self.output))
        };
        let input = if report.input_format == "ndp" { "archive" } else { "input" };
        Err(Failure::data(format!("the {input} is damaged; {outcome}")))
    }

    /// Prints a result, aside if the data itself goes to standard output.
    fn say(&self, text: &str) -> Result<(), Failure> {
        match (self.quiet, files::shares_stdout(self.output)) {
            (true, _) => {}
            (false, true) => console::print_aside(text),
            (false, false) => stdout::print(text)?,
        }
        Ok(())
    }
}
