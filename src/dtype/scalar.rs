//! One value of any numeric type, and the rules for converting it.

use std::fmt;

use bytemuck::{bytes_of, pod_read_unaligned as read};
use half::{bf16, f16};

use super::DType;
use super::minifloat::{E4M3, E5M2};

/// One element's value, widened without loss.
///
/// Storing it in another type rounds floats to nearest even. For an integer type it drops the
/// fraction and clamps to the range, and NaN becomes 0. A real type takes the real part of a complex
/// value, and bool is true for anything but zero.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub enum Scalar {
    /// A bool.
    Bool(bool),
    /// A signed integer.
    Int(i64),
    /// An unsigned integer.
    UInt(u64),
    /// A float.
    Float(f64),
    /// The real and the imaginary part.
    Complex(f64, f64),
}

impl fmt::Display for Scalar {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(formatter),
            Self::Int(value) => value.fmt(formatter),
            Self::UInt(value) => value.fmt(formatter),
            Self::Float(value) => value.fmt(formatter),
            Self::Complex(real, imaginary) => write!(formatter, "{real}{imaginary:+}i"),
        }
    }
}

impl Scalar {
    /// The nearest float64.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Bool(value) => f64::from(u8::from(value)),
            Self::Int(value) => value as f64,
            Self::UInt(value) => value as f64,
            Self::Float(value) | Self::Complex(value, _) => value,
        }
    }

    /// The value as an int64, clamped.
    #[inline]
    pub fn to_i64(self) -> i64 {
        match self {
            Self::Int(value) => value,
            Self::UInt(value) => value.min(i64::MAX as u64) as i64,
            other => other.to_f64() as i64,
        }
    }

    /// The value as a uint64, clamped.
    #[inline]
    pub fn to_u64(self) -> u64 {
        match self {
            Self::Int(value) => value.max(0) as u64,
            Self::UInt(value) => value,
            other => other.to_f64() as u64,
        }
    }

    /// The imaginary part, which is zero for a real value.
    #[inline]
    pub fn imaginary(self) -> f64 {
        if let Self::Complex(_, imaginary) = self { imaginary } else { 0.0 }
    }

    /// The value if it is a whole number. Comparing as float64 would confuse those from 2^53 on.
    pub(crate) fn to_whole(self) -> Option<i128> {
        match self {
            Self::Int(value) => Some(value.into()),
            Self::UInt(value) => Some(value.into()),
            _ => {
                let real = self.to_f64();
                (self.imaginary() == 0.0 && real.fract() == 0.0 && real.abs() < i128::MAX as f64)
                    .then_some(real as i128)
            }
        }
    }

    #[inline]
    fn to_f32(self) -> f32 {
        match self {
            Self::Int(value) => value as f32,
            Self::UInt(value) => value as f32,
            other => other.to_f64() as f32,
        }
    }

    /// Rounds to odd, so that rounding again to a narrower float gives the result of rounding once.
    #[inline]
    fn to_f32_odd(self) -> f32 {
        let nearest = self.to_f32();
        let excess = match self {
            Self::Int(value) => (nearest.abs() as u128).partial_cmp(&value.unsigned_abs().into()),
            Self::UInt(value) => (nearest as u128).partial_cmp(&value.into()),
            other => f64::from(nearest).abs().partial_cmp(&other.to_f64().abs()),
        };
        match excess {
            Some(std::cmp::Ordering::Greater) => f32::from_bits((nearest.to_bits() - 1) | 1),
            Some(std::cmp::Ordering::Less) => f32::from_bits(nearest.to_bits() | 1),
            _ => nearest,
        }
    }

    /// Reads an element of a fixed-width type from exactly its bytes.
    #[inline(always)] // so that a loop over one type loses the match
    pub(crate) fn load(dtype: DType, bytes: &[u8]) -> Self {
        match dtype {
            DType::Bool => Self::Bool(bytes[0] != 0),
            DType::Int8 => read::<i8>(bytes).into(),
            DType::Int16 => read::<i16>(bytes).into(),
            DType::Int32 => read::<i32>(bytes).into(),
            DType::Int64 => read::<i64>(bytes).into(),
            DType::UInt8 => read::<u8>(bytes).into(),
            DType::UInt16 => read::<u16>(bytes).into(),
            DType::UInt32 => read::<u32>(bytes).into(),
            DType::UInt64 => read::<u64>(bytes).into(),
            DType::Float8E4M3 => E4M3.decode(bytes[0]).into(),
            DType::Float8E5M2 => E5M2.decode(bytes[0]).into(),
            DType::Float16 => read::<f16>(bytes).into(),
            DType::BFloat16 => read::<bf16>(bytes).into(),
            DType::Float32 => read::<f32>(bytes).into(),
            DType::Float64 => read::<f64>(bytes).into(),
            DType::Complex64 => Self::Complex(read::<f32>(&bytes[..4]).into(), read::<f32>(&bytes[4..]).into()),
            DType::Complex128 => Self::Complex(read(&bytes[..8]), read(&bytes[8..])),
            DType::Utf8 | DType::Opaque => unreachable!("callers check for a fixed width"),
        }
    }

    /// Writes the value as an element of a fixed-width type, to exactly its bytes.
    #[inline(always)] // so that a loop over one type loses the match
    pub(crate) fn store(self, dtype: DType, bytes: &mut [u8]) {
        let mut put = |value: &[u8]| bytes.copy_from_slice(value);
        let signed = |bits: u32| self.to_i64().clamp(i64::MIN >> (64 - bits), i64::MAX >> (64 - bits));
        let unsigned = |bits: u32| self.to_u64().min(u64::MAX >> (64 - bits));
        match dtype {
            DType::Bool => put(&[u8::from(self.to_f64() != 0.0 || self.imaginary() != 0.0)]),
            DType::Int8 => put(bytes_of(&(signed(8) as i8))),
            DType::Int16 => put(bytes_of(&(signed(16) as i16))),
            DType::Int32 => put(bytes_of(&(signed(32) as i32))),
            DType::Int64 => put(bytes_of(&self.to_i64())),
            DType::UInt8 => put(&[unsigned(8) as u8]),
            DType::UInt16 => put(bytes_of(&(unsigned(16) as u16))),
            DType::UInt32 => put(bytes_of(&(unsigned(32) as u32))),
            DType::UInt64 => put(bytes_of(&self.to_u64())),
            DType::Float8E4M3 => put(&[E4M3.encode(self.to_f32_odd())]),
            DType::Float8E5M2 => put(&[E5M2.encode(self.to_f32_odd())]),
            DType::Float16 => put(bytes_of(&f16::from_f32(self.to_f32_odd()))),
            DType::BFloat16 => put(bytes_of(&bf16::from_f32(self.to_f32_odd()))),
            DType::Float32 => put(bytes_of(&self.to_f32())),
            DType::Float64 => put(bytes_of(&self.to_f64())),
            DType::Complex64 => put(bytes_of(&[self.to_f32(), self.imaginary() as f32])),
            DType::Complex128 => put(bytes_of(&[self.to_f64(), self.imaginary()])),
            DType::Utf8 | DType::Opaque => unreachable!("callers check for a fixed width"),
        }
    }
}

macro_rules! widen {
    ($variant:ident: $($rust:ty),+) => {$(
        impl From<$rust> for Scalar {
            #[inline]
            fn from(value: $rust) -> Self {
                Self::$variant(value.into())
            }
        }
    )+};
}

widen!(Bool: bool);
widen!(Int: i8, i16, i32, i64);
widen!(UInt: u8, u16, u32, u64);
widen!(Float: f16, bf16, f32, f64);
