//! Puts a file or a folder into an archive, with all that it takes to restore it.

use std::sync::Arc;

use super::{Choice, Report, TensorReport};
use crate::array::Loss;
use crate::codec::Coder;
use crate::error::{Result, ensure, error};
use crate::format::flat::{Body, Located, Part};
use crate::format::folder::SourceFile;
use crate::format::io::{Chunk, Cursor, PIECE};
use crate::format::ndp::{self, ArchiveWriter, Description, Encoded, Encoding, Form, Grid, Member, Sealed, Squeezer};
use crate::format::progress::Meter;
use crate::format::reader::Backing;
use crate::format::writer::Backend;
use crate::format::zip::Entry;
use crate::format::{Reader, TensorInfo, Writer};
use crate::kernel::swap::swap_bytes;
use crate::runtime::Queue;

/// Stores the reader's file or folder in the writer's archive, which must be empty, and finishes it.
///
/// The tensors are coded as tensors, as `choose` says, and all other bytes are kept. If no lossy codec is
/// chosen, [`decompress`](super::decompress) gives the input back byte for byte; of a zip file, its entries.
/// It needs one pass and a few MiB for each thread. Progress goes to the reader's callback.
pub fn compress(reader: &Reader, mut writer: Writer, mut choose: impl FnMut(&TensorInfo) -> Choice) -> Result<Report> {
    writer.check_idle()?;
    let Backing::Files { files, .. } = &reader.backing else {
        return Err(error!(Unsupported, "this is already an ndpress archive; convert changes its codecs"));
    };
    let Backend::Archive(archive) = &mut writer.backend else {
        return Err(error!(
            InvalidArgument,
            "compress writes an archive, not {}; convert writes other formats", writer.format
        ));
    };
    ensure!(archive.catalog().members.is_empty(), InvalidState, "compress needs an archive that is still empty");
    let (context, total) = (&reader.options.context, files.iter().map(|file| file.contents.len()).sum::<Option<u64>>());
    let (meter, mut losses) = (reader.meter(total), Vec::new());
    let (squeezer, exact) =
        (Squeezer::new(context, &reader.chunks)?, context.recorded_codec(ndp::DEFAULT_CODEC, true)?);
    let consume = |step: Result<Step<'_>>| step?.write(archive, &mut losses, &meter);
    reader.runtime.pipeline(total.unwrap_or(u64::MAX), consume, |queue| {
        let mut packer = Packer { reader, queue, squeezer: &squeezer, exact: &exact, choose: &mut choose };
        files.iter().try_for_each(|file| packer.file(file))
    })?;
    let tensors = archive
        .catalog()
        .tensors
        .iter()
        .zip(losses)
        .map(|(tensor, loss)| TensorReport { info: tensor.info(), loss })
        .collect();
    let (input_len, (output_len, output)) = (reader.input_len().unwrap_or(meter.done()), writer.complete()?);
    Ok(Report { input_len, output_len, output, tensors, warnings: reader.warnings().to_vec(), damage: Vec::new() })
}

/// One record, ready to be written.
enum Step<'a> {
    Member(&'a Member),
    Metadata(&'a [(String, String)]),
    Entry(&'a Entry),
    Bytes(Sealed, usize),
    Tensor(Box<Description>),
    Segment(Encoded),
    Close,
}

impl Step<'_> {
    fn write(self, archive: &mut ArchiveWriter, losses: &mut Vec<Loss>, meter: &Meter) -> Result<()> {
        match self {
            Self::Member(member) => archive.member(member),
            Self::Metadata(pairs) => archive.metadata(pairs),
            Self::Entry(entry) => archive.entry(entry),
            Self::Bytes(body, plain_len) => archive.bytes(&body).and_then(|()| meter.advance(plain_len)),
            Self::Tensor(description) => {
                losses.push(Loss::default());
                archive.tensor(*description)
            }
            Self::Segment(encoded) => {
                losses.last_mut().into_iter().for_each(|loss| *loss = loss.merged(encoded.loss));
                archive.segment(&encoded.payload).and_then(|()| meter.advance(encoded.plain_len))
            }
            Self::Close => archive.close(),
        }
    }
}

struct Packer<'a, 'queue, 'env> {
    reader: &'env Reader,
    queue: &'a mut Queue<'queue, 'env, Result<Step<'env>>>,
    squeezer: &'env Squeezer,
    exact: &'a Coder,
    choose: &'a mut dyn FnMut(&TensorInfo) -> Choice,
}

impl<'env> Packer<'_, '_, 'env> {
    fn file(&mut self, file: &'env SourceFile) -> Result<()> {
        let unlisted = file.contents.unlisted;
        ensure!(
            unlisted == 0,
            Unsupported,
            "the zip file has {unlisted} bytes before its first entry, which would be lost, as when one was saved \
             after another; ask for the format bytes to keep it whole"
        );
        self.put(Step::Member(&file.member))?;
        if !file.contents.metadata.is_empty() {
            self.put(Step::Metadata(&file.contents.metadata))?;
        }
        file.contents.parts.iter().try_for_each(|part| self.part(part))?;
        if file.member.is_file() { self.put(Step::Close) } else { Ok(()) }
    }

    fn part(&mut self, part: &'env Part) -> Result<()> {
        part.entry.iter().try_for_each(|entry| self.put(Step::Entry(entry)))?;
        let mut tensors: Vec<&Located> = part.tensors.iter().collect();
        tensors.sort_by_key(|tensor| {
            tensor.body.offset().map(|offset| (offset, tensor.info.stored_len)).unwrap_or((u64::MAX, 0))
        });
        let mut cursor = part.source.cursor(0)?;
        for tensor in tensors {
            // Two tensors may share bytes. The file has them once, so the second is stored apart.
            match tensor.body.offset().filter(|&offset| offset >= cursor.position()) {
                Some(offset) => {
                    self.bytes(&mut cursor, Some(offset))?;
                    self.tensor(tensor, &mut cursor, true)?;
                }
                None => self.tensor(tensor, &mut part.source.cursor(tensor.body.offset().unwrap_or(0))?, false)?,
            }
        }
        self.bytes(&mut cursor, part.source.len())
    }

    /// Stores the bytes up to `end`, or all that a pipe has left.
    fn bytes(&mut self, cursor: &mut Cursor, end: Option<u64>) -> Result<()> {
        loop {
            let wanted = end.map_or(PIECE, |end| (end - cursor.position()).min(PIECE as u64) as usize);
            let mut piece = self.reader.chunks.take(wanted)?;
            let len = if end.is_some() {
                cursor.fill(piece.bytes_mut()?).map(|()| wanted)
            } else {
                cursor.fill_some(piece.bytes_mut()?)
            }?;
            if len == 0 {
                return Ok(());
            }
            let squeezer = self.squeezer;
            self.queue.push(len, move || Ok(Step::Bytes(squeezer.squeeze(&piece[..len])?, len)))?;
        }
    }

    fn tensor(&mut self, Located { info, body }: &Located, cursor: &mut Cursor, in_place: bool) -> Result<()> {
        let coder = match (self.choose)(info) {
            Choice::Skip => {
                return Err(error!(InvalidArgument, "compress keeps every tensor; convert can leave some out"));
            }
            // A tensor that is stored apart has its exact bytes in the file as well.
            Choice::Codec(coder) if in_place && coder.takes(info.dtype) => coder,
            _ => self.exact.clone(),
        };
        let (chunks, form) = (&self.reader.chunks, |form| if in_place { form } else { Form::Apart });
        let blame = |error| info.blame(error);
        match body {
            Body::Payload { .. } => {
                let payload =
                    cursor.chunk(self.reader.runtime.admit(info.stored_len).map_err(blame)?, chunks).map_err(blame)?;
                let description = Description {
                    info: info.clone(),
                    form: form(Form::Payload),
                    grid: Grid::whole(info.coded().1),
                    unknown: None,
                };
                self.put(Step::Tensor(Box::new(description)))?;
                let plain_len = if in_place { payload.len() } else { 0 };
                self.put(Step::Segment(Encoded { payload: Sealed::new(payload), plain_len, loss: Loss::default() }))
            }
            &Body::Elements { big_endian, .. } => {
                let form = form(if big_endian { Form::BigEndian } else { Form::LittleEndian });
                let encoding = Encoding::new(info, form, None, &coder, chunks, true).map_err(blame)?;
                self.segments(encoding, big_endian, |len| {
                    if big_endian { cursor.owned_chunk(len, chunks) } else { cursor.chunk(len, chunks) }
                })
            }
            Body::Loaded(array) => {
                let encoding = Encoding::new(info, Form::Apart, None, &coder, chunks, true).map_err(blame)?;
                array.with_dense(&self.reader.runtime, &info.axes, |mut rest| {
                    self.segments(encoding, false, |len| {
                        let mut piece = chunks.take(len)?;
                        std::io::Read::read_exact(&mut rest, piece.bytes_mut()?)?;
                        Ok(piece)
                    })
                })?
            }
        }
    }

    fn segments(&mut self, encoding: Encoding, swap: bool, mut read: impl FnMut(usize) -> Result<Chunk>) -> Result<()> {
        self.put(Step::Tensor(Box::new(encoding.description.clone())))?;
        let (encoding, level) = (Arc::new(encoding), self.reader.runtime.level());
        for index in 0..encoding.description.grid.len() {
            let len = encoding.description.grid.segment(index).count() * encoding.width;
            let (mut piece, encoding) =
                (read(len).map_err(|error| encoding.description.info.blame(error))?, Arc::clone(&encoding));
            self.queue.push(len, move || {
                if swap {
                    swap_bytes(level, encoding.description.info.word_len(), piece.bytes_mut()?);
                }
                let plain_len = if encoding.description.form == Form::Apart { 0 } else { len };
                Ok(Step::Segment(Encoded { plain_len, ..encoding.encode(index, &piece)? }))
            })?;
        }
        Ok(())
    }

    fn put(&mut self, step: Step<'env>) -> Result<()> {
        self.queue.push_result(Ok(step))
    }
}
