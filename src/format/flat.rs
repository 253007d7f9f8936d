//! Tensors that lie at known places in a file, and how they are read.

use std::collections::HashSet;

use super::TensorInfo;
use super::io::{Chunks, Cursor, PIECE, Source};
use super::progress::Meter;
use super::zip::Entry;
use crate::array::{Array, Descriptor, Layout, Order};
use crate::context::Context;
use crate::error::{Result, ensure};
use crate::kernel::swap::swap_bytes;
use crate::runtime::Runtime;

/// What a [`Handler`](super::handler::Handler) found in a file.
#[derive(Default)]
pub(super) struct Contents {
    /// The file itself, or each entry of a zip file.
    pub parts: Vec<Part>,
    /// `Some` for a zip file.
    pub zip_comment: Option<Vec<u8>>,
    /// The bytes before a zip file's first entry. They belong to no part, so an archive would lose them.
    pub unlisted: u64,
    pub metadata: Vec<(String, String)>,
    /// What the file holds besides tensors and metadata, for `convert` to warn that it drops.
    pub extras: Vec<String>,
}

/// A run of bytes with tensors in it. The bytes between them are kept as they are.
pub(super) struct Part {
    pub entry: Option<Entry>,
    pub source: Source,
    /// In the order in which they are listed, which need not be that of their places.
    pub tensors: Vec<Located>,
}

/// A tensor, and where its data is.
pub(super) struct Located {
    pub info: TensorInfo,
    pub body: Body,
}

#[derive(Clone)]
pub(super) enum Body {
    /// `info.byte_len` bytes of elements, dense along `info.axes`.
    Elements { offset: u64, big_endian: bool },
    /// A codec's payload for elements that are dense along `info.axes`.
    Payload { offset: u64, descriptor: Descriptor },
    /// Anything else, such as strings or strides with gaps, loaded by the scan. It is never changed.
    Loaded(Array),
}

impl Contents {
    /// A file that is not a zip file, and holds nothing but these tensors.
    pub(super) fn of(source: &Source, tensors: Vec<Located>) -> Self {
        let parts = vec![Part { entry: None, source: source.clone(), tensors }];
        Self { parts, ..Self::default() }
    }

    /// Refuses tensors that lie past the end or share a name.
    pub(super) fn check(&self) -> Result<()> {
        let mut names = HashSet::new();
        for part in &self.parts {
            for Located { info, body } in &part.tensors {
                ensure!(names.insert(&info.name), Corrupt, "two tensors are named {:?}", info.name);
                if let Some(offset) = body.offset() {
                    part.source.require(offset, info.stored_len).map_err(|error| info.blame(error))?;
                }
            }
        }
        Ok(())
    }

    /// The bytes of all parts, unless one is a pipe.
    pub(super) fn len(&self) -> Option<u64> {
        self.parts.iter().map(|part| part.source.len()).sum()
    }
}

impl Body {
    /// Where the tensor's `stored_len` bytes start.
    pub(super) fn offset(&self) -> Option<u64> {
        match self {
            Self::Elements { offset, .. } | Self::Payload { offset, .. } => Some(*offset),
            Self::Loaded(_) => None,
        }
    }
}

/// Holds all that one scan keeps in memory to `max_bytes`, since a few bytes of a file can describe or load much.
pub(super) struct Kept {
    runtime: Runtime,
    bytes: u64,
}

impl Kept {
    pub(super) fn new(context: &Context) -> Self {
        Self { runtime: context.runtime(), bytes: 0 }
    }

    pub(super) fn admit(&mut self, tensor: Located) -> Result<Located> {
        let Located { info, body } = &tensor;
        // The reader has a copy of each description.
        let listed = 2 * (size_of::<Located>() + info.type_text.as_ref().map_or(0, String::len));
        let loaded = if matches!(body, Body::Loaded(_)) { info.stored_len.max(info.byte_len as u64) } else { 0 };
        self.bytes = self.bytes.saturating_add(listed as u64).saturating_add(loaded);
        self.runtime.admit(self.bytes).map(|_| tensor)
    }
}

/// Reads a payload, without decoding it.
pub(super) fn read_payload(
    context: &Context,
    source: &Source,
    offset: u64,
    descriptor: &Descriptor,
    info: &TensorInfo,
) -> Result<Array> {
    let payload = source.load(offset, info.stored_len, &context.runtime())?;
    Array::new(context.compressed_buffer(descriptor, payload)?, info.layout()?)
}

/// Reads a tensor's [`Body::Elements`].
pub(super) struct Elements<'a> {
    cursor: Cursor,
    info: &'a TensorInfo,
    big_endian: bool,
    meter: &'a Meter,
    runtime: &'a Runtime,
}

impl<'a> Elements<'a> {
    pub(super) fn new(
        cursor: Cursor,
        info: &'a TensorInfo,
        big_endian: bool,
        meter: &'a Meter,
        runtime: &'a Runtime,
    ) -> Self {
        Self { cursor, info, big_endian, meter, runtime }
    }

    /// Reads the next elements, as little-endian.
    pub(super) fn fill(&mut self, dst: &mut [u8]) -> Result<()> {
        dst.chunks_mut(PIECE).try_for_each(|piece| {
            self.cursor.fill(piece)?;
            if self.big_endian {
                swap_bytes(self.runtime.level(), self.info.word_len(), piece);
            }
            self.meter.advance(piece.len())
        })
    }

    pub(super) fn for_each_piece(&mut self, chunks: &Chunks, visit: &mut dyn FnMut(&[u8]) -> Result<()>) -> Result<()> {
        for done in (0..self.info.byte_len).step_by(PIECE) {
            let mut piece = chunks.take(PIECE.min(self.info.byte_len - done))?;
            self.fill(piece.bytes_mut()?)?;
            visit(&piece)?;
        }
        Ok(())
    }

    /// Reads a box that is not empty, run by run. `start`, `shape` and `dst` go along the stored axes.
    pub(super) fn fill_box(&mut self, start: &[usize], shape: &[usize], dst: &mut [u8]) -> Result<()> {
        let (dtype, whole) = self.info.coded();
        let (width, base) = (dtype.width()?, self.cursor.position());
        let region = Layout::dense(&whole, Order::C)?.region(start, shape)?;
        // The last dimension that the box does not span whole still lies in one run with those after it.
        let outer = (0..shape.len()).rfind(|&axis| shape[axis] != whole[axis]).unwrap_or(0);
        let runs = Layout::new(&shape[..outer], &region.strides()[..outer], region.offset(), Order::C)?;
        for (run, dst) in dst.chunks_mut(dst.len() / runs.len()).enumerate() {
            self.cursor.move_to(base + (runs.flat_position(run)? * width) as u64)?;
            self.fill(dst)?;
        }
        Ok(())
    }
}

impl Part {
    /// Whether reading its tensors reads its last byte.
    pub(super) fn ends_with_tensor(&self) -> bool {
        let end = |tensor: &Located| {
            tensor.body.offset().filter(|_| tensor.info.stored_len > 0).map(|offset| offset + tensor.info.stored_len)
        };
        self.tensors.iter().filter_map(end).any(|end| Some(end) == self.source.len())
    }
}
