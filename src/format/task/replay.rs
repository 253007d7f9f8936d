//! Decodes an archive in one pass, on all threads, into the steps that rebuild its source.

use std::sync::Arc;

use crate::array::strings;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::format::Reader;
use crate::format::io::Chunk;
use crate::format::ndp::{Decoding, Description, Event, Form, Member, Segments, Squeezer, Walker};
use crate::format::progress::Meter;
use crate::format::reader::Backing;
use crate::format::zip::Entry;
use crate::kernel::swap::swap_bytes;
use crate::limits::MAX_BYTES_RECORD_BYTES;
use crate::memory::Memory;
use crate::runtime::Queue;

pub(super) enum Step {
    Member(Member),
    Entry(Entry),
    /// The next bytes of the source file.
    Bytes(Chunk),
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

pub(super) fn replay(
    reader: &Reader,
    walker: &mut Walker,
    scope: Scope,
    mut consume: impl FnMut(Step) -> Result<()>,
) -> Result<()> {
    let squeezer = &Squeezer::new(&reader.options.context, &reader.chunks)?;
    let sources = reader.members().iter().map(|member| member.source_len);
    let work = match reader.input_len() {
        // Adding up all files for each one would take quadratic time.
        Some(len) if scope != Scope::OneFile => sources.fold(len, u64::saturating_add),
        _ => u64::MAX,
    };
    reader.runtime.pipeline(
        work,
        |step: Result<Step>| consume(step?),
        |queue| {
            let mut in_file = false;
            loop {
                let Some(event) = next_event(reader, walker)? else { return Ok(()) };
                match event {
                    Event::Member(member) => {
                        in_file = member.is_file();
                        queue.push_result(Ok(Step::Member(member)))?;
                    }
                    Event::Entry(entry) => queue.push_result(Ok(Step::Entry(entry)))?,
                    Event::Bytes(body) => {
                        let len = Squeezer::plain_len(&body, MAX_BYTES_RECORD_BYTES)?;
                        queue.push(len, move || squeezer.expand(&body, len).map(Step::Bytes))?;
                    }
                    Event::Tensor(description) => {
                        let wanted = in_file && description.form != Form::Apart;
                        if wanted || scope == Scope::Everything {
                            tensor(reader, walker, &description, wanted, scope, queue)?;
                        }
                    }
                    Event::Close => {
                        queue.push_result(Ok(Step::Close))?;
                        if scope == Scope::OneFile {
                            return Ok(());
                        }
                    }
                    Event::Other => {}
                }
            }
        },
    )
}

/// A tensor whose own record is damaged has its name in the index.
pub(super) fn next_event(reader: &Reader, walker: &mut Walker) -> Result<Option<Event>> {
    let offset = walker.position();
    walker.next().map_err(|error| match &reader.backing {
        Backing::Archive { catalog, .. } => {
            catalog.described_at(offset).iter().fold(error, |error, tensor| tensor.blame(error))
        }
        _ => error,
    })
}

fn tensor(
    reader: &Reader,
    walker: &mut Walker,
    description: &Arc<Description>,
    wanted: bool,
    scope: Scope,
    queue: &mut Queue<'_, '_, Result<Step>>,
) -> Result<()> {
    let (info, context) = (&description.info, &reader.options.context);
    let blame = |error| info.blame(error);
    if wanted && description.form == Form::Payload {
        description.check_known().map_err(blame)?;
        let segment = walker.segment().map_err(blame)?;
        if scope == Scope::Everything {
            Decoding::new(description, context, &reader.chunks)
                .and_then(|decoding| decoding.decode(0, &segment))
                .map_err(blame)?;
        }
        return queue.push_result(Ok(Step::Bytes(segment.into_sealed().map_err(blame)?.bytes)));
    }
    let decoding = Arc::new(Decoding::new(description, context, &reader.chunks).map_err(blame)?);
    if info.dtype == DType::Utf8 && !wanted {
        let mut segments = Segments::Walked { walker, count: description.grid.len() };
        let silent = Meter::silent();
        let block = reader
            .runtime
            .admit(info.byte_len as u64)
            .and_then(|len| Memory::filled(len, |dst| decoding.read_all(&mut segments, dst, &silent)));
        strings::check(&block.map_err(blame)?, info.count()).map_err(|cause| blame(error!(Corrupt, "{cause}")))?;
        return queue.push_result(Ok(Step::Checked(info.byte_len)));
    }
    let level = reader.runtime.level();
    for index in 0..description.grid.len() {
        let (segment, own) = (walker.segment().map_err(blame)?, Arc::clone(&decoding));
        let job = move || {
            let Description { info, form, .. } = &*own.description;
            let mut decoded = own.decode(index, &segment).map_err(|error| info.blame(error))?;
            if wanted && *form == Form::BigEndian {
                swap_bytes(level, info.word_len(), decoded.bytes_mut()?);
            }
            Ok(if wanted { Step::Bytes(decoded) } else { Step::Checked(decoded.len()) })
        };
        if decoding.is_pipelined() {
            queue.push(decoding.segment_bytes(index), job)?;
        } else {
            queue.drain()?;
            queue.push_result(job())?;
        }
    }
    Ok(())
}
