//! Telling a file's format from its content.

use super::format::Format;
use super::source_file::Scanned;
use super::unread::Unread;
use crate::archive;
use crate::context::Context;
use crate::error::{Result, error};
use crate::foreign::{HANDLERS, Handler, Probe, near_miss};
use crate::io::Source;

/// The bytes that a format gets to recognize itself by.
const HEAD: usize = 64;

pub(super) enum Detected {
    Archive,
    /// A pipe has been spooled if the format needs that.
    Foreign(Scanned),
    Unread(Unread),
}

/// Fails only if the file cannot be read. With `one_pass`, a pipe is spooled only for formats that need it.
pub(super) fn detect(source: &Source, given: Option<Format>, one_pass: bool, context: &Context) -> Result<Detected> {
    let spooled_for = |handlers: &[&Handler]| {
        let stays_a_pipe = one_pass && handlers.iter().all(|handler| handler.one_pass);
        if stays_a_pipe { Ok(source.clone()) } else { source.spooled(&context.runtime()) }
    };
    match given {
        Some(Format::Archive) => return Ok(Detected::Archive),
        Some(Format::Foreign(handler)) => return Ok(scan(handler, &Probe::new(&spooled_for(&[handler])?, context))),
        None => {}
    }
    let head = source.head(HEAD)?;
    if head.is_empty() {
        return Ok(Detected::Unread(Unread {
            error: error!(Corrupt, "the file is empty"),
            source: source.clone(),
            handler: None,
        }));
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
            return Ok(scan(handler, &probe));
        }
    }
    Ok(Detected::Unread(Unread { error: near_miss(&head, &probe), source: source.clone(), handler: None }))
}

fn scan(handler: &'static Handler, probe: &Probe<'_>) -> Detected {
    match Scanned::new(handler, probe) {
        Ok(scanned) => Detected::Foreign(scanned),
        Err(error) => Detected::Unread(Unread { error, source: probe.source.clone(), handler: Some(handler) }),
    }
}
