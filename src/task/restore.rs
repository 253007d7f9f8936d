//! Writes the files that an archive was made from.

use std::fs;
use std::path::PathBuf;

use crate::archive::{Member, MemberKind, RestoredFile, Step};
use crate::error::{Result, error};
use crate::file::WriteOptions;
use crate::io::{Attributes, Output, Sink, StagedFolder};
use crate::memory::Memory;

/// Takes the steps of a replay. Nothing appears until [`finish`](Self::finish).
pub(super) struct Restorer {
    target: Target,
    open: Option<RestoredFile>,
    written: u64,
}

enum Target {
    /// The sink is away while the file is open.
    File(Option<Sink>),
    Folder(StagedFolder),
}

impl Restorer {
    pub(super) fn new(output: Output, is_folder: bool, options: &WriteOptions) -> Result<Self> {
        let target = match (is_folder, output.as_path()) {
            (false, _) => Target::File(Some(Sink::open(output, options.for_sink())?)),
            (true, Some(path)) => Target::Folder(StagedFolder::create(path, options.for_sink(), output.attributes())?),
            (true, None) => {
                return Err(error!(Unsupported, "the archive holds a folder, so it needs a path to be restored to"));
            }
        };
        Ok(Self { target, open: None, written: 0 })
    }

    pub(super) fn step(&mut self, step: Step) -> Result<()> {
        match (step, &mut self.open) {
            (Step::Member(member), _) => self.begin(&member),
            (Step::Entry(entry), Some(file)) => file.entry(&entry),
            (Step::Bytes(bytes), Some(file)) => file.put(&bytes),
            (Step::Checked(_), _) => Ok(()),
            (Step::Close, _) => self.close(),
            _ => Err(error!(Internal, "bytes outside a file")),
        }
    }

    /// Where a member goes in the staged folder. The folders above it are made.
    pub(super) fn place(&self, path: &str) -> Result<PathBuf> {
        let Target::Folder(staged) = &self.target else { return Err(error!(Internal, "there is no folder")) };
        staged.place(path)
    }

    /// Removes the file that is open, which cannot be completed.
    pub(super) fn discard(&mut self, member: &Member) -> Result<()> {
        if self.open.take().is_some() {
            fs::remove_file(self.place(&member.path)?)?;
        }
        Ok(())
    }

    /// Returns the bytes written, and the file if it is in memory.
    pub(super) fn finish(self) -> Result<(u64, Option<Memory>)> {
        match self.target {
            Target::File(sink) => {
                Ok((self.written, sink.ok_or_else(|| error!(Internal, "a file is still open"))?.finish()?))
            }
            Target::Folder(staged) => staged.publish().map(|()| (self.written, None)),
        }
    }

    fn begin(&mut self, member: &Member) -> Result<()> {
        let sink = match (&mut self.target, member.kind) {
            (_, MemberKind::Tensors) => return Ok(()),
            (Target::File(sink), _) => sink.take().ok_or_else(|| error!(Internal, "a second file"))?,
            (Target::Folder(_), MemberKind::Folder) if member.path.is_empty() => return Ok(()),
            (Target::Folder(staged), MemberKind::Folder) => {
                return staged.create_folder(&member.path, Attributes::default());
            }
            (Target::Folder(staged), _) => {
                staged.create_file(&member.path, Attributes::default(), member.executable)?
            }
        };
        self.open = Some(RestoredFile::new(member, sink)?);
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        let sink = self.open.take().ok_or_else(|| error!(Internal, "no file is open"))?.close()?;
        self.written += sink.len();
        match &mut self.target {
            // The rest of the archive is checked before the file appears.
            Target::File(slot) => *slot = Some(sink),
            Target::Folder(_) => drop(sink.finish()?),
        }
        Ok(())
    }
}
