//! Puts a file or a folder into an archive, with all that it takes to restore it.

use std::collections::HashSet;
use std::io::Read;

use super::choice::Choice;
use super::file_plan::{FilePlan, PartPlan, plan_files};
use super::report::{Report, TensorReport};
use super::{incomplete, loss};
use crate::archive::{Form, Packer};
use crate::codec::Coder;
use crate::error::{Result, error};
use crate::file::{Reader, Writer};
use crate::foreign::{Body, Located, Part};
use crate::io::{Cursor, PIECE, Source};
use crate::tensor::{TensorInfo, Workspace, Written};

/// Stores the reader's file or folder in the writer's archive, which must be empty, and finishes it.
///
/// The tensors are coded as tensors, as `choose` says, and all other bytes are kept. If no lossy codec is
/// chosen, [`decompress`](crate::format::decompress) gives the input back byte for byte; of a zip file that has
/// deflated entries, those entries. It needs one pass and a few MiB for each thread, and fails if the input changes
/// meanwhile. Progress goes to the reader's callback.
///
/// Only the [primary tensors](Reader::primary_tensors) are offered to `choose`. The others are kept exactly.
pub fn compress(reader: &Reader, writer: Writer, mut choose: impl FnMut(&TensorInfo) -> Choice) -> Result<Report> {
    let choice = |(index, tensor)| if reader.is_secondary(index) { Choice::Keep } else { choose(tensor) };
    compress_chosen(reader, writer, &reader.tensors().iter().enumerate().map(choice).collect::<Vec<_>>())
}

/// Takes one choice for each of the reader's tensors.
pub(super) fn compress_chosen(reader: &Reader, mut writer: Writer, choices: &[Choice]) -> Result<Report> {
    writer.check_idle()?;
    let files = reader
        .files()
        .ok_or_else(|| error!(Unsupported, "this is already an ndpress archive; convert changes its codecs"))?;
    let format = writer.format();
    let archive = writer.archive().ok_or_else(|| {
        error!(InvalidArgument, "compress writes an archive, not {format}; convert writes other formats")
    })?;
    let mut warnings = reader.warnings().to_vec();
    warnings.extend(incomplete::warnings(reader)?);
    let plans = plan_files(files.all(), choices, &mut warnings)?;
    let total = plans.iter().map(FilePlan::len).sum::<Option<u64>>();
    let meter = reader.meter(total);
    let workspace = reader.workspace();
    let written = reader.if_untouched(archive.pack_files(workspace, total.unwrap_or(u64::MAX), &meter, |packer| {
        let mut splitter = Splitter { packer, workspace };
        plans.iter().try_for_each(|plan| splitter.file(plan))
    }))?;
    let (output_len, output) = writer.complete()?;
    let rounded: HashSet<String> = plans.iter().flat_map(FilePlan::rounded).map(TensorInfo::full_name).collect();
    let report = |written: Written| {
        let is_rounded = written.info.is_lossy() && rounded.contains(&written.info.full_name());
        TensorReport::written(written, is_rounded)
    };
    let tensors: Vec<_> = written.into_iter().map(report).collect();
    warnings.extend(loss::warnings(&tensors));
    let input_len = reader.input_len().unwrap_or(meter.done());
    Ok(Report { input_len, output_len, output, tensors, warnings, input_format: reader.format(), ..Report::default() })
}

/// Splits files into their tensors and the bytes between them.
struct Splitter<'a, 'packer, 'queue, 'env> {
    packer: &'a mut Packer<'packer, 'queue, 'env>,
    workspace: &'env Workspace,
}

impl<'env> Splitter<'_, '_, '_, 'env> {
    fn file(&mut self, plan: &'env FilePlan<'env>) -> Result<()> {
        let member = plan.member();
        let is_file = member.is_file();
        self.packer.member(member)?;
        if let Some(scanned) = &plan.file.scanned {
            self.packer.metadata(&scanned.contents.metadata)?;
            if plan.by_entries { self.entries(plan) } else { self.whole(plan, &scanned.source) }?;
        }
        if is_file { self.packer.close() } else { Ok(()) }
    }

    /// Stores a zip file as its entries, which are zipped anew when it is restored.
    fn entries(&mut self, plan: &'env FilePlan<'env>) -> Result<()> {
        for planned in &plan.parts {
            if let Some(entry) = &planned.part.entry {
                self.packer.entry(entry)?;
            }
            self.part(planned)?;
        }
        Ok(())
    }

    /// Stores every byte of a file. A zip file's entries are read as entries, so that their CRCs are checked.
    fn whole(&mut self, plan: &FilePlan<'_>, source: &Source) -> Result<()> {
        if let [only] = &plan.parts[..]
            && only.part.entry.is_none()
        {
            return self.part(only);
        }
        let mut parts: Vec<_> = plan.parts.iter().collect();
        parts.sort_by_key(|planned| planned.part.start.unwrap_or(u64::MAX));
        let mut cursor = source.cursor(0)?;
        for planned in parts {
            match planned.part.start.filter(|&start| start >= cursor.position()) {
                Some(start) => {
                    self.bytes(&mut cursor, Some(start))?;
                    self.part(planned)?;
                    cursor.move_to(start + planned.part.source.len().unwrap_or(0))?;
                }
                None => planned.part.tensors.iter().try_for_each(|tensor| self.apart(tensor, planned.part))?,
            }
        }
        self.bytes(&mut cursor, source.len())
    }

    fn part(&mut self, PartPlan { part, codecs }: &PartPlan<'_>) -> Result<()> {
        let mut tensors: Vec<_> = part.tensors.iter().zip(codecs).collect();
        tensors.sort_by_key(|(tensor, _)| {
            tensor.body.offset().map_or((u64::MAX, 0), |offset| (offset, tensor.info.stored_len))
        });
        let mut cursor = part.source.cursor(0)?;
        for (tensor, codec) in tensors {
            // Two tensors may share bytes. The file has them once, so the second is stored apart.
            match tensor.body.offset().filter(|&offset| offset >= cursor.position()) {
                Some(offset) => {
                    self.bytes(&mut cursor, Some(offset))?;
                    self.tensor(tensor, &mut cursor, true, *codec)?;
                }
                None => self.apart(tensor, part)?,
            }
        }
        self.bytes(&mut cursor, part.source.len())
    }

    /// Stores a tensor whose exact bytes are kept with the file's as well, so that a lossy codec would gain nothing.
    fn apart(&mut self, tensor: &Located, part: &Part) -> Result<()> {
        self.tensor(tensor, &mut part.source.cursor(tensor.body.offset().unwrap_or(0))?, false, None)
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

    fn tensor(&mut self, tensor: &Located, cursor: &mut Cursor, in_place: bool, codec: Option<&Coder>) -> Result<()> {
        let Located { info, body } = tensor;
        let Workspace { runtime, pieces, .. } = self.workspace;
        let or_apart = |form| if in_place { form } else { Form::Apart };
        match body {
            Body::Payload { .. } => {
                let payload = runtime.admit(info.stored_len).and_then(|len| cursor.piece(len, pieces));
                self.packer.payload(info, or_apart(Form::Payload), payload.map_err(|error| info.blame(error))?)
            }
            &Body::Elements { big_endian, .. } => {
                let form = or_apart(if big_endian { Form::BigEndian } else { Form::LittleEndian });
                self.packer.elements(info, form, big_endian, codec, |len| {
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
