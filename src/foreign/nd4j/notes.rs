//! What precedes an array's data in both of ND4J's array formats, and how a tensor keeps it.
//!
//! Modes, flags and the element-wise stride do not change the values. Where they are not what we would
//! write, notes keep them, so that a file is written back as it was.

use crate::array::Layout;
use crate::codec::record::{BufferType, Era, Mode};
use crate::error::{Result, ensure};
use crate::graph::shape_info::{ShapeInfo, as_corrupt};
use crate::tensor::TensorInfo;

const ERA: &str = "nd4j.era";
const MODES: &str = "nd4j.modes";
const SHAPE_INFO: &str = "nd4j.shape_info";

/// An array's shape info, and the allocation modes of its two records.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Preamble {
    pub shape_mode: Mode,
    pub data_mode: Mode,
    pub shape: ShapeInfo,
}

impl Preamble {
    /// What to write for `tensor`: as its notes say where they still fit, and otherwise as ND4J would.
    pub(super) fn for_tensor(tensor: &TensorInfo, era: Era) -> Result<Self> {
        let usual = Self::usual(tensor, era)?;
        let note = |key: &str| tensor.notes.iter().find(|(found, _)| found == key).map(|(_, value)| value.split(' '));
        if !note(ERA).is_some_and(|noted| noted.eq([era.name()])) {
            return Ok(usual);
        }
        let modes: Vec<Mode> = note(MODES).into_iter().flatten().filter_map(Mode::named).collect();
        let (shape_mode, data_mode) = match modes[..] {
            [shape, data] if shape.era() == era && data.era() == usual.data_mode.era() => (shape, data),
            _ => (usual.shape_mode, usual.data_mode),
        };
        let words: Vec<i64> = note(SHAPE_INFO).into_iter().flatten().map_while(|word| word.parse().ok()).collect();
        let fits = |noted: &ShapeInfo| {
            let has_offset = era == Era::A && words[words.len() - 3] != 0;
            !has_offset && noted.layout() == usual.shape.layout() && noted.buffer_type() == usual.shape.buffer_type()
        };
        Ok(Self {
            shape_mode,
            data_mode,
            shape: ShapeInfo::from_words(&words).ok().filter(fits).unwrap_or(usual.shape),
        })
    }

    /// Adds the notes from which [`for_tensor`](Self::for_tensor) gives this back.
    pub(super) fn annotate(&self, mut tensor: TensorInfo) -> TensorInfo {
        let era = self.shape_mode.era();
        let usual = Self::usual(&tensor, era).ok();
        let mut note = |key: &str, value: String| tensor.notes.push((key.to_owned(), value));
        note(ERA, era.to_string());
        if usual.as_ref().is_none_or(|usual| (usual.shape_mode, usual.data_mode) != (self.shape_mode, self.data_mode)) {
            note(MODES, format!("{} {}", self.shape_mode.name(), self.data_mode.name()));
        }
        if usual.is_none_or(|usual| usual.shape != self.shape) {
            note(SHAPE_INFO, self.shape.words().iter().map(i64::to_string).collect::<Vec<_>>().join(" "));
        }
        tensor
    }

    fn usual(tensor: &TensorInfo, era: Era) -> Result<Self> {
        BufferType::streamed(tensor.dtype, era)?;
        let mut layout = tensor.layout()?;
        // A dimension of size 1 may be left with a reversed view's stride, which ND4J does not expect.
        if layout.strides().iter().any(|&stride| stride < 0) {
            layout = Layout::dense_along(&tensor.shape, &tensor.axes, tensor.order)?;
        }
        let shape = ShapeInfo::new(&layout, tensor.dtype, era)?;
        let is_short = |&word: &i64| i32::try_from(word).is_ok();
        let fits = era != Era::A || shape.words().iter().chain([&(layout.len() as i64)]).all(is_short);
        ensure!(fits, Limit, "the shape {:?} does not fit in the 31 bits of era a; set era to c", tensor.shape);
        Ok(Self { shape_mode: era.mode(), data_mode: data_mode(era, tensor.codec.is_some()), shape })
    }
}

/// The mode of a data record. Era B's compressed records still have era A's.
pub(super) fn data_mode(era: Era, compressed: bool) -> Mode {
    if compressed && era == Era::B { Mode::JavaCpp } else { era.mode() }
}

/// Checks stored words. Also returns the layout with its offset, which era A has where later ones have flags.
pub(super) fn parse_shape(mut words: Vec<i64>, era: Era) -> Result<(ShapeInfo, Layout)> {
    let offset = match &mut words[..] {
        [.., offset, _, _] if era == Era::A => std::mem::take(offset),
        _ => 0,
    };
    ensure!(offset >= 0, Corrupt, "the shape info has the negative offset {offset}");
    let shape = ShapeInfo::from_words(&words)?;
    let stored = shape.layout();
    let layout = Layout::new(stored.shape(), stored.strides(), offset as usize, stored.order()).map_err(as_corrupt)?;
    Ok((shape, layout))
}

/// Whether the elements are exactly those of a buffer of `len`.
pub(super) fn fills(layout: &Layout, len: u64) -> bool {
    layout.len() as u64 == len && layout.offset() == 0 && layout.dense_axes().is_some()
}

/// The type of a shape info's words, and their bytes.
pub(super) fn word_type(era: Era) -> (BufferType, usize) {
    if era == Era::A { (BufferType::INT, size_of::<i32>()) } else { (BufferType::LONG, size_of::<i64>()) }
}
