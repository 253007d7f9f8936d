//! GGUF's Q8_0 and Q4_0: blocks of 32 small integers behind a float16 scale.

mod codes;
mod scale;

use super::cast::{self, NumberFormat};
use super::lanes::{self, MAX_LANES};
use super::transpose::prefetch;
use super::{Level, stream};

/// The elements in a block.
pub(crate) const BLOCK: usize = 32;
/// The largest finite float16.
pub(crate) const MAX_SCALE: f32 = 65504.0;

const SCALE_BYTES: usize = 2;
/// The bytes of a block's values as float32.
const BLOCK_FLOATS: usize = 4 * BLOCK;
/// A group of blocks is encoded or decoded at a time: one for each lane of the widest vector.
const GROUP: usize = MAX_LANES * BLOCK;

/// How a block stores its integers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Codes {
    /// Q8_0: a signed byte each.
    Bytes,
    /// Q4_0: the integer plus 8. The first 16 are the low nibbles of 16 bytes, and the rest the high ones.
    Nibbles,
}

impl Codes {
    /// The bytes in a block, with its scale.
    #[inline(always)]
    pub(crate) fn block_len(self) -> usize {
        match self {
            Self::Bytes => SCALE_BYTES + BLOCK,
            Self::Nibbles => SCALE_BYTES + BLOCK / 2,
        }
    }

    /// The lowest and the highest integer.
    #[inline(always)]
    pub(crate) fn range(self) -> (f32, f32) {
        match self {
            Self::Bytes => (-128.0, 127.0),
            Self::Nibbles => (-8.0, 7.0),
        }
    }
}

/// The float32 form of a group.
#[repr(align(64))]
struct Floats([u8; 4 * GROUP]);

/// Encodes elements into `dst`, which has room for exactly their blocks. The last block is padded with zeros.
///
/// Fails with the index and the value of the first element that is not finite.
pub(crate) fn encode(
    level: Level,
    codes: Codes,
    search: bool,
    from: NumberFormat,
    src: &[u8],
    dst: &mut [u8],
) -> Result<(), (usize, f32)> {
    let mut widened = Floats([0; _]);
    let mut ahead = src.chunks(GROUP * from.width()).skip(2);
    let groups = src.chunks(GROUP * from.width()).zip(dst.chunks_mut(MAX_LANES * codes.block_len()));
    for (group, (src, blocks)) in groups.enumerate() {
        // The search reads nothing for so long that the CPU would not fetch the next group by itself.
        prefetch(ahead.next().unwrap_or_default());
        let floats = match src.try_into() {
            Ok(floats) if from == NumberFormat::Float32 => floats,
            _ => {
                let (values, padding) = widened.0.split_at_mut(src.len() / from.width() * 4);
                cast::widen(level, from, src, values);
                padding.fill(0);
                &widened.0
            }
        };
        let Some(scales) = lanes::run(level, scale::Choose { codes, search, floats }) else {
            let mut values = floats.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).enumerate();
            let (index, value) = values.find(|(_, value)| !value.is_finite()).unwrap_or_default();
            return Err((group * GROUP + index, value));
        };
        lanes::run(level, codes::Pack { codes, scales: &scales, floats, blocks });
    }
    Ok(())
}

/// Decodes blocks into `dst`, dropping what is left of the last. With `streaming`, `dst` bypasses the cache.
///
/// Fails with the index of the first block whose scale is not finite.
pub(crate) fn decode(
    level: Level,
    codes: Codes,
    src: &[u8],
    to: NumberFormat,
    dst: &mut [u8],
    streaming: bool,
) -> Result<(), usize> {
    let (mut floats, mut all_finite) = (Floats([0; _]), true);
    let mut groups = src.chunks(MAX_LANES * codes.block_len());
    let mut decode_group = |_, dst: &mut [u8]| {
        let blocks = groups.next().unwrap_or_default();
        // No product overflows the other types.
        let fit_float16 = to == NumberFormat::Float16;
        let mut unpack =
            |floats: &mut [u8]| all_finite &= lanes::run(level, codes::Unpack { codes, blocks, fit_float16, floats });
        if to == NumberFormat::Float32 && dst.len() == floats.0.len() {
            unpack(dst);
        } else {
            unpack(&mut floats.0);
            cast::narrow(level, &floats.0[..dst.len() / to.width() * 4], to, dst);
        }
    };
    if streaming {
        stream::fill(level, dst, GROUP * to.width(), &mut decode_group);
    } else {
        dst.chunks_mut(GROUP * to.width()).for_each(|dst| decode_group(0, dst));
    }
    if all_finite {
        Ok(())
    } else {
        Err(src.chunks(codes.block_len()).take_while(|block| codes::has_finite_scale(block)).count())
    }
}
