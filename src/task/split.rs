//! Splits the files that are compressed into their tensors and the bytes between them.

use std::io::Read;

use super::file_plan::{FilePlan, PartPlan};
use crate::archive::{Form, Packer, Position};
use crate::codec::Coder;
use crate::error::Result;
use crate::foreign::{Body, Located, Part};
use crate::io::{Cursor, Deferred, PIECE, Source};
use crate::tensor::{Grid, HeldRanges, Meter, Ranges, Workspace};

/// Unless the archive `shares` data, what the files have once may be stored several times.
pub(super) fn split_files<'env>(
    plans: &'env [FilePlan<'env>],
    shares: bool,
    packer: &mut Packer<'_, '_, 'env>,
    workspace: &'env Workspace,
) -> Result<()> {
    let mut starts = Vec::with_capacity(plans.len());
    for plan in plans {
        starts.push(packer.position());
        let original = plan.same_as.map(|original| starts[original]);
        Splitter { packer, workspace, shares, original }.file(plan)?;
    }
    Ok(())
}

/// Splits one file.
struct Splitter<'a, 'packer, 'queue, 'env> {
    packer: &'a mut Packer<'packer, 'queue, 'env>,
    workspace: &'env Workspace,
    shares: bool,
    /// For a second name of a file: where the first had what comes next. Both are split in the same way.
    original: Option<Position>,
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
                self.packer.entry(entry.clone())?;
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
                None => self.tensors(planned, None)?,
            }
        }
        self.bytes(&mut cursor, source.len())
    }

    fn part(&mut self, planned: &PartPlan<'_>) -> Result<()> {
        let source = &planned.part.source;
        let mut cursor = source.cursor(0)?;
        self.tensors(planned, Some(&mut cursor))?;
        self.bytes(&mut cursor, source.len())
    }

    /// Stores a part's tensors, and the bytes before each. Without a `cursor`, the part's bytes are kept apart.
    fn tensors(&mut self, PartPlan { part, codecs }: &PartPlan<'_>, mut cursor: Option<&mut Cursor>) -> Result<()> {
        let mut order: Vec<usize> = (0..part.tensors.len()).collect();
        // Views have no offset, and so come after their storages.
        order.sort_by_key(|&index| {
            let Located { info, body } = &part.tensors[index];
            body.offset().map_or((u64::MAX, 0), |offset| (offset, info.stored_len))
        });
        let mut positions = vec![0; order.len()];
        for index in order {
            let tensor = &part.tensors[index];
            positions[index] = self.packer.position().tensor;
            match (&tensor.body, tensor.body.offset(), cursor.as_deref_mut()) {
                // Release 0.1 would list such a storage. It stays among the bytes.
                _ if !tensor.info.listed && !self.shares => {}
                (Body::View { storage, layout }, ..) if self.shares && self.original.is_none() => {
                    let storage_info = &part.tensors[*storage].info;
                    let is_whole = layout.offset() == 0 && tensor.info.byte_len == storage_info.byte_len;
                    let view = (!is_whole || !layout.is_dense_along(&tensor.info.axes)).then(|| layout.clone());
                    self.packer.same_tensor(&tensor.info, Form::Apart, positions[*storage], view)?;
                }
                // Two tensors may share bytes. The file has them once, so the second is stored apart.
                (_, Some(offset), Some(cursor)) if offset >= cursor.position() => {
                    self.bytes(cursor, Some(offset))?;
                    self.tensor(tensor, part, cursor, true, codecs[index])?;
                }
                // Its exact bytes are kept with the file's as well, so that a lossy codec would gain nothing.
                (body, offset, _) => {
                    let codec = codecs[index].filter(|_| matches!(body, Body::View { .. }));
                    self.tensor(tensor, part, &mut part.source.cursor(offset.unwrap_or(0))?, false, codec)?;
                }
            }
        }
        Ok(())
    }

    /// Stores the bytes up to `end`, or all that a pipe has left.
    fn bytes(&mut self, cursor: &mut Cursor, end: Option<u64>) -> Result<()> {
        loop {
            let wanted = end.map_or(PIECE, |end| (end - cursor.position()).min(PIECE as u64) as usize);
            if let Some(original) = self.original.as_mut().filter(|_| wanted > 0) {
                self.packer.same_bytes(original.bytes)?;
                self.packer.passed(wanted)?;
                original.bytes += 1;
                cursor.move_to(cursor.position() + wanted as u64)?;
                continue;
            }
            let bytes = if end.is_some() && wanted > 0 {
                cursor.deferred(wanted, &self.workspace.pieces)?
            } else {
                let mut piece = self.workspace.pieces.take(wanted)?;
                let len = cursor.fill_some(piece.bytes_mut()?)?;
                piece.truncate(len);
                Deferred::Read(piece)
            };
            if bytes.len() == 0 {
                return Ok(());
            }
            self.packer.bytes(bytes)?;
        }
    }

    fn tensor(
        &mut self,
        tensor: &Located,
        part: &Part,
        cursor: &mut Cursor,
        in_place: bool,
        codec: Option<&Coder>,
    ) -> Result<()> {
        let Located { info, body } = tensor;
        let Workspace { runtime, pieces, .. } = self.workspace;
        let form = match body {
            Body::Payload { .. } if in_place => Form::Payload,
            Body::Elements { big_endian: true, .. } if in_place => Form::BigEndian,
            Body::Elements { .. } if in_place => Form::LittleEndian,
            _ => Form::Apart,
        };
        if let Some(original) = &mut self.original {
            self.packer.same_tensor(info, form, original.tensor, None)?;
            original.tensor += 1;
            let len = if in_place { info.stored_len } else { 0 };
            cursor.move_to(cursor.position() + len)?;
            return self.packer.passed(len as usize);
        }
        match body {
            Body::Payload { .. } => {
                let payload = runtime.admit(info.stored_len).and_then(|len| cursor.piece(len, pieces));
                self.packer.payload(info, form, payload.map_err(|error| info.blame(error))?)
            }
            &Body::Elements { big_endian, .. } => self.packer.elements(info, form, big_endian, codec, |len| {
                if big_endian {
                    cursor.owned_piece(len, pieces).map(Deferred::Read)
                } else {
                    cursor.deferred(len, pieces)
                }
            }),
            Body::View { .. } => self.copy_of_view(tensor, part, codec),
            Body::Loaded(array) => array.with_dense(runtime, &info.axes, |mut rest| {
                self.packer.elements(info, form, false, None, |len| {
                    let mut piece = pieces.take(len)?;
                    rest.read_exact(piece.bytes_mut()?)?;
                    Ok(Deferred::Read(piece))
                })
            })?,
        }
    }

    /// Stores the elements of a view once more.
    fn copy_of_view(&mut self, view: &Located, part: &Part, codec: Option<&Coder>) -> Result<()> {
        let (info, workspace, silent) = (&view.info, self.workspace, Meter::silent());
        // With zero strides, a few bytes of a file could ask for any amount of work.
        workspace.runtime.admit(info.byte_len as u64).map_err(|error| info.blame(error))?;
        let mut source = view.open(part, workspace, &silent)?;
        let (dtype, shape) = info.coded();
        let grid = Grid::runs(shape, dtype.width()?)?;
        let mut regions = (0..grid.len()).map(|index| grid.segment(index));
        let mut held = None;
        self.packer.elements(info, Form::Apart, false, codec, |len| {
            let mut piece = workspace.pieces.take(len)?;
            match regions.next().filter(|_| len > 0) {
                Some(region) if info.dtype.size().is_some() => {
                    source.fill_box(&region.start, &region.shape, piece.bytes_mut()?)?
                }
                // An uninterpreted type has no boxes.
                Some(region) => {
                    let whole = held.take().map_or_else(|| HeldRanges::read_from(&mut *source, info, workspace), Ok)?;
                    held.insert(whole).read(region.start[0] * dtype.width()?, piece.bytes_mut()?)?;
                }
                None => {}
            }
            Ok(Deferred::Read(piece))
        })
    }
}
