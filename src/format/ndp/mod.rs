//! The `.ndp` archive. `docs/format.md` defines it.

mod append;
mod catalog;
mod decode;
mod encode;
mod grid;
mod index;
mod record;
mod recover;
mod tables;
mod walk;
mod write;

pub(super) use append::open_to_append;
pub(super) use catalog::{Catalog, Description, Form, Member, MemberKind};
pub(super) use decode::{Decoding, Segments};
pub(super) use encode::{Encoded, Encoding, TensorEncoder};
pub(super) use grid::Grid;
pub(super) use index::read_index;
pub(super) use record::{FIRST_RECORD, Record, Sealed, Squeezer, check_file_header, sniff};
pub(super) use recover::recover;
pub(super) use walk::{Event, Walker};
pub(super) use write::ArchiveWriter;

/// The format's name and extension.
pub(super) const NAME: &str = "ndp";
/// The codec of a tensor that names none, and of the bytes between tensors.
pub(super) const DEFAULT_CODEC: &str = "EXACT";
