//! How promising a candidate for a base is, and what to say when none would do.

use crate::archive::storage::{BaseTensor, Usage};
use crate::error::{Error, ErrorKind, Remedy, error};

/// How a tensor among the bases compares with the one that is wanted, as far as the indexes tell. The most
/// promising comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Prospect {
    /// It has the key that is wanted.
    Right,
    /// It needs no base, and has to be read.
    Unread,
    /// It has the key, but is itself the same as its base.
    Passed,
    /// It needs a base, and has to be read.
    Far,
    Wrong,
}

/// Why no candidate would do.
#[derive(Default)]
pub(super) struct Refusal {
    /// Whether one had the name and the shape, but other elements.
    pub met_other: bool,
    /// The failure of the most promising one that could not be read.
    failure: Option<(Prospect, Error)>,
}

impl Refusal {
    pub(super) fn note(&mut self, prospect: Prospect, error: Error) {
        let is_loop = error.kind() == ErrorKind::InvalidState;
        if !is_loop && self.failure.as_ref().is_none_or(|(best, _)| prospect < *best) {
            self.failure = Some((prospect, error));
        }
    }

    pub(super) fn into_error(
        self,
        holder: Option<&str>,
        wanted: &BaseTensor,
        name: &str,
        usage: Option<Usage>,
    ) -> Error {
        if let Some((prospect, error)) = self.failure
            && (prospect != Prospect::Far || !self.met_other)
        {
            return error;
        }
        let who = holder.map_or_else(|| "it".to_owned(), |holder| format!("its base {holder:?}"));
        let key = usage.map_or_else(String::new, |usage| format!(" with the key {:016x}", usage.base_key));
        let needs = format!("{who} needs the base {:?}, for the tensor {name:?}{key}", wanted.base);
        let error = if self.met_other {
            error!(InvalidArgument, "{needs}, and the one that was given differs")
        } else {
            error!(NotFound, "{needs}, and no base that was given has that")
        };
        error.with_remedy(Remedy::GiveBase)
    }
}
