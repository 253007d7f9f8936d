//! Element types and their values.

mod element;
pub(crate) mod minifloat;
mod numpy;
mod scalar;

use std::{fmt, str::FromStr};

pub use element::Element;
pub use numpy::Endianness;
pub use scalar::Scalar;

use crate::error::{Error, Result, error};

/// The type of an array's elements.
///
/// The discriminants are SameDiff's DType numbers. Types that SameDiff lacks start at 64.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// One byte; anything but zero is true.
    Bool = 1,
    /// IEEE binary16.
    Float16 = 3,
    /// IEEE binary32.
    Float32 = 5,
    /// IEEE binary64.
    Float64 = 6,
    /// Signed, 8 bits.
    Int8 = 7,
    /// Signed, 16 bits.
    Int16 = 8,
    /// Signed, 32 bits.
    Int32 = 9,
    /// Signed, 64 bits.
    Int64 = 10,
    /// Unsigned, 8 bits.
    UInt8 = 11,
    /// Unsigned, 16 bits.
    UInt16 = 12,
    /// Unsigned, 32 bits.
    UInt32 = 13,
    /// Unsigned, 64 bits.
    UInt64 = 14,
    /// The upper half of a float32.
    BFloat16 = 17,
    /// A string of any length.
    Utf8 = 50,
    /// 4 exponent and 3 fraction bits, without infinities (`e4m3fn`).
    Float8E4M3 = 64,
    /// 5 exponent and 2 fraction bits.
    Float8E5M2 = 65,
    /// Two float32: the real part, then the imaginary part.
    Complex64 = 66,
    /// Two float64: the real part, then the imaginary part.
    Complex128 = 67,
    /// A type in a file that ndpress keeps but does not interpret, such as dates, records or 4-bit
    /// floats. No array has this type: such a tensor is read as bytes.
    Opaque = 68,
}

impl DType {
    /// Every type.
    pub const ALL: &[Self] = &[
        Self::Bool,
        Self::Int8,
        Self::Int16,
        Self::Int32,
        Self::Int64,
        Self::UInt8,
        Self::UInt16,
        Self::UInt32,
        Self::UInt64,
        Self::Float8E4M3,
        Self::Float8E5M2,
        Self::Float16,
        Self::BFloat16,
        Self::Float32,
        Self::Float64,
        Self::Complex64,
        Self::Complex128,
        Self::Utf8,
        Self::Opaque,
    ];

    /// The type's number in the C ABI and in archives.
    pub fn code(self) -> i32 {
        self as i32
    }

    /// The type with that number.
    pub fn from_code(code: i32) -> Result<Self> {
        let found = Self::ALL.iter().find(|dtype| dtype.code() == code);
        found.copied().ok_or_else(|| error!(Unsupported, "unknown element type number {code}"))
    }

    /// The lower-case name, such as `float32`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Int8 => "int8",
            Self::Int16 => "int16",
            Self::Int32 => "int32",
            Self::Int64 => "int64",
            Self::UInt8 => "uint8",
            Self::UInt16 => "uint16",
            Self::UInt32 => "uint32",
            Self::UInt64 => "uint64",
            Self::Float8E4M3 => "float8_e4m3",
            Self::Float8E5M2 => "float8_e5m2",
            Self::Float16 => "float16",
            Self::BFloat16 => "bfloat16",
            Self::Float32 => "float32",
            Self::Float64 => "float64",
            Self::Complex64 => "complex64",
            Self::Complex128 => "complex128",
            Self::Utf8 => "utf8",
            Self::Opaque => "opaque",
        }
    }

    /// The bytes in one element, or `None` for `Utf8` and `Opaque`, which have no fixed width.
    pub fn size(self) -> Option<usize> {
        match self {
            Self::Bool | Self::Int8 | Self::UInt8 | Self::Float8E4M3 | Self::Float8E5M2 => Some(1),
            Self::Int16 | Self::UInt16 | Self::Float16 | Self::BFloat16 => Some(2),
            Self::Int32 | Self::UInt32 | Self::Float32 => Some(4),
            Self::Int64 | Self::UInt64 | Self::Float64 | Self::Complex64 => Some(8),
            Self::Complex128 => Some(16),
            Self::Utf8 | Self::Opaque => None,
        }
    }

    /// Whether this is float16, bfloat16, float32 or float64: the types that lossy codecs take.
    pub fn is_float(self) -> bool {
        matches!(self, Self::Float16 | Self::BFloat16 | Self::Float32 | Self::Float64)
    }

    /// Whether this is a signed integer type.
    pub fn is_signed_integer(self) -> bool {
        matches!(self, Self::Int8 | Self::Int16 | Self::Int32 | Self::Int64)
    }

    /// Whether this is an unsigned integer type.
    pub fn is_unsigned_integer(self) -> bool {
        matches!(self, Self::UInt8 | Self::UInt16 | Self::UInt32 | Self::UInt64)
    }

    /// Whether this is a complex type.
    pub fn is_complex(self) -> bool {
        matches!(self, Self::Complex64 | Self::Complex128)
    }

    /// [`size`](Self::size), for calls that need a fixed width.
    pub(crate) fn width(self) -> Result<usize> {
        self.size().ok_or_else(|| error!(Unsupported, "this call needs elements of a fixed width, not {self}"))
    }
}

impl fmt::Display for DType {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for DType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = Self::ALL.iter().find(|dtype| dtype.name().eq_ignore_ascii_case(name));
        found.copied().ok_or_else(|| error!(NotFound, "unknown element type {name:?}"))
    }
}
