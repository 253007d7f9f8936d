//! Rebuilds one source file from the steps of a replay.

use super::member::{Member, MemberKind};
use crate::error::{Result, error};
use crate::io::Sink;
use crate::io::zip::{AlignedZipSink, ZipEntry, ZipSink};

pub(crate) enum RestoredFile {
    Plain(Box<Sink>),
    Zip(Box<ZipSink>),
    AlignedZip(Box<AlignedZipSink>),
}

impl RestoredFile {
    pub(crate) fn new(member: &Member, sink: Sink) -> Result<Self> {
        Ok(match (member.kind, member.zip_alignment) {
            (MemberKind::Zip, Some(alignment)) => {
                Self::AlignedZip(Box::new(AlignedZipSink::new(sink, alignment, &member.comment)?))
            }
            (MemberKind::Zip, None) => Self::Zip(Box::new(ZipSink::new(sink, &member.comment)?)),
            _ => Self::Plain(Box::new(sink)),
        })
    }

    pub(crate) fn entry(&mut self, entry: &ZipEntry) -> Result<()> {
        match self {
            Self::Zip(zip) => zip.start(entry),
            Self::AlignedZip(zip) => zip.start(entry),
            Self::Plain(_) => Err(error!(Internal, "a zip entry outside a zip file")),
        }
    }

    pub(crate) fn put(&mut self, bytes: &[u8]) -> Result<()> {
        match self {
            Self::Zip(zip) => zip.put(bytes),
            Self::AlignedZip(zip) => zip.put(bytes),
            Self::Plain(sink) => sink.put(bytes),
        }
    }

    /// Gives the sink back, with the whole file in it.
    pub(crate) fn close(self) -> Result<Sink> {
        match self {
            Self::Zip(zip) => zip.finish(),
            Self::AlignedZip(zip) => zip.finish(),
            Self::Plain(sink) => Ok(*sink),
        }
    }
}
