//! What NumPy calls the element types.

use super::DType;

/// The order of the bytes within one number.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
pub enum Endianness {
    /// The least significant byte first, as in every array.
    #[default]
    Little,
    /// The most significant byte first.
    Big,
}

/// The types that NumPy has by itself, with their `dtype.str`.
const TYPESTRS: [(DType, &str); 14] = [
    (DType::Bool, "|b1"),
    (DType::Int8, "|i1"),
    (DType::Int16, "<i2"),
    (DType::Int32, "<i4"),
    (DType::Int64, "<i8"),
    (DType::UInt8, "|u1"),
    (DType::UInt16, "<u2"),
    (DType::UInt32, "<u4"),
    (DType::UInt64, "<u8"),
    (DType::Float16, "<f2"),
    (DType::Float32, "<f4"),
    (DType::Float64, "<f8"),
    (DType::Complex64, "<c8"),
    (DType::Complex128, "<c16"),
];

impl DType {
    /// The `dtype.name` of NumPy or of ml_dtypes, which is PyTorch's name too: `float32`, `bfloat16`,
    /// `float8_e4m3fn`. Strings and opaque types have none.
    pub fn numpy_name(self) -> Option<&'static str> {
        match self {
            Self::Utf8 | Self::Opaque => None,
            // ml_dtypes' `float8_e4m3` is another type, which has infinities.
            Self::Float8E4M3 => Some("float8_e4m3fn"),
            _ => Some(self.name()),
        }
    }

    /// The type with that [`numpy_name`](Self::numpy_name).
    pub fn from_numpy_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|dtype| dtype.numpy_name() == Some(name))
    }

    /// NumPy's `dtype.str`, such as `<f4`, if NumPy has the type by itself.
    pub fn numpy_typestr(self) -> Option<&'static str> {
        TYPESTRS.iter().find(|(dtype, _)| *dtype == self).map(|(_, typestr)| *typestr)
    }

    /// The type and byte order of a `dtype.str`. Its first character, such as `<` or `>`, may be left out.
    pub fn from_numpy_typestr(typestr: &str) -> Option<(Self, Endianness)> {
        let kind_and_size = typestr.strip_prefix(['<', '>', '|', '=']).unwrap_or(typestr);
        let (dtype, _) = TYPESTRS.iter().find(|(_, known)| known[1..] == *kind_and_size)?;
        Some((*dtype, if typestr.starts_with('>') { Endianness::Big } else { Endianness::Little }))
    }
}
