//! What a file says about its tensors, without their data.

use super::dependency::Dependency;
use crate::array::{Array, CodecKind, Descriptor, Layout, Order, shape};
use crate::codec::Coder;
use crate::dtype::DType;
use crate::error::{Error, Result, ensure, error};
use crate::limits::MAX_NAME_BYTES;
use crate::memory::Memory;

/// The note on a tensor that lies in an optimizer's state, under whatever key that was saved.
const OPTIMIZER_NOTE: (&str, &str) = ("role", "optimizer_state");

/// A tensor in a file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct TensorInfo {
    /// The name, which is unique in its member.
    pub name: String,
    /// The path of the file that it came from, if that was in a folder. Otherwise empty.
    pub member: String,
    /// The element type. An [`Opaque`](DType::Opaque) tensor is read as bytes.
    pub dtype: DType,
    /// For an opaque tensor, its source format and that format's name for the type, as in `safetensors:F4`.
    pub type_text: Option<String>,
    /// The bits in one element; 0 for strings, and for an opaque type that stores its elements in blocks.
    pub bits: u64,
    /// The size of each dimension.
    pub shape: Vec<usize>,
    /// The order letter.
    pub order: Order,
    /// The strides as stored, in elements.
    pub strides: Vec<isize>,
    /// The bytes that reading it gives.
    pub byte_len: usize,
    /// The bytes of its data in the file: for an entry of a zip file, before deflating.
    pub stored_len: u64,
    /// The codec, unless the elements are stored as they are.
    pub codec: Option<CodecInfo>,
    /// What its source format says beyond all this, kept so that it can be written back.
    pub notes: Vec<(String, String)>,
    /// The tensor that it shares its elements with or is a difference from, if it is stored that way in an archive.
    pub dependency: Option<Dependency>,
    /// The dimensions along which the elements are stored or loaded, slowest first.
    pub(crate) axes: Vec<usize>,
    /// `false` for a storage that no tensor covers. Only its views are shown to a reader's caller.
    pub(crate) listed: bool,
}

/// The codec of a tensor in a file.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct CodecInfo {
    /// The name, in upper case.
    pub name: String,
    /// Whether that names a built-in codec rather than a user's.
    pub built_in: bool,
    /// Whether the tensor was stored exactly.
    pub kind: CodecKind,
    /// The options that were set.
    pub options: Vec<(String, String)>,
}

impl TensorInfo {
    /// A plain tensor of a fixed-width type, dense in `order`.
    pub(crate) fn new(name: &str, dtype: DType, shape: &[usize], order: Order) -> Result<Self> {
        Self::laid_out(name, dtype, &Layout::dense(shape, order)?)
    }

    /// A plain tensor of a fixed-width type with the strides of `layout`. If those are not dense, the
    /// elements must come from a loaded array.
    pub(crate) fn laid_out(name: &str, dtype: DType, layout: &Layout) -> Result<Self> {
        let width = dtype.width()?;
        Self::sized(name, dtype, layout, 8 * width as u64, shape::byte_count(layout.shape(), width)?)
    }

    /// A tensor of a type that ndpress does not interpret.
    pub(crate) fn opaque(name: &str, type_text: String, bits: u64, shape: &[usize], order: Order) -> Result<Self> {
        let layout = Layout::dense(shape, order)?;
        let bytes = (layout.len() as u128 * u128::from(bits)).div_ceil(8);
        ensure!(bytes <= isize::MAX as u128, Limit, "the shape {shape:?} overflows: its size does not fit in 63 bits");
        Ok(Self { type_text: Some(type_text), ..Self::sized(name, DType::Opaque, &layout, bits, bytes as usize)? })
    }

    /// A tensor of a type that ndpress does not interpret, whose elements share their bytes in blocks.
    pub(crate) fn in_blocks(name: &str, type_text: String, shape: &[usize], byte_len: u64) -> Result<Self> {
        let fits = isize::try_from(byte_len).is_ok();
        ensure!(fits, Limit, "the shape {shape:?} overflows: its size does not fit in 63 bits");
        Ok(Self {
            byte_len: byte_len as usize,
            stored_len: byte_len,
            ..Self::opaque(name, type_text, 0, shape, Order::C)?
        })
    }

    /// Whether it is such a tensor, with any bytes.
    pub(crate) fn is_in_blocks(&self) -> bool {
        self.dtype == DType::Opaque && self.bits == 0 && self.byte_len > 0
    }

    /// Describes the elements of `array`, whether it is compressed or not.
    pub(crate) fn of_array(name: &str, array: &Array) -> Result<Self> {
        let bits = 8 * array.dtype().size().unwrap_or(0) as u64;
        Self::sized(name, array.dtype(), array.layout(), bits, array.byte_len()?)
    }

    pub(crate) fn sized(name: &str, dtype: DType, layout: &Layout, bits: u64, byte_len: usize) -> Result<Self> {
        check_name(name)?;
        Ok(Self {
            name: name.to_owned(),
            member: String::new(),
            dtype,
            type_text: None,
            bits,
            shape: layout.shape().to_vec(),
            order: layout.order(),
            strides: layout.strides().to_vec(),
            byte_len,
            stored_len: byte_len as u64,
            codec: None,
            notes: Vec::new(),
            dependency: None,
            axes: layout.dense_axes().unwrap_or_else(|| layout.order().axes(layout.rank())),
            listed: true,
        })
    }

    /// The same tensor, stored as the payload that `descriptor` describes.
    pub(crate) fn compressed_as(self, descriptor: &Descriptor) -> Self {
        let Descriptor { codec, built_in, kind, options, compressed_len, .. } = descriptor.clone();
        Self {
            codec: Some(CodecInfo { name: codec, built_in, kind, options }),
            stored_len: compressed_len as u64,
            ..self
        }
    }

    /// The same tensor, plain and dense along `axes`. Strides that already say so are kept as they are.
    pub(crate) fn arranged(&self, axes: &[usize]) -> Result<Self> {
        let plain = Self {
            axes: axes.to_vec(),
            codec: None,
            dependency: None,
            stored_len: self.byte_len as u64,
            ..self.clone()
        };
        Ok(Self { strides: plain.layout()?.strides().to_vec(), ..plain })
    }

    /// The number of elements.
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether a lossy codec stored it.
    pub fn is_lossy(&self) -> bool {
        self.codec.as_ref().is_some_and(|codec| codec.kind == CodecKind::Lossy)
    }

    /// The name after the member's path and a `/`, or alone if there is no path.
    pub fn full_name(&self) -> String {
        if self.member.is_empty() { self.name.clone() } else { format!("{}/{}", self.member, self.name) }
    }

    /// Notes that it is part of an optimizer's state, which only a rule that names it may round.
    pub fn mark_as_optimizer_state(&mut self) {
        if !self.is_marked_as_optimizer_state() {
            self.notes.push((OPTIMIZER_NOTE.0.to_owned(), OPTIMIZER_NOTE.1.to_owned()));
        }
    }

    pub(crate) fn is_marked_as_optimizer_state(&self) -> bool {
        self.notes.iter().any(|(key, value)| (key.as_str(), value.as_str()) == OPTIMIZER_NOTE)
    }

    /// Where the elements lie once they are read: dense along `axes`.
    pub(crate) fn layout(&self) -> Result<Layout> {
        let stored = Layout::new(&self.shape, &self.strides, 0, self.order).ok();
        let dense = stored.filter(|layout| layout.is_dense_along(&self.axes));
        dense.map_or_else(|| Layout::dense_along(&self.shape, &self.axes, self.order), Ok)
    }

    /// The type and the row-major shape that codecs see. For strings and opaque types, that is plain words.
    pub(crate) fn coded(&self) -> (DType, Vec<usize>) {
        match (self.dtype, self.bits) {
            (DType::Opaque, 16) => (DType::UInt16, vec![self.count()]),
            (DType::Opaque, 32) => (DType::UInt32, vec![self.count()]),
            (DType::Opaque, 64) => (DType::UInt64, vec![self.count()]),
            (DType::Opaque | DType::Utf8, _) => (DType::UInt8, vec![self.byte_len]),
            (dtype, _) => (dtype, self.along_axes(&self.shape)),
        }
    }

    /// One value for each dimension, put in the order of `axes`.
    pub(crate) fn along_axes(&self, values: &[usize]) -> Vec<usize> {
        self.axes.iter().map(|&axis| values[axis]).collect()
    }

    /// The bytes that a change of byte order reverses at a time.
    pub(crate) fn word_len(&self) -> usize {
        self.dtype.size().map_or(1, |width| if self.dtype.is_complex() { width / 2 } else { width })
    }

    /// The bytes in a box of the tensor, if it lies inside it.
    pub(crate) fn box_len(&self, start: &[usize], shape: &[usize]) -> Result<usize> {
        let width = self.dtype.size().ok_or_else(|| error!(Unsupported, "a tensor of {} is read whole", self.dtype))?;
        let region = Layout::dense(&self.shape, Order::C)?.region(start, shape);
        Ok(region.map_err(|error| error.within("the box is not inside it"))?.len() * width)
    }

    /// Wraps the bytes that were read.
    pub(crate) fn array(&self, memory: Memory) -> Result<Array> {
        match self.dtype {
            DType::Opaque => Array::from_memory(DType::UInt8, &[self.byte_len], Order::C, memory),
            dtype => Array::new(crate::array::Buffer::of_len(dtype, self.count(), memory)?, self.layout()?),
        }
    }

    /// Puts the tensor's name before an error's message.
    pub(crate) fn blame(&self, error: Error) -> Error {
        error.within(format_args!("tensor {:?}", self.full_name()))
    }
}

impl CodecInfo {
    pub(crate) fn of(coder: &Coder) -> Self {
        Self {
            name: coder.name(),
            built_in: coder.is_built_in(),
            kind: coder.kind(),
            options: coder.settings().to_vec(),
        }
    }
}

pub(crate) fn check_name(name: &str) -> Result<()> {
    let len = name.len();
    ensure!(
        len <= MAX_NAME_BYTES,
        Limit,
        "a tensor's name has {len} bytes, but at most {MAX_NAME_BYTES} are supported"
    );
    Ok(())
}
