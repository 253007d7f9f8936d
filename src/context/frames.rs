//! Decoding frames, each with the codec that it names.

use super::Context;
use crate::array::Array;
use crate::codec::{FrameDecoder, FrameInfo};
use crate::error::Result;

impl Context {
    /// The array in a [frame](crate::Coder::to_frame), with little-endian elements. The frame may be untrusted.
    ///
    /// A frame that is a delta needs its `base`, in any layout; any other ignores it.
    pub fn from_frame(&self, frame: &[u8], base: Option<&Array>) -> Result<Array> {
        self.frame_decoder(frame)?.into_array(base)
    }

    /// Decodes a frame into the start of `dst`, in the layout that [`FrameInfo::read`] gives beforehand. A frame
    /// that is a delta needs its `base`, in that layout too; any other ignores it.
    ///
    /// A `dst` that is too short is refused before anything is written. After any other failure it is unspecified.
    pub fn decode_frame(&self, base: Option<&[u8]>, frame: &[u8], dst: &mut [u8]) -> Result<FrameInfo> {
        self.frame_decoder(frame)?.decode_into(base, dst)
    }

    /// [`decode_frame`](Self::decode_frame), where `elements` holds the base and gets the result. A damaged frame
    /// and a wrong base are refused before anything is changed.
    pub fn decode_frame_in_place(&self, frame: &[u8], elements: &mut [u8]) -> Result<FrameInfo> {
        self.frame_decoder(frame)?.decode_in_place(elements)
    }

    fn frame_decoder<'a>(&self, frame: &'a [u8]) -> Result<FrameDecoder<'a>> {
        FrameDecoder::new(frame, |info| self.recorded_codec(&info.codec, info.built_in))
    }
}
