//! A file that is not read as tensors: whether it is damaged, doubtful or simply of another kind.

use std::path::Path;

use super::format::Format;
use super::source_file::Scanned;
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::foreign::{Handler, is_lfs_pointer, is_pickle};
use crate::io::Source;

pub(super) struct Unread {
    /// Why it is not read.
    pub error: Error,
    /// It can still be read from its start.
    pub source: Source,
    /// The format that it was taken for.
    pub handler: Option<&'static Handler>,
}

impl Unread {
    /// Whether it is plainly a tensor file that is damaged, past a limit or not there at all.
    pub(super) fn is_faulty(&self, name: &str) -> bool {
        let is_faulty = self.error.kind() != ErrorKind::Unsupported && (self.has_signature() || self.is_promised(name));
        is_faulty || self.error.kind() == ErrorKind::Io || is_lfs_pointer(&self.source)
    }

    /// The file as plain bytes, with a doubt if it seems meant to be more.
    pub(super) fn into_bytes(self, name: &str, context: &Context) -> Result<(Scanned, Option<Error>)> {
        if self.error.kind() == ErrorKind::Io {
            return Err(self.error);
        }
        // A zip file that is cut has lost the list that would tell what it is.
        let is_cut =
            self.handler.is_none() && self.error.kind() == ErrorKind::Corrupt && !self.source.head(1)?.is_empty();
        let is_doubtful = is_cut || self.has_signature() || self.is_promised(name) || is_lfs_pointer(&self.source);
        Ok((Scanned::of_bytes(&self.source, context)?, is_doubtful.then_some(self.error)))
    }

    fn has_signature(&self) -> bool {
        self.handler.is_some_and(|handler| handler.has_signature)
    }

    /// Whether its name is that of a tensor file. Hidden files borrow those: `._x.npy` on macOS,
    /// `.no_exist/x.safetensors` in a Hugging Face cache. So do plain pickles.
    fn is_promised(&self, name: &str) -> bool {
        let is_hidden = name.split('/').any(|part| part.starts_with('.'));
        !is_hidden && Format::promised_by(Path::new(name)).is_some() && !is_pickle(&self.source)
    }
}
