//! One tensor of any format, opened for reading.

use std::sync::Arc;

use super::TensorInfo;
use super::flat::Elements;
use super::io::{Chunks, PIECE};
use super::ndp::{DEFAULT_CODEC, Decoding, Description, Segments};
use super::progress::Meter;
use crate::array::{Array, Buffer, CodecKind, Descriptor, Layout, Order, copy};
use crate::context::Context;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::memory::{Memory, out_of_memory};
use crate::runtime::Runtime;

pub(super) struct Place<'a> {
    pub info: &'a TensorInfo,
    pub data: Data<'a>,
    pub context: &'a Context,
    pub runtime: &'a Runtime,
    pub chunks: &'a Chunks,
    pub meter: &'a Meter,
}

pub(super) enum Data<'a> {
    Elements(Elements<'a>),
    /// Plain or compressed, and not to be handed out, since others may read it too.
    Array(Array),
    Segments(Arc<Description>, Segments<'a>),
}

impl Place<'_> {
    /// Whether the tensor was written as an array that was already compressed.
    pub(super) fn is_compressed_array(&self) -> bool {
        match &self.data {
            Data::Elements(_) => false,
            Data::Array(array) => array.is_compressed(),
            Data::Segments(description, _) => description.form == super::ndp::Form::Payload,
        }
    }

    /// A plain array with the stored strides, if those are dense.
    pub(super) fn decoded(mut self) -> Result<Array> {
        let len = self.runtime.admit(self.info.byte_len as u64)?;
        let memory = Memory::filled(len, |dst| self.fill(dst))?;
        // Only strings can be refused here.
        self.info.array(memory).map_err(|error| error!(Corrupt, "{error}"))
    }

    /// A compressed array, if the tensor has a codec.
    pub(super) fn compressed(self) -> Result<Array> {
        let Self { info, context, runtime, chunks, meter, .. } = self;
        let (description, mut segments) = match self.data {
            Data::Array(array) if array.is_compressed() => return meter.advance(info.byte_len).map(|()| array),
            Data::Segments(description, segments) if info.dtype != DType::Opaque => (description, segments),
            data => return Self { data, ..self }.decoded(),
        };
        description.check_known()?;
        let (grid, codec) =
            (&description.grid, info.codec.as_ref().ok_or_else(|| error!(Internal, "a stored tensor has no codec"))?);
        if grid.len() > 1 {
            let coder = context.recorded_codec(&codec.name, codec.built_in)?;
            let whole_blocks = |unit| (0..grid.len() - 1).all(|index| grid.segment(index).count().is_multiple_of(unit));
            if !(grid.band_len() == 1 && coder.joins_at().is_some_and(whole_blocks)) {
                // These segments make no single payload. Encoding again must not lose anything more, so the kind
                // is the codec's own, not the one that the file claims.
                let coder = if coder.kind() == CodecKind::Lossless {
                    coder
                } else {
                    context.recorded_codec(DEFAULT_CODEC, true)?
                };
                let array = Self {
                    info,
                    data: Data::Segments(Arc::clone(&description), segments),
                    context,
                    runtime,
                    chunks,
                    meter,
                }
                .decoded()?;
                return coder.compress_in_place(&array).map(|()| array);
            }
        }
        let mut payload = Vec::new();
        for index in 0..grid.len() {
            let segment = segments.get(index)?;
            let bytes = segment.checked()?;
            let room = runtime.admit(info.stored_len.max((payload.len() + bytes.len()) as u64))?;
            payload.try_reserve(room - payload.len()).map_err(|_| out_of_memory(room))?;
            payload.extend_from_slice(bytes);
            meter.advance(grid.segment(index).count() * info.dtype.size().unwrap_or(1))?;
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
        Array::new(context.compressed_buffer(&descriptor, Memory::from_vec(payload))?, info.layout()?)
    }

    /// Fills `dst`, which has the tensor's `byte_len`, along the stored axes.
    pub(super) fn fill(&mut self, dst: &mut [u8]) -> Result<()> {
        match &mut self.data {
            Data::Elements(elements) => elements.fill(dst),
            Data::Array(array) => {
                array.along(&self.info.axes)?.copy_to(Order::C, dst)?;
                self.meter.advance(dst.len())
            }
            Data::Segments(description, segments) => {
                Decoding::new(description, self.context, self.chunks)?.read_all(segments, dst, self.meter)
            }
        }
    }

    /// Shows `visit` the bytes along the stored axes, in whole elements and with bounded memory where the format allows.
    pub(super) fn for_each_piece(&mut self, visit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        match &mut self.data {
            Data::Elements(elements) => elements.for_each_piece(self.chunks, visit),
            Data::Array(array) => array.with_dense(self.runtime, &self.info.axes, |bytes| {
                bytes.chunks(PIECE).try_for_each(|piece| visit(piece).and_then(|()| self.meter.advance(piece.len())))
            })?,
            Data::Segments(description, segments) => {
                Decoding::new(description, self.context, self.chunks)?.for_each_piece(segments, self.meter, visit)
            }
        }
    }

    /// Fills `dst`, which has exactly the room, with a box that lies inside the tensor, in `order`.
    pub(super) fn fill_box(&mut self, start: &[usize], shape: &[usize], order: Order, dst: &mut [u8]) -> Result<()> {
        let (info, stored) = (self.info, Layout::dense_along(shape, &self.info.axes, order)?);
        if !stored.is_dense(order) {
            let memory =
                Memory::filled(self.runtime.admit(dst.len() as u64)?, |dst| self.fill_stored_box(start, shape, dst))?;
            let from = stored.permute(&order.axes(shape.len()))?;
            return copy::gather(self.runtime, info.dtype.width()?, &from, &memory, dst);
        }
        self.fill_stored_box(start, shape, dst)
    }

    /// A box that lies inside the tensor, as an array that is dense along the stored axes.
    pub(super) fn read_box(mut self, start: &[usize], shape: &[usize], byte_len: usize) -> Result<Array> {
        let memory =
            Memory::filled(self.runtime.admit(byte_len as u64)?, |dst| self.fill_stored_box(start, shape, dst))?;
        Array::new(Buffer::new(self.info.dtype, memory)?, Layout::dense_along(shape, &self.info.axes, self.info.order)?)
    }

    fn fill_stored_box(&mut self, start: &[usize], shape: &[usize], dst: &mut [u8]) -> Result<()> {
        if shape == self.info.shape {
            return self.fill(dst);
        }
        if dst.is_empty() {
            return Ok(());
        }
        let (start, shape) = (self.info.along_axes(start), self.info.along_axes(shape));
        match &mut self.data {
            Data::Elements(elements) => elements.fill_box(&start, &shape, dst),
            Data::Array(array) => {
                let region = array.layout().permute(&self.info.axes)?.region(&start, &shape)?;
                Array::new(array.buffer().clone(), region)?.copy_to(Order::C, dst)?;
                self.meter.advance(dst.len())
            }
            Data::Segments(description, segments) => Decoding::new(description, self.context, self.chunks)?
                .read_box(segments, &start, &shape, dst, self.meter),
        }
    }
}

impl TensorInfo {
    /// The bytes in a box of the tensor, if it lies inside it.
    pub(super) fn box_len(&self, start: &[usize], shape: &[usize]) -> Result<usize> {
        let width = self.dtype.size().ok_or_else(|| error!(Unsupported, "a tensor of {} is read whole", self.dtype))?;
        let region = Layout::dense(&self.shape, Order::C)?.region(start, shape);
        Ok(region.map_err(|error| error.within("the box is not inside it"))?.len() * width)
    }
}

/// Refuses a destination that is too short, and cuts one that is longer.
pub(super) fn exactly(dst: &mut [u8], need: usize) -> Result<&mut [u8]> {
    ensure!(dst.len() >= need, TooSmall, "the destination holds {} bytes, but the data needs {need}", dst.len());
    Ok(&mut dst[..need])
}
