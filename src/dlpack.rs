//! DLPack: tensors in host memory that frameworks hand to each other without a copy.
//!
//! Every function takes either of DLPack's structs: [`DLManagedTensorVersioned`], or [`DLManagedTensor`] from before
//! its release 1.0.
//!
//! ```
//! use ndpress::{Array, dlpack};
//!
//! let array = Array::from_slice(&[1i32, 2, 3], &[3])?;
//! let tensor = dlpack::export::<dlpack::DLManagedTensorVersioned>(&array)?;
//! // SAFETY: the tensor is sound, and nothing else will delete it.
//! let shared = unsafe { dlpack::import(tensor) }?;
//! shared.set(&[0], 7)?;
//! assert_eq!(array.to_vec::<i32>()?, [7, 2, 3]);
//! # Ok::<(), ndpress::Error>(())
//! ```
#![allow(unsafe_code)]

use std::ffi::c_void;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::{self, NonNull};
use std::slice;

use crate::array::{Array, Layout, Order, Pinned, Strided, shape};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::limits::MAX_RANK;
use sealed::{DLTensor, Deleter};

/// The first version with 8-bit floats.
const VERSION: [u32; 2] = [1, 1];
const READ_ONLY_FLAG: u64 = 1;
const CPU: i32 = 1;
/// Also the pinned host memory of CUDA and of ROCm.
const HOST_DEVICES: [i32; 3] = [CPU, 3, 11];

/// A tensor of DLPack 1.x. Python's capsule for it is named `dltensor_versioned`.
#[repr(C)]
pub struct DLManagedTensorVersioned {
    version: [u32; 2],
    manager_ctx: *mut c_void,
    deleter: Deleter,
    flags: u64,
    dl_tensor: DLTensor,
}

/// A tensor from before DLPack 1.0, which cannot say whether it may be written. So it is imported as read-only, and
/// a read-only array is not exported as one. Python's capsule for it is named `dltensor`.
#[repr(C)]
pub struct DLManagedTensor {
    dl_tensor: DLTensor,
    manager_ctx: *mut c_void,
    deleter: Deleter,
}

/// [`DLManagedTensorVersioned`] or [`DLManagedTensor`].
pub trait Managed: sealed::Managed {}

impl Managed for DLManagedTensorVersioned {}
impl Managed for DLManagedTensor {}

mod sealed {
    use super::{NonNull, Result, c_void};

    pub type Deleter = Option<unsafe extern "C" fn(*mut c_void)>;

    #[repr(C)]
    #[derive(Clone, Copy)]
    pub struct DLTensor {
        pub data: *mut c_void,
        pub device_type: i32,
        pub device_id: i32,
        pub ndim: i32,
        pub code: u8,
        pub bits: u8,
        pub lanes: u16,
        pub shape: *const i64,
        pub strides: *const i64,
        pub byte_offset: u64,
    }

    pub trait Managed: Sized + 'static {
        fn new(tensor: DLTensor, is_writable: bool, deleter: Deleter) -> Result<Self>;

        /// The tensor, and whether it may be written. `managed` is live, but may be of any version.
        unsafe fn content(managed: NonNull<Self>) -> Result<(DLTensor, bool)>;

        /// `managed` is live, but may be of any version.
        unsafe fn deleter(managed: NonNull<Self>) -> Deleter;
    }
}

impl sealed::Managed for DLManagedTensorVersioned {
    fn new(dl_tensor: DLTensor, is_writable: bool, deleter: Deleter) -> Result<Self> {
        let flags = if is_writable { 0 } else { READ_ONLY_FLAG };
        Ok(Self { version: VERSION, manager_ctx: ptr::null_mut(), deleter, flags, dl_tensor })
    }

    unsafe fn content(managed: NonNull<Self>) -> Result<(DLTensor, bool)> {
        // SAFETY: every version starts with its number. Only then is the layout of the rest known.
        unsafe {
            let [major, minor] = managed.cast::<[u32; 2]>().read();
            ensure!(major == VERSION[0], Unsupported, "the tensor is of DLPack {major}.{minor}, but ndpress takes 1.x");
            let managed = managed.as_ref();
            Ok((managed.dl_tensor, managed.flags & READ_ONLY_FLAG == 0))
        }
    }

    unsafe fn deleter(managed: NonNull<Self>) -> Deleter {
        // SAFETY: DLPack keeps the deleter in this place in every version.
        unsafe { (*managed.as_ptr()).deleter }
    }
}

impl sealed::Managed for DLManagedTensor {
    fn new(dl_tensor: DLTensor, is_writable: bool, deleter: Deleter) -> Result<Self> {
        ensure!(is_writable, InvalidState, "the array is read-only, which DLPack cannot say before 1.0; duplicate it");
        Ok(Self { dl_tensor, manager_ctx: ptr::null_mut(), deleter })
    }

    unsafe fn content(managed: NonNull<Self>) -> Result<(DLTensor, bool)> {
        // SAFETY: the tensor is live.
        Ok((unsafe { managed.as_ref() }.dl_tensor, false))
    }

    unsafe fn deleter(managed: NonNull<Self>) -> Deleter {
        // SAFETY: the tensor is live.
        unsafe { managed.as_ref() }.deleter
    }
}

/// An array over the tensor's memory, without a copy. It is read-only if the tensor is.
///
/// On success the array owns the tensor, and calls its deleter on the thread that drops the last handle of its
/// buffer. After a failure the tensor is still the caller's.
///
/// # Safety
/// `managed` is a live DLPack tensor. Its memory meets the terms of [`Memory::from_raw_parts`](crate::Memory::from_raw_parts)
/// until its deleter is called, which may be on any thread.
pub unsafe fn import<M: Managed>(managed: NonNull<M>) -> Result<Array> {
    // SAFETY: the caller vouches for the tensor, and so for the bytes from its lowest element to its highest.
    unsafe {
        let (tensor, is_writable) = M::content(managed)?;
        let strided = describe(&tensor)?;
        let len = strided.byte_len();
        ensure!(!tensor.data.is_null() || len == 0, InvalidArgument, "`data` is NULL, but its length is {len}");
        let first_element = tensor.data.cast::<u8>().wrapping_add(tensor.byte_offset as usize);
        Ok(strided.share(strided.borrow(first_element, is_writable, Imported(managed))))
    }
}

/// A tensor that shares the array's elements, and keeps them alive and [pinned](Array::pin) until its deleter is
/// called: by whoever is handed the tensor, or else through [`delete`].
pub fn export<M: Managed>(array: &Array) -> Result<NonNull<M>> {
    let dtype = array.dtype();
    let (code, bits) = type_code(dtype).ok_or_else(|| error!(Unsupported, "DLPack has no type for {dtype}"))?;
    let pinned = array.pin()?;
    let shape: Vec<i64> = array.shape().iter().map(|&size| size as i64).collect();
    let strides: Vec<i64> = array.strides().iter().map(|&stride| stride as i64).collect();
    let tensor = DLTensor {
        data: if array.is_empty() { ptr::null_mut() } else { pinned.first_element().cast() },
        device_type: CPU,
        device_id: 0,
        ndim: array.rank() as i32,
        code,
        bits,
        lanes: 1,
        shape: shape.as_ptr(),
        strides: strides.as_ptr(),
        byte_offset: 0,
    };
    let managed = M::new(tensor, array.buffer().is_writable(), Some(Exported::<M>::delete))?;
    Ok(NonNull::from(Box::leak(Box::new(Exported { managed, shape, strides, pinned }))).cast())
}

/// Calls the tensor's deleter, if it has one.
///
/// # Safety
/// `managed` is a live DLPack tensor that the caller owns. This is its last use.
pub unsafe fn delete<M: Managed>(managed: NonNull<M>) {
    // SAFETY: a deleter takes the address of its tensor, once.
    unsafe {
        if let Some(deleter) = M::deleter(managed) {
            deleter(managed.as_ptr().cast());
        }
    }
}

/// Owns a tensor of another library's.
struct Imported<M: Managed>(NonNull<M>);

// SAFETY: `import`'s caller allows the deleter to run on any thread, and nothing else is done with the pointer.
unsafe impl<M: Managed> Send for Imported<M> {}
// SAFETY: as above.
unsafe impl<M: Managed> Sync for Imported<M> {}

impl<M: Managed> Drop for Imported<M> {
    fn drop(&mut self) {
        // SAFETY: this owns the tensor.
        unsafe { delete(self.0) }
    }
}

/// A tensor of ours, and all that it points to. `managed` is first, so that its address is this struct's.
#[repr(C)]
struct Exported<M> {
    managed: M,
    shape: Vec<i64>,
    strides: Vec<i64>,
    pinned: Pinned,
}

impl<M> Exported<M> {
    unsafe extern "C" fn delete(managed: *mut c_void) {
        if !managed.is_null() {
            // SAFETY: DLPack has the consumer call this once, with the address that `export` leaked.
            let exported = unsafe { Box::from_raw(managed.cast::<Self>()) };
            // There is nobody to tell, and the panic hook has printed it.
            let _ = panic::catch_unwind(AssertUnwindSafe(|| drop(exported)));
        }
    }
}

/// DLPack's `code` and `bits`.
fn type_code(dtype: DType) -> Option<(u8, u8)> {
    let code = match dtype {
        _ if dtype.is_signed_integer() => 0,
        _ if dtype.is_unsigned_integer() => 1,
        DType::Float16 | DType::Float32 | DType::Float64 => 2,
        DType::BFloat16 => 4,
        DType::Complex64 | DType::Complex128 => 5,
        DType::Bool => 6,
        DType::Float8E4M3 => 10,
        DType::Float8E5M2 => 12,
        _ => return None,
    };
    Some((code, (dtype.size()? * 8) as u8))
}

/// # Safety
/// The tensor has `ndim` sizes, and as many strides or NULL.
unsafe fn describe(tensor: &DLTensor) -> Result<Strided> {
    let &DLTensor { device_type, ndim, code, bits, lanes, .. } = tensor;
    let on_host = HOST_DEVICES.contains(&device_type);
    ensure!(on_host, Unsupported, "the tensor is on DLPack device type {device_type}; copy it to the CPU first");
    let dtype = DType::ALL.iter().find(|&&dtype| lanes == 1 && type_code(dtype) == Some((code, bits)));
    let dtype = *dtype.ok_or_else(|| {
        error!(Unsupported, "no element type has DLPack's code {code}, {bits} bits and {lanes} lanes")
    })?;

    let rank = usize::try_from(ndim)
        .map_err(|_| error!(InvalidArgument, "`ndim` has the value {ndim}, but must not be negative"))?;
    ensure!(rank <= MAX_RANK, Limit, "`shape` has the rank {rank}, but the most is {MAX_RANK}");
    if rank == 0 {
        return Strided::of_elements(dtype, &[], &[]);
    }
    ensure!(!tensor.shape.is_null(), InvalidArgument, "`shape` is NULL, but its length is {rank}");
    // SAFETY: there are `rank` sizes.
    let sizes = shape::from_signed(unsafe { slice::from_raw_parts(tensor.shape, rank) })?;
    if tensor.strides.is_null() {
        return Strided::of_elements(dtype, &sizes, Layout::dense(&sizes, Order::C)?.strides());
    }
    // SAFETY: there are `rank` strides.
    let strides = unsafe { slice::from_raw_parts(tensor.strides, rank) };
    let narrow =
        |&stride| isize::try_from(stride).map_err(|_| error!(Limit, "the stride {stride} overflows an address"));
    Strided::of_elements(dtype, &sizes, &strides.iter().map(narrow).collect::<Result<Vec<_>>>()?)
}
