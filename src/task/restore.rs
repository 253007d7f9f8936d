//! Writes the files that an archive was made from.

use std::fs;
use std::path::PathBuf;

use super::guard::Guard;
use crate::archive::{Member, MemberKind, RestoredFile, Step};
use crate::error::{Result, error};
use crate::file::WriteOptions;
use crate::io::{Attributes, Output, Sink, StagedFolder};
use crate::memory::Memory;

const READ: u32 = 0o444;
const READ_AND_WRITE: u32 = 0o666;
const OWNER_DOES_ALL: u32 = 0o700;

/// Takes the steps of a replay. Nothing appears until [`finish`](Self::finish).
pub(super) struct Restorer<'a> {
    target: Target,
    open: Option<RestoredFile>,
    /// Whether the member that is open is a link, which has no content.
    in_link: bool,
    written: u64,
    guard: &'a Guard<'a>,
}

enum Target {
    /// The sink is away while the file is open.
    File(Option<Sink>),
    Folder {
        staged: StagedFolder,
        path: PathBuf,
        /// Those of the archive's own file.
        inherited: Attributes,
    },
}

impl<'a> Restorer<'a> {
    /// `first` is the archive's first member.
    pub(super) fn new(output: Output, first: &Member, options: &WriteOptions, guard: &'a Guard<'a>) -> Result<Self> {
        if first.kind == MemberKind::Folder || !first.path.is_empty() {
            return Self::of_folder(&output, first, false, options, guard);
        }
        let target = Target::File(Some(Sink::open(output, options.for_sink())?));
        Ok(Self { target, open: None, in_link: false, written: 0, guard })
    }

    /// With `adds`, the files join those of a folder that is there, which otherwise stays as it is.
    pub(super) fn of_folder(
        output: &Output,
        first: &Member,
        adds: bool,
        options: &WriteOptions,
        guard: &'a Guard<'a>,
    ) -> Result<Self> {
        let needs_path = || error!(Unsupported, "the archive holds a folder, so it needs a path to be restored to");
        let path = output.as_path().ok_or_else(needs_path)?.to_owned();
        let inherited = output.attributes();
        let attributes = if adds && path.is_dir() {
            Attributes::default()
        } else if first.path.is_empty() {
            attributes_for(first, inherited)
        } else {
            attributes_for(&Member::new(MemberKind::Folder), inherited)
        };
        let staged = StagedFolder::create(&path, options.for_sink(), attributes, adds)?;
        Ok(Self { target: Target::Folder { staged, path, inherited }, open: None, in_link: false, written: 0, guard })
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
        let Target::Folder { staged, .. } = &self.target else { return Err(error!(Internal, "there is no folder")) };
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
            Target::Folder { staged, .. } => staged.publish().map(|()| (self.written, None)),
        }
    }

    fn begin(&mut self, member: &Member) -> Result<()> {
        let sink = match &mut self.target {
            _ if member.kind == MemberKind::Tensors => return Ok(()),
            Target::File(sink) => sink.take().ok_or_else(|| error!(Internal, "a second file"))?,
            Target::Folder { .. } if member.path.is_empty() => return Ok(()),
            Target::Folder { staged, path, inherited } => {
                self.guard.check_path(&path.join(&member.path))?;
                let attributes = attributes_for(member, *inherited);
                if member.kind == MemberKind::Folder {
                    return staged.create_folder(&member.path, attributes);
                }
                self.in_link = member.link.is_some();
                if let Some(target) = &member.link {
                    return staged.create_link(&member.path, target);
                }
                staged.create_file(&member.path, attributes, member.executable)?
            }
        };
        self.open = Some(RestoredFile::new(member, sink)?);
        Ok(())
    }

    fn close(&mut self) -> Result<()> {
        if std::mem::take(&mut self.in_link) {
            return Ok(());
        }
        let sink = self.open.take().ok_or_else(|| error!(Internal, "no file is open"))?.close()?;
        self.written += sink.len();
        match &mut self.target {
            // The rest of the archive is checked before the file appears.
            Target::File(slot) => *slot = Some(sink),
            Target::Folder { .. } => drop(sink.finish()?),
        }
        Ok(())
    }
}

/// The member's own attributes. Where the archive has none, it is as readable as the archive.
fn attributes_for(member: &Member, archive: Attributes) -> Attributes {
    if member.attributes.mode.is_some() {
        return member.attributes;
    }
    let mode = archive.mode.map(|mode| {
        // A folder can be entered, and a program run, by those who can read it.
        let with_running = mode & READ_AND_WRITE | (mode & READ) >> 2;
        match member.kind {
            MemberKind::Folder => with_running | OWNER_DOES_ALL,
            _ if member.executable => with_running,
            _ => mode & READ_AND_WRITE,
        }
    });
    Attributes { mode, modified: member.attributes.modified, group: archive.group }
}
