//! Bytes: where they come from and go to, and zip containers. Nothing here knows a tensor.

mod attributes;
mod checksummed;
mod claim;
mod device;
mod input;
mod output;
mod owned_file;
mod piece;
mod pipe;
mod positioned;
mod provider;
mod sink;
mod source;
mod staged_file;
mod staged_folder;
mod staging;
mod system;
mod watch;
pub(crate) mod zip;

pub(crate) use attributes::Attributes;
pub(crate) use checksummed::Checksummed;
pub(crate) use claim::{HeldFile, is_being_written};
pub use input::Input;
pub(crate) use input::Origin;
pub use output::Output;
pub(crate) use owned_file::OwnedFile;
pub(crate) use piece::{PIECE, Piece, PiecePool};
pub(crate) use sink::{Sink, SinkOptions};
pub(crate) use source::{Cursor, Source};
pub(crate) use staged_folder::StagedFolder;
pub use staging::abandon_outputs;
pub(crate) use watch::{FileId, Watched, link_count};
