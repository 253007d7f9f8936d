//! The `.ndp` archive. `docs/format.md` defines it.

mod admit;
mod append;
mod assemble;
mod base;
mod bytes_coder;
mod catalog;
mod decode;
mod encode;
mod feed;
mod fetch;
mod header;
mod index;
mod member;
mod pack;
mod pending;
mod reader;
mod rebase;
mod record;
mod recorder;
mod recover;
mod reference;
mod repeat;
mod replay;
mod restore;
mod segments;
mod sink;
mod source;
mod storage;
mod tables;
mod undo;
mod walk;
mod walked;
mod write;

pub(crate) use base::{
    BaseFile, Bases, Content, ForeignBase, HEAD_COUNT, MIN_DUPLICATE_BYTES, MIN_RELATED_BYTES, Role, Sample,
    key_within_step, natural_order, relation_key,
};
pub(crate) use catalog::{Catalog, ListedMember};
pub(crate) use header::Form;
pub(crate) use member::{Member, MemberKind};
pub(crate) use pack::{Packer, Position};
pub(crate) use reader::Archive;
pub(crate) use record::{NAME, sniff};
pub(crate) use replay::Step;
pub(crate) use restore::RestoredFile;
pub(crate) use sink::ArchiveSink;
