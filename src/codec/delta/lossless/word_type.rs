//! What the element type says about its words.

use crate::codec::Job;
use crate::codec::exact::bytes::ByteReader;
use crate::codec::exact::plan::WordInfo;
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::kernel::delta::grid::Grid;
use crate::kernel::delta::subtract::Ordinals;

/// The type of a word: an element, or one part of a complex one.
#[derive(Clone, Copy)]
pub(super) struct WordType {
    dtype: DType,
    pub width: usize,
    /// `None` unless it is a float.
    pub mantissa_bits: Option<u32>,
}

impl WordType {
    pub fn of(block: &Job<'_>) -> Self {
        let (dtype, width) = match block.dtype() {
            DType::Complex64 => (DType::Float32, 4),
            DType::Complex128 => (DType::Float64, 8),
            dtype => (dtype, block.element_size()),
        };
        let mantissa_bits = match dtype {
            DType::Float8E5M2 => Some(2),
            DType::Float8E4M3 => Some(3),
            DType::BFloat16 => Some(7),
            DType::Float16 => Some(10),
            DType::Float32 => Some(23),
            DType::Float64 => Some(52),
            _ => None,
        };
        Self { dtype, width, mantissa_bits }
    }

    pub fn bits(self) -> u32 {
        8 * self.width as u32
    }

    /// For an integer, all but the top bit.
    pub fn exponent_bits(self) -> u32 {
        self.bits() - 1 - self.mantissa_bits.unwrap_or(0)
    }

    pub fn max_exponent(self) -> u64 {
        (1 << self.exponent_bits()) - 1
    }

    /// The most low bits that may be dropped.
    pub fn max_shift(self) -> u32 {
        self.mantissa_bits.unwrap_or(self.bits() - 1)
    }

    pub fn read_shift(self, input: &mut ByteReader<'_>) -> Result<u32> {
        let (shift, most) = (input.byte()?.into(), self.max_shift());
        ensure!(shift <= most, Corrupt, "it drops {shift} low bits, but {} has {most} to drop", self.dtype);
        Ok(shift)
    }

    pub fn ordinals(self, shift: u32) -> Ordinals {
        Ordinals { width: self.width, is_float: self.mantissa_bits.is_some(), shift }
    }

    /// `None` unless the words are floats that have such an exponent.
    pub fn grid(self, shift: u32, exponent: u32) -> Option<Grid> {
        let grid = Grid { width: self.width, shift, mantissa_bits: self.mantissa_bits? - shift, exponent };
        (1..=self.max_exponent()).contains(&exponent.into()).then_some(grid)
    }

    /// What EXACT's stages need to know of some of these words.
    pub fn values(self) -> Option<WordInfo> {
        WordInfo::new(self.dtype, &[]).ok()
    }
}

/// What EXACT's stages need to know of signed integers in that shape.
pub(super) fn integers(width: usize, shape: &[usize]) -> Option<WordInfo> {
    let dtype = [DType::Int8, DType::Int16, DType::Int32, DType::Int64][width.ilog2() as usize];
    WordInfo::new(dtype, shape).ok()
}
