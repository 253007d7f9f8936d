//! Non-temporal stores, which write a large result without first reading its memory into the cache.
//!
//! They work on whole, aligned cache lines. A kernel need not care: it writes to a small buffer that
//! stays in the cache, and the lines are streamed from there to a destination of any alignment.

use super::Level;
use super::lanes::{self, Kernel, Lanes};

const LINE: usize = 64;

/// The longest piece that [`fill`] takes.
pub(crate) const MAX_PIECE: usize = 4096;

/// Whether streaming is the faster way for work that moves `len` bytes: fewer may stay in the cache.
pub(crate) fn pays(level: Level, len: usize) -> bool {
    // Arm cores notice long runs of stores by themselves.
    cfg!(target_arch = "x86_64") && level != Level::SCALAR && len >= 16 << 20
}

/// Writes `dst` in order, in pieces of `piece` bytes and a last one that may be shorter.
///
/// `produce` gets a piece's offset in `dst` and must write all of the piece, which is aligned to a
/// cache line. `piece` is a multiple of 64, at most [`MAX_PIECE`]. Short pieces are fastest, since the
/// kernel's work then overlaps the stores.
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
pub(super) struct Fence;

impl Drop for Fence {
    fn drop(&mut self) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 CPU has SSE.
        unsafe {
            std::arch::x86_64::_mm_sfence();
        }
    }
}

/// A cache line.
#[repr(C, align(64))]
pub(super) struct Line(pub [u8; LINE]);

impl Line {
    /// # Safety
    /// Nothing may touch the line again until this thread has dropped a [`Fence`].
    #[inline(always)]
    pub(super) unsafe fn stream<L: Lanes>(&mut self, bytes: &[u8; LINE]) {
        for at in (0..LINE).step_by(4 * L::COUNT) {
            // SAFETY: a line is whole, aligned vectors, and the caller fences.
            unsafe { L::load(&bytes[at..]).stream(&mut self.0[at..]) };
        }
    }
}

/// Cuts `bytes` into what comes before its whole cache lines, those lines, and the rest.
pub(super) fn lines(bytes: &mut [u8]) -> (&mut [u8], &mut [Line], &mut [u8]) {
    // SAFETY: any bytes are a `Line`.
    unsafe { bytes.align_to_mut() }
}

/// # Safety
/// Nothing may touch `dst` again until this thread has dropped a [`Fence`].
#[inline]
unsafe fn copy_unfenced(level: Level, src: &[u8], dst: &mut [u8]) {
    assert_eq!(src.len(), dst.len());
    let (head, lines, tail) = lines(dst);
    let (src_head, rest) = src.split_at(head.len());
    let (src_lines, src_tail) = rest.split_at(size_of_val(lines));
    if !head.is_empty() || !tail.is_empty() {
        head.copy_from_slice(src_head);
        tail.copy_from_slice(src_tail);
    }
    lanes::run(level, CopyLines(src_lines, lines));
}

struct CopyLines<'a>(&'a [u8], &'a mut [Line]);

impl Kernel for CopyLines<'_> {
    type Output = ();

    #[inline(always)]
    fn run<L: Lanes>(self) {
        for (from, to) in self.0.as_chunks::<LINE>().0.iter().zip(self.1) {
            // SAFETY: the caller of `copy_unfenced` fences.
            unsafe { to.stream::<L>(from) };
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
