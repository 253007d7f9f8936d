//! What outputs need of the operating system, beyond what the standard library has on all of them.

#[cfg(not(unix))]
mod other;
#[cfg(unix)]
mod unix;

use std::io::{self, ErrorKind};

#[cfg(not(unix))]
pub(super) use other::*;
#[cfg(unix)]
pub(super) use unix::*;

/// Passes over the failure of a call that the file system does not have, or does not allow us.
pub(super) fn unless_unsupported(outcome: io::Result<()>) -> io::Result<()> {
    match outcome.as_ref().map_err(io::Error::kind) {
        Err(ErrorKind::Unsupported | ErrorKind::InvalidInput | ErrorKind::PermissionDenied) => Ok(()),
        _ => outcome,
    }
}
