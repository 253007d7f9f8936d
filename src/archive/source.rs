//! One tensor of an archive, for one read. Every read of a segment passes through here.

use std::sync::Arc;

use super::fetch::Fetcher;
use super::header::{DEFAULT_CODEC, Form, TensorHeader};
use crate::array::{Array, CodecKind, Descriptor};
use crate::codec::Coder;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::io::Checksummed;
use crate::memory::{Memory, out_of_memory};
use crate::tensor::{FillJobs, Grid, Meter, OwnSegments, TensorInfo, TensorSource, Workspace};

pub(super) struct ArchivedTensor<'a> {
    header: Arc<TensorHeader>,
    fetcher: Fetcher<'a>,
    /// Whether the segments are in the codec that the tensor is listed with.
    is_as_listed: bool,
    workspace: &'a Workspace,
    meter: &'a Meter,
}

impl<'a> ArchivedTensor<'a> {
    pub(super) fn new(fetcher: Fetcher<'a>, workspace: &'a Workspace, meter: &'a Meter) -> Self {
        Self { header: Arc::clone(&fetcher.decoder.header), fetcher, is_as_listed: true, workspace, meter }
    }

    /// For a tensor that is the same as the one with the segments, and may have been given another codec than that.
    pub(super) fn listed_as(self, listed: &TensorInfo) -> Self {
        let name = |info: &TensorInfo| info.codec.as_ref().map(|codec| (codec.name.clone(), codec.built_in));
        Self { is_as_listed: name(listed) == name(&self.header.info), ..self }
    }

    /// Whether the segments, end to end, are one payload of `coder`.
    fn segments_join(&self, coder: &Coder) -> bool {
        let grid = &self.header.grid;
        let whole_blocks = |unit| (0..grid.len() - 1).all(|index| grid.segment(index).count().is_multiple_of(unit));
        grid.band_len() == 1 && coder.joins_at().is_some_and(whole_blocks)
    }

    /// Decodes the tensor, and compresses it as one payload without losing anything more.
    fn encoded_anew(&mut self, coder: Coder) -> Result<Array> {
        // The kind is the codec's own, not the one that the file claims.
        let coder = match coder.kind() {
            CodecKind::Lossless => coder,
            _ => self.workspace.context.recorded_codec(DEFAULT_CODEC, true)?,
        };
        let len = self.workspace.runtime.admit(self.header.info.byte_len as u64)?;
        let memory = Memory::filled(len, |dst| self.fill(dst))?;
        // Only strings can be refused here.
        let array = self.header.info.array(memory).map_err(|error| error!(Corrupt, "{error}"))?;
        coder.compress_in_place(&array)?;
        Ok(array)
    }

    fn joined(&mut self) -> Result<Array> {
        let header = Arc::clone(&self.header);
        let (info, codec) = (&header.info, header.codec()?);
        let listed_len = self.fetcher.segments.listed_len();
        let mut payload = Vec::new();
        for index in 0..header.grid.len() {
            let bytes = self.payload(index)?.bytes;
            let room = self.workspace.runtime.admit(listed_len.max((payload.len() + bytes.len()) as u64))?;
            payload.try_reserve(room - payload.len()).map_err(|_| out_of_memory(room))?;
            payload.extend_from_slice(&bytes);
        }
        let descriptor = Descriptor {
            kind: codec.kind,
            codec: codec.name.clone(),
            built_in: codec.built_in,
            options: codec.options.clone(),
            original_len: info.byte_len,
            compressed_len: payload.len(),
            count: info.count(),
            element_size: info.dtype.size().unwrap_or(0),
            dtype: Some(info.dtype),
        };
        Array::new(self.workspace.context.compressed_buffer(&descriptor, Memory::from_vec(payload))?, info.layout()?)
    }
}

impl TensorSource for ArchivedTensor<'_> {
    fn fill(&mut self, dst: &mut [u8]) -> Result<()> {
        self.fetcher.read_all(dst, self.meter)
    }

    fn fill_by_jobs<'env>(&mut self, dst: &'env mut [u8], jobs: &mut FillJobs<'_, '_, 'env>) -> Result<()> {
        self.fetcher.read_all_by_jobs(dst, jobs, self.meter)
    }

    fn fill_box(&mut self, start: &[usize], shape: &[usize], dst: &mut [u8]) -> Result<()> {
        self.fetcher.read_box(start, shape, dst, self.meter)
    }

    fn for_each_piece(&mut self, visit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.fetcher.for_each_piece(self.meter, visit)
    }

    fn is_compressed_array(&self) -> bool {
        self.header.form == Form::Payload
    }

    fn compressed(&mut self) -> Result<Option<Array>> {
        if self.header.info.dtype == DType::Opaque {
            return Ok(None);
        }
        let has_deltas = self.fetcher.base.is_some();
        if self.header.grid.len() > 1 || has_deltas {
            let codec = self.header.codec()?;
            let coder = self.workspace.context.recorded_codec(&codec.name, codec.built_in)?;
            if has_deltas || !self.segments_join(&coder) {
                return self.encoded_anew(coder).map(Some);
            }
        }
        self.joined().map(Some)
    }

    fn own_segments(&mut self) -> Result<Option<&mut dyn OwnSegments>> {
        Ok(if self.fetcher.base.is_none() && self.is_as_listed { Some(self) } else { None })
    }
}

impl OwnSegments for ArchivedTensor<'_> {
    fn grid(&self) -> &Grid {
        &self.header.grid
    }

    fn is_payload(&self) -> bool {
        self.is_compressed_array()
    }

    fn payload(&mut self, index: usize) -> Result<Checksummed> {
        let payload = self.fetcher.segments.get(index)?.into_checksummed()?;
        self.meter.advance(self.header.grid.segment(index).count() * self.header.info.coded().0.width()?)?;
        Ok(payload)
    }
}
