//! Writes arrays in either of ND4J's array formats, into any of the files that hold them.

use super::notes::Preamble;
use super::payload;
use crate::array::{Compressed, Descriptor};
use crate::codec::record::Era;
use crate::context::Context;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::foreign::encoder::{Encoder, EncoderOptions};
use crate::io::Sink;
use crate::kernel::swap::swap_bytes;
use crate::tensor::TensorInfo;

/// One of the two array formats.
pub(super) struct Wire {
    pub big_endian: bool,
    /// The bytes before the elements.
    pub plain: fn(&Preamble, &TensorInfo) -> Result<Vec<u8>>,
    /// The bytes before a payload.
    pub compressed: fn(&Preamble, DType, &Descriptor) -> Result<Vec<u8>>,
}

/// What holds the arrays.
pub(super) trait Container: Send + 'static {
    /// The only names that it takes, in the order in which they must come. If there are none, it keeps no names.
    const NAMES: &[&str] = &[];
    const MAY_BE_EMPTY: bool = false;

    fn is_single(&self) -> bool {
        false
    }

    fn metadata(&mut self, _key: &str, _value: &str) -> Result<bool> {
        Ok(false)
    }

    /// Announces an array of `len` bytes. `place` is its name's in [`NAMES`](Self::NAMES).
    fn start(&mut self, place: usize, len: usize) -> Result<()>;
    fn put(&mut self, bytes: &[u8]) -> Result<()>;
    fn finish(self) -> Result<Sink>;
}

/// Arrays and nothing else.
pub(super) struct Bare {
    pub sink: Sink,
    pub is_single: bool,
}

impl Container for Bare {
    fn is_single(&self) -> bool {
        self.is_single
    }

    fn start(&mut self, _: usize, len: usize) -> Result<()> {
        self.sink.expect(len)
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.sink.put(bytes)
    }

    fn finish(self) -> Result<Sink> {
        Ok(self.sink)
    }
}

pub(super) fn new(wire: Wire, container: impl Container, options: &EncoderOptions) -> Box<dyn Encoder> {
    let (era, context) = (options.era, options.context.clone());
    Box::new(Arrays { wire, container, era, context, last_place: None, width: 1, swapped: Vec::new() })
}

struct Arrays<C> {
    wire: Wire,
    container: C,
    era: Era,
    context: Context,
    /// Of the last array, once there is one.
    last_place: Option<usize>,
    width: usize,
    swapped: Vec<u8>,
}

impl<C: Container> Arrays<C> {
    fn place(tensor: &TensorInfo) -> usize {
        C::NAMES.iter().take_while(|&&name| name != tensor.name).count()
    }

    fn start(&mut self, tensor: &TensorInfo, header: &[u8], data_len: usize) -> Result<()> {
        self.last_place = Some(Self::place(tensor));
        self.container.start(Self::place(tensor), header.len() + data_len)?;
        self.container.put(header)
    }
}

impl<C: Container> Encoder for Arrays<C> {
    fn check(&self, tensor: &TensorInfo) -> Result<()> {
        let place = Self::place(tensor);
        let fits = C::NAMES.is_empty() || (place < C::NAMES.len() && Some(place) > self.last_place);
        ensure!(fits, Unsupported, "this format holds only {}, in that order", C::NAMES.join(", "));
        Preamble::for_tensor(tensor, self.era)?;
        payload::check(tensor, self.era)
    }

    fn is_single(&self) -> bool {
        self.container.is_single()
    }

    /// The strides are stored, so any arrangement will do.
    fn axes(&self, tensor: &TensorInfo) -> Vec<usize> {
        tensor.axes.clone()
    }

    fn metadata(&mut self, key: &str, value: &str) -> Result<bool> {
        self.container.metadata(key, value)
    }

    fn plan(&mut self, tensors: &[TensorInfo]) -> Result<Vec<usize>> {
        let mut order: Vec<usize> = (0..tensors.len()).collect();
        order.sort_by_key(|&index| Self::place(&tensors[index]));
        Ok(order)
    }

    fn begin(&mut self, tensor: &TensorInfo) -> Result<()> {
        self.width = tensor.word_len();
        self.start(tensor, &(self.wire.plain)(&Preamble::for_tensor(tensor, self.era)?, tensor)?, tensor.byte_len)
    }

    fn elements(&mut self, bytes: &[u8]) -> Result<()> {
        if !self.wire.big_endian {
            return self.container.put(bytes);
        }
        self.swapped.clear();
        self.swapped.extend_from_slice(bytes);
        swap_bytes(self.context.runtime().level(), self.width, &mut self.swapped);
        self.container.put(&self.swapped)
    }

    fn holds_compressed(&self) -> bool {
        true
    }

    fn compressed(&mut self, tensor: &TensorInfo, compressed: &Compressed) -> Result<()> {
        let recoded = payload::recoded(compressed, tensor.dtype, self.era, &self.context)?;
        let payload = recoded.as_deref().unwrap_or(compressed.payload());
        let descriptor = Descriptor { compressed_len: payload.len(), ..compressed.descriptor().clone() };
        let tensor = tensor.clone().compressed_as(&descriptor);
        payload::check(&tensor, self.era)?;
        let header = (self.wire.compressed)(&Preamble::for_tensor(&tensor, self.era)?, tensor.dtype, &descriptor)?;
        self.start(&tensor, &header, payload.len())?;
        self.container.put(payload)
    }

    fn finish(self: Box<Self>) -> Result<Sink> {
        ensure!(
            self.last_place.is_some() || C::MAY_BE_EMPTY,
            InvalidState,
            "this format needs a tensor, but none was written"
        );
        self.container.finish()
    }
}
