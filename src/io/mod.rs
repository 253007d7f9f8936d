//! Bytes: where they come from and go to, and zip containers. Nothing here knows a tensor.

mod checksummed;
mod input;
mod output;
mod piece;
mod pipe;
mod positioned;
mod provider;
mod sink;
mod source;
mod staging;
pub(crate) mod zip;

pub(crate) use checksummed::Checksummed;
pub use input::Input;
pub(crate) use input::Origin;
pub use output::Output;
pub(crate) use piece::{PIECE, Piece, PiecePool};
pub(crate) use sink::{Sink, SinkOptions};
pub(crate) use source::{Cursor, Source};
pub use staging::abandon_outputs;
pub(crate) use staging::{Staged, sync_folder};
