//! Frames: one payload behind a small header with its codec, type and shape. `docs/format-frames.md` gives the format.

mod header;

pub use header::{FrameInfo, FrameLayout};

use super::Coder;
use super::checksum::{CHECKSUM_BYTES, checksum};
use super::delta::{can_convert_base, convert_base};
use crate::array::{Array, refuse_compressed};
use crate::error::{Result, ensure, error};
use crate::kernel::swap::swap_bytes;
use crate::memory::Memory;
use crate::runtime::Runtime;
use header::Frame;

impl Coder {
    /// The room that [`encode_frame`](Self::encode_frame) needs, with a base or without.
    pub fn frame_bound(&self, layout: &FrameLayout) -> Result<usize> {
        Ok(self.frame_parts(layout)?.iter().sum())
    }

    /// Writes `src` as a frame to the start of `dst`, and returns the frame's length. With a `base`, which has the
    /// same layout, the frame holds a [delta](Self::encode_delta).
    ///
    /// A `dst` shorter than the [bound](Self::frame_bound) is refused before anything is written.
    pub fn encode_frame(&self, layout: &FrameLayout, base: Option<&[u8]>, src: &[u8], dst: &mut [u8]) -> Result<usize> {
        let runtime = self.runtime();
        ensure!(!runtime.is_compatible(), Unsupported, "compatible is 0.1, and that release cannot read a frame");
        let [header_len, payload_bound, checksum_len] = self.frame_parts(layout)?;
        let (room, bound) = (dst.len(), header_len + payload_bound + checksum_len);
        ensure!(
            room >= bound,
            TooSmall,
            "the destination holds {room} bytes, but the frame needs {bound}; size it with the frame's bound"
        );
        let (header, rest) = dst.split_at_mut(header_len);
        let (dtype, shape) = (layout.dtype, layout.stored_shape());
        let payload_len = layout.with_little_endian(runtime, src, |src| match base {
            Some(base) => {
                layout.with_little_endian(runtime, base, |base| self.encode_delta(dtype, &shape, base, src, rest))
            }
            None => self.encode(dtype, &shape, src, rest),
        })?;
        let checksum_follows = checksum_len > 0;
        if checksum_follows {
            let (payload, after) = rest.split_at_mut(payload_len);
            after[..checksum_len].copy_from_slice(&checksum(runtime, payload)?);
        }
        let info = self.frame_info(layout, base.is_some());
        header.copy_from_slice(&info.header(checksum_follows, payload_len, payload_bound));
        Ok(header_len + payload_len + checksum_len)
    }

    /// [`encode_frame`](Self::encode_frame), into new memory of the frame's length.
    pub fn encode_frame_new(&self, layout: &FrameLayout, base: Option<&[u8]>, src: &[u8]) -> Result<Memory> {
        let mut frame = Memory::zeroed(self.frame_bound(layout)?)?;
        let written = self.encode_frame(layout, base, src, frame.as_mut_slice()?)?;
        frame.shrunk_to(written)
    }

    /// The frame of `array`, which may be a view. A `base` has the same shape, and the same type or another float type.
    pub fn to_frame(&self, array: &Array, base: Option<&Array>) -> Result<Memory> {
        refuse_compressed(array.compressed().as_ref())?;
        let layout = FrameLayout::new(array.dtype(), array.shape()).with_order(array.order());
        layout.byte_len()?;
        let axes = layout.axes();
        let Some(base) = base else {
            return array.with_dense(self.runtime(), &axes, |src| self.encode_frame_new(&layout, None, src))?;
        };
        let base = layout.fit_base(base)?.along(&axes)?;
        base.with_both(&array.along(&axes)?, |base, src| self.encode_frame_new(&layout, Some(base), src))?
    }

    /// The bytes of the header, of the payload at most, and of the checksum after it.
    fn frame_parts(&self, layout: &FrameLayout) -> Result<[usize; 3]> {
        let payload_bound = self.bound(layout.dtype, &layout.stored_shape())?;
        ensure!(payload_bound <= isize::MAX as usize, Limit, "the codec's bound does not fit in 63 bits");
        let header_len = self.frame_info(layout, false).header(false, 0, payload_bound).len();
        // The codecs that take a base checksum their own payloads.
        Ok([header_len, payload_bound, if self.takes_base() { 0 } else { CHECKSUM_BYTES }])
    }

    fn frame_info(&self, layout: &FrameLayout, is_delta: bool) -> FrameInfo {
        FrameInfo { layout: layout.clone(), codec: self.name(), built_in: self.is_built_in(), is_delta }
    }
}

impl FrameLayout {
    /// `base` with this layout's type. It must have this shape, and this type or another float type, which is
    /// converted in the one way that deltas define.
    pub fn fit_base(&self, base: &Array) -> Result<Array> {
        let (from, to) = (base.dtype(), self.dtype);
        ensure!(
            base.shape() == self.shape && can_convert_base(from, to),
            InvalidArgument,
            "a base of {from} and shape {:?} does not suit elements of {to} and shape {:?}",
            base.shape(),
            self.shape
        );
        if from == to {
            return Ok(base.clone());
        }
        let converted = Memory::filled(self.byte_len()?, |dst| {
            base.with_bytes(self.order, |base| convert_base(Runtime::solo(), from, base, to, dst))?
        })?;
        Array::from_memory(to, &self.shape, self.order, converted)
    }

    /// Shows `visit` the elements, or a little-endian copy if they are not that.
    fn with_little_endian<T>(
        &self,
        runtime: &Runtime,
        elements: &[u8],
        visit: impl FnOnce(&[u8]) -> Result<T>,
    ) -> Result<T> {
        if !self.big_endian {
            return visit(elements);
        }
        let mut copy = Memory::copy_of(elements)?;
        self.swap(runtime, copy.as_mut_slice()?)?;
        visit(&copy)
    }

    /// Changes elements between little-endian and this layout's byte order.
    fn swap(&self, runtime: &Runtime, elements: &mut [u8]) -> Result<()> {
        if self.big_endian {
            swap_bytes(runtime.level(), self.dtype.width()? >> u8::from(self.dtype.is_complex()), elements);
        }
        Ok(())
    }
}

/// A frame with the codec that it names.
pub(crate) struct FrameDecoder<'a> {
    coder: Coder,
    frame: Frame<'a>,
}

impl<'a> FrameDecoder<'a> {
    pub(crate) fn new(frame: &'a [u8], find_codec: impl FnOnce(&FrameInfo) -> Result<Coder>) -> Result<Self> {
        let frame = Frame::open(frame)?;
        Ok(Self { coder: find_codec(&frame.info)?, frame })
    }

    pub(crate) fn into_array(self, base: Option<&Array>) -> Result<Array> {
        let (runtime, layout) = (self.coder.runtime(), &self.frame.info.layout);
        let len = runtime.admit(layout.byte_len()? as u64)?;
        let base = self.needed(base)?.map(|base| layout.fit_base(base)).transpose()?;
        let payload = self.frame.payload(runtime)?;
        let elements = Memory::filled(len, |dst| match base {
            Some(base) => base.with_dense(runtime, &layout.axes(), |base| self.decode(Some(base), payload, dst))?,
            None => self.decode(None, payload, dst),
        })?;
        Array::from_memory(layout.dtype, &layout.shape, layout.order, elements)
    }

    pub(crate) fn decode_into(self, base: Option<&[u8]>, dst: &mut [u8]) -> Result<FrameInfo> {
        let (runtime, layout) = (self.coder.runtime(), &self.frame.info.layout);
        let payload = self.frame.payload(runtime)?;
        match self.needed(base)? {
            Some(base) => layout.with_little_endian(runtime, base, |base| self.decode(Some(base), payload, dst))?,
            None => self.decode(None, payload, dst)?,
        }
        layout.swap(runtime, &mut dst[..layout.byte_len()?])?;
        Ok(self.frame.info)
    }

    pub(crate) fn decode_in_place(self, elements: &mut [u8]) -> Result<FrameInfo> {
        let (runtime, layout) = (self.coder.runtime(), &self.frame.info.layout);
        let (have, need) = (elements.len(), layout.byte_len()?);
        ensure!(have == need, InvalidArgument, "the base has {have} bytes, but the frame's elements have {need}");
        let payload = self.frame.payload(runtime)?;
        if !self.frame.info.is_delta {
            // A plain payload is checked only as it is decoded, and a failure must leave the elements as they were.
            runtime.copy(&Memory::filled(need, |dst| self.decode(None, payload, dst))?, elements);
            layout.swap(runtime, elements)?;
            return Ok(self.frame.info);
        }
        layout.swap(runtime, elements)?;
        let outcome = self.coder.decode_delta_in_place(layout.dtype, &layout.stored_shape(), payload, elements);
        layout.swap(runtime, elements)?;
        outcome.map(|()| self.frame.info)
    }

    /// The base, if the frame needs one.
    fn needed<T>(&self, base: Option<T>) -> Result<Option<T>> {
        if !self.frame.info.is_delta {
            return Ok(None);
        }
        base.map(Some)
            .ok_or_else(|| error!(InvalidArgument, "the frame is a delta, and needs the base it was made against"))
    }

    fn decode(&self, base: Option<&[u8]>, payload: &[u8], dst: &mut [u8]) -> Result<()> {
        let layout = &self.frame.info.layout;
        match base {
            Some(base) => self.coder.decode_delta(layout.dtype, &layout.stored_shape(), base, payload, dst),
            None => self.coder.decode(layout.dtype, &layout.stored_shape(), payload, dst),
        }
    }
}
