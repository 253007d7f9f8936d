//! Runs a task from its input to its output: opening both, the safeguards, and the warnings about options.

use std::path::Path;

use super::compare::check_restores;
use super::compress::compress_chosen;
use super::convert::{Chosen, convert_chosen, secondary_warning};
use super::decompress::restore;
use super::diff::{Diff, diff};
use super::extract::extract;
use super::file_plan::is_inflated;
use super::guard::Guard;
use super::remove::remove_input;
use super::report::Report;
use super::rules::Verdict;
use super::settings::Task;
use super::wording::some_of;
use super::{bases, incomplete, inherit, retype, salvage, sharing, verify};
use crate::error::{Error, Remedy, Result, at_path, ensure, error};
use crate::file::{BaseList, Format, FormatInfo, Pattern, ReadOptions, Reader, WriteOptions, Writer, formats};
use crate::foreign::BYTES;
use crate::io::{Input, Output};

/// The options that every task with an output uses.
const ALWAYS: [&str; 4] = ["base", "from", "overwrite", "sync"];

impl Task {
    /// Stores a file or a folder in an archive, as [`compress`](crate::format::compress) does.
    pub fn compress(&self, input: Input, output: Output) -> Result<Report> {
        self.check_removal(&input, &output)?;
        if self.remove_input && self.rules.is_lossy() {
            return Err(refused(
                "removing the input would remove the only exact copy; look at what a lossy codec lost first",
            ));
        }
        let between_paths = input.as_path().is_some() && output.is_on_disk();
        let reader = Reader::with_options(input, &ReadOptions { one_pass: true, any_file: true, ..self.read.clone() })?;
        let guard = Guard::new(&reader, Some(&self.protected));
        guard.check(&output)?;
        let bases = self.read.bases.for_storing(|id| guard.is_input(id), self.rules.is_lossy());
        if self.remove_input {
            bases::check_removable(&reader, &bases)?;
        }
        // Where nothing is to be found, the archive is the one that any other output gets.
        let deduplicate = match (self.deduplicate, reader.files().filter(|_| between_paths)) {
            (None, Some(files)) => reader.if_untouched(sharing::may_repeat_itself(files))?,
            (wish, _) => wish == Some(true),
        };
        let mut warnings = Vec::new();
        let choices: Vec<_> = self.rules.judge(&reader, false, &mut warnings)?.iter().map(Verdict::choice).collect();
        let path = output.as_path().map(Path::to_owned);
        let options = WriteOptions { format: Some(Format::Archive), bases, deduplicate, ..self.write_options() };
        let writer = Writer::with_options(output.inheriting(inherit::for_archive(&reader)), &options)?;
        let mut report = compress_chosen(&reader, writer, &choices)?;
        report.warnings.extend(warnings);
        report.warnings.extend(misnamed(path.as_deref(), Format::Archive));
        if self.given.contains("base") {
            bases::warn_if_unused(&mut report);
            bases::warn_if_input(&reader, &options.bases, &mut report);
        }
        let mut used = vec!["codec", "rule", "exclude", "remove_input", "deduplicate"];
        used.extend(self.rules.has_codec().then_some(["only", "min_rank"]).into_iter().flatten());
        self.warn_of_idle_options(&reader, &used, &mut report);
        if let Some(path) = path.filter(|_| self.remove_input) {
            self.remove_compressed(&reader, &path, &options.bases, &mut report)?;
        }
        Ok(report)
    }

    /// Restores what an archive was made from, as [`decompress`](crate::format::decompress) does.
    pub fn decompress(&self, input: Input, output: Output) -> Result<Report> {
        self.check_removal(&input, &output)?;
        let only: Vec<_> = self.rules.only().map(Pattern::for_paths).collect();
        if self.remove_input && !only.is_empty() {
            return Err(refused("the archive cannot be removed when only some of its files are taken out"));
        }
        let reader = self.open(input, only.is_empty())?;
        let guard = Guard::new(&reader, Some(&self.protected));
        guard.check(&output)?;
        let mut dependent = None;
        if self.remove_input {
            let mut others = self.read.bases.without(|id| guard.is_input(id));
            bases::check_removable(&reader, &others)?;
            dependent = reader.archive().and_then(|archive| others.take_dependents(archive).into_iter().next());
        }
        let source = reader.members().first().filter(|member| member.path.is_empty());
        let source = source.and_then(|member| Format::named(member.format.as_deref()?).ok());
        let wanted = self.write.format.or_else(|| output.as_path().and_then(Format::promised_by));
        let output = output.inheriting(inherit::from_archive(&reader));
        let mut report = if only.is_empty() {
            restore(&reader, output, &self.write_options(), &guard)?
        } else {
            extract(&reader, &only, output, &self.write_options(), &guard)?
        };
        if let (Some(source), Some(wanted)) = (source.map(Format::name), wanted.map(Format::name))
            && source != wanted
            && source != BYTES.name
            && report.damage.is_empty()
        {
            report
                .warnings
                .push(format!("the source file is restored as it was, as {source}; convert writes {wanted}"));
        }
        let mut used = vec!["only", "salvage", "remove_input", "deflate", "era"];
        used.extend(reader.members().iter().all(|member| member.path.is_empty()).then_some("format"));
        self.warn_of_idle_options(&reader, &used, &mut report);
        if self.remove_input && report.left_out {
            report.warnings.push("the archive is kept, since the output does not hold all of it".to_owned());
        } else if let Some(dependent) = dependent {
            report.warnings.push(format!("the archive is kept, since it is a base of {:?}", dependent.name));
        } else if self.remove_input {
            report.warnings.extend(remove_input(&reader)?);
            report.removed_input = true;
        }
        Ok(report)
    }

    /// Writes the input's tensors in another format, as [`convert`](crate::format::convert) does.
    pub fn convert(&self, input: Input, output: Output) -> Result<Report> {
        let path = output.as_path().map(Path::to_owned);
        let format = self.write.format.or_else(|| path.as_deref().and_then(Format::of_extension));
        let format = format.ok_or_else(no_output_format)?;
        let reader = self.open(input, false)?;
        let guard = Guard::new(&reader, Some(&self.protected));
        guard.check(&output)?;
        let mut damage = incomplete::check(&reader, &self.rules, self.read.salvage)?;
        let mut warnings = Vec::new();
        let mut chosen = self.choose(&reader, &mut warnings)?;
        let deduplicate = self.deduplicate == Some(true);
        let mut options = WriteOptions { format: Some(format), deduplicate, ..self.write.clone() };
        let is_against_base =
            self.given.contains("base") && matches!(format, Format::Archive) && reader.bases().is_empty();
        if is_against_base {
            options.bases = self.read.bases.for_storing(|id| guard.is_input(id), self.rules.is_lossy());
        }
        let mut writer = Writer::with_options(output.inheriting(inherit::for_conversion(&reader)), &options)?;
        let as_request = |error: Error| error.with_remedy(Remedy::ChangeRequest);
        writer.set_tile(self.tile.as_deref()).map_err(as_request)?;
        self.rules.codecs().try_for_each(|codec| writer.set_codec(Some(codec))).map_err(as_request)?;
        if self.read.salvage {
            damage.extend(salvage::keep_sound(&reader, &mut chosen)?);
        }
        let mut report = convert_chosen(&reader, writer, &chosen)?;
        report.damage = damage;
        report.warnings.extend(warnings);
        report.warnings.extend(misnamed(path.as_deref(), format));
        if is_against_base {
            bases::warn_if_unused(&mut report);
            bases::warn_if_input(&reader, &options.bases, &mut report);
        }
        let mut used = vec!["codec", "rule", "only", "exclude", "format", "salvage"];
        used.extend(matches!(format, Format::Archive).then_some("deduplicate"));
        used.extend(if let Format::Foreign(handler) = format { handler.writer_options } else { &[] });
        used.extend((self.rules.has_codec() || self.dtype.is_some()).then_some("min_rank"));
        used.extend(report.tensors.iter().any(|tensor| Some(tensor.info.dtype) == self.dtype).then_some("dtype"));
        let rank = self.tile.as_ref().map(Vec::len);
        used.extend(report.tensors.iter().any(|tensor| Some(tensor.info.shape.len()) == rank).then_some("tile"));
        self.warn_of_idle_options(&reader, &used, &mut report);
        Ok(report)
    }

    /// Compares the tensors of two inputs, as [`diff`](crate::format::diff) does.
    pub fn diff(&self, first: Input, second: Input) -> Result<Diff> {
        diff(&self.open(first, false)?, &self.open(second, false)?)
    }

    /// Checks the input, as [`verify`](crate::format::verify) does. A folder also fails for a file that seems meant to
    /// hold tensors, but cannot be read.
    pub fn verify(&self, input: Input) -> Result<Report> {
        let reader = self.open(input, true)?;
        let unread = reader.warnings();
        ensure!(unread.is_empty(), Corrupt, "some files could not be read as tensors: {}", some_of(unread, "; "));
        verify::verify(&reader)
    }

    pub(super) fn open(&self, input: Input, one_pass: bool) -> Result<Reader> {
        Reader::with_options(input, &ReadOptions { one_pass, ..self.read.clone() })
    }

    fn write_options(&self) -> WriteOptions {
        WriteOptions { sync: self.write.sync || self.remove_input, ..self.write.clone() }
    }

    /// The tensors that `convert` writes.
    fn choose(&self, reader: &Reader, warnings: &mut Vec<String>) -> Result<Vec<Chosen>> {
        // Tensors that keep their codec keep their segments too, so tiles need one to be named.
        let for_tiles = self.tile.as_ref().map(|_| self.read.context.recorded_codec("EXACT", true)).transpose()?;
        let verdicts = self.rules.judge(reader, self.dtype.is_some(), warnings)?;
        if self.rules.only().next().is_none() {
            let left_out = (0..verdicts.len()).filter(|&index| !verdicts[index].selected);
            warnings.extend(secondary_warning(reader, left_out));
        }
        let chosen = |(index, verdict): (usize, Verdict)| {
            let applies = |&dtype: &_| verdict.roundable && retype::applies(reader.tensors()[index].dtype, dtype);
            Chosen { index, dtype: self.dtype.filter(applies), codec: verdict.codec.or_else(|| for_tiles.clone()) }
        };
        Ok(verdicts.into_iter().enumerate().filter(|(_, verdict)| verdict.selected).map(chosen).collect())
    }

    fn check_removal(&self, input: &Input, output: &Output) -> Result<()> {
        let is_stream = |path: &Path| path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir());
        if self.remove_input && !(input.as_path().is_some_and(|path| !is_stream(path)) && output.is_on_disk()) {
            return Err(refused("removing the input needs files or folders, both as input and as output"));
        }
        Ok(())
    }

    /// Reads the archive back from its place, and removes the input if it restores that.
    fn remove_compressed(&self, reader: &Reader, archive: &Path, bases: &BaseList, report: &mut Report) -> Result<()> {
        let bases = bases.clone();
        let options =
            ReadOptions { format: None, one_pass: false, salvage: false, observer: None, bases, ..self.read.clone() };
        let written = Reader::with_options(Input::path(archive), &options);
        let checked = written.and_then(|written| written.if_untouched(check_restores(&written, reader)));
        reader.if_untouched(checked.map_err(at_path(archive))).map_err(|error| error.within("the input is kept"))?;
        if reader.files().is_some_and(|files| files.scanned().any(is_inflated)) {
            report.warnings.push(
                "a zip file with deflated entries comes back with the same entries, but not byte for byte".to_owned(),
            );
        }
        report.warnings.extend(remove_input(reader)?);
        report.removed_input = true;
        bases::warn_if_needed(report);
        Ok(())
    }

    pub(super) fn warn_of_idle_options(&self, reader: &Reader, used: &[&str], report: &mut Report) {
        let is_idle = |key: &&String| !used.contains(&key.as_str()) && !ALWAYS.contains(&key.as_str());
        for key in self.given.iter().filter(is_idle) {
            report.warnings.push(format!("the option {key} has no effect here"));
        }
        match reader.files().filter(|files| files.single().is_none()) {
            Some(folder) => {
                let unmatched = folder.unused_excludes.iter();
                report
                    .warnings
                    .extend(unmatched.map(|glob| format!("nothing matches {glob:?}, so excluding it has no effect")));
            }
            None if self.given.contains("exclude") && used.contains(&"exclude") => {
                report.warnings.push("the option exclude has no effect here: the input is no folder".to_owned());
            }
            None => {}
        }
        if self.rules.is_lossy() && used.contains(&"codec") && !report.tensors.iter().any(|tensor| tensor.rounded) {
            report.warnings.push("the lossy codec applied to no tensor, so all were kept exactly".to_owned());
        }
    }
}

fn refused(why: &str) -> Error {
    error!(InvalidArgument, "{why}").with_remedy(Remedy::ChangeRequest)
}

fn no_output_format() -> Error {
    let writable = formats().into_iter().filter(|format| format.writable);
    let known: Vec<_> =
        writable.flat_map(|format| format.extensions).map(|extension| format!(".{extension}")).collect();
    error!(
        InvalidArgument,
        "the output's format is not known: name it, or use one of the extensions {}",
        known.join(" ")
    )
    .with_remedy(Remedy::NameOutputFormat)
}

/// Warns of an output whose extension belongs to another format.
fn misnamed(path: Option<&Path>, format: Format) -> Option<String> {
    let path = path?;
    let promised = Format::promised_by(path)?.name();
    let is = if matches!(format, Format::Archive) { "an ndpress archive" } else { format.name() };
    let is_writable = FormatInfo::named(promised).is_ok_and(|promised| promised.writable);
    let hint = if is_writable { format!("; convert writes {promised}") } else { String::new() };
    (promised != format.name()).then(|| format!("{} is {is}, despite its name{hint}", path.display()))
}
