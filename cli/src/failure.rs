//! Why the command stops, and its exit status.

use std::fmt::Display;
use std::io;

use ndpress::Remedy;

use crate::console;

pub struct Failure {
    status: u8,
    /// `None` if there is nothing more to say.
    message: Option<String>,
}

impl Failure {
    /// Bad data or I/O that has already been reported.
    pub const REPORTED: Self = Self { status: 1, message: None };

    /// Bad data or I/O.
    pub fn data(message: impl Display) -> Self {
        Self { status: 1, message: Some(message.to_string()) }
    }

    pub fn usage(message: impl Display) -> Self {
        Self { status: 2, message: Some(message.to_string()) }
    }

    /// For a subcommand whose status 1 is an answer.
    pub fn into_trouble(self) -> Self {
        Self { status: 2, ..self }
    }

    /// Puts `place: ` before the message, unless it is there already.
    pub fn within(self, place: &str) -> Self {
        let prefixed = |message: String| {
            if message.starts_with(&format!("{place}: ")) { message } else { format!("{place}: {message}") }
        };
        Self { message: self.message.map(prefixed), ..self }
    }

    /// Prints the message, and returns the exit status.
    pub fn report(self) -> u8 {
        if let Some(message) = &self.message {
            console::complain(message);
        }
        self.status
    }
}

/// Runs `work` on each item, also after one has failed, and fails with the highest status.
pub fn for_each<T>(items: &[T], mut work: impl FnMut(&T) -> Result<(), Failure>) -> Result<(), Failure> {
    let mut status = 0;
    for failure in items.iter().filter_map(|item| work(item).err()) {
        status = status.max(failure.status);
        failure.report();
    }
    if status == 0 { Ok(()) } else { Err(Failure { status, message: None }) }
}

impl From<ndpress::Error> for Failure {
    fn from(error: ndpress::Error) -> Self {
        match (error.io_kind(), error.remedy()) {
            (Some(io::ErrorKind::AlreadyExists), _) => Self::data(format!("{error}; --force replaces it")),
            (_, Some(Remedy::Salvage)) => Self::data(format!("{error} (decompress --salvage)")),
            (_, Some(Remedy::GiveBase)) => Self::data(format!("{error} (--base)")),
            (_, Some(Remedy::ChooseTensor)) => Self::data(format!("{error} (--only)")),
            (_, Some(Remedy::NameOutputFormat)) => Self::usage(format!("{error} (--format)")),
            (_, Some(Remedy::ListNames)) => Self::usage(format!("{error}; `ndpress info` lists the names")),
            (_, Some(Remedy::ChangeRequest)) => Self::usage(error),
            (_, Some(Remedy::NameFormat)) => Self::data(format!("{error} (--from binaryserde, --from bytes)")),
            _ => Self::data(error),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        ndpress::Error::from(error).into()
    }
}
