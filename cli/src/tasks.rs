//! `compress`, `decompress`, `convert` and `verify`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use ndpress::format::{self, Choice, Report};
use ndpress::{CodecKind, Context, ReadOptions, Reader, WriteOptions, Writer};

use crate::args::{Common, Compress, Convert, Decompress, Destination, Verify};
use crate::console::{self, Bar, counted, printable, size};
use crate::failure::{self, Failure};
use crate::rules::Chooser;
use crate::{files, info, loss, signals};

pub fn compress(arguments: &Compress, common: &Common) -> Result<(), Failure> {
    let (context, destination) = (common.context()?, &arguments.destination);
    let chooser = arguments.rules.resolve(&context, &arguments.only, Some("EXACT"))?;
    destination.check(&arguments.inputs, files::with_extension_added)?;
    if destination.rm && is_lossy(&chooser) {
        return Err(Failure::usage(
            "--rm would remove the only exact copy; look at what a lossy codec lost before you remove its input",
        ));
    }
    let read = common.read_options(&context)?.with("one_pass", "true")?;
    let write = destination.write_options(&context)?.with("format", "ndp")?;
    signals::clean_up_on_signals()?;
    for_each_input(&arguments.inputs, |input| {
        let path = destination.path_for(input, arguments.inputs.len(), files::with_extension_added)?;
        let (report, run) = Run::new(input, &path, common).perform(&read, |reader| {
            chooser.check(reader.tensors())?;
            let writer = Writer::with_options(files::output(&path, input, destination.force)?, &write)?;
            Ok(format::compress(reader, writer, |tensor| chooser.choose(tensor))?)
        })?;
        if let Some(promised) = files::promised_format(&path).filter(|&format| format != "ndp") {
            console::warn(&format!(
                "{} is an ndpress archive, despite its name; `ndpress convert` writes {promised}",
                path.display()
            ));
        }
        run.conclude(&report, report.input_len, report.output_len, destination.verbose)?;
        run.tell_loss(&report, &chooser)?;
        if destination.rm {
            format::verify(&files::open(&path, &ReadOptions::new(&context))?)?;
            std::fs::remove_file(input)?;
        }
        Ok(())
    })
}

pub fn decompress(arguments: &Decompress, common: &Common) -> Result<(), Failure> {
    let (context, destination) = (common.context()?, &arguments.destination);
    destination.check(&arguments.inputs, files::with_extension_stripped)?;
    let read =
        common.read_options(&context)?.with("one_pass", "true")?.with("salvage", &arguments.salvage.to_string())?;
    let write = destination.write_options(&context)?.with("format", arguments.format.as_deref().unwrap_or("auto"))?;
    signals::clean_up_on_signals()?;
    for_each_input(&arguments.inputs, |input| {
        let path = destination.path_for(input, arguments.inputs.len(), files::with_extension_stripped)?;
        let (report, run) = Run::new(input, &path, common).perform(&read, |reader| {
            let source = reader
                .members()
                .first()
                .filter(|member| member.path.is_empty())
                .and_then(|member| member.format.as_deref());
            let wanted = arguments.format.as_deref().or(files::promised_format(&path));
            if let Some((source, wanted)) =
                source.zip(wanted).filter(|(source, wanted)| !source.eq_ignore_ascii_case(wanted) && !arguments.salvage)
            {
                console::warn(&format!(
                    "the source file is restored as it was, as {source}; `ndpress convert` writes {wanted}"
                ));
            }
            if path.is_dir() {
                reader.members().iter().try_for_each(|member| files::spare(input, &path.join(&member.path)))?;
            }
            Ok(format::decompress(reader, files::output(&path, input, destination.force)?, &write)?)
        })?;
        if !report.damage.is_empty() {
            report.warnings.iter().for_each(|warning| console::warn(warning));
            report.damage.iter().for_each(|damage| {
                console::complain(&format!(
                    "{}: {}",
                    if damage.tensor.is_some() { "lost" } else { "damage" },
                    damage.error
                ))
            });
            let outcome = if report.output_len == 0 {
                "nothing could be salvaged".to_owned()
            } else {
                format!("what was sound is in {}", files::output_label(&path))
            };
            return Err(Failure::data(format!("the archive is damaged; {outcome}")));
        }
        run.conclude(&report, report.output_len, report.input_len, destination.verbose)?;
        match (destination.rm, report.warnings.is_empty()) {
            (true, true) => std::fs::remove_file(input)?,
            (true, false) => console::warn("the archive is kept, since the output does not hold all of it"),
            (false, _) => {}
        }
        Ok(())
    })
}

pub fn convert(arguments: &Convert, common: &Common) -> Result<(), Failure> {
    let (context, path) = (common.context()?, &arguments.output);
    // Tensors that keep their codec keep their segments too, so tiles need one to be named.
    let chooser = arguments.rules.resolve(&context, &arguments.only, arguments.tile.as_ref().map(|_| "EXACT"))?;
    let format = arguments.format.as_deref().or(files::format_of(path)).ok_or_else(|| {
        let known: Vec<_> = format::formats()
            .iter()
            .flat_map(|format| format.extensions)
            .map(|extension| format!(".{extension}"))
            .collect();
        Failure::usage(format!(
            "the output's format is not known: use --format, or one of the extensions {}",
            known.join(" ")
        ))
    })?;
    let mut write =
        WriteOptions::new(&context).with("format", format)?.with("era", &arguments.era.to_ascii_lowercase())?;
    for (key, value) in
        [("overwrite", arguments.force), ("sync", arguments.synchronous), ("deflate", arguments.deflate)]
    {
        write.set(key, &value.to_string())?;
    }
    signals::clean_up_on_signals()?;
    for_each_input(std::slice::from_ref(&arguments.input), |input| {
        let (report, run) = Run::new(input, path, common).perform(&common.read_options(&context)?, |reader| {
            chooser.check(reader.tensors())?;
            let mut writer = Writer::with_options(files::output(path, input, arguments.force)?, &write)?;
            writer.set_tile(arguments.tile.as_deref()).map_err(Failure::usage)?;
            chooser.coders().try_for_each(|coder| writer.set_codec(Some(coder))).map_err(Failure::usage)?;
            Ok(format::convert(reader, writer, |tensor| {
                if chooser.selects(tensor) { chooser.choose(tensor) } else { Choice::Skip }
            })?)
        })?;
        run.conclude(&report, report.input_len, report.output_len, false)?;
        run.tell_loss(&report, &chooser)
    })
}

pub fn verify(arguments: &Verify, common: &Common) -> Result<(), Failure> {
    let read = common.read_options(&common.context()?)?.with("one_pass", "true")?;
    for_each_input(&arguments.inputs, |input| {
        let mut checksummed = false;
        let (report, run) = Run::new(input, Path::new(""), common).perform(&read, |reader| {
            checksummed = matches!(reader.format(), "ndp" | "npz" | "dl4j");
            Ok(format::verify(reader)?)
        })?;
        if !report.warnings.is_empty() {
            report.warnings.iter().for_each(|warning| console::complain(warning));
            return Err(Failure::data("some files could not be read as tensors"));
        }
        let caveat = if checksummed { "" } else { " (structure only: the format has no checksums)" };
        let (label, tensors) = (printable(&files::input_label(input)), counted(report.tensors.len(), "tensor"));
        run.say(&format!("{label}: ok, {tensors}, {}{caveat}", size(report.input_len)))
    })
}

fn for_each_input(inputs: &[PathBuf], mut work: impl FnMut(&Path) -> Result<(), Failure>) -> Result<(), Failure> {
    failure::for_each(inputs, |input| work(input).map_err(|failure| failure.within(&files::input_label(input))))
}

fn is_lossy(chooser: &Chooser) -> bool {
    chooser.coders().any(|coder| coder.kind() == CodecKind::Lossy)
}

impl Destination {
    fn write_options(&self, context: &Context) -> Result<WriteOptions, Failure> {
        Ok(WriteOptions::new(context)
            .with("overwrite", &self.force.to_string())?
            .with("sync", &(self.synchronous || self.rm).to_string())?)
    }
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
        self,
        options: &ReadOptions,
        task: impl FnOnce(&Reader) -> Result<Report, Failure>,
    ) -> Result<(Report, Self), Failure> {
        let (start, bar) = (Instant::now(), Bar::new(&files::input_label(self.input), self.quiet));
        let report = task(&files::open(self.input, &options.clone().with_progress(bar.observer()))?)?;
        Ok((report, Self { seconds: start.elapsed().as_secs_f64(), ..self }))
    }

    /// Prints the warnings and the closing line. The ratio is `plain` over `packed`.
    fn conclude(&self, report: &Report, plain: u64, packed: u64, verbose: bool) -> Result<(), Failure> {
        report.warnings.iter().for_each(|warning| console::warn(warning));
        if verbose {
            self.say(&info::tensor_table(report.tensors.iter().map(|tensor| &tensor.info)).to_string())?;
        }
        self.say(&format!(
            "{} -> {}: {} -> {}, ratio {:.3}, {}/s",
            printable(&files::input_label(self.input)),
            printable(&files::output_label(self.output)),
            size(report.input_len),
            size(report.output_len),
            plain as f64 / packed.max(1) as f64,
            size((plain.max(packed) as f64 / self.seconds) as u64),
        ))
    }

    fn tell_loss(&self, report: &Report, chooser: &Chooser) -> Result<(), Failure> {
        if is_lossy(chooser) {
            match loss::summary(&report.tensors) {
                Some(summary) => self.say(&summary)?,
                None => console::warn("the lossy codec applied to no tensor, so all were kept exactly"),
            }
            loss::warnings(&report.tensors).iter().for_each(|warning| console::warn(warning));
        }
        Ok(())
    }

    /// Prints a result, aside if the data itself goes to standard output.
    fn say(&self, text: &str) -> Result<(), Failure> {
        match (self.quiet, files::is_stdout(self.output)) {
            (true, _) => {}
            (false, true) => console::print_aside(text),
            (false, false) => console::print(text)?,
        }
        Ok(())
    }
}
