//! One reader and one writer for every format, folders, and telling a file's format.

mod array_bytes;
mod base_list;
mod bases;
mod detect;
mod files;
mod folder;
mod format;
mod graph;
mod links;
mod listing;
mod many;
mod options;
mod pattern;
mod reader;
mod shards;
mod slice;
mod source_file;
mod state;
mod survey;
mod tree;
mod unread;
mod writer;

pub(crate) use base_list::{BaseList, replaces_base};
pub(crate) use files::Files;
pub(crate) use format::Format;
pub use format::{FormatInfo, formats};
pub(crate) use options::flag;
pub use options::{ReadOptions, WriteOptions};
pub(crate) use pattern::Pattern;
pub use reader::{Reader, TensorId};
pub(crate) use shards::Gap;
pub(crate) use source_file::{Scanned, SourceFile};
pub use state::STATE_KEY;
pub use survey::TypeTotal;
pub(crate) use tree::Reach;
pub use writer::Writer;
