//! Puts a file or a folder into an archive, with all that it takes to restore it.

use std::io::Read;

use super::choice::Choice;
use super::report::{Report, TensorReport};
use crate::archive::{Form, Member, MemberKind, Packer};
use crate::error::{Result, ensure, error};
use crate::file::{Reader, SourceFile, Writer};
use crate::foreign::{Body, Located, Part};
use crate::io::{Cursor, PIECE};
use crate::tensor::{TensorInfo, Workspace};

/// Stores the reader's file or folder in the writer's archive, which must be empty, and finishes it.
///
/// The tensors are coded as tensors, as `choose` says, and all other bytes are kept. If no lossy codec is
/// chosen, [`decompress`](crate::format::decompress) gives the input back byte for byte; of a zip file, its entries.
/// It needs one pass and a few MiB for each thread. Progress goes to the reader's callback.
pub fn compress(reader: &Reader, mut writer: Writer, mut choose: impl FnMut(&TensorInfo) -> Choice) -> Result<Report> {
    writer.check_idle()?;
    let files = reader
        .files()
        .ok_or_else(|| error!(Unsupported, "this is already an ndpress archive; convert changes its codecs"))?;
    let format = writer.format();
    let archive = writer.archive().ok_or_else(|| {
        error!(InvalidArgument, "compress writes an archive, not {format}; convert writes other formats")
    })?;
    let total = files.scanned().map(|file| file.contents.len()).sum::<Option<u64>>();
    let meter = reader.meter(total);
    let workspace = reader.workspace();
    let written = archive.pack_files(workspace, total.unwrap_or(u64::MAX), &meter, |packer| {
        let mut splitter = Splitter { packer, workspace, choose: &mut choose };
        files.all().iter().try_for_each(|file| splitter.file(file))
    })?;
    let (output_len, output) = writer.complete()?;
    Ok(Report {
        input_len: reader.input_len().unwrap_or(meter.done()),
        output_len,
        output,
        tensors: written.into_iter().map(TensorReport::written).collect(),
        warnings: reader.warnings().to_vec(),
        ..Report::default()
    })
}

/// Splits files into their tensors and the bytes between them.
struct Splitter<'a, 'packer, 'queue, 'env> {
    packer: &'a mut Packer<'packer, 'queue, 'env>,
    workspace: &'env Workspace,
    choose: &'a mut dyn FnMut(&TensorInfo) -> Choice,
}

impl<'env> Splitter<'_, '_, '_, 'env> {
    fn file(&mut self, file: &'env SourceFile) -> Result<()> {
        let path = file.path.clone();
        let Some(scanned) = &file.scanned else {
            return self.packer.member(Member { path, ..Member::new(MemberKind::Folder) });
        };
        let contents = &scanned.contents;
        ensure!(
            contents.unlisted == 0,
            Unsupported,
            "the zip file has {} bytes before its first entry, which would be lost, as when one was saved \
             after another; ask for the format bytes to keep it whole",
            contents.unlisted
        );
        self.packer.member(Member {
            kind: if contents.zip_comment.is_some() { MemberKind::Zip } else { MemberKind::File },
            path,
            format: Some(scanned.handler.name.to_owned()),
            executable: file.executable,
            comment: contents.zip_comment.clone().unwrap_or_default(),
        })?;
        self.packer.metadata(&contents.metadata)?;
        contents.parts.iter().try_for_each(|part| self.part(part))?;
        self.packer.close()
    }

    fn part(&mut self, part: &'env Part) -> Result<()> {
        if let Some(entry) = &part.entry {
            self.packer.entry(entry)?;
        }
        let mut tensors: Vec<&Located> = part.tensors.iter().collect();
        tensors.sort_by_key(|tensor| {
            tensor.body.offset().map_or((u64::MAX, 0), |offset| (offset, tensor.info.stored_len))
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
            let mut piece = self.workspace.pieces.take(wanted)?;
            if end.is_some() {
                cursor.fill(piece.bytes_mut()?)?;
            } else {
                let len = cursor.fill_some(piece.bytes_mut()?)?;
                piece.truncate(len);
            }
            if piece.is_empty() {
                return Ok(());
            }
            self.packer.bytes(piece)?;
        }
    }

    fn tensor(&mut self, Located { info, body }: &Located, cursor: &mut Cursor, in_place: bool) -> Result<()> {
        let codec = match (self.choose)(info) {
            Choice::Skip => {
                return Err(error!(InvalidArgument, "compress keeps every tensor; convert can leave some out"));
            }
            // A tensor that is stored apart has its exact bytes in the file as well.
            Choice::Codec(coder) if in_place && coder.takes(info.dtype) => Some(coder),
            _ => None,
        };
        let Workspace { runtime, pieces, .. } = self.workspace;
        let or_apart = |form| if in_place { form } else { Form::Apart };
        match body {
            Body::Payload { .. } => {
                let payload = runtime.admit(info.stored_len).and_then(|len| cursor.piece(len, pieces));
                self.packer.payload(info, or_apart(Form::Payload), payload.map_err(|error| info.blame(error))?)
            }
            &Body::Elements { big_endian, .. } => {
                let form = or_apart(if big_endian { Form::BigEndian } else { Form::LittleEndian });
                self.packer.elements(info, form, big_endian, codec.as_ref(), |len| {
                    if big_endian { cursor.owned_piece(len, pieces) } else { cursor.piece(len, pieces) }
                })
            }
            Body::View { .. } => Err(info.blame(error!(Unsupported, "an archive cannot hold a view"))),
            Body::Loaded(array) => array.with_dense(runtime, &info.axes, |mut rest| {
                self.packer.elements(info, Form::Apart, false, None, |len| {
                    let mut piece = pieces.take(len)?;
                    rest.read_exact(piece.bytes_mut()?)?;
                    Ok(piece)
                })
            })?,
        }
    }
}
