//! ND4J's 40- and 44-byte forms of a descriptor, and the frame that names a codec which they cannot.

use super::record::{BufferType, Era, is_name, read_bytes, stored_size};
use crate::array::{CodecKind, Descriptor};
use crate::error::{Result, ensure, error};

/// The built-in codecs that ND4J has a number for, in that order. The next number is `CUSTOM`'s.
const NUMBERED: [&str; 7] = ["FLOAT8", "FLOAT16", "GZIP", "INT8", "INT16", "NOOP", "UINT8"];
const KINDS: [CodecKind; 2] = [CodecKind::Lossless, CodecKind::Lossy];

const FRAME_MAGIC: [u8; 4] = *b"\x89NDC";

impl Descriptor {
    /// The name that stands for any codec that ND4J has no number for.
    pub(crate) const CUSTOM: &str = "CUSTOM";

    /// The length of ND4J's form.
    pub(crate) fn form_len(with_type: bool) -> usize {
        if with_type { 44 } else { 40 }
    }

    /// ND4J's bytes: 44 with the element type, as from 1.0.0-beta4, or else 40.
    ///
    /// They can name NOOP, GZIP, FLOAT16, FLOAT8, INT8, UINT8 and INT16. Any other codec becomes `CUSTOM`;
    /// a [frame](Self::custom_frame) before the payload keeps its name.
    pub fn to_bytes(&self, with_type: bool) -> Result<Vec<u8>> {
        let numbers = [usize::from(self.kind == CodecKind::Lossy), self.number().unwrap_or(NUMBERED.len())];
        let mut bytes = numbers.map(|number| (number as i32).to_le_bytes()).concat();
        for size in [self.original_len, self.compressed_len, self.count, self.element_size] {
            let size = i64::try_from(size).map_err(|_| error!(Limit, "the size {size} does not fit in 63 bits"))?;
            bytes.extend(size.to_le_bytes());
        }
        if with_type {
            let dtype =
                self.dtype.ok_or_else(|| error!(InvalidState, "the descriptor has no element type to write"))?;
            bytes.extend(BufferType::streamed(dtype, Era::C)?.ordinal(Era::C).to_le_bytes());
        }
        Ok(bytes)
    }

    /// Reads either of ND4J's forms. The sizes are not checked against each other.
    pub fn from_bytes(mut bytes: &[u8]) -> Result<Self> {
        let len = bytes.len();
        let with_type = len == Self::form_len(true);
        ensure!(len == Self::form_len(with_type), Corrupt, "a descriptor has 40 or 44 bytes, but this one has {len}");
        let kind = u32::from_le_bytes(read_bytes(&mut bytes)?);
        ensure!(kind < 2, Corrupt, "the descriptor's compression type is {kind}, not 0 (lossless) or 1 (lossy)");
        let number = u32::from_le_bytes(read_bytes(&mut bytes)?) as usize;
        ensure!(number <= NUMBERED.len(), Corrupt, "no ND4J codec has the number {number}");
        let mut size = || stored_size(i64::from_le_bytes(read_bytes(&mut bytes)?));
        Ok(Self {
            kind: KINDS[kind as usize],
            codec: NUMBERED.get(number).copied().unwrap_or(Self::CUSTOM).to_owned(),
            built_in: number < NUMBERED.len(),
            options: Vec::new(),
            original_len: size()?,
            compressed_len: size()?,
            count: size()?,
            element_size: size()?,
            dtype: match with_type {
                true => {
                    Some(BufferType::from_ordinal(i32::from_le_bytes(read_bytes(&mut bytes)?), Era::C)?.elements()?)
                }
                false => None,
            },
        })
    }

    /// The bytes that go before the payload where the codec is recorded as `CUSTOM`. The compressed length
    /// that is recorded includes them.
    ///
    /// They are `89 4E 44 43`, a byte that is 1 for a built-in codec and 0 for a user's, a byte with the
    /// length of the codec's name, and the name.
    pub fn custom_frame(&self) -> Result<Vec<u8>> {
        let name = self.codec.as_bytes();
        ensure!(is_name(name), InvalidArgument, "{:?} is not a codec's name", self.codec);
        Ok([&FRAME_MAGIC[..], &[self.built_in.into(), name.len() as u8], name].concat())
    }

    /// If the codec is `CUSTOM` and `payload` starts with a [frame](Self::custom_frame), takes the codec from
    /// it and shortens the compressed length. Returns the rest of `payload`.
    pub fn strip_custom_frame<'a>(&mut self, payload: &'a [u8]) -> Result<&'a [u8]> {
        let Some(framed) = payload.strip_prefix(&FRAME_MAGIC).filter(|_| self.codec == Self::CUSTOM) else {
            return Ok(payload);
        };
        let damaged = || error!(Corrupt, "the frame that names the CUSTOM codec is damaged or cut short");
        let (&[built_in @ (0 | 1), len], rest) = framed.split_first_chunk().ok_or_else(damaged)? else {
            return Err(damaged());
        };
        let (name, rest) = rest.split_at_checked(len.into()).filter(|(name, _)| is_name(name)).ok_or_else(damaged)?;
        self.compressed_len = self.compressed_len.checked_sub(payload.len() - rest.len()).ok_or_else(damaged)?;
        self.codec = String::from_utf8_lossy(name).to_ascii_uppercase();
        self.built_in = built_in == 1;
        Ok(rest)
    }

    /// ND4J's number for the codec.
    pub(crate) fn number(&self) -> Option<usize> {
        NUMBERED.iter().position(|name| self.built_in && name.eq_ignore_ascii_case(&self.codec))
    }
}
