//! What the type and the shape tell the encoder about its words.

use std::ops::Range;

use half::{bf16, f16};

use crate::dtype::DType;
use crate::error::Result;
use crate::kernel::exact::predict::{self, value};
use crate::kernel::exact::with_width;

/// Neighbours are looked for along this many of the last dimensions.
const MAX_AXES: usize = 3;

/// The bytes in a word: an element, or one part of a complex one.
pub(super) fn word_width(dtype: DType) -> Result<usize> {
    Ok(dtype.width()? >> u8::from(dtype.is_complex()))
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Axis {
    /// The distance to the neighbour along it, in words.
    pub stride: usize,
    pub extent: usize,
}

#[derive(Clone, Copy)]
pub(in crate::codec) struct WordInfo {
    pub width: usize,
    pub is_float: bool,
    dtype: DType,
    /// The last dimensions that have more than one element, the last first.
    axes: [Axis; MAX_AXES],
    axis_count: usize,
}

impl WordInfo {
    pub fn new(dtype: DType, shape: &[usize]) -> Result<Self> {
        let width = word_width(dtype)?;
        let mut axes = [Axis { stride: dtype.width()? / width, extent: 1 }; MAX_AXES];
        let mut axis_count = 1;
        // The first dimension counts even if it has one element, as in a slice of a larger array.
        for &extent in shape.iter().skip(1).rev().filter(|&&extent| extent > 1).chain(shape.first()) {
            let axis = &mut axes[axis_count - 1];
            if axis.extent > 1 {
                if axis_count == MAX_AXES {
                    break;
                }
                axes[axis_count] = Axis { stride: axis.stride.saturating_mul(axis.extent), extent };
                axis_count += 1;
            } else {
                axis.extent = extent;
            }
        }
        Ok(Self { width, is_float: dtype.is_float() || dtype.is_complex(), dtype, axes, axis_count })
    }

    /// Unsigned integers of `width` bytes in the same places.
    pub(super) fn as_integers(&self, width: usize) -> Self {
        let dtype = [DType::UInt8, DType::UInt16, DType::UInt32, DType::UInt64][width.ilog2() as usize];
        Self { width, is_float: false, dtype, ..*self }
    }

    /// The same words with no shape.
    pub(super) fn in_one_row(&self) -> Self {
        Self { axes: [Axis { stride: 1, extent: 1 }; MAX_AXES], axis_count: 1, ..*self }
    }

    pub(super) fn axes(&self) -> &[Axis] {
        &self.axes[..self.axis_count]
    }

    /// The distances to the neighbours that at least half of `count` words have.
    pub(super) fn useful_lags(&self, count: usize) -> impl Iterator<Item = usize> + Clone {
        self.axes().iter().map(|axis| axis.stride).filter(move |&lag| lag <= count / 2)
    }

    /// Whether the words are floats whose exponent has 8 bits or more.
    pub(super) fn has_long_exponent(&self) -> bool {
        self.is_float && self.dtype != DType::Float16
    }

    /// The bits in a float's mantissa, without the leading one.
    pub(super) fn mantissa_bits(&self) -> Option<u32> {
        let digits = match (self.dtype, self.width) {
            _ if !self.is_float => return None,
            (DType::Float16, _) => f16::MANTISSA_DIGITS,
            (_, 2) => bf16::MANTISSA_DIGITS,
            (_, 4) => f32::MANTISSA_DIGITS,
            _ => f64::MANTISSA_DIGITS,
        };
        Some(digits - 1)
    }

    /// The word at a place, if there is one.
    #[inline]
    pub(super) fn word(&self, words: &[u8], at: usize) -> Option<u64> {
        with_width!(self.width, W => words.as_chunks::<W>().0.get(at).map(|&word| value(word)))
    }

    /// The first of the places that holds `word`, if any. They may reach past the words.
    pub(super) fn find(&self, words: &[u8], places: Range<usize>, word: u64) -> Option<usize> {
        with_width!(self.width, W => {
            let words = words.as_chunks::<W>().0;
            let words = words.get(places.start..places.end.min(words.len()))?;
            let word = predict::word::<W>(word);
            // As a rule it is absent, which a loop with no exit tells fastest.
            let is_there = words.iter().fold(false, |is_there, &other| is_there | (other == word));
            is_there.then(|| words.iter().position(|&other| other == word))?.map(|at| places.start + at)
        })
    }

    #[inline]
    fn sign_bit(&self) -> u64 {
        let is_unsigned = matches!(self.dtype, DType::UInt8 | DType::UInt16 | DType::UInt32 | DType::UInt64);
        u64::from(!is_unsigned) << (8 * self.width - 1)
    }

    /// The bits to flip between a word and its sort key: the sign, and all of a negative float, whose bits grow as
    /// its value falls.
    #[inline]
    fn flipped_bits(&self, is_negative: bool) -> u64 {
        let sign = self.sign_bit();
        sign | sign.wrapping_sub(1) & u64::from(self.is_float & is_negative).wrapping_neg()
    }

    /// A number that sorts as the word's value does. Each word has its own.
    #[inline]
    pub(super) fn sort_key(&self, word: u64) -> u64 {
        word ^ self.flipped_bits(word & self.sign_bit() != 0)
    }

    #[inline]
    pub(super) fn word_of_key(&self, key: u64) -> u64 {
        key ^ self.flipped_bits(key & self.sign_bit() == 0)
    }

    /// The value of a word of two bytes or more. A large integer is rounded.
    #[inline]
    pub(super) fn value(&self, word: u64) -> f64 {
        match (self.dtype, self.width) {
            _ if !self.is_float => (i128::from(self.sort_key(word)) - i128::from(self.sign_bit())) as f64,
            (DType::Float16, _) => f16::from_bits(word as u16).to_f64_const(),
            (_, 2) => f32::from_bits((word as u32) << 16).into(),
            (_, 4) => f32::from_bits(word as u32).into(),
            _ => f64::from_bits(word),
        }
    }
}
