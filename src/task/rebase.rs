//! Rewrites an archive to stand alone, or on another base.

use super::bases;
use super::guard::Guard;
use super::inherit;
use super::report::{Report, TensorReport};
use super::settings::Task;
use crate::archive::Role;
use crate::error::{Remedy, Result, error};
use crate::file::{Format, WriteOptions, Writer};
use crate::io::{Input, Output};

impl Task {
    /// Writes an archive that restores the same as the input, and needs no base but those of the option `onto`. It is
    /// the same base to other archives as the input is.
    ///
    /// Nothing is rounded again, so a lossy tensor that was a difference may grow.
    pub fn rebase(&self, input: Input, output: Output) -> Result<Report> {
        if self.read.context.runtime().is_compatible() {
            let refusal =
                error!(Unsupported, "rebasing copies payloads that release 0.1 may not read, and compatible is 0.1");
            return Err(refusal.with_remedy(Remedy::ChangeRequest));
        }
        let reader = self.open(input, false)?;
        let indexed = reader.archive().and_then(|archive| Some((archive, archive.catalog()?)));
        let not_archive = || error!(Unsupported, "this is not an ndpress archive, but {}", reader.format());
        let (archive, catalog) = indexed.ok_or_else(not_archive)?;
        let guard = Guard::new(&reader, Some(&self.protected)).with_bases(&self.onto);
        guard.check(&output)?;
        let mut bases = self.onto.without(|id| guard.is_input(id));
        // The new base may itself be stored against one of the old.
        if !bases.is_empty() {
            bases.add_links(&self.read.bases.without(|id| guard.is_input(id)));
        }
        // Once the output has taken the input's place, archives that need each other are lost.
        let dependents = bases.take_dependents(archive);
        if let Some(dependent) = dependents.iter().find(|file| file.role == Role::Given) {
            let refusal =
                error!(InvalidArgument, "the new base {:?} is itself stored against the input", dependent.name);
            return Err(refusal.with_remedy(Remedy::ChangeRequest));
        }
        // The old archive and its bases are likely to be deleted next.
        let options = WriteOptions { format: Some(Format::Archive), bases, sync: true, ..self.write.clone() };
        let mut writer = Writer::with_options(output.inheriting(inherit::from_archive(&reader)), &options)?;
        let lens = catalog.tensors.iter().map(|tensor| tensor.header.info.byte_len as u64);
        let meter = reader.meter(lens.fold(0, u64::saturating_add));
        let sink = writer.archive().ok_or_else(|| error!(Internal, "the output is no archive"))?;
        let written = reader.if_untouched(sink.pack_rebased(archive, catalog, &meter))?;
        let mut report = Report {
            input_len: reader.input_len().unwrap_or(0),
            input_format: reader.format(),
            tensors: written.into_iter().map(|written| TensorReport::unchanged(written.info)).collect(),
            ..Report::on_written(writer.catalog())
        };
        (report.output_len, report.output) = writer.complete()?;
        if self.given.contains("onto") {
            bases::warn_if_unused(&mut report);
            bases::warn_if_input(&reader, &self.onto.without(|id| guard.is_input(id)), &mut report);
        }
        self.warn_of_idle_options(&reader, &["onto"], &mut report);
        Ok(report)
    }
}
