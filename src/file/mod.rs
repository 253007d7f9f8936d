//! One reader and one writer for every format, folders, and telling a file's format.

mod array_bytes;
mod detect;
mod files;
mod folder;
mod format;
mod graph;
mod listing;
mod options;
mod reader;
mod source_file;
mod writer;

pub(crate) use format::Format;
pub use format::{FormatInfo, formats};
pub use options::{ReadOptions, WriteOptions};
pub use reader::{Reader, TensorId};
pub(crate) use source_file::SourceFile;
pub use writer::Writer;
