//! Zip files as containers: each entry is a source, and entries are written one after another.

mod aligned;
mod ends;
mod entry;
mod read;
mod records;
mod stray;
mod write;

pub(crate) use aligned::{AlignedZipSink, MAX_ALIGNMENT};
pub(crate) use ends::{ends_with_another, first_name, first_stored_start, sniff};
pub(crate) use entry::ZipEntry;
pub(crate) use read::{MOST_READ_TO_SKIP, ZipListing};
pub(crate) use write::ZipSink;
