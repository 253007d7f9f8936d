//! Prefetching, so that memory is busy while the kernels work in the cache.

use std::ops::Range;

const LINE: usize = 64;

/// Memory that will be needed soon. The kernels fetch a little of it at each step.
#[derive(Default, Clone)]
pub(crate) struct Prefetcher(Range<usize>);

impl Prefetcher {
    /// Only the addresses are kept, and they are never read or written.
    pub(crate) fn new(region: &[u8]) -> Self {
        Self(region.as_ptr().addr()..region.as_ptr().addr() + region.len())
    }

    #[inline(always)]
    pub(in crate::kernel) fn step(&mut self) {
        const LINES: usize = 4;
        if !self.0.is_empty() {
            (0..LINES).for_each(|line| prefetch(self.0.start + line * LINE));
            self.0.start += LINES * LINE;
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
