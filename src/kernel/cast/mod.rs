//! Converts runs of values between number formats. Every conversion passes through float32.

mod reference;
mod vector;

use super::{Level, lanes, stream};
use crate::dtype::DType;

/// The values that are converted at a time. Their float32 form stays in the first-level cache.
pub(crate) const TILE: usize = 256;

/// How a value is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum NumberFormat {
    /// Is rounded once, straight to the other format.
    Float64,
    /// Is rounded to float32 first, as ND4J does.
    Float64RoundedTwice,
    Float32,
    Float16,
    BFloat16,
    E3M4,
    E4M3,
    E5M2,
    Int8,
    UInt8,
    Int16,
}

impl NumberFormat {
    /// The format of a type's elements, if it has one.
    pub(crate) fn of(dtype: DType) -> Option<Self> {
        match dtype {
            DType::Float16 => Some(Self::Float16),
            DType::BFloat16 => Some(Self::BFloat16),
            DType::Float32 => Some(Self::Float32),
            DType::Float64 => Some(Self::Float64),
            DType::Float8E4M3 => Some(Self::E4M3),
            DType::Float8E5M2 => Some(Self::E5M2),
            DType::Int8 => Some(Self::Int8),
            DType::UInt8 => Some(Self::UInt8),
            DType::Int16 => Some(Self::Int16),
            _ => None,
        }
    }

    /// The bytes in one value.
    #[inline(always)]
    pub(crate) fn width(self) -> usize {
        match self {
            Self::Float64 | Self::Float64RoundedTwice => 8,
            Self::Float32 => 4,
            Self::Float16 | Self::BFloat16 | Self::Int16 => 2,
            Self::E3M4 | Self::E4M3 | Self::E5M2 | Self::Int8 | Self::UInt8 => 1,
        }
    }
}

/// Converts the values of `src` into `dst`, which has room for exactly as many.
pub(crate) fn convert(level: Level, from: NumberFormat, src: &[u8], to: NumberFormat, dst: &mut [u8]) {
    assert_eq!(src.len() * to.width(), dst.len() * from.width());
    match (from, to) {
        // Rounding to float32 first is then the only rounding.
        (NumberFormat::Float64, NumberFormat::Float32) => widen(level, NumberFormat::Float64RoundedTwice, src, dst),
        (_, NumberFormat::Float32) => widen(level, from, src, dst),
        (NumberFormat::Float32, _) => narrow(level, src, to, dst),
        _ => {
            #[repr(align(64))]
            struct Floats([u8; 4 * TILE]);
            let mut floats = Floats([0; _]);
            for (src, dst) in src.chunks(TILE * from.width()).zip(dst.chunks_mut(TILE * to.width())) {
                let floats = &mut floats.0[..src.len() / from.width() * 4];
                widen(level, from, src, floats);
                narrow(level, floats, to, dst);
            }
        }
    }
}

/// [`convert`] for part of a result that is too large for the cache.
pub(crate) fn convert_streaming(level: Level, from: NumberFormat, src: &[u8], to: NumberFormat, dst: &mut [u8]) {
    let direct = matches!((from.width(), to.width()), (4, 1 | 2) | (1 | 2, 4));
    if direct && dst.as_ptr().addr().is_multiple_of(to.width()) {
        // Whole values fill each cache line, so none needs to wait in a staging buffer.
        let (head, lines, tail) = stream::lines(dst);
        let (src_head, rest) = src.split_at(head.len() / to.width() * from.width());
        let (src, src_tail) = rest.split_at(size_of_val(lines) / to.width() * from.width());
        convert(level, from, src_head, to, head);
        lanes::run(level, vector::Stream { from, src, to, lines });
        convert(level, from, src_tail, to, tail);
        return;
    }
    let count = if to.width() < 4 { TILE } else { TILE / 2 };
    let mut tiles = src.chunks(count * from.width());
    stream::fill(level, dst, count * to.width(), &mut |_, piece| {
        convert(level, from, tiles.next().unwrap_or_default(), to, piece);
    });
}

/// Converts to float32. That is exact for all but float64, where [`NumberFormat::Float64`] rounds to odd:
/// a finite value stays finite, and rounding again gives the result of rounding once.
pub(crate) fn widen(level: Level, from: NumberFormat, src: &[u8], floats: &mut [u8]) {
    lanes::run(level, vector::Widen { from, src, floats });
}

/// Converts from float32.
pub(crate) fn narrow(level: Level, floats: &[u8], to: NumberFormat, dst: &mut [u8]) {
    lanes::run(level, vector::Narrow { floats, to, dst });
}
