//! Non-temporal stores, which write a large result without first reading its memory into the cache.
//!
//! They work on whole, aligned cache lines. A kernel need not care: it writes to a small buffer that
//! stays in the cache, and the lines are streamed from there to a destination of any alignment.

use super::{Isa, Level};

const LINE: usize = 64;

/// The longest piece that [`fill`] takes.
pub(crate) const MAX_PIECE: usize = 4096;

/// Whether streaming is the faster way to write a result of `len` bytes: a shorter one may stay in the cache.
pub(crate) fn pays(level: Level, len: usize) -> bool {
    // Arm cores notice long runs of stores by themselves.
    cfg!(target_arch = "x86_64") && level != Level::SCALAR && len >= 16 << 20
}

/// Writes `dst` in order, in pieces of `piece` bytes and a last one that may be shorter.
///
/// `produce` gets a piece's offset in `dst` and must write all of the piece, which is aligned to a
/// cache line. `piece` is a multiple of 64, at most [`MAX_PIECE`]. One or two KiB are fastest, since
/// the kernel's loads then overlap the stores.
pub(crate) fn fill(level: Level, dst: &mut [u8], piece: usize, produce: &mut dyn FnMut(usize, &mut [u8])) {
    /// The last line of the previous piece, then the current piece.
    #[repr(align(64))]
    struct Stage([u8; LINE + MAX_PIECE]);

    assert!(piece.is_multiple_of(LINE) && (LINE..=MAX_PIECE).contains(&piece));
    let (stage, _fence) = (&mut Stage([0; _]).0, Fence);
    let skew = dst.as_ptr().addr() % LINE;
    let mut written = 0;
    for offset in (0..dst.len()).step_by(piece) {
        let end = dst.len().min(offset + piece);
        produce(offset, &mut stage[LINE..][..end - offset]);
        // The bytes past the last whole line wait for the next piece.
        let ready = if end == dst.len() { end } else { end - skew };
        // SAFETY: these bytes of `dst` are not touched again before the fence.
        unsafe {
            copy_unfenced(level, &stage[LINE + written - offset..LINE + ready - offset], &mut dst[written..ready])
        };
        stage.copy_within(piece..piece + LINE, 0);
        written = ready;
    }
}

/// Copies `src` to `dst`, which has the same length. Each call ends with a fence, so copy many KiB at once.
pub(crate) fn copy(level: Level, src: &[u8], dst: &mut [u8]) {
    let _fence = Fence;
    // SAFETY: the fence follows at once.
    unsafe { copy_unfenced(level, src, dst) };
}

/// When dropped, orders this thread's non-temporal stores before whatever it does next.
struct Fence;

impl Drop for Fence {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has SSE.
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}

#[repr(C, align(64))]
struct Line([u8; LINE]);

/// # Safety
/// Nothing may touch `dst` again until this thread has dropped a [`Fence`].
#[inline]
unsafe fn copy_unfenced(level: Level, src: &[u8], dst: &mut [u8]) {
    assert_eq!(src.len(), dst.len());
    // SAFETY: any bytes are a `Line`.
    let (head, lines, tail) = unsafe { dst.align_to_mut::<Line>() };
    let (src_head, rest) = src.split_at(head.len());
    let (src_lines, src_tail) = rest.split_at(size_of_val(lines));
    if !head.is_empty() || !tail.is_empty() {
        head.copy_from_slice(src_head);
        tail.copy_from_slice(src_tail);
    }
    let pairs = src_lines.as_chunks().0.iter().zip(lines);
    match level.isa() {
        // SAFETY: the level has AVX, and the caller fences.
        #[cfg(target_arch = "x86_64")]
        Isa::Avx2 => unsafe { x86::stream_avx(pairs) },
        // SAFETY: the level has AVX-512, and the caller fences.
        #[cfg(target_arch = "x86_64")]
        Isa::Avx512 => unsafe { x86::stream_avx512(pairs) },
        #[cfg(target_arch = "aarch64")]
        Isa::Neon => pairs.for_each(|(from, to)| to.0 = *from),
        Isa::Scalar => pairs.for_each(|(from, to)| to.0 = *from),
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{__m256i, _mm256_stream_si256, _mm512_stream_si512};
    use std::{mem::transmute, ptr};

    use super::{LINE, Line};

    #[target_feature(enable = "avx")]
    pub(super) unsafe fn stream_avx<'a>(pairs: impl Iterator<Item = (&'a [u8; LINE], &'a mut Line)>) {
        for (from, to) in pairs {
            let to = ptr::from_mut(to).cast::<__m256i>();
            // SAFETY: a line is two aligned vectors.
            unsafe {
                let [low, high] = transmute::<[u8; LINE], [__m256i; 2]>(*from);
                _mm256_stream_si256(to, low);
                _mm256_stream_si256(to.add(1), high);
            }
        }
    }

    #[target_feature(enable = "avx512f")]
    pub(super) unsafe fn stream_avx512<'a>(pairs: impl Iterator<Item = (&'a [u8; LINE], &'a mut Line)>) {
        for (from, to) in pairs {
            // SAFETY: a line is one aligned vector.
            unsafe { _mm512_stream_si512(ptr::from_mut(to).cast(), ptr::read_unaligned(from.as_ptr().cast())) };
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_alignment_and_length_gets_its_bytes_and_no_others() {
        let src: Vec<u8> = (0..700u32).map(|index| (index % 251) as u8).collect();
        for level in Level::available() {
            for (start, len) in (0..LINE).flat_map(|start| (0..src.len()).step_by(8).map(move |len| (start, len))) {
                let mut expected = vec![0xFF; 800];
                let (mut filled, mut copied) = (expected.clone(), expected.clone());
                expected[start..][..len].copy_from_slice(&src[..len]);
                fill(level, &mut filled[start..][..len], 128, &mut |offset, piece| {
                    piece.copy_from_slice(&src[offset..][..piece.len()]);
                });
                copy(level, &src[..len], &mut copied[start..][..len]);
                assert!(filled == expected && copied == expected, "{level:?}, {len} bytes at {start}");
            }
        }
    }
}
