//! A file while its format is told and its tensors are found.

use std::cell::OnceCell;

use crate::context::Context;
use crate::error::{ErrorKind, Result};
use crate::io::Source;
use crate::io::zip::{self, ZipListing};
use crate::tensor::ListingBudget;

/// Shared by the handlers that look at one file, so that a zip file is listed once.
pub(crate) struct Probe<'a> {
    pub source: &'a Source,
    pub context: &'a Context,
    pub budget: ListingBudget,
    zip: OnceCell<Result<ZipListing>>,
}

impl<'a> Probe<'a> {
    pub(crate) fn new(source: &'a Source, context: &'a Context) -> Self {
        Self { source, context, budget: ListingBudget::new(context, source.len()), zip: OnceCell::new() }
    }

    /// The file as a zip file.
    pub(super) fn zip(&self) -> Result<&ZipListing> {
        self.zip.get_or_init(|| ZipListing::read(self.source)).as_ref().map_err(Clone::clone)
    }

    /// Whether it is a zip file that passes `test`. One that cannot be listed is judged by its first entry's name.
    pub(super) fn is_zip_with(
        &self,
        test: impl FnOnce(&ZipListing) -> Result<bool>,
        is_typical: impl FnOnce(&str) -> bool,
    ) -> Result<bool> {
        match self.zip() {
            Ok(listing) => false_unless_io(test(listing)),
            Err(error) if error.kind() == ErrorKind::Io => Err(error),
            Err(_) => Ok(is_typical(&zip::first_name(self.source)?)),
        }
    }
}

/// A file that cannot be parsed is not of the format, but one that cannot be read may well be.
pub(super) fn false_unless_io(answer: Result<bool>) -> Result<bool> {
    match answer {
        Err(error) if error.kind() != ErrorKind::Io => Ok(false),
        answer => answer,
    }
}
