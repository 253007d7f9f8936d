//! Arrays as a graph stores them.

use std::ops::Deref;

use flatbuffers::{FlatBufferBuilder, WIPOffset};

use super::shape_info::{ShapeInfo, as_corrupt};
use super::{ByteOrder, Coded};
use crate::array::{Array, Buffer, Layout, Order};
use crate::codec::record::Era;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::generated::samediff::samediff as fb;
use crate::kernel::swap::swap_bytes;
use crate::memory::Memory;
use crate::runtime::Runtime;

const OFFSET: usize = size_of::<u64>();

/// An [`Array`] in a graph, with the shape info that it was loaded with. Clones share the elements.
///
/// Two are equal if their types, shapes and the bits of their elements are. Any bool that is not 0 is true.
#[derive(Debug, Clone)]
pub struct FlatArray {
    array: Array,
    /// Tells ND4J's two kinds of empty array apart, which an `Array` does not.
    stored: Option<Box<ShapeInfo>>,
    /// The type of the variable that it was loaded with.
    pub(super) loaded_for: Option<DType>,
}

impl FlatArray {
    /// The array.
    pub fn array(&self) -> &Array {
        &self.array
    }

    /// Whether this was loaded as ND4J's empty array of rank 0. It has the shape `[0]`, and is saved as it came.
    pub fn is_rankless(&self) -> bool {
        self.stored.as_ref().is_some_and(|info| info.words()[0] == 0) && self.array.is_empty()
    }

    /// Adds the array to a buffer that is being built.
    pub(super) fn write<'b>(&self, builder: &mut FlatBufferBuilder<'b>) -> Result<WIPOffset<fb::FlatArray<'b>>> {
        let (dtype, code) = (self.dtype(), self.dtype().to_flat()?);
        // ND4J reads these types as they lie in the file, whatever the strides and the byte order say.
        let verbatim = matches!(dtype, DType::UInt8 | DType::UInt16 | DType::BFloat16 | DType::Utf8);
        let in_place = self.layout().dense_axes().filter(|_| !verbatim || self.layout().is_dense(Order::C));
        let order = if verbatim { Order::C } else { self.order() };
        let (info, axes) = match (&self.stored, in_place) {
            (Some(info), Some(axes)) => (ShapeInfo::clone(info), axes),
            _ => (ShapeInfo::new(&Layout::dense(self.shape(), order)?, dtype, Era::C)?, order.axes(self.rank())),
        };
        let little = matches!(dtype, DType::UInt16 | DType::BFloat16);
        let byte_order = if little { ByteOrder::Little } else { ByteOrder::Big };

        let shape = Some(builder.create_vector(info.words()));
        let mut buffer = None;
        if !self.is_empty() {
            // A compressed array is decoded aside, so that saving leaves no cache behind.
            let mut elements = self.decompress()?.gathered(Runtime::solo(), &axes)?;
            match dtype.size().filter(|_| !little) {
                // ND4J takes only 1 as true.
                _ if dtype == DType::Bool => {
                    elements.as_mut_slice()?.iter_mut().for_each(|byte| *byte = (*byte).min(1))
                }
                Some(width) => swap_bytes(Runtime::solo().level(), width, elements.as_mut_slice()?),
                None => {}
            }
            buffer = Some(builder.create_vector(bytemuck::cast_slice::<u8, i8>(&elements)));
        }
        let (dtype, byte_order) = (fb::DType(code), fb::ByteOrder(byte_order.to_flat()?));
        Ok(fb::FlatArray::create(builder, &fb::FlatArrayArgs { shape, buffer, dtype, byteOrder: byte_order }))
    }
}

impl From<Array> for FlatArray {
    fn from(array: Array) -> Self {
        Self { array, stored: None, loaded_for: None }
    }
}

impl Deref for FlatArray {
    type Target = Array;

    fn deref(&self) -> &Array {
        &self.array
    }
}

impl PartialEq for FlatArray {
    fn eq(&self, other: &Self) -> bool {
        let alike = self.dtype() == other.dtype() && self.shape() == other.shape();
        let same = |ours: &[u8], theirs: &[u8]| match self.dtype() {
            DType::Bool => ours.iter().zip(theirs).all(|(&ours, &theirs)| (ours == 0) == (theirs == 0)),
            _ => ours == theirs,
        };
        alike && self.with_both(other, same).unwrap_or(false)
    }
}

/// A checked array that still lies in its file.
pub(crate) struct Stored<'a> {
    pub info: ShapeInfo,
    pub dtype: DType,
    pub byte_order: ByteOrder,
    pub bytes: &'a [u8],
}

impl<'a> Stored<'a> {
    pub(super) fn parse(table: fb::FlatArray<'a>) -> Result<Self> {
        let words: Vec<i64> = table.shape().iter().flatten().collect();
        let (info, dtype) = (ShapeInfo::from_words(&words)?, DType::from_flat(table.dtype().0)?);
        let byte_order = if table.byteOrder() == fb::ByteOrder::LE { ByteOrder::Little } else { ByteOrder::Big };
        let bytes = table.buffer().map_or(&[][..], |buffer| buffer.bytes());
        let (have, layout) = (bytes.len(), info.layout());
        match dtype.size() {
            Some(width) => {
                info.check_buffer((have / width) as u64)?;
                let (shape, need) = (layout.shape(), layout.span().end * width);
                ensure!(
                    have == need,
                    Corrupt,
                    "the data has {have} bytes, but {dtype} of shape {shape:?} takes {need}"
                );
            }
            None => {
                info.check_buffer((have / OFFSET).saturating_sub(1) as u64)?;
                ensure!(layout.dense_axes().is_some(), Corrupt, "strings cannot lie in the {layout}");
            }
        }
        Ok(Self { info, dtype, byte_order, bytes })
    }

    /// Copies the elements out.
    pub(crate) fn load(&self, runtime: &Runtime) -> Result<FlatArray> {
        let layout = self.info.layout();
        let memory = match self.dtype.size() {
            Some(width) => {
                let mut memory = Memory::copy_of(self.bytes)?;
                if self.byte_order == ByteOrder::Big {
                    swap_bytes(runtime.level(), width, memory.as_mut_slice()?);
                }
                memory
            }
            None => self.strings(runtime)?,
        };
        let buffer = Buffer::of_len(self.dtype, layout.span().end, memory).map_err(as_corrupt)?;
        Ok(FlatArray {
            array: Array::new(buffer, layout.clone())?,
            stored: Some(Box::new(self.info.clone())),
            loaded_for: None,
        })
    }

    /// The strings as an array holds them: little-endian offsets, then the bytes.
    fn strings(&self, runtime: &Runtime) -> Result<Memory> {
        let count = self.info.layout().len();
        if count == 0 {
            return Memory::zeroed(OFFSET);
        }
        // Builds from shortly before 1.0.0-beta4 put the count first, and wrote it and the offsets big-endian.
        let (first, rest) = self.bytes.split_at(OFFSET);
        let counted = first != [0; OFFSET];
        ensure!(!counted || first == (count as u64).to_be_bytes(), Corrupt, "the string offsets do not start at 0");
        let mut block = Memory::copy_of(if counted { rest } else { self.bytes })?;
        let cut_short = || error!(Corrupt, "{} bytes are too few for the {count} strings", self.bytes.len());
        let (offsets, text) = block.as_mut_slice()?.split_at_mut_checked((count + 1) * OFFSET).ok_or_else(cut_short)?;
        if counted {
            swap_bytes(runtime.level(), OFFSET, offsets);
        }
        // ND4J may leave unused bytes after the last string.
        let end = u64::from_le_bytes(offsets.as_chunks().0[count]);
        let len = (end <= text.len() as u64).then(|| offsets.len() + end as usize).ok_or_else(cut_short)?;
        block.shrunk_to(len)
    }
}
