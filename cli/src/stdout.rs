//! Results, on standard output.

use std::io::{self, Write};

use crate::failure::Failure;

/// Prints a result. Escape what comes from a file with [`printable`](crate::console::printable) first.
pub fn print(text: impl std::fmt::Display) -> Result<(), Failure> {
    writeln!(io::stdout().lock(), "{text}").map_err(|error| match error.kind() {
        // Whoever reads has seen enough, as `head` does.
        io::ErrorKind::BrokenPipe => Failure::REPORTED,
        _ => Failure::data(format!("standard output: {error}")),
    })
}
