//! Turns values into blocks of a known scale, and back.

use super::scale::Scales;
use super::{BLOCK, BLOCK_FLOATS, Codes, MAX_SCALE, SCALE_BYTES};
use crate::kernel::lanes::{Kernel, Lanes, MAX_LANES};

/// Added before the fraction is dropped, this rounds halves away from zero. A half would also round up
/// the value just below a half.
const ALMOST_HALF: f32 = 0.5f32.next_down();

/// Fills `blocks`, which are at most a group, rounding as GGUF's own quantizers do.
pub(super) struct Pack<'a> {
    pub codes: Codes,
    pub scales: &'a Scales,
    pub floats: &'a [u8],
    pub blocks: &'a mut [u8],
}

impl Kernel for Pack<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        let Self { codes, scales, floats, blocks } = self;
        let blocks = blocks.chunks_exact_mut(codes.block_len()).zip(floats.as_chunks::<BLOCK_FLOATS>().0);
        for ((block, floats), (scale, &inverse)) in blocks.zip(scales.stored.iter().zip(&scales.inverses)) {
            let (head, integers) = block.split_at_mut(SCALE_BYTES);
            head.copy_from_slice(&scale.to_le_bytes());
            match codes {
                Codes::Bytes => {
                    for at in (0..BLOCK).step_by(L::COUNT) {
                        byte(L::load(&floats[4 * at..]).mul(L::splat(inverse))).store_u8(&mut integers[at..]);
                    }
                }
                Codes::Nibbles => {
                    for at in (0..BLOCK / 2).step_by(L::COUNT) {
                        let low = nibble(L::load(&floats[4 * at..]).mul(L::splat(inverse)));
                        let high = nibble(L::load(&floats[4 * (at + BLOCK / 2)..]).mul(L::splat(inverse)));
                        low.or(high.shift_left(4)).store_u8(&mut integers[at..]);
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn byte<L: Lanes>(steps: L) -> L {
    steps.clamp(-128.0, 127.0).add(steps.sign().or(L::splat(ALMOST_HALF))).to_int()
}

#[inline(always)]
fn nibble<L: Lanes>(steps: L) -> L {
    steps.add(L::splat(8.5)).clamp(0.0, 15.0).to_int()
}

/// Writes the values of `blocks`, and tells whether every scale is finite.
pub(super) struct Unpack<'a> {
    pub codes: Codes,
    pub blocks: &'a [u8],
    /// Whether to clamp the values to float16's range.
    pub fit_float16: bool,
    pub floats: &'a mut [u8],
}

impl Kernel for Unpack<'_> {
    type Output = bool;

    #[inline(always)]
    fn run<L: Lanes>(self) -> bool {
        let Self { codes, blocks, fit_float16, floats } = self;
        let limit = if fit_float16 { MAX_SCALE } else { f32::MAX };
        let mut all_finite = true;
        for (block, floats) in blocks.chunks_exact(codes.block_len()).zip(floats.as_chunks_mut::<BLOCK_FLOATS>().0) {
            all_finite &= has_finite_scale(block);
            let (head, integers) = block.split_at(SCALE_BYTES);
            let scale = L::load_f16(bytemuck::bytes_of(&[u16::from_le_bytes([head[0], head[1]]); MAX_LANES]));
            match codes {
                Codes::Bytes => {
                    for at in (0..BLOCK).step_by(L::COUNT) {
                        let integers = L::load_u8(&integers[at..]).shift_left(24).shift_right_signed(24);
                        integers.int_to_float().mul(scale).clamp(-limit, limit).store(&mut floats[4 * at..]);
                    }
                }
                Codes::Nibbles => {
                    for at in (0..BLOCK / 2).step_by(L::COUNT) {
                        let pairs = L::load_u8(&integers[at..]);
                        for (nibbles, at) in [(pairs.and(L::splat_int(15)), at), (pairs.shift_right(4), at + BLOCK / 2)]
                        {
                            let integers = nibbles.int_to_float().sub(L::splat(8.0));
                            integers.mul(scale).clamp(-limit, limit).store(&mut floats[4 * at..]);
                        }
                    }
                }
            }
        }
        all_finite
    }
}

#[inline(always)]
pub(super) fn has_finite_scale(block: &[u8]) -> bool {
    block[1] & 0x7C != 0x7C
}
