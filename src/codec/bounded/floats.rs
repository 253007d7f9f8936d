//! Runs BOUNDED's kernels on any of the four float types. The 16-bit ones go through float32.

use bytemuck::{cast_slice, cast_slice_mut, pod_read_unaligned};
use half::{bf16, f16};

use crate::codec::Job;
use crate::codec::cast::float_format;
use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::Level;
use crate::kernel::bounded::{self, Scale, Tolerance};
use crate::kernel::cast::{self, NumberFormat};

/// The elements that go through all steps together, in the first-level cache.
const TILE: usize = 512;

/// Room for a tile of any float or integer.
#[repr(align(64))]
struct Tile([u8; 8 * TILE]);

impl Tile {
    fn new() -> Self {
        Self([0; _])
    }
}

/// A chunk's elements, and the base that they are stored against.
#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    pub elements: &'a [u8],
    pub base: Option<&'a [u8]>,
}

impl<'a> Source<'a> {
    pub fn plain(elements: &'a [u8]) -> Self {
        Self { elements, base: None }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Floats {
    level: Level,
    format: NumberFormat,
    pub dtype: DType,
    /// The bytes in an element.
    pub width: usize,
    /// The bytes in the floats that the kernels work on, and in the integers of a chunk that is not interpolated.
    pub wide: usize,
}

impl Floats {
    pub fn new(job: &Job<'_>) -> Result<Self> {
        let width = job.element_size();
        let level = job.runtime().level();
        Ok(Self { level, format: float_format(job)?, dtype: job.dtype(), width, wide: width.max(4) })
    }

    /// The element at an index.
    pub fn value(self, elements: &[u8], index: usize) -> f64 {
        let bytes = &elements[index * self.width..];
        match self.dtype {
            DType::Float16 => pod_read_unaligned::<f16>(&bytes[..2]).into(),
            DType::BFloat16 => pod_read_unaligned::<bf16>(&bytes[..2]).into(),
            DType::Float32 => pod_read_unaligned::<f32>(&bytes[..4]).into(),
            _ => pod_read_unaligned(&bytes[..8]),
        }
    }

    pub fn values(self, elements: &[u8]) -> impl Iterator<Item = f64> {
        elements.chunks_exact(self.width).map(move |element| self.value(element, 0))
    }

    /// The nearest value of the type.
    pub fn nearest(self, value: f64) -> f64 {
        if self.dtype == DType::Float64 {
            return value;
        }
        let mut element = [0; 4];
        cast::convert(self.level, NumberFormat::Float64, &value.to_le_bytes(), self.format, &mut element[..self.width]);
        self.value(&element, 0)
    }

    /// Each tile of elements, with the least and the greatest of its finite values but `fill`.
    pub fn tile_extremes(self, elements: &[u8], fill: Option<f64>) -> impl Iterator<Item = (&[u8], [f64; 2])> {
        let mut room = Tile::new();
        let tiles = elements.chunks(TILE * self.width);
        tiles.map(move |tile| (tile, bounded::extremes(self.level, self.wide, self.widened(tile, &mut room), fill)))
    }

    /// Whether each element of `other` may stand for that of `elements`.
    pub fn are_near(self, elements: &[u8], other: &[u8], tolerance: Tolerance) -> bool {
        let mut rooms = [Tile::new(), Tile::new()];
        elements.chunks(TILE * self.width).zip(other.chunks(TILE * self.width)).all(|(elements, other)| {
            let mut misses = [0; TILE];
            elements == other || {
                self.compare([elements, other], tolerance, &mut misses, &mut rooms);
                misses == [0; TILE]
            }
        })
    }

    /// Writes each element's integer, and a byte that is 1 if decoding that integer would miss the bound.
    pub fn quantize(self, source: Source<'_>, step: f64, tolerance: Tolerance, integers: &mut [u8], misses: &mut [u8]) {
        let scale = Scale { step, integer_width: self.wide, adds_base: source.base.is_some() };
        let mut rooms = [Tile::new(), Tile::new(), Tile::new(), Tile::new()];
        let outputs = integers.chunks_mut(TILE * self.wide).zip(misses.chunks_mut(TILE));
        for (tile, (integers, misses)) in self.tiles(source).zip(outputs) {
            let (width, floats) = self.less_base(tile, None, &mut rooms);
            bounded::quantize(self.level, width, floats, scale, integers);
            self.check(tile, integers, scale, tolerance, misses, &mut rooms);
        }
    }

    /// Writes each element's int32, or a gap. Returns whether there is a gap.
    pub fn quantize_with_gaps(self, source: Source<'_>, step: f64, fill: Option<f64>, integers: &mut [i32]) -> bool {
        let mut rooms = [Tile::new(), Tile::new(), Tile::new(), Tile::new()];
        let mut has_gaps = false;
        for (tile, integers) in self.tiles(source).zip(integers.chunks_mut(TILE)) {
            let (width, floats) = self.less_base(tile, fill, &mut rooms);
            let fill = fill.filter(|_| source.base.is_none());
            has_gaps |= bounded::quantize_with_gaps(self.level, width, floats, step, fill, integers);
        }
        has_gaps
    }

    /// Writes a byte for each element, which is 1 if decoding its int32 would miss the bound.
    pub fn flag_misses(self, source: Source<'_>, integers: &[i32], step: f64, tolerance: Tolerance, misses: &mut [u8]) {
        let scale = Scale { step, integer_width: size_of::<i32>(), adds_base: source.base.is_some() };
        let mut rooms = [Tile::new(), Tile::new(), Tile::new(), Tile::new()];
        for (tile, (integers, misses)) in self.tiles(source).zip(integers.chunks(TILE).zip(misses.chunks_mut(TILE))) {
            self.check(tile, cast_slice(integers), scale, tolerance, misses, &mut rooms);
        }
    }

    /// Writes the element that each integer stands for. If the scale adds a base, `elements` holds it.
    pub fn restore(self, integers: &[u8], scale: Scale, elements: &mut [u8]) {
        if self.width == self.wide {
            return bounded::restore(self.level, self.wide, integers, scale, elements);
        }
        let mut room = Tile::new();
        for (integers, elements) in integers.chunks(TILE * self.wide).zip(elements.chunks_mut(TILE * self.width)) {
            self.restore_narrow(integers, scale, elements, &mut room);
        }
    }

    /// [`restore`](Self::restore) for one tile of a 16-bit type.
    fn restore_narrow(self, integers: &[u8], scale: Scale, elements: &mut [u8], room: &mut Tile) {
        let floats = &mut room.0[..integers.len()];
        if scale.adds_base {
            cast::widen(self.level, self.format, elements, floats);
        }
        bounded::restore(self.level, self.wide, integers, scale, floats);
        cast::narrow(self.level, floats, self.format, elements);
    }

    fn tiles(self, source: Source<'_>) -> impl Iterator<Item = Source<'_>> {
        let mut bases = source.base.unwrap_or_default().chunks(TILE * self.width);
        source.elements.chunks(TILE * self.width).map(move |elements| Source { elements, base: bases.next() })
    }

    fn widened<'a>(self, elements: &'a [u8], room: &'a mut Tile) -> &'a [u8] {
        if self.width == self.wide {
            return elements;
        }
        let floats = &mut room.0[..2 * elements.len()];
        cast::widen(self.level, self.format, elements, floats);
        floats
    }

    /// The width and the bytes of the floats to quantize: a tile's own, or its differences, with NaN for `fill`.
    fn less_base<'a>(self, tile: Source<'a>, fill: Option<f64>, rooms: &'a mut [Tile; 4]) -> (usize, &'a [u8]) {
        let [own_room, base_room, difference_room, _] = rooms;
        let floats = self.widened(tile.elements, own_room);
        let Some(base) = tile.base else { return (self.wide, floats) };
        let differences = &mut difference_room.0[..floats.len() / self.wide * size_of::<f64>()];
        let base = self.widened(base, base_room);
        bounded::subtract(self.level, self.wide, [floats, base], fill, cast_slice_mut(differences));
        (size_of::<f64>(), differences)
    }

    /// Decodes a tile's integers, and flags the elements that they miss.
    fn check(
        self,
        tile: Source<'_>,
        integers: &[u8],
        scale: Scale,
        tolerance: Tolerance,
        misses: &mut [u8],
        rooms: &mut [Tile; 4],
    ) {
        let [decoded_room, wide_room, compare_rooms @ ..] = rooms;
        let decoded = &mut decoded_room.0[..tile.elements.len()];
        if let Some(base) = tile.base {
            decoded.copy_from_slice(base);
        }
        if self.width == self.wide {
            self.restore(integers, scale, decoded);
        } else {
            self.restore_narrow(integers, scale, decoded, wide_room);
        }
        self.compare([tile.elements, decoded], tolerance, misses, compare_rooms);
    }

    fn compare(self, [original, decoded]: [&[u8]; 2], tolerance: Tolerance, misses: &mut [u8], rooms: &mut [Tile; 2]) {
        let [original_room, decoded_room] = rooms;
        let pair = [self.widened(original, original_room), self.widened(decoded, decoded_room)];
        bounded::flag_misses(self.level, self.wide, pair, tolerance, misses);
    }
}
