//! CRC-32 that keeps memory busy meanwhile.
//!
//! Carry-less multiplication leaves memory idle, and a prefetch or a copy leaves the multiplier idle, so together they
//! take hardly longer than one of them. The loop only folds its blocks into one, and crc32fast does the rest.

use crc32fast::Hasher;

use super::Prefetcher;
use crate::kernel::Level;
use crate::kernel::stream::{self, Fence, Line};

const BLOCK: usize = 256;
const BLOCK_LINES: usize = BLOCK / size_of::<Line>();
/// Fewer bytes are done before memory could answer.
const MIN_BYTES: usize = 16 * BLOCK;

type Block = [u8; BLOCK];
/// Given the checksum so far, gives a block that leaves the same remainder as the blocks do after it. It copies them
/// to the lines, as far as there are any.
///
/// The CPU must have its instructions, and nothing may touch the lines before a [`Fence`].
type Fold = unsafe fn(u32, &[Block], &mut [[Line; BLOCK_LINES]], &mut Prefetcher) -> Block;

/// The checksum of `bytes`.
pub(crate) fn hash(level: Level, bytes: &[u8], prefetcher: &mut Prefetcher) -> u32 {
    let Some(fold) = fold_at(level).filter(|_| bytes.len() >= MIN_BYTES) else { return crc32fast::hash(bytes) };
    let (blocks, rest) = bytes.as_chunks();
    // SAFETY: `fold_at` found the instructions, and there are no lines.
    finish(&unsafe { fold(0, blocks, &mut [], prefetcher) }, rest)
}

/// The checksum of `bytes`, which it also copies to `copy`, past the cache.
pub(crate) fn hash_and_stream(level: Level, bytes: &[u8], copy: &mut [u8]) -> u32 {
    assert_eq!(bytes.len(), copy.len());
    let Some(fold) = fold_at(level).filter(|_| bytes.len() >= MIN_BYTES) else {
        stream::copy(level, bytes, copy);
        return crc32fast::hash(bytes);
    };
    let (head, lines, _) = stream::lines(copy);
    let (head, rest) = bytes.split_at(head.len());
    let (blocks, tail) = rest.as_chunks();
    let folded = {
        let _fence = Fence;
        // SAFETY: `fold_at` found the instructions, and the fence follows at once.
        unsafe { fold(crc32fast::hash(head), blocks, lines.as_chunks_mut().0, &mut Prefetcher::default()) }
    };
    copy[..head.len()].copy_from_slice(head);
    copy[bytes.len() - tail.len()..].copy_from_slice(tail);
    finish(&folded, tail)
}

fn finish(folded: &Block, rest: &[u8]) -> u32 {
    // A checksum is its remainder inverted, so this starts from none.
    let mut hasher = Hasher::new_with_initial(u32::MAX);
    hasher.update(folded);
    hasher.update(rest);
    hasher.finalize()
}

#[cfg(not(target_arch = "x86_64"))]
fn fold_at(_: Level) -> Option<Fold> {
    None
}

#[cfg(target_arch = "x86_64")]
use x86::fold_at;

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use super::{BLOCK, BLOCK_LINES, Block, Fold, Level, Line, Prefetcher};
    use crate::kernel::Isa;

    pub fn fold_at(level: Level) -> Option<Fold> {
        match level.isa() {
            _ if !is_x86_feature_detected!("vpclmulqdq") => None,
            Isa::Scalar => None,
            Isa::Avx2 => Some(fold_avx2),
            Isa::Avx512 => Some(fold_avx512),
        }
    }

    /// `x^exponent` modulo gzip's polynomial, with its bits reversed as the checksum has them.
    const fn power(exponent: usize) -> u64 {
        const POLYNOMIAL: u64 = 0xEDB8_8320;
        let (mut power, mut done) = (1 << 31, 0);
        while done < exponent {
            power = power >> 1 ^ ((power & 1) * POLYNOMIAL);
            done += 1;
        }
        // A product of reversed numbers comes out one place short.
        power << 1
    }

    /// What moves the first and the second half of 16 bytes on by a block.
    const FACTORS: [u64; 2] = [power(8 * BLOCK + 32), power(8 * BLOCK - 32)];

    /// Between vectors and arrays of numbers, which all take any bits.
    macro_rules! cast {
        ($value:expr) => {
            // SAFETY: the sizes are checked when this compiles, and any bits are valid in either type.
            unsafe { std::mem::transmute($value) }
        };
    }

    macro_rules! fold {
        ($name:ident, $features:literal, $vector:ty, $multiply:ident, $xor:ident, $stream:ident) => {
            #[target_feature(enable = $features)]
            unsafe fn $name(
                checksum: u32,
                blocks: &[Block],
                lines: &mut [[Line; BLOCK_LINES]],
                prefetcher: &mut Prefetcher,
            ) -> Block {
                const LANES: usize = size_of::<$vector>();
                let factors: $vector = cast!([FACTORS; LANES / 16]);
                let mut start = [0_u32; BLOCK / 4];
                start[0] = !checksum;
                let mut carried: [$vector; BLOCK / LANES] = cast!(start);
                let mut folded = carried;
                let (mut lines, mut ahead) = (lines.iter_mut(), prefetcher.clone());
                for block in blocks {
                    let vectors: [$vector; BLOCK / LANES] = cast!(*block);
                    for (at, vector) in vectors.into_iter().enumerate() {
                        folded[at] = $xor(carried[at], vector);
                        carried[at] =
                            $xor($multiply::<0x00>(folded[at], factors), $multiply::<0x11>(folded[at], factors));
                    }
                    if let Some(lines) = lines.next() {
                        for (at, vector) in vectors.into_iter().enumerate() {
                            // SAFETY: the lines are a block of aligned vectors, and the caller fences.
                            unsafe { $stream(lines.as_mut_ptr().cast::<$vector>().add(at), vector) };
                        }
                    }
                    ahead.lines(ahead.3);
                }
                *prefetcher = ahead;
                cast!(folded)
            }
        };
    }

    fold!(fold_avx2, "avx2,vpclmulqdq", __m256i, _mm256_clmulepi64_epi128, _mm256_xor_si256, _mm256_stream_si256);
    fold!(fold_avx512, "avx512f,vpclmulqdq", __m512i, _mm512_clmulepi64_epi128, _mm512_xor_si512, _mm512_stream_si512);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_length_and_alignment_gives_the_checksum_of_crc32fast() {
        let bytes: Vec<u8> = (0..2 * MIN_BYTES as u32).map(|at| (at.wrapping_mul(0x9E37_79B9) >> 23) as u8).collect();
        for level in Level::available() {
            for len in (0..bytes.len()).step_by(13) {
                let (bytes, start) = (&bytes[..len], len % 67);
                let mut copy = vec![0xFF; start + len + 1];
                assert_eq!(hash(level, bytes, &mut Prefetcher::new(bytes)), crc32fast::hash(bytes));
                assert_eq!(hash_and_stream(level, bytes, &mut copy[start..start + len]), crc32fast::hash(bytes));
                assert!(copy == [&vec![0xFF; start], bytes, &[0xFF]].concat(), "{level:?}, {len} bytes");
            }
        }
    }
}
