//! Proves that an archive restores the files that it was made from, before those are removed.

use std::collections::HashMap;
use std::io::Read;

use crate::archive::{MemberKind, Step};
use crate::error::{Result, ensure, error};
use crate::file::{Reader, SourceFile};
use crate::foreign::Part;
use crate::io::{Cursor, PIECE};

/// Decodes all of `archive`, and compares what it restores with the bytes that `input` has now.
pub(super) fn check_restores(archive: &Reader, input: &Reader) -> Result<()> {
    let (Some(archive), Some(files)) = (archive.archive(), input.files()) else { return Err(differs("")) };
    let files = files.all().iter().map(|file| (file.path.as_str(), file)).collect();
    let mut comparison = Comparison { files, path: "", entries: [].iter(), content: None, buffer: vec![0; PIECE] };
    archive.replay_everything(|step| comparison.step(step))?;
    comparison.files.keys().min().map_or(Ok(()), |missing| Err(differs(missing)))
}

struct Comparison<'a> {
    /// Those still to come, by their paths.
    files: HashMap<&'a str, &'a SourceFile>,
    path: &'a str,
    /// Those still to come of a zip file that is restored entry by entry.
    entries: std::slice::Iter<'a, Part>,
    content: Option<Cursor>,
    buffer: Vec<u8>,
}

impl Comparison<'_> {
    fn step(&mut self, step: Step) -> Result<()> {
        let same = match step {
            Step::Member(member) => {
                let file = self.files.remove(member.path.as_str()).ok_or_else(|| differs(&member.path))?;
                self.path = &file.path;
                match &file.scanned {
                    Some(scanned) if member.kind == MemberKind::Zip => self.entries = scanned.contents.parts.iter(),
                    Some(scanned) => self.content = Some(scanned.source.cursor(0)?),
                    None => {}
                }
                member.link == file.link
            }
            Step::Entry(entry) => {
                let ended = self.content_has_ended()?;
                let part = self.entries.next().ok_or_else(|| differs(self.path))?;
                self.content = Some(part.source.cursor(0)?);
                ended && part.entry.as_ref() == Some(&entry)
            }
            Step::Bytes(bytes) => self.content_goes_on_with(&bytes)?,
            Step::Close => self.content_has_ended()? && self.entries.next().is_none(),
            Step::Checked(_) => true,
        };
        ensure!(same, Io, "{}", differs(self.path));
        Ok(())
    }

    fn content_goes_on_with(&mut self, bytes: &[u8]) -> Result<bool> {
        let Some(content) = &mut self.content else { return Ok(false) };
        for expected in bytes.chunks(PIECE) {
            let len = content.fill_some(&mut self.buffer[..expected.len()])?;
            if self.buffer[..len] != *expected {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn content_has_ended(&mut self) -> Result<bool> {
        self.content.take().map_or(Ok(true), |mut content| Ok(content.read(&mut [0])? == 0))
    }
}

fn differs(path: &str) -> crate::Error {
    let file = if path.is_empty() { String::new() } else { format!("{path:?} of ") };
    error!(Io, "the archive does not restore {file}the input as it is now")
}
