//! Opening: what an input is, and the reader that it gets.

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use super::{Backing, Reader};
use crate::archive::Archive;
use crate::error::{ErrorKind, Remedy, Result, at_path, error};
use crate::file::detect::{Detected, detect};
use crate::file::files::Files;
use crate::file::folder;
use crate::file::links::Links;
use crate::file::listing::Listing;
use crate::file::options::ReadOptions;
use crate::file::source_file::{Scanned, SourceFile};
use crate::file::unread::Unread;
use crate::io::{Input, Origin, Source, Watched, is_being_written};
use crate::tensor::{SliceCache, Workspace};

impl Reader {
    /// Opens a file or a folder with the default options.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::with_options(Input::path(path), &ReadOptions::default())
    }

    /// Opens any input.
    pub fn with_options(input: Input, options: &ReadOptions) -> Result<Self> {
        match input.0 {
            Origin::Source(source) => Self::of_source(&source, "", options),
            Origin::Remote(file) => {
                Self::of_source(&Source::from_remote(file, &options.context.runtime()), "", options)
            }
            Origin::Path(path) if path.is_dir() => {
                let mut warnings = Vec::new();
                let files = folder::scan(&path, options, &mut warnings)?;
                Ok(Self { warnings, ..Self::of_files(files, options) })
            }
            Origin::Path(path) => Self::of_file(&path, options).map_err(at_path(&path)),
            Origin::Stdin(source, watched) => {
                Ok(Self { watched: watched.map(Arc::from), ..Self::of_source(&source, "", options)? })
            }
        }
    }

    /// The same archive with random access, if it is a pipe of which only the start has been read.
    pub(crate) fn spooled(&self, archive: &Archive) -> Result<Self> {
        Self::of_archive(archive.source().spooled(&self.options.context.runtime())?, &self.options)
    }

    fn of_file(path: &Path, options: &ReadOptions) -> Result<Self> {
        let file = File::open(path)?;
        let watched = Watched::open(&file, Some(path))?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let reader =
            Self::of_source(&Source::from_file(file)?, &name, options).map_err(|error| match error.kind() {
                ErrorKind::Corrupt | ErrorKind::Io if is_being_written(path, watched.metadata()) => being_written(),
                _ => error,
            })?;
        Ok(Self { watched: Some(Arc::new(watched)), ..reader })
    }

    /// `name` is the file's, if it has one.
    fn of_source(source: &Source, name: &str, options: &ReadOptions) -> Result<Self> {
        let one_pass = options.one_pass && !options.salvage;
        let takes_any = options.any_file && options.format.is_none();
        match detect(source, options.format, one_pass, &options.context)? {
            Detected::Archive if one_pass => Self::of_archive(source.clone(), options),
            Detected::Archive => Self::of_archive(source.spooled(&options.context.runtime())?, options),
            Detected::Foreign(file) if takes_any => Ok(Self::of_scanned(file.or_bytes(&options.context)?, options)),
            Detected::Foreign(file) => Ok(Self::of_scanned(file, options)),
            Detected::Unread(file) if takes_any && !file.is_faulty(name) => {
                let (file, doubt) = file.into_bytes(name, &options.context)?;
                let warnings = doubt.iter().map(|doubt| format!("the file is kept as plain bytes: {doubt}")).collect();
                Ok(Self { warnings, ..Self::of_scanned(file, options) })
            }
            // The damage may be in the magic number.
            Detected::Unread(Unread { error, source, handler: None })
                if options.salvage && error.kind() == ErrorKind::Unsupported =>
            {
                let salvaged = Self::of_archive(source.spooled(&options.context.runtime())?, options);
                match salvaged {
                    Err(failure) if !matches!(failure.kind(), ErrorKind::Corrupt | ErrorKind::Unsupported) => {
                        Err(failure)
                    }
                    _ => salvaged.ok().filter(|reader| !reader.tensors().is_empty()).ok_or(error),
                }
            }
            Detected::Unread(file) => Err(file.error),
        }
    }

    fn of_scanned(file: Scanned, options: &ReadOptions) -> Self {
        file.source.stop_keeping();
        Self::of_files(Files::new(vec![SourceFile::new(String::new(), Some(file))]), options)
    }

    fn of_files(files: Files, options: &ReadOptions) -> Self {
        Self::new(Backing::Files(Arc::new(files)), Workspace::new(&options.context), options)
    }

    fn of_archive(source: Source, options: &ReadOptions) -> Result<Self> {
        let workspace = Workspace::new(&options.context);
        let (archive, damage) = if options.salvage {
            Archive::salvage(source, &workspace)?
        } else {
            (Archive::open(source, &workspace)?, Vec::new())
        };
        let archive = Box::new(archive.with_bases(options.bases.for_reading()));
        Ok(Self { damage, ..Self::new(Backing::Archive(archive), workspace, options) })
    }

    fn new(backing: Backing, workspace: Workspace, options: &ReadOptions) -> Self {
        let (tensors, members) = match &backing {
            Backing::Files(files) => (files.tensors(), files.members()),
            Backing::Archive(archive) => (archive.tensors(), archive.members()),
        };
        let mut reader = Self {
            options: options.clone(),
            workspace,
            backing,
            watched: None,
            listing: Listing::new(tensors, &members),
            links: Links::new(&members),
            members,
            damage: Vec::new(),
            warnings: Vec::new(),
            next: 0,
            slice_cache: Box::new(SliceCache::new()),
        };
        // An index that cannot be read decides nothing. The tasks that need it say what is wrong.
        if reader.listing.has_shared_names()
            && let Ok(shards) = reader.shards()
        {
            reader.listing.make_secondary(shards.superseded);
        }
        reader
    }
}

fn being_written() -> crate::Error {
    error!(
        InvalidState,
        "another writer is still appending to the file; try again when it has finished, or read what it has flushed \
         with salvage"
    )
    .with_remedy(Remedy::Salvage)
}
