//! Runs of bytes that are owned by ndpress or lent to it.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::any::Any;
use std::ptr::NonNull;
use std::{fmt, ops::Deref, slice};

use crate::error::{Error, Result, ensure, error};

/// The alignment of small allocations: the most that `calloc` gives without a copy.
const HEAP_ALIGN: usize = 16;

/// A run of bytes, owned or borrowed. It never moves, and reads as a `[u8]`.
pub struct Memory {
    start: NonNull<u8>,
    len: usize,
    writable: bool,
    backing: Backing,
}

enum Backing {
    Heap,
    #[cfg(target_os = "linux")]
    Pages(pages::Mapping),
    /// Dropping the owner releases the bytes.
    Owner(#[expect(dead_code, reason = "held for its drop")] Box<dyn Any + Send + Sync>),
}

// SAFETY: the bytes are plain data, written only through `&mut self`, and owners are `Send + Sync`.
unsafe impl Send for Memory {}
// SAFETY: as above.
unsafe impl Sync for Memory {}

impl Memory {
    /// Allocates `len` zero bytes, aligned for any element type. A failure is an error, not an abort.
    pub fn zeroed(len: usize) -> Result<Self> {
        if len == 0 {
            let start = NonNull::<u128>::dangling().cast();
            return Ok(Self { start, len, writable: true, backing: Backing::Owner(Box::new(())) });
        }
        // The fuzzer's limit and the address sanitizer see only the heap.
        #[cfg(target_os = "linux")]
        if len >= pages::WORTH_MAPPING && !cfg!(fuzzing) {
            let (start, mapping) = pages::Mapping::new(len).ok_or_else(|| out_of_memory(len))?;
            return Ok(Self { start, len, writable: true, backing: Backing::Pages(mapping) });
        }
        let layout = Layout::from_size_align(len, HEAP_ALIGN).map_err(|_| out_of_memory(len))?;
        // SAFETY: the layout's size is not zero.
        let start = NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).ok_or_else(|| out_of_memory(len))?;
        Ok(Self { start, len, writable: true, backing: Backing::Heap })
    }

    /// [`zeroed`](Self::zeroed) for each length. Those that are too short for huge pages of their own share some, and
    /// are still freed one by one.
    pub(crate) fn zeroed_together(lens: &[usize]) -> Result<Vec<Self>> {
        #[cfg(target_os = "linux")]
        if !cfg!(fuzzing) {
            let mut shared = pages::Shared::new(lens);
            let allocate = |&len: &usize| match shared.as_mut().and_then(|shared| shared.take(len)) {
                Some((start, mapping)) => Ok(Self { start, len, writable: true, backing: Backing::Pages(mapping) }),
                None => Self::zeroed(len),
            };
            return lens.iter().map(allocate).collect();
        }
        lens.iter().map(|&len| Self::zeroed(len)).collect()
    }

    /// Allocates `len` zero bytes and lets `fill` write them.
    pub(crate) fn filled(len: usize, fill: impl FnOnce(&mut [u8]) -> Result<()>) -> Result<Self> {
        let mut memory = Self::zeroed(len)?;
        fill(memory.as_mut_slice()?)?;
        Ok(memory)
    }

    /// Allocates a copy of `bytes`.
    pub fn copy_of(bytes: &[u8]) -> Result<Self> {
        let mut memory = Self::zeroed(bytes.len())?;
        memory.as_mut_slice()?.copy_from_slice(bytes);
        Ok(memory)
    }

    /// Takes over a vector's elements without a copy. The memory is writable.
    pub fn from_vec<T: bytemuck::Pod + Send + Sync>(mut values: Vec<T>) -> Self {
        let len = size_of_val(values.as_slice());
        let start = NonNull::from(values.as_mut_slice()).cast();
        Self { start, len, writable: true, backing: Backing::Owner(Box::new(values)) }
    }

    /// Lends out the bytes of `owner`, read-only and without a copy, and drops it when done.
    pub fn from_owner<T: AsRef<[u8]> + Send + Sync + 'static>(owner: T) -> Self {
        // An `Arc`, unlike a `Box`, lets pointers into it survive a move.
        let owner = std::sync::Arc::new(owner);
        let bytes = (*owner).as_ref();
        let (start, len) = (NonNull::from(bytes).cast(), bytes.len());
        Self { start, len, writable: false, backing: Backing::Owner(Box::new(owner)) }
    }

    /// Borrows `len` bytes at any alignment. `owner` is dropped when the memory is.
    ///
    /// # Safety
    /// Until `owner` is dropped the bytes stay valid, and writable if `writable`. Nothing else writes
    /// them while ndpress reads or writes them, or reads them while ndpress writes. `start` may be
    /// null if `len` is 0.
    pub unsafe fn from_raw_parts(start: *mut u8, len: usize, writable: bool, owner: impl Any + Send + Sync) -> Self {
        let start = NonNull::new(start).unwrap_or(NonNull::dangling());
        Self { start, len, writable, backing: Backing::Owner(Box::new(owner)) }
    }

    /// Whether the bytes may be written.
    pub fn is_writable(&self) -> bool {
        self.writable
    }

    /// The bytes, for writing. Read-only memory gives an error.
    pub fn as_mut_slice(&mut self) -> Result<&mut [u8]> {
        ensure!(self.writable, InvalidState, "the memory is read-only; duplicate the array to change it");
        // SAFETY: the bytes are valid and writable, and `&mut self` excludes other access.
        Ok(unsafe { slice::from_raw_parts_mut(self.start.as_ptr(), self.len) })
    }

    /// The address of the first byte, with the right to write if the memory is writable.
    pub fn as_raw(&self) -> *mut u8 {
        self.start.as_ptr()
    }

    /// Keeps the first `len` bytes and gives the rest back.
    pub(crate) fn shrunk_to(mut self, len: usize) -> Result<Self> {
        assert!(len <= self.len);
        match &mut self.backing {
            _ if len == self.len => Ok(self),
            #[cfg(target_os = "linux")]
            Backing::Pages(mapping) if len >= pages::WORTH_MAPPING / 2 => {
                mapping.keep(self.start, len);
                self.len = len;
                Ok(self)
            }
            _ => Self::copy_of(&self[..len]),
        }
    }
}

/// An empty vector with room for `count` items. A failure is an error, not an abort.
pub(crate) fn vec_with_room<T>(count: usize) -> Result<Vec<T>> {
    let mut items = Vec::new();
    items.try_reserve_exact(count).map_err(|_| out_of_memory(count.saturating_mul(size_of::<T>())))?;
    Ok(items)
}

/// Has the system provide the pages of `bytes`, which are about to be written. That takes half the time of a fault for
/// each page, and changes no byte.
pub(crate) fn fault_in(bytes: &mut [u8]) {
    #[cfg(target_os = "linux")]
    pages::populate(bytes);
    #[cfg(not(target_os = "linux"))]
    let _ = bytes;
}

pub(crate) fn out_of_memory(len: usize) -> Error {
    error!(OutOfMemory, "out of memory: could not allocate {len} bytes")
}

impl Deref for Memory {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        // SAFETY: the bytes are valid for as long as `self` lives.
        unsafe { slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl AsRef<[u8]> for Memory {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Backing::Heap = self.backing {
            // SAFETY: `zeroed` allocated `start` with this layout, and heap memory keeps its length.
            unsafe { alloc::dealloc(self.start.as_ptr(), Layout::from_size_align_unchecked(self.len, HEAP_ALIGN)) }
        }
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Memory").field("len", &self.len).field("writable", &self.writable).finish()
    }
}

/// Large results go to huge pages, because faulting in small ones costs more than most codecs do.
#[cfg(target_os = "linux")]
mod pages {
    use std::ops::Range;
    use std::ptr::{self, NonNull};
    use std::sync::atomic::{AtomicUsize, Ordering};

    const HUGE_PAGE: usize = 2 << 20;
    pub(super) const WORTH_MAPPING: usize = 2 * HUGE_PAGE;
    /// The lengths that share huge pages when they are allocated together.
    const SHARED: Range<usize> = ANY_PAGE..WORTH_MAPPING;
    /// A multiple of every page size that Linux uses.
    const ANY_PAGE: usize = 64 << 10;

    /// Advice on just an array's bytes splits its mapping in two, and Linux allows a process 65,530 mappings. So
    /// beyond this many arrays, one is advised whole, and the kernel merges it with its neighbours. The price is that
    /// its last bytes take a whole huge page.
    const MOST_SEPARATE_MAPPINGS: usize = 4096;
    /// Larger arrays cannot be many.
    const LARGEST_MERGED: usize = 256 << 20;

    static SEPARATE_MAPPINGS: AtomicUsize = AtomicUsize::new(0);

    pub(super) struct Mapping {
        base: *mut libc::c_void,
        len: usize,
        is_merged: bool,
    }

    impl Mapping {
        /// Maps zero pages, and returns an address inside them that is aligned to a huge page.
        pub(super) fn new(wanted: usize) -> Option<(NonNull<u8>, Self)> {
            let is_merged =
                wanted <= LARGEST_MERGED && SEPARATE_MAPPINGS.load(Ordering::Relaxed) >= MOST_SEPARATE_MAPPINGS;
            let len = wanted.checked_add(HUGE_PAGE + ANY_PAGE).filter(|&len| len <= isize::MAX as usize)?;
            // `fork` refuses to copy a single reserved mapping that is larger than the machine's memory.
            let reservation = if is_merged { libc::MAP_NORESERVE } else { 0 };
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | reservation;
            // SAFETY: a new anonymous mapping touches no existing memory.
            let base = unsafe { libc::mmap(ptr::null_mut(), len, libc::PROT_READ | libc::PROT_WRITE, flags, -1, 0) };
            if base == libc::MAP_FAILED {
                return None;
            }
            let start = base.map_addr(|address| address.next_multiple_of(HUGE_PAGE));
            let (advised, advised_len) = if is_merged { (base, len) } else { (start, wanted) };
            // SAFETY: the range lies in the mapping. This is only advice, so a refusal does no harm.
            unsafe { libc::madvise(advised, advised_len, libc::MADV_HUGEPAGE) };
            SEPARATE_MAPPINGS.fetch_add(usize::from(!is_merged), Ordering::Relaxed);
            Some((NonNull::new(start.cast())?, Self { base, len, is_merged }))
        }

        /// Gives back the whole pages that follow the `len` bytes at `start`.
        pub(super) fn keep(&mut self, start: NonNull<u8>, len: usize) {
            let kept = start.addr().get() - self.base.addr() + len.next_multiple_of(ANY_PAGE);
            let (rest, rest_len) = (self.base.wrapping_byte_add(kept), self.len - kept);
            // SAFETY: the range is the end of the mapping, and nothing refers to it any more.
            unsafe {
                if self.is_merged {
                    // A hole would part the mapping from its neighbour.
                    libc::madvise(rest, rest_len, libc::MADV_DONTNEED);
                } else if libc::munmap(rest, rest_len) == 0 {
                    self.len = kept;
                }
            }
        }
    }

    /// One mapping that is handed out in parts, from its start.
    pub(super) struct Shared {
        rest: Mapping,
        next: NonNull<u8>,
        page: usize,
    }

    impl Shared {
        /// With room for those of `lens` that are [`SHARED`], if that is worth it and can be had.
        pub(super) fn new(lens: &[usize]) -> Option<Self> {
            // SAFETY: the call only asks.
            let page = usize::try_from(unsafe { libc::sysconf(libc::_SC_PAGESIZE) }).ok()?;
            let parts = || lens.iter().filter(|len| SHARED.contains(len));
            let total = parts().map(|len| len.next_multiple_of(page)).fold(0, usize::saturating_add);
            // Parts that outlive their neighbours become separate mappings.
            let are_few = SEPARATE_MAPPINGS.load(Ordering::Relaxed) + parts().count() < MOST_SEPARATE_MAPPINGS;
            let (next, rest) = (total >= WORTH_MAPPING && are_few).then(|| Mapping::new(total))??;
            Some(Self { rest, next, page })
        }

        /// The part for the next of the lengths, if it has one.
        pub(super) fn take(&mut self, len: usize) -> Option<(NonNull<u8>, Mapping)> {
            let start = SHARED.contains(&len).then_some(self.next)?;
            let end = start.as_ptr().wrapping_add(len.next_multiple_of(self.page));
            let taken = end.addr() - self.rest.base.addr();
            let left = self.rest.len.checked_sub(taken)?;
            self.next = NonNull::new(end)?;
            let part = Mapping { base: self.rest.base, len: taken, is_merged: false };
            (self.rest.base, self.rest.len) = (end.cast(), left);
            SEPARATE_MAPPINGS.fetch_add(1, Ordering::Relaxed);
            Some((start, part))
        }
    }

    pub(super) fn populate(bytes: &mut [u8]) {
        let skipped = bytes.as_ptr().align_offset(ANY_PAGE).min(bytes.len());
        let pages = &mut bytes[skipped..];
        let len = pages.len() - pages.len() % ANY_PAGE;
        if len > 0 {
            // SAFETY: the pages lie in the slice, and keep their bytes. A kernel before 5.14 refuses, which does no harm.
            unsafe { libc::madvise(pages.as_mut_ptr().cast(), len, libc::MADV_POPULATE_WRITE) };
        }
    }

    impl Drop for Mapping {
        fn drop(&mut self) {
            // SAFETY: this is what remains of the mapping, and its only user is being dropped.
            unsafe { libc::munmap(self.base, self.len) };
            SEPARATE_MAPPINGS.fetch_sub(usize::from(!self.is_merged), Ordering::Relaxed);
        }
    }
}
