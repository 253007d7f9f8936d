//! Writes tensors to a foreign format, through its encoder.

use std::collections::HashSet;

use super::encoder::{Encoder, EncoderOptions};
use super::handler::Handler;
use crate::array::{Array, Compressed, Layout, Loss, Order};
use crate::codec::Coder;
use crate::error::{Remedy, Result, ensure, error};
use crate::io::{Output, PIECE, Sink, SinkOptions, Source};
use crate::memory::Memory;
use crate::tensor::{CodecInfo, Coding, Meter, TensorInfo, TensorSink, Written, not_begun};

/// The most tensors that an error offers to choose from.
const MOST_OFFERED: usize = 8;

pub(crate) struct ForeignSink {
    handler: &'static Handler,
    encoder: Box<dyn Encoder>,
    names: HashSet<String>,
    open: Option<(TensorInfo, Option<Gathered>)>,
}

/// The elements of a tensor that gets a codec, since an encoder takes a compressed array whole.
struct Gathered {
    memory: Memory,
    filled: usize,
    codec: Coder,
    measure: bool,
}

impl ForeignSink {
    pub(crate) fn open(
        handler: &'static Handler,
        output: Output,
        sink_options: SinkOptions,
        options: &EncoderOptions,
    ) -> Result<Self> {
        let new =
            handler.encoder.ok_or_else(|| error!(Unsupported, "ndpress does not write the format {}", handler.name))?;
        let encoder = new(Sink::open(output, sink_options)?, options)?;
        Ok(Self { handler, encoder, names: HashSet::new(), open: None })
    }

    /// Whether the format holds all tensors in memory until the end.
    pub(crate) fn gathers(&self) -> bool {
        self.encoder.gathers()
    }

    /// Offers a whole file of the same format, in place of its tensors. Returns whether it was taken.
    pub(crate) fn rewrite(&mut self, source: &Source) -> Result<bool> {
        Ok(self.names.is_empty() && self.encoder.rewrite(source)?)
    }

    /// Writes what is left, and gives the sink back.
    pub(crate) fn finish(self) -> Result<Sink> {
        self.encoder.finish()
    }

    fn put_gathered(&mut self, info: TensorInfo, gathered: Gathered) -> Result<Written> {
        let stored = info.array(gathered.memory)?.along(&info.axes)?;
        let row_major = Array::new(stored.buffer().clone(), Layout::dense(stored.shape(), Order::C)?)?;
        let compressed = gathered.codec.compress(&row_major).map_err(|error| info.blame(error))?;
        let loss = if gathered.measure { Loss::between(&stored, &compressed)? } else { Loss::default() };
        let payload = compressed.compressed().ok_or_else(|| error!(Internal, "a compressed array has no payload"))?;
        let info = info.compressed_as(payload.descriptor());
        self.compressed(&info, &payload)?;
        Ok(Written { info, loss })
    }
}

impl TensorSink for ForeignSink {
    fn contains(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    fn holds_compressed(&self) -> bool {
        self.encoder.holds_compressed()
    }

    fn axes(&self, tensor: &TensorInfo) -> Vec<usize> {
        self.encoder.axes(tensor)
    }

    fn check(&self, tensor: &TensorInfo, coding: Coding<'_>) -> Result<()> {
        let full = self.encoder.is_single() && !self.names.is_empty();
        ensure!(!full, Unsupported, "tensor {:?}: the format {} holds one tensor only", tensor.name, self.handler.name);
        let checked = match coding.codec {
            Some(codec) => self.encoder.check(&TensorInfo { codec: Some(CodecInfo::of(codec)), ..tensor.clone() }),
            None => self.encoder.check(tensor),
        };
        checked.map_err(|error| tensor.blame(error))
    }

    fn check_finish(&self) -> Result<()> {
        let lacks_its_tensor = self.encoder.is_single() && self.names.is_empty();
        let format = self.handler.name;
        ensure!(!lacks_its_tensor, InvalidState, "the format {format} holds one tensor, but none was written");
        Ok(())
    }

    fn metadata(&mut self, key: &str, value: &str) -> Result<bool> {
        self.encoder.metadata(key, value)
    }

    fn plan(&mut self, tensors: &[TensorInfo]) -> Result<Vec<usize>> {
        if self.encoder.is_single() && self.names.len() + tensors.len() != 1 {
            let wrong = format!("the format {} holds one tensor, but there are {}", self.handler.name, tensors.len());
            let names: Vec<_> = tensors.iter().take(MOST_OFFERED).map(|tensor| format!("{:?}", tensor.name)).collect();
            return Err(if names.is_empty() {
                error!(Unsupported, "{wrong}")
            } else {
                error!(Unsupported, "{wrong}; choose one, such as {}", names.join(", "))
                    .with_remedy(Remedy::ChooseTensor)
            });
        }
        if self.names.is_empty() { self.encoder.plan(tensors) } else { Ok((0..tensors.len()).collect()) }
    }

    fn begin(&mut self, tensor: &TensorInfo, coding: Coding<'_>) -> Result<()> {
        let gathered = if let Some(codec) = coding.codec {
            let memory = Memory::zeroed(tensor.byte_len)?;
            Some(Gathered { memory, filled: 0, codec: codec.clone(), measure: coding.measure })
        } else {
            self.names.insert(tensor.name.clone());
            self.encoder.begin(tensor)?;
            None
        };
        self.open = Some((tensor.clone(), gathered));
        Ok(())
    }

    fn elements(&mut self, bytes: &[u8], meter: &Meter) -> Result<()> {
        if let Some((_, Some(gathered))) = &mut self.open {
            gathered.memory.as_mut_slice()?[gathered.filled..][..bytes.len()].copy_from_slice(bytes);
            gathered.filled += bytes.len();
            return meter.advance(bytes.len());
        }
        bytes.chunks(PIECE).try_for_each(|piece| self.encoder.elements(piece).and_then(|()| meter.advance(piece.len())))
    }

    fn end(&mut self) -> Result<Written> {
        match self.open.take().ok_or_else(not_begun)? {
            (info, Some(gathered)) => self.put_gathered(info, gathered),
            (info, None) => self.encoder.end().map(|()| Written::exactly(info)),
        }
    }

    fn compressed(&mut self, tensor: &TensorInfo, compressed: &Compressed) -> Result<()> {
        self.names.insert(tensor.name.clone());
        self.encoder.compressed(tensor, compressed).map_err(|error| tensor.blame(error))
    }

    fn strings(&mut self, tensor: &TensorInfo, array: &Array) -> Result<bool> {
        self.names.insert(tensor.name.clone());
        self.encoder.strings(tensor, array).map(|()| true).map_err(|error| tensor.blame(error))
    }
}
