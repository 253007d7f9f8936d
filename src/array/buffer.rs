//! The elements that an array and its views share, plain or compressed.

use std::ops::Deref;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard};
use std::{fmt, mem};

use super::{Array, Compressed, shape, strings};
use crate::dtype::{DType, Element};
use crate::error::{Result, ensure, error};
use crate::memory::Memory;
use crate::runtime::{Lock, ReadGuard, WriteGuard};

/// A flat run of elements of one type. Clones are the same buffer, and several threads may use it at once.
///
/// A compressed buffer keeps its type and length. Reading it decodes it once, into a cache, and leaves it
/// compressed; writing to it decompresses it in place.
///
/// A callback or a user's codec may use the buffer that its call is working on. Where it would have to wait for that
/// call, as to write elements that are being read, it gets [`InvalidState`](crate::ErrorKind::InvalidState).
#[derive(Clone)]
pub struct Buffer(Arc<Shared>);

struct Shared {
    dtype: DType,
    len: usize,
    pins: AtomicUsize,
    /// The elements. While the buffer is compressed, this is the cache, and may be empty.
    plain: Lock<OnceLock<Memory>>,
    /// Held while the cache is filled, so that threads that read at once decode once.
    decoding: Lock<()>,
    /// No user's code runs under this lock, so a question about the buffer always gets an answer. It changes only
    /// under the lock of `plain`.
    status: RwLock<Status>,
}

struct Status {
    compressed: Option<Compressed>,
    /// The address of the memory in `plain`, if there is any.
    address: Option<usize>,
    is_writable: bool,
}

impl Status {
    fn new(plain: Option<&Memory>, compressed: Option<Compressed>) -> Self {
        let address = plain.map(|memory| memory.as_raw().addr());
        Self { compressed, address, is_writable: plain.is_none_or(Memory::is_writable) }
    }
}

impl Buffer {
    /// Wraps memory that holds whole elements of a fixed-width type, without a copy.
    pub fn new(dtype: DType, memory: Memory) -> Result<Self> {
        let (bytes, width) = (memory.len(), dtype.width()?);
        ensure!(bytes % width == 0, InvalidArgument, "{bytes} bytes are not a whole number of {dtype} elements");
        Ok(Self::with(dtype, bytes / width, Some(memory), None))
    }

    /// `len` zeros, or empty strings.
    pub fn zeros(dtype: DType, len: usize) -> Result<Self> {
        let bytes = match dtype {
            DType::Utf8 => shape::byte_count(&[len.saturating_add(1)], size_of::<u64>())?,
            _ => shape::byte_count(&[len], dtype.width()?)?,
        };
        Ok(Self::with(dtype, len, Some(Memory::zeroed(bytes)?), None))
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
        Ok(Self::with(dtype, len, Some(memory), None))
    }

    pub(crate) fn from_compressed(dtype: DType, compressed: Compressed) -> Self {
        Self::with(dtype, compressed.descriptor().count, None, Some(compressed))
    }

    fn with(dtype: DType, len: usize, plain: Option<Memory>, compressed: Option<Compressed>) -> Self {
        Self(Arc::new(Shared {
            dtype,
            len,
            pins: AtomicUsize::new(0),
            status: RwLock::new(Status::new(plain.as_ref(), compressed)),
            plain: Lock::new(plain.map_or_else(OnceLock::new, OnceLock::from)),
            decoding: Lock::new(()),
        }))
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
        self.status().compressed.is_some()
    }

    /// The descriptor and the payload, if the buffer is compressed.
    pub fn compressed(&self) -> Option<Compressed> {
        self.status().compressed.clone()
    }

    /// Whether elements can be written. Strings and read-only memory cannot.
    pub fn is_writable(&self) -> bool {
        self.dtype() != DType::Utf8 && self.status().is_writable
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
        let pin = |plain: &OnceLock<Memory>| {
            self.0.pins.fetch_add(1, Ordering::Relaxed);
            let memory = plain.get().expect("the content is plain");
            let address = memory.as_raw().expose_provenance();
            Pinned { buffer: self.clone(), address, byte_len: memory.len(), first_element: 0 }
        };
        let plain = self.0.plain.read()?;
        if !self.is_compressed() {
            return Ok(pin(&plain));
        }
        drop(plain);
        Ok(pin(&*self.lock_plain()?))
    }

    /// Swaps the elements for what `compress` makes of them. After a failure the buffer is unchanged.
    pub(crate) fn compress_with(&self, compress: impl FnOnce(&[u8]) -> Result<Compressed>) -> Result<()> {
        let mut plain = self.0.plain.write()?;
        refuse_compressed(self.compressed().as_ref())?;
        let pinned = self.0.pins.load(Ordering::Relaxed) > 0;
        ensure!(!pinned, InvalidState, "the memory's address has been handed out, so it cannot be compressed in place");
        let compressed = compress(plain.get().expect("the content is plain"))?;
        let elements = plain.take();
        self.set_status(Status::new(None, Some(compressed)));
        // A caller's release callback may want to use the buffer.
        drop(plain);
        drop(elements);
        Ok(())
    }

    /// Locks the plain bytes for reading. A thread must lock several buffers in the order of their [`id`](Self::id).
    pub(crate) fn read(&self) -> Result<Bytes<'_>> {
        let plain = self.0.plain.read()?;
        self.fill(&plain)?;
        Ok(Bytes(plain))
    }

    /// Locks the plain bytes for writing, under the same rule as [`read`](Self::read).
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
        self.status().address
    }

    fn lock_plain(&self) -> Result<WriteGuard<'_, OnceLock<Memory>>> {
        let plain = self.0.plain.write()?;
        if self.is_compressed() {
            self.fill(&plain)?;
            self.set_status(Status::new(plain.get(), None));
        }
        Ok(plain)
    }

    /// Decodes the payload into `plain`, which the caller has locked, unless that is filled.
    fn fill(&self, plain: &OnceLock<Memory>) -> Result<()> {
        if plain.get().is_some() {
            return Ok(());
        }
        let _alone = self.0.decoding.write()?;
        if let (None, Some(compressed)) = (plain.get(), self.compressed()) {
            let decoded = compressed.decode()?;
            self.set_status(Status::new(Some(&decoded), Some(compressed)));
            plain.get_or_init(|| decoded);
        }
        Ok(())
    }

    fn status(&self) -> RwLockReadGuard<'_, Status> {
        self.0.status.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn set_status(&self, status: Status) {
        let previous = mem::replace(&mut *self.0.status.write().unwrap_or_else(PoisonError::into_inner), status);
        // Dropping a payload may run a caller's release callback, so the lock has gone by now.
        drop(previous);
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
pub(crate) struct Bytes<'a>(ReadGuard<'a, OnceLock<Memory>>);

impl Deref for Bytes<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0.get().expect("the content was filled")
    }
}

/// A buffer's plain bytes, locked for writing.
pub(crate) struct BytesMut<'a>(WriteGuard<'a, OnceLock<Memory>>);

impl BytesMut<'_> {
    pub(crate) fn get(&mut self) -> Result<&mut [u8]> {
        self.0.get_mut().expect("the content was filled").as_mut_slice()
    }
}

/// Keeps a buffer's memory alive and in place. See [`Buffer::pin`].
#[derive(Debug)]
pub struct Pinned {
    buffer: Buffer,
    address: usize,
    byte_len: usize,
    /// In bytes from `address`.
    first_element: usize,
}

impl Array {
    /// [Pins](Buffer::pin) the buffer, for [`Pinned::first_element`]. Strings are refused.
    pub fn pin(&self) -> Result<Pinned> {
        let width = self.dtype().width()?;
        let mut pinned = self.buffer().pin()?;
        pinned.first_element = self.layout().offset() * width;
        Ok(pinned)
    }
}

impl Pinned {
    /// The buffer's first byte. Access through it bypasses the buffer's lock, so it must not race with
    /// other calls, and may write only if the buffer [is writable](Buffer::is_writable).
    pub fn as_ptr(&self) -> *mut u8 {
        std::ptr::with_exposed_provenance_mut(self.address)
    }

    /// The element whose indices are all zero in the array that was pinned, on the terms of
    /// [`as_ptr`](Self::as_ptr). The strides lead to the others.
    pub fn first_element(&self) -> *mut u8 {
        self.as_ptr().wrapping_add(self.first_element)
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
