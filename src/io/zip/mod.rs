//! Zip files as containers: each entry is a source, and entries are written one after another.

mod entry;
mod read;
mod stray;
mod write;

pub(crate) use entry::ZipEntry;
pub(crate) use read::{ZipListing, sniff};
pub(crate) use write::ZipSink;
