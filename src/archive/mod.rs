//! The `.ndp` archive. `docs/format.md` defines it.

mod admit;
mod append;
mod bytes_coder;
mod catalog;
mod decode;
mod encode;
mod feed;
mod header;
mod index;
mod member;
mod pack;
mod reader;
mod record;
mod recover;
mod replay;
mod restore;
mod segments;
mod sink;
mod source;
mod tables;
mod undo;
mod walk;
mod write;

pub(crate) use catalog::{Catalog, ListedMember};
pub(crate) use header::Form;
pub(crate) use member::{Member, MemberKind};
pub(crate) use pack::Packer;
pub(crate) use reader::Archive;
pub(crate) use record::{NAME, sniff};
pub(crate) use replay::Step;
pub(crate) use restore::RestoredFile;
pub(crate) use sink::ArchiveSink;
