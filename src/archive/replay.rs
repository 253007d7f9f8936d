//! Decodes an archive in one pass, on all threads, into the steps that rebuild its source.

use std::sync::Arc;

use super::bytes_coder::BytesCoder;
use super::catalog::Catalog;
use super::fetch::Fetcher;
use super::header::{Form, TensorHeader};
use super::member::Member;
use super::record::HEADER_LEN;
use super::source::ArchivedTensor;
use super::tables;
use super::walk::{Event, Walker};
use super::walked::Surroundings;
use crate::array::strings;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::io::Piece;
use crate::io::zip::ZipEntry;
use crate::kernel::swap::swap_bytes;
use crate::limits::MAX_BYTES_RECORD_BYTES;
use crate::memory::Memory;
use crate::runtime::Queue;
use crate::tensor::{Meter, TensorInfo, TensorSource, Workspace};

pub(crate) enum Step {
    Member(Member),
    Entry(ZipEntry),
    /// The next bytes of the source file.
    Bytes(Piece),
    /// So many bytes were decoded that are in no source file.
    Checked(usize),
    Close,
}

/// How much of an archive to replay.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    /// Decode every tensor, and check that strings are well formed.
    Everything,
    /// Decode what the source files need, and checksum the rest.
    Files,
    /// The same, up to the end of the first file.
    OneFile,
}

type Steps<'a, 'env> = Queue<'a, 'env, Result<Step>>;

pub(super) struct Replay<'a> {
    pub walker: Walker,
    pub surroundings: Surroundings<'a>,
}

impl Replay<'_> {
    /// `work` estimates the bytes, so that little work wakes no thread.
    pub(super) fn run(&mut self, scope: Scope, work: u64, mut consume: impl FnMut(Step) -> Result<()>) -> Result<()> {
        let Surroundings { source, workspace, .. } = self.surroundings;
        let bytes_coder = &BytesCoder::new(workspace)?;
        workspace.runtime.pipeline(
            work,
            |step: Result<Step>| consume(step?),
            |queue| {
                let mut in_file = false;
                while let Some(event) = self.next_event()? {
                    match event {
                        Event::Member(member) => {
                            in_file = member.is_file();
                            queue.push_result(Ok(Step::Member(member)))?;
                        }
                        Event::Entry(entry) => queue.push_result(Ok(Step::Entry(entry)))?,
                        Event::Bytes(body) => {
                            let len = BytesCoder::plain_len(&body, MAX_BYTES_RECORD_BYTES)?;
                            queue.push(len, move || bytes_coder.decode(&body, len).map(Step::Bytes))?;
                        }
                        Event::Repeat(repeat) => {
                            let body = repeat.read(source, workspace)?;
                            queue.push(repeat.len, move || bytes_coder.decode(&body, repeat.len).map(Step::Bytes))?;
                        }
                        Event::Tensor(header) => {
                            let restored = in_file && header.form != Form::Apart;
                            if restored || scope == Scope::Everything {
                                self.tensor(&header, restored, scope, queue)?;
                            }
                        }
                        Event::Close => {
                            queue.push_result(Ok(Step::Close))?;
                            if scope == Scope::OneFile {
                                break;
                            }
                        }
                        Event::Other => {}
                    }
                }
                Ok(())
            },
        )
    }

    /// Checks the structure and the checksums, without decoding.
    pub(super) fn check_records(&mut self) -> Result<()> {
        while self.next_event()?.is_some() {
            self.walker.skip_segments()?;
        }
        Ok(())
    }

    /// A tensor whose own record is damaged has its name in the index.
    fn next_event(&mut self) -> Result<Option<Event>> {
        let offset = self.walker.position();
        self.walker.next().map_err(|error| match self.surroundings.index.and_then(|index| tensor_at(index, offset)) {
            Some(tensor) => tensor.blame(error),
            None => error,
        })
    }

    /// Decodes a tensor. If it is `restored`, its bytes are the next of the source file.
    fn tensor(
        &mut self,
        header: &Arc<TensorHeader>,
        restored: bool,
        scope: Scope,
        queue: &mut Steps<'_, '_>,
    ) -> Result<()> {
        let info = &header.info;
        let blame = |error| info.blame(error);
        let workspace = self.surroundings.workspace;
        let mut fetcher = self.surroundings.fetcher(&mut self.walker).map_err(blame)?;
        if restored && header.form == Form::Payload {
            let payload = source_payload(&mut fetcher, scope).map_err(blame)?;
            return queue.push_result(Ok(Step::Bytes(payload)));
        }
        if info.dtype == DType::Utf8 && !restored {
            check_strings(&mut ArchivedTensor::new(fetcher, workspace, &Meter::silent()), info, workspace)
                .map_err(blame)?;
            return queue.push_result(Ok(Step::Checked(info.byte_len)));
        }
        if header.segment_count() == 0 && !restored {
            // Its elements were checked where they are stored.
            return queue.push_result(Ok(Step::Checked(info.byte_len)));
        }
        let decoder = Arc::clone(&fetcher.decoder);
        let in_order = !restored || fetcher.grid().band_len() == 1;
        ensure!(in_order, Corrupt, "tensor {:?} is part of a file, but is stored in tiles", info.name);
        let level = workspace.runtime.level();
        for index in 0..fetcher.grid().len() {
            let segment = fetcher.fetch(index).map_err(blame)?;
            let header = Arc::clone(header);
            let job = move || {
                let mut decoded = segment.elements().map_err(|error| header.info.blame(error))?;
                if restored && header.form == Form::BigEndian {
                    swap_bytes(level, header.info.word_len(), decoded.bytes_mut()?);
                }
                Ok(if restored { Step::Bytes(decoded) } else { Step::Checked(decoded.len()) })
            };
            if decoder.is_pipelined() {
                queue.push(decoder.segment_bytes(index), job)?;
            } else {
                queue.drain()?;
                queue.push_result(job())?;
            }
        }
        Ok(())
    }
}

/// The payload that a source file held in place of the elements.
fn source_payload(fetcher: &mut Fetcher<'_>, scope: Scope) -> Result<Piece> {
    let payload = fetcher.segments.get(0)?.into_checksummed()?.bytes;
    if scope == Scope::Everything {
        fetcher.decoder.decode_payload(0, &payload, None, fetcher.decoder.room_for(0)?.bytes_mut()?)?;
    }
    Ok(payload)
}

fn check_strings(tensor: &mut ArchivedTensor<'_>, info: &TensorInfo, workspace: &Workspace) -> Result<()> {
    let block = Memory::filled(workspace.runtime.admit(info.byte_len as u64)?, |dst| tensor.fill(dst))?;
    strings::check(&block, info.count()).map_err(|cause| error!(Corrupt, "{cause}"))
}

/// The tensor whose own record starts at `offset`. The index gives only where that record ends, so its length is
/// found by writing it again.
fn tensor_at(index: &Catalog, offset: u64) -> Option<&TensorInfo> {
    let next = index.tensors.get(index.tensors.partition_point(|tensor| tensor.offset <= offset))?;
    let record = tables::to_bytes(|builder| tables::add_tensor(builder, &next.header));
    (next.offset - offset == (HEADER_LEN + record.len()) as u64).then_some(&next.header.info)
}
