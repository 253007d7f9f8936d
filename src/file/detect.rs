//! Telling a file's format from its content.

use super::format::Format;
use super::source_file::Scanned;
use crate::archive;
use crate::context::Context;
use crate::error::{Error, Result, error};
use crate::foreign::{HANDLERS, Handler, Probe, near_miss};
use crate::io::Source;

/// The bytes that a format gets to recognize itself by.
const HEAD: usize = 64;

pub(super) enum Detected {
    Archive,
    /// A foreign format, and what its scan gave. A pipe has been spooled if the format needs that.
    Foreign(Result<Scanned>),
    /// No format, and why. The source can still be read from its start.
    Unknown(Error, Source),
}

/// Fails only if the file cannot be read. With `one_pass`, a pipe is spooled only for formats that need it.
pub(super) fn detect(source: &Source, given: Option<Format>, one_pass: bool, context: &Context) -> Result<Detected> {
    let spooled_for = |handlers: &[&Handler]| {
        let stays_a_pipe = one_pass && handlers.iter().all(|handler| handler.one_pass);
        if stays_a_pipe { Ok(source.clone()) } else { source.spooled(&context.runtime()) }
    };
    match given {
        Some(Format::Archive) => return Ok(Detected::Archive),
        Some(Format::Foreign(handler)) => {
            return Ok(Detected::Foreign(Scanned::new(handler, &Probe::new(&spooled_for(&[handler])?, context))));
        }
        None => {}
    }
    let head = source.head(HEAD)?;
    if head.is_empty() {
        return Ok(Detected::Unknown(error!(Corrupt, "the file is empty"), source.clone()));
    }
    if archive::sniff(&head) {
        return Ok(Detected::Archive);
    }
    let candidates: Vec<_> = HANDLERS.iter().copied().filter(|handler| (handler.sniff)(&head)).collect();
    // A format that is read in one pass is sure of its first bytes, so no later one is asked.
    let asked = candidates.iter().position(|handler| handler.one_pass).map_or(candidates.len(), |last| last + 1);
    let source = spooled_for(&candidates[..asked])?;
    let probe = Probe::new(&source, context);
    for handler in candidates {
        if (handler.confirm)(&probe)? {
            return Ok(Detected::Foreign(Scanned::new(handler, &probe)));
        }
    }
    Ok(Detected::Unknown(near_miss(&head, &probe), source.clone()))
}
