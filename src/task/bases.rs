//! What tasks do and say about bases.

use std::collections::HashSet;

use super::report::Report;
use crate::error::{Remedy, Result, error};
use crate::file::{BaseList, Reader};

/// Refuses to remove an input that is one of the bases, or holds one.
pub(super) fn check_removable(reader: &Reader, bases: &BaseList) -> Result<()> {
    if holds_base(reader, bases) {
        let refusal = error!(InvalidArgument, "removing the input would remove a base");
        return Err(refusal.with_remedy(Remedy::ChangeRequest));
    }
    Ok(())
}

/// For a task that has stored its input against `bases`.
pub(super) fn warn_if_input(reader: &Reader, bases: &BaseList, report: &mut Report) {
    if !report.bases.is_empty() && holds_base(reader, bases) {
        let warning = "the input is its own base, or holds it: the archive cannot restore it once it is gone";
        report.warnings.push(warning.to_owned());
    }
}

fn holds_base(reader: &Reader, bases: &BaseList) -> bool {
    let bases: HashSet<_> = bases.ids().collect();
    reader.on_disk().filter_map(|watched| watched.id()).any(|id| bases.contains(&id))
}

/// For a task that was given a base to store its output against.
pub(super) fn warn_if_unused(report: &mut Report) {
    if report.bases.is_empty() {
        report.warnings.push("nothing was found in the base, so the archive does not depend on it".to_owned());
    }
}

/// For a task that has removed its input.
pub(super) fn warn_if_needed(report: &mut Report) {
    let names: Vec<_> = report.bases.iter().map(|base| format!("{:?}", base.name)).collect();
    if !names.is_empty() {
        let names = names.join(", ");
        report.warnings.push(format!("the input is gone, and the archive depends on its base: keep {names}"));
    }
}
