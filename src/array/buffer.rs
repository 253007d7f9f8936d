//! The elements that an array and its views share, plain or compressed.

use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};
use std::{fmt, mem};

use super::{Array, Compressed, shape, strings};
use crate::dtype::{DType, Element};
use crate::error::{Result, ensure, error};
use crate::memory::Memory;
use crate::runtime::lock;

/// A flat run of elements of one type. Clones are the same buffer, and several threads may use it at once.
///
/// A compressed buffer keeps its type and length. Reading it decodes it once, into a cache, and leaves it
/// compressed; writing to it decompresses it in place.
#[derive(Clone)]
pub struct Buffer(Arc<Shared>);

struct Shared {
    dtype: DType,
    len: usize,
    pins: AtomicUsize,
    content: RwLock<Content>,
}

/// At least one of `plain` and `compressed` is there. With both, `plain` is the cache.
struct Content {
    plain: OnceLock<Memory>,
    compressed: Option<Compressed>,
    /// Held while the cache is filled, so that threads that read at once decode once.
    decoding: Mutex<()>,
}

impl Content {
    fn new(plain: Option<Memory>, compressed: Option<Compressed>) -> Self {
        Self { plain: plain.map_or_else(OnceLock::new, OnceLock::from), compressed, decoding: Mutex::new(()) }
    }

    fn fill(&self) -> Result<()> {
        if let (None, Some(compressed)) = (self.plain.get(), &self.compressed) {
            let _alone = lock(&self.decoding);
            if self.plain.get().is_none() {
                let decoded = compressed.decode()?;
                self.plain.get_or_init(|| decoded);
            }
        }
        Ok(())
    }
}

impl Buffer {
    /// Wraps memory that holds whole elements of a fixed-width type, without a copy.
    pub fn new(dtype: DType, memory: Memory) -> Result<Self> {
        let (bytes, width) = (memory.len(), dtype.width()?);
        ensure!(bytes % width == 0, InvalidArgument, "{bytes} bytes are not a whole number of {dtype} elements");
        Ok(Self::with(dtype, bytes / width, Content::new(Some(memory), None)))
    }

    /// `len` zeros, or empty strings.
    pub fn zeros(dtype: DType, len: usize) -> Result<Self> {
        let bytes = match dtype {
            DType::Utf8 => shape::byte_count(&[len.saturating_add(1)], size_of::<u64>())?,
            _ => shape::byte_count(&[len], dtype.width()?)?,
        };
        Ok(Self::with(dtype, len, Content::new(Some(Memory::zeroed(bytes)?), None)))
    }

    /// A copy of `values`.
    pub fn from_slice<T: Element>(values: &[T]) -> Result<Self> {
        Self::new(T::DTYPE, Memory::copy_of(bytemuck::cast_slice(values))?)
    }

    /// Wraps memory that holds exactly `len` elements, which may be strings.
    pub(crate) fn of_len(dtype: DType, len: usize, memory: Memory) -> Result<Self> {
        if dtype == DType::Utf8 {
            strings::check(&memory, len)?;
        } else {
            let (have, need) = (memory.len(), shape::byte_count(&[len], dtype.width()?)?);
            ensure!(
                have == need,
                InvalidArgument,
                "the data has {have} bytes, but {len} elements of {dtype} take {need}"
            );
        }
        Ok(Self::with(dtype, len, Content::new(Some(memory), None)))
    }

    pub(crate) fn from_compressed(dtype: DType, compressed: Compressed) -> Self {
        Self::with(dtype, compressed.descriptor().count, Content::new(None, Some(compressed)))
    }

    fn with(dtype: DType, len: usize, content: Content) -> Self {
        Self(Arc::new(Shared { dtype, len, pins: AtomicUsize::new(0), content: RwLock::new(content) }))
    }

    /// The element type, also when compressed.
    pub fn dtype(&self) -> DType {
        self.0.dtype
    }

    /// The number of elements, also when compressed.
    pub fn len(&self) -> usize {
        self.0.len
    }

    /// Whether there is no element.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Whether the buffer is compressed.
    pub fn is_compressed(&self) -> bool {
        self.content().compressed.is_some()
    }

    /// The descriptor and the payload, if the buffer is compressed.
    pub fn compressed(&self) -> Option<Compressed> {
        self.content().compressed.clone()
    }

    /// Whether elements can be written. Strings and read-only memory cannot.
    pub fn is_writable(&self) -> bool {
        self.dtype() != DType::Utf8 && self.content().plain.get().is_none_or(Memory::is_writable)
    }

    /// Whether both are handles of one buffer.
    pub fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }

    /// All elements as an array of rank 1 that shares them.
    pub fn to_array(&self) -> Array {
        Array::over_all(self.clone())
    }

    /// A new plain buffer; this one stays compressed. Unlike an array, a buffer that is not compressed
    /// gives an error, as in ND4J.
    pub fn decompress(&self) -> Result<Self> {
        let compressed = self.compressed().ok_or_else(|| error!(InvalidState, "the buffer is not compressed"))?;
        Self::of_len(self.dtype(), self.len(), compressed.decode()?)
    }

    /// [`decompress`](Self::decompress), then converted to `dtype`.
    pub fn decompress_to(&self, dtype: DType) -> Result<Self> {
        let plain = self.decompress()?;
        Ok(if dtype == self.dtype() { plain } else { plain.to_array().to_dtype(dtype)?.buffer().clone() })
    }

    /// Makes the buffer plain, for every array that shares it. After a failure it is unchanged.
    pub fn decompress_in_place(&self) -> Result<()> {
        if self.is_compressed() { self.lock_plain().map(drop) } else { Ok(()) }
    }

    /// Decompresses the buffer in place and keeps its memory where it is, so that its address can be
    /// handed out. While the result lives, compressing in place is refused.
    pub fn pin(&self) -> Result<Pinned> {
        let content = self.lock_plain()?;
        self.0.pins.fetch_add(1, Ordering::Relaxed);
        let memory = content.plain.get().expect("the content is plain");
        Ok(Pinned { buffer: self.clone(), address: memory.as_raw().expose_provenance(), byte_len: memory.len() })
    }

    /// Swaps the elements for what `compress` makes of them. After a failure the buffer is unchanged.
    pub(crate) fn compress_with(&self, compress: impl FnOnce(&[u8]) -> Result<Compressed>) -> Result<()> {
        let mut content = self.content_mut();
        refuse_compressed(content.compressed.as_ref())?;
        let pinned = self.0.pins.load(Ordering::Relaxed) > 0;
        ensure!(!pinned, InvalidState, "the memory's address has been handed out, so it cannot be compressed in place");
        let compressed = compress(content.plain.get().expect("the content is plain"))?;
        let plain = mem::replace(&mut *content, Content::new(None, Some(compressed)));
        // A caller's release callback must not run under the lock.
        drop(content);
        drop(plain);
        Ok(())
    }

    /// Locks the plain bytes for reading. A thread must not lock one buffer twice, and must lock several
    /// in the order of their [`id`](Self::id).
    pub(crate) fn read(&self) -> Result<Bytes<'_>> {
        let content = self.content();
        content.fill()?;
        Ok(Bytes(content))
    }

    /// Locks the plain bytes for writing, under the same rules as [`read`](Self::read).
    pub(crate) fn write(&self) -> Result<BytesMut<'_>> {
        ensure!(self.dtype() != DType::Utf8, InvalidState, "strings cannot be changed; make a new array");
        let mut bytes = BytesMut(self.lock_plain()?);
        bytes.get()?;
        Ok(bytes)
    }

    pub(crate) fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    /// The address of the plain bytes, if there are any.
    pub(super) fn address(&self) -> Option<usize> {
        self.content().plain.get().map(|memory| memory.as_raw().addr())
    }

    fn lock_plain(&self) -> Result<RwLockWriteGuard<'_, Content>> {
        let mut content = self.content_mut();
        content.fill()?;
        content.compressed = None;
        Ok(content)
    }

    fn content(&self) -> RwLockReadGuard<'_, Content> {
        self.0.content.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn content_mut(&self) -> RwLockWriteGuard<'_, Content> {
        self.0.content.write().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn refuse_compressed(compressed: Option<&Compressed>) -> Result<()> {
    compressed.map_or(Ok(()), |compressed| {
        Err(error!(
            InvalidState,
            "the data is already compressed with {}; decompress it first",
            compressed.descriptor().codec
        ))
    })
}

impl fmt::Debug for Buffer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = formatter.debug_struct("Buffer");
        fields.field("dtype", &self.dtype()).field("len", &self.len()).field("compressed", &self.compressed()).finish()
    }
}

/// A buffer's plain bytes, locked for reading.
pub(crate) struct Bytes<'a>(RwLockReadGuard<'a, Content>);

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0.plain.get().expect("the content was filled")
    }
}

/// A buffer's plain bytes, locked for writing.
pub(crate) struct BytesMut<'a>(RwLockWriteGuard<'a, Content>);

impl BytesMut<'_> {
    pub(crate) fn get(&mut self) -> Result<&mut [u8]> {
        self.0.plain.get_mut().expect("the content was filled").as_mut_slice()
    }
}

/// Keeps a buffer's memory alive and in place. See [`Buffer::pin`].
#[derive(Debug)]
pub struct Pinned {
    buffer: Buffer,
    address: usize,
    byte_len: usize,
}

impl Pinned {
    /// The buffer's first byte. Access through it bypasses the buffer's lock, so it must not race with
    /// other calls, and may write only if the buffer [is writable](Buffer::is_writable).
    pub fn as_ptr(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    /// The bytes in the buffer.
    pub fn byte_len(&self) -> usize {
        self.byte_len
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        self.buffer.0.pins.fetch_sub(1, Ordering::Relaxed);
    }
}
