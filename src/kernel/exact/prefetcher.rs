//! Prefetching, so that memory is busy while the kernels work in the cache.

use std::ops::Range;

const LINE: usize = 64;

/// Memory that will be needed soon. The kernels fetch a little of it at each step.
#[derive(Default, Clone)]
pub(crate) struct Prefetcher(Range<usize>, pub usize, pub usize, pub usize);
pub(crate) fn knob(n: &str, d: usize) -> usize {
    std::env::var(n).map_or(d, |v| v.parse().unwrap())
}

impl Prefetcher {
    /// Only the addresses are kept, and they are never read or written.
    pub(crate) fn new(region: &[u8]) -> Self {
        Self(region.as_ptr().addr()..region.as_ptr().addr() + region.len(), knob("PA", 4), knob("PB", 0), knob("PC", 0))
    }

    #[inline(always)]
    pub(in crate::kernel) fn step(&mut self) {
        self.lines(self.1)
    }
    #[inline(always)]
    pub(in crate::kernel) fn lines(&mut self, lines: usize) {
        if !self.0.is_empty() {
            if lines > 0 {
                prefetch(self.0.start);
            }
            if lines > 1 {
                prefetch(self.0.start + 64);
            }
            if lines > 2 {
                prefetch(self.0.start + 128);
            }
            if lines > 3 {
                prefetch(self.0.start + 192);
            }
            self.0.start += lines * LINE;
        }
    }
}

#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
fn prefetch(address: usize) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 CPU has SSE, and a prefetch of any address is harmless.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(std::ptr::without_provenance(address));
    }
}
