//! The inner loops of EXACT.
//!
//! Each is written once, in safe code, over the [`Simd`](simd::Simd) trait; the per-CPU files only supply that
//! trait's operations. A *mask* is a run of bytes with one bit an item, lowest bit first. Loops move whole
//! vectors, so a buffer that is called *padded* has [`PADDING`] more bytes, of any value, after its items.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
pub(crate) mod holes;
pub(crate) mod masks;
#[cfg(target_arch = "aarch64")]
mod neon;
pub(crate) mod phases;
pub(crate) mod planes;
mod portable;
pub(crate) mod predict;
mod prefetcher;
pub(crate) mod ranks;
pub(crate) mod scaled;
pub(crate) mod shift;
pub(super) mod simd;
mod strips;
pub(crate) mod table;

pub(crate) use prefetcher::Prefetcher;

/// The most bytes that a loop touches past its items.
pub(crate) const PADDING: usize = strips::STRIP;

/// A run of bytes, as a kernel's input.
#[derive(Clone, Copy)]
pub(crate) enum Run<'a> {
    /// One value throughout.
    Constant(u8),
    Bytes(&'a [u8]),
}

impl Run<'_> {
    /// The `len` bytes from `start` on.
    #[inline(always)]
    pub(crate) fn cut(self, start: usize, len: usize) -> Self {
        match self {
            Self::Constant(_) => self,
            Self::Bytes(bytes) => Self::Bytes(&bytes[start..start + len]),
        }
    }
}

/// Evaluates an expression with the constant `$W` equal to `$width`, which is 1, 2, 4 or 8.
macro_rules! with_width {
    ($width:expr, $W:ident => $body:expr) => {
        match $width {
            1 => with_width!(@arm 1, $W, $body),
            2 => with_width!(@arm 2, $W, $body),
            4 => with_width!(@arm 4, $W, $body),
            8 => with_width!(@arm 8, $W, $body),
            width => unreachable!("no word has {width} bytes"),
        }
    };
    (@arm $value:literal, $W:ident, $body:expr) => {{
        const $W: usize = $value;
        $body
    }};
}
pub(crate) use with_width;
