//! Decides what each tensor that is written is stored against: a tensor of a base, an earlier one, or nothing.

use std::sync::Arc;

use super::base::{Bases, Candidate, Chooser, Earlier, Likeness, MIN_RELATED_BYTES, Sample, Stock};
use super::catalog::ListedTensor;
use super::encode::SegmentEncoder;
use super::fetch::BaseReader;
use super::header::{Form, TensorHeader};
use super::segments::Segments;
use super::storage::{Referent, Storage};
use crate::error::Result;
use crate::limits::MAX_CHAIN_DEPTH;
use crate::tensor::{TensorInfo, Workspace};

/// What a tensor is stored against.
pub(super) enum Basis {
    Nothing,
    Difference(Referent, BaseReader),
    /// Its codec takes no base, but it may come out as the same payloads as an earlier tensor.
    Twin(Box<Twin>),
}

pub(super) struct Twin {
    pub offset: u64,
    pub segments: Segments<'static>,
}

/// Looks at a tensor of the archive that is being written.
pub(super) type Visit<'a> = dyn FnMut(Stock<'_>, &ListedTensor) -> Result<()> + 'a;
/// Shows the tensor of that number, once all of it has been written.
pub(super) type Reopen<'a> = dyn FnMut(usize, &mut Visit<'_>) -> Result<()> + 'a;

/// Where a writer looks.
pub(super) struct Finder {
    chooser: Chooser,
    /// `None` unless the archive's own tensors are searched.
    earlier: Option<Earlier>,
}

impl Finder {
    pub(super) fn new(bases: Bases) -> Result<Self> {
        Ok(Self { chooser: Chooser::new(Arc::new(bases))?, earlier: None })
    }

    /// From now on, the archive's own tensors are searched too.
    pub(super) fn deduplicate(&mut self) {
        self.earlier = Some(Earlier::default());
    }

    pub(super) fn deduplicates(&self) -> bool {
        self.earlier.is_some()
    }

    /// Refuses a base that was used, and has changed since it was opened.
    pub(super) fn check_bases(&self) -> Result<()> {
        self.chooser.check_used()
    }

    pub(super) fn bases(&self) -> &Arc<Bases> {
        self.chooser.bases()
    }

    /// Whether it is worth sampling a tensor.
    pub(super) fn considers(&self, info: &TensorInfo) -> bool {
        let has_somewhere_to_look = self.deduplicates() || !self.bases().is_empty();
        has_somewhere_to_look && info.byte_len >= MIN_RELATED_BYTES
    }

    /// The basis of the archive's tensor number `tensor`, which is about to be encoded.
    pub(super) fn find(
        &mut self,
        tensor: usize,
        encoder: &SegmentEncoder,
        sample: &Sample,
        workspace: &Workspace,
        reopen: &mut Reopen<'_>,
    ) -> Result<Basis> {
        let header = &encoder.header;
        let likeness = match &mut self.earlier {
            Some(earlier) => earlier.meet(tensor, &header.info, sample, &workspace.runtime)?,
            None => None,
        };
        if !encoder.takes_base() {
            let duplicate = likeness.filter(|likeness| likeness.seems_same);
            return duplicate.map_or(Ok(Basis::Nothing), |duplicate| twin(duplicate.tensor, header, reopen));
        }
        let candidate = self.chooser.choose(header, sample, workspace)?;
        let found = match (likeness, candidate) {
            (Some(likeness), Some(candidate))
                if !self.is_nearer(&candidate, likeness, encoder, sample, workspace)? =>
            {
                earlier(likeness, encoder, reopen)?
            }
            (_, Some(candidate)) => self.chooser.open(&candidate, header, workspace)?,
            (Some(likeness), None) => earlier(likeness, encoder, reopen)?,
            (None, None) => None,
        };
        Ok(match found {
            Some((referent, reader)) if reader.chain.depth < MAX_CHAIN_DEPTH => Basis::Difference(referent, reader),
            _ => Basis::Nothing,
        })
    }

    /// The basis of the archive's tensor number `tensor`, which comes as one payload and stays that.
    pub(super) fn find_payload(
        &mut self,
        tensor: usize,
        header: &TensorHeader,
        payload: &[u8],
        reopen: &mut Reopen<'_>,
    ) -> Result<Basis> {
        let duplicate = self.earlier.as_mut().and_then(|earlier| earlier.meet_payload(tensor, &header.info, payload));
        duplicate.map_or(Ok(Basis::Nothing), |duplicate| twin(duplicate, header, reopen))
    }

    fn is_nearer(
        &self,
        candidate: &Candidate,
        earlier: Likeness,
        encoder: &SegmentEncoder,
        sample: &Sample,
        workspace: &Workspace,
    ) -> Result<bool> {
        // At a tie a namesake in a base is the safer guess: samples are alike wherever little has changed.
        let distance = self.chooser.distance(candidate, &encoder.header, sample, workspace)?;
        Ok(if earlier.seems_same { distance == 0 } else { !sample.prefers(earlier.distance, distance) })
    }
}

fn earlier(
    likeness: Likeness,
    encoder: &SegmentEncoder,
    reopen: &mut Reopen<'_>,
) -> Result<Option<(Referent, BaseReader)>> {
    let mut found = None;
    reopen(likeness.tensor, &mut |stock, tensor| {
        let stored = stock.catalog.stored(tensor)?;
        // Strings of one shape may have any length.
        if stored.header.info.dtype.size().is_some() || stored.header.info.byte_len == encoder.header.info.byte_len {
            found = Some((Referent::Earlier(stored.offset), stock.earlier(stored, &encoder.header)?));
        }
        Ok(())
    })?;
    Ok(found)
}

fn twin(duplicate: usize, header: &TensorHeader, reopen: &mut Reopen<'_>) -> Result<Basis> {
    let mut basis = Basis::Nothing;
    reopen(duplicate, &mut |stock, tensor| {
        let stored = stock.catalog.stored(tensor)?;
        let other = &stored.header;
        let is_coded_alike = other.info.codec == header.info.codec && other.grid == header.grid;
        let has_payload = header.form != Form::Payload || other.form == Form::Payload;
        if other.storage == Storage::Own && is_coded_alike && has_payload {
            basis = Basis::Twin(Box::new(Twin { offset: stored.offset, segments: stock.segments(stored)? }));
        }
        Ok(())
    })?;
    Ok(basis)
}
