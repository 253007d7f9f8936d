//! The output is never an input.

use std::collections::HashSet;
use std::fs::Metadata;
use std::path::Path;

use crate::error::{Remedy, Result, error};
use crate::file::{BaseList, Reader, replaces_base};
use crate::io::{FileId, Output};

/// The files that must not be written, and the folders that must not be written into, under whatever name.
#[derive(Debug, Clone, Default)]
pub(super) struct Protected(HashSet<FileId>);

impl Protected {
    /// Adds a file, or a folder and all that can be reached from it. What cannot be read cannot be an input either.
    pub(super) fn add_path(&mut self, path: &Path) {
        for entry in walkdir::WalkDir::new(path).follow_links(true).into_iter().flatten() {
            self.0.extend(entry.path().metadata().ok().and_then(|metadata| FileId::of(&metadata)));
        }
    }

    fn has(&self, metadata: &Metadata) -> bool {
        // A terminal or a socket may well be read and written at once.
        (metadata.is_file() || metadata.is_dir()) && FileId::of(metadata).is_some_and(|id| self.0.contains(&id))
    }
}

/// Refuses the outputs that would change a task's input, or one that the caller protects.
pub(super) struct Guard<'a> {
    input: Protected,
    bases: Protected,
    others: Option<&'a Protected>,
}

impl<'a> Guard<'a> {
    pub(super) fn new(reader: &Reader, others: Option<&'a Protected>) -> Self {
        let input = Protected(reader.on_disk().filter_map(|watched| watched.id()).collect());
        Self { input, bases: Protected(reader.options().bases.ids().collect()), others }
    }

    /// Protects these bases too.
    pub(super) fn with_bases(mut self, bases: &BaseList) -> Self {
        self.bases.0.extend(bases.ids());
        self
    }

    /// Whether a file is part of the input, or of one whose turn has not come yet.
    pub(super) fn is_input(&self, id: FileId) -> bool {
        self.input.0.contains(&id) || self.others.is_some_and(|others| others.0.contains(&id))
    }

    pub(super) fn check(&self, output: &Output) -> Result<()> {
        if let Some(path) = output.as_path() {
            return self.check_path(path);
        }
        match output.redirected_to() {
            Some(metadata) if self.protects(metadata) => Err(refusal("standard output")),
            Some(metadata) if self.bases.has(metadata) => Err(replaces_base("standard output")),
            _ => Ok(()),
        }
    }

    pub(super) fn check_path(&self, path: &Path) -> Result<()> {
        let folder = std::path::absolute(path).ok().and_then(|path| path.parent()?.metadata().ok());
        let harms = path.metadata().ok().iter().chain(&folder).any(|metadata| self.protects(metadata));
        match path.metadata() {
            _ if harms => Err(refusal(&path.display().to_string())),
            Ok(metadata) if self.bases.has(&metadata) => Err(replaces_base(&path.display().to_string())),
            _ => Ok(()),
        }
    }

    fn protects(&self, metadata: &Metadata) -> bool {
        self.input.has(metadata) || self.others.is_some_and(|others| others.has(metadata))
    }
}

fn refusal(output: &str) -> crate::Error {
    error!(InvalidArgument, "writing {} would change the input; choose another output", output.escape_debug())
        .with_remedy(Remedy::ChangeRequest)
}
