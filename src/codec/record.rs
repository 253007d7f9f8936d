//! The header of ND4J's buffer record, and ND4J's names and numbers for element types.
//!
//! A record is an allocation mode, a length, a type and the elements, all big-endian. `Nd4j.write`
//! writes two for each array, and GZIP's payload inflates to one.

use std::io::{self, Read};
use std::{fmt, str::FromStr};

use crate::dtype::DType;
use crate::error::{Error, Result, ensure, error};
use crate::limits::MAX_CODEC_NAME_BYTES;

/// A range of ND4J versions that write the same bytes.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Era {
    /// 0.5.0 to 1.0.0-beta.
    A,
    /// 1.0.0-beta2 and beta3.
    B,
    /// 1.0.0-beta4 and later.
    #[default]
    C,
}

impl Era {
    /// The key of the option that picks an era.
    pub(crate) const KEY: &str = "era";
    pub(crate) const HELP: &str = "the ND4J versions to write for: a (to 1.0.0-beta), b (beta2, beta3) or c (later)";

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::A => "a",
            Self::B => "b",
            Self::C => "c",
        }
    }

    /// The mode that the era's versions usually write.
    pub(crate) fn mode(self) -> Mode {
        match self {
            Self::A => Mode::JavaCpp,
            Self::B => Mode::LongShape,
            Self::C => Mode::MixedDataTypes,
        }
    }
}

impl FromStr for Era {
    type Err = Error;

    fn from_str(value: &str) -> Result<Self> {
        let found = [Self::A, Self::B, Self::C].into_iter().find(|era| era.name().eq_ignore_ascii_case(value));
        found.ok_or_else(|| error!(InvalidArgument, "era is {value:?}, but must be a, b or c"))
    }
}

impl fmt::Display for Era {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// ND4J's allocation mode. In a record it only tells how wide the length is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    Direct,
    Heap,
    JavaCpp,
    LongShape,
    MixedDataTypes,
}

impl Mode {
    pub(crate) fn named(name: &str) -> Option<Self> {
        let all = [Self::Direct, Self::Heap, Self::JavaCpp, Self::LongShape, Self::MixedDataTypes];
        all.into_iter().find(|mode| mode.name() == name)
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Direct => "DIRECT",
            Self::Heap => "HEAP",
            Self::JavaCpp => "JAVACPP",
            Self::LongShape => "LONG_SHAPE",
            Self::MixedDataTypes => "MIXED_DATA_TYPES",
        }
    }

    pub(crate) fn era(self) -> Era {
        match self {
            Self::Direct | Self::Heap | Self::JavaCpp => Era::A,
            Self::LongShape => Era::B,
            Self::MixedDataTypes => Era::C,
        }
    }
}

/// One of ND4J's buffer types.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct BufferType {
    /// `None` for `COMPRESSED`.
    pub dtype: Option<DType>,
    /// The string in a record.
    pub name: &'static str,
    /// The type's bits in the flags of era C's shape info.
    pub flags: i64,
}

const UNSIGNED: i64 = 1 << 23;

/// The types in the order of era C's ordinals.
const TYPES: [BufferType; 15] = [
    BufferType::new(DType::Float64, "DOUBLE", 1 << 14),
    BufferType::new(DType::Float32, "FLOAT", 1 << 13),
    BufferType::new(DType::Float16, "HALF", 1 << 12),
    BufferType::LONG,
    BufferType::INT,
    BufferType::new(DType::Int16, "SHORT", 1 << 16),
    BufferType::UBYTE,
    BufferType::new(DType::Int8, "BYTE", 1 << 15),
    BufferType::new(DType::Bool, "BOOL", 1 << 19),
    BufferType::new(DType::Utf8, "UTF8", 1 << 20),
    BufferType::COMPRESSED,
    BufferType::new(DType::BFloat16, "BFLOAT16", 1 << 11),
    BufferType::new(DType::UInt16, "UINT16", 1 << 16 | UNSIGNED),
    BufferType::new(DType::UInt32, "UINT32", 1 << 17 | UNSIGNED),
    BufferType::new(DType::UInt64, "UINT64", 1 << 18 | UNSIGNED),
];

/// The types in the order of the ordinals of eras A and B.
const OLD_TYPES: [BufferType; 6] =
    [TYPES[0], TYPES[1], BufferType::INT, TYPES[2], BufferType::COMPRESSED, BufferType::LONG];

impl BufferType {
    pub(crate) const INT: Self = Self::new(DType::Int32, "INT", 1 << 17);
    pub(crate) const LONG: Self = Self::new(DType::Int64, "LONG", 1 << 18);
    pub(crate) const UBYTE: Self = Self::new(DType::UInt8, "UBYTE", 1 << 15 | UNSIGNED);
    pub(crate) const COMPRESSED: Self = Self { dtype: None, name: "COMPRESSED", flags: 0 };

    const fn new(dtype: DType, name: &'static str, flags: i64) -> Self {
        Self { dtype: Some(dtype), name, flags }
    }

    /// The types that an era knows, in the order of its ordinals.
    fn known_in(era: Era) -> &'static [Self] {
        if era == Era::C { &TYPES } else { &OLD_TYPES }
    }

    /// ND4J's type for these elements, if it has one.
    pub(crate) fn of(dtype: DType) -> Option<Self> {
        TYPES.into_iter().find(|known| known.dtype == Some(dtype))
    }

    /// The type that the flags of a shape info name. They name none before era C.
    pub(crate) fn from_flags(flags: i64) -> Option<Self> {
        let type_bits = flags & TYPES.iter().fold(0, |bits, known| bits | known.flags);
        TYPES.into_iter().find(|known| type_bits != 0 && known.flags == type_bits)
    }

    pub(crate) fn from_ordinal(ordinal: i32, era: Era) -> Result<Self> {
        let found = usize::try_from(ordinal).ok().and_then(|index| Self::known_in(era).get(index));
        found.copied().ok_or_else(|| error!(Corrupt, "no ND4J type of era {era} has the number {ordinal}"))
    }

    /// The type that stands for these elements in a stream of that era.
    pub(crate) fn streamed(dtype: DType, era: Era) -> Result<Self> {
        let found = Self::of(dtype).filter(|_| dtype != DType::Utf8);
        let found = found.ok_or_else(|| error!(Unsupported, "ND4J's streams cannot hold {dtype}"))?;
        ensure!(Self::known_in(era).contains(&found), Unsupported, "ND4J has no {dtype} in era {era}; set era to c");
        Ok(found)
    }

    /// The number of a type that the era knows.
    pub(crate) fn ordinal(self, era: Era) -> i32 {
        Self::known_in(era).iter().take_while(|&&known| known != self).count() as i32
    }

    /// The type of the elements, which must have a fixed width.
    pub(crate) fn elements(self) -> Result<DType> {
        ensure!(
            self.dtype != Some(DType::Utf8),
            Unsupported,
            "the type is UTF8, but no strings can be read from a stream"
        );
        self.dtype.ok_or_else(|| error!(Corrupt, "the type is COMPRESSED where that of the elements is needed"))
    }
}

/// What comes before a record's elements.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Header {
    pub mode: Mode,
    /// In elements; for `COMPRESSED`, in bytes of payload.
    pub length: u64,
    pub buffer_type: BufferType,
}

impl Header {
    /// The most bytes in a header.
    pub(crate) const MAX_LEN: usize = 2 + "MIXED_DATA_TYPES".len() + 8 + 2 + "COMPRESSED".len();

    pub(crate) fn read(source: &mut impl Read) -> Result<Self> {
        let name = read_string(source)?;
        let mode =
            Mode::named(&name).ok_or_else(|| error!(Corrupt, "{name:?} is not one of ND4J's allocation modes"))?;
        let length = match mode.era() {
            Era::A => i32::from_be_bytes(read_bytes(source)?).into(),
            Era::B | Era::C => i64::from_be_bytes(read_bytes(source)?),
        };
        ensure!(length >= 0, Corrupt, "the record has the negative length {length}");
        let name = read_string(source)?;
        let buffer_type = TYPES.into_iter().find(|known| known.name == name);
        let buffer_type = buffer_type.ok_or_else(|| error!(Corrupt, "{name:?} is not one of ND4J's types"))?;
        Ok(Self { mode, length: length as u64, buffer_type })
    }

    pub(crate) fn write(&self, out: &mut Vec<u8>) -> Result<()> {
        let length = self.length;
        write_string(self.mode.name(), out);
        if self.mode.era() == Era::A {
            let short = i32::try_from(length)
                .map_err(|_| error!(Limit, "the length {length} does not fit in this era's 31 bits; set era to c"))?;
            out.extend(short.to_be_bytes());
        } else {
            out.extend(length.to_be_bytes());
        }
        write_string(self.buffer_type.name, out);
        Ok(())
    }
}

/// Reads a name as Java's `DataOutput.writeUTF` writes it.
pub(crate) fn read_string(source: &mut impl Read) -> Result<String> {
    let len = usize::from(u16::from_be_bytes(read_bytes(source)?));
    let mut name = [0; MAX_CODEC_NAME_BYTES];
    ensure!(len <= name.len(), Corrupt, "the record claims a name of {len} bytes, but none has over {}", name.len());
    source.read_exact(&mut name[..len]).map_err(cut_short)?;
    Ok(String::from_utf8_lossy(&name[..len]).into_owned())
}

/// Writes a mode's, a type's or a codec's name, which is short and ASCII.
pub(crate) fn write_string(name: &str, out: &mut Vec<u8>) {
    out.extend((name.len() as u16).to_be_bytes());
    out.extend(name.as_bytes());
}

/// Reads one field of a header.
pub(crate) fn read_bytes<const N: usize>(source: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    source.read_exact(&mut bytes).map_err(cut_short)?;
    Ok(bytes)
}

/// Whether a file's bytes can be a codec's name, and so are safe to print.
pub(crate) fn is_name(name: &[u8]) -> bool {
    (1..=MAX_CODEC_NAME_BYTES).contains(&name.len()) && name.iter().all(u8::is_ascii_graphic)
}

/// One of a descriptor's sizes, as it was stored.
pub(crate) fn stored_size(size: i64) -> Result<usize> {
    usize::try_from(size).map_err(|_| error!(Corrupt, "the descriptor has the impossible size {size}"))
}

fn cut_short(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => error!(Corrupt, "the data is cut short inside a header"),
        _ => error.into(),
    }
}
