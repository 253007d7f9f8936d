//! Where bytes come from and go to: paths, memory and callbacks.

mod chunk;
mod pipe;
mod sink;
mod source;
mod staging;

pub(super) use chunk::{Chunk, Chunks, PIECE};
pub use sink::Output;
pub(super) use sink::Sink;
pub use source::Input;
pub(super) use source::{Cursor, Origin, Provider, Source, Stream};
pub use staging::abandon_outputs;
pub(super) use staging::{Staged, sync_folder};

use std::path::Path;

use crate::error::Error;

/// Makes an error that names a path.
pub(super) fn at_path<E: Into<Error>>(path: &Path) -> impl FnOnce(E) -> Error {
    move |error| error.into().within(path.display().to_string().escape_debug())
}
