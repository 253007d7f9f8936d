//! The formats by name and by extension.

use std::path::Path;

use crate::archive;
use crate::error::{Result, error};
use crate::foreign::{HANDLERS, Handler, handler_named};

/// A file format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct FormatInfo {
    /// The value of the option `format`.
    pub name: &'static str,
    /// The extensions of its files. If it is writable, they choose it for an output.
    pub extensions: &'static [&'static str],
    /// Whether ndpress writes it, as well as reads it.
    pub writable: bool,
    /// Whether its files have checksums, so that [`verify`](crate::format::verify) can find damage in the data.
    pub checksummed: bool,
}

/// Every file format.
pub fn formats() -> Vec<FormatInfo> {
    Format::all().map(Format::info).collect()
}

impl FormatInfo {
    /// The format of that name, in any case.
    pub fn named(name: &str) -> Result<Self> {
        Format::named(name).map(Format::info)
    }

    /// The format that people expect of a file with this path's extension. Files of all kinds end in `.bin`.
    pub fn promised_by(path: impl AsRef<Path>) -> Option<Self> {
        Format::promised_by(path.as_ref()).map(Format::info)
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Archive,
    Foreign(&'static Handler),
}

impl Format {
    fn all() -> impl Iterator<Item = Self> {
        [Self::Archive].into_iter().chain(HANDLERS.iter().map(|handler| Self::Foreign(handler)))
    }

    pub(crate) fn named(name: &str) -> Result<Self> {
        if name.eq_ignore_ascii_case(archive::NAME) {
            return Ok(Self::Archive);
        }
        handler_named(name).map(Self::Foreign).ok_or_else(|| {
            let known: Vec<_> = Self::all().map(Self::name).collect();
            error!(NotFound, "unknown format {name:?}; the formats are {}", known.join(", "))
        })
    }

    pub(crate) fn of_extension(path: &Path) -> Option<Self> {
        Self::with_extension(&extension(path)?).filter(|format| format.info().writable)
    }

    fn with_extension(extension: &str) -> Option<Self> {
        Self::all().find(|format| format.info().extensions.contains(&extension))
    }

    pub(crate) fn promised_by(path: &Path) -> Option<Self> {
        let extension = extension(path)?;
        Self::with_extension(&extension).filter(|format| match format {
            Self::Archive => true,
            Self::Foreign(handler) => !handler.vague_extensions.contains(&extension.as_str()),
        })
    }

    pub(crate) fn name(self) -> &'static str {
        self.info().name
    }

    fn info(self) -> FormatInfo {
        match self {
            Self::Archive => {
                FormatInfo { name: archive::NAME, extensions: &[archive::NAME], writable: true, checksummed: true }
            }
            Self::Foreign(handler) => FormatInfo {
                name: handler.name,
                extensions: handler.extensions,
                writable: handler.encoder.is_some(),
                checksummed: handler.checksummed,
            },
        }
    }
}

fn extension(path: &Path) -> Option<String> {
    Some(path.extension()?.to_str()?.to_ascii_lowercase())
}
