//! DLPack: tensors that frameworks hand to each other without a copy.

use std::ffi::c_void;
use std::ptr;

use super::arg;
use super::array::{array_of, c_shape, c_strides, ndpress_array, strides_or_dense};
use super::element::pin;
use super::error::{ndpress_error, ndpress_status};
use super::guard::{create, free};
use super::release::{Loan, NDPRESS_READ_ONLY, NDPRESS_WRITABLE};
use crate::array::{Array, Buffer, Layout, Order, Pinned, shape};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};

/// The first version with 8-bit floats.
const VERSION: [u32; 2] = [1, 1];
const READ_ONLY_FLAG: u64 = 1;
const CPU: i32 = 1;
/// Also the pinned host memory of CUDA and of ROCm.
const HOST_DEVICES: [i32; 3] = [CPU, 3, 11];

/// cbindgen:ignore
type Deleter = Option<unsafe extern "C" fn(*mut c_void)>;

// The header only names these structs, so that it goes with any release of dlpack.h, or with none.

/// cbindgen:ignore
#[repr(C)]
struct DLTensor {
    data: *mut c_void,
    device_type: i32,
    device_id: i32,
    ndim: i32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// cbindgen:ignore
#[repr(C)]
pub struct DLManagedTensorVersioned {
    version: [u32; 2],
    manager_ctx: *mut c_void,
    deleter: Deleter,
    flags: u64,
    dl_tensor: DLTensor,
}

/// cbindgen:ignore
#[repr(C)]
pub struct DLManagedTensor {
    dl_tensor: DLTensor,
    manager_ctx: *mut c_void,
    deleter: Deleter,
}

/// An exported tensor and all that it points to. `managed` is first, so that its address is this struct's.
///
/// cbindgen:ignore
#[repr(C)]
struct Export<M> {
    managed: M,
    shape: Vec<i64>,
    strides: Vec<i64>,
    pinned: Pinned,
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

/// Borrows the tensor's memory. `deleter` is called with `managed` when that is no longer needed.
unsafe fn import(tensor: &DLTensor, writable: bool, deleter: Deleter, managed: *mut c_void) -> Result<Array> {
    let &DLTensor { device_type, code, bits, lanes, .. } = tensor;
    let on_host = HOST_DEVICES.contains(&device_type);
    ensure!(on_host, Unsupported, "the tensor is on DLPack device type {device_type}; copy it to the CPU first");
    let dtype = DType::ALL.iter().find(|&&dtype| lanes == 1 && type_code(dtype) == Some((code, bits)));
    let dtype = *dtype.ok_or_else(|| {
        error!(Unsupported, "no element type has DLPack's code {code}, {bits} bits and {lanes} lanes")
    })?;
    let width = dtype.width()?;

    // SAFETY: a DLPack tensor has `ndim` sizes, and as many strides or NULL.
    let (sizes, strides) = unsafe {
        let sizes = arg::sizes(tensor.shape, arg::size(tensor.ndim.into(), "ndim")?, "shape")?;
        let strides = strides_or_dense(tensor.strides, &sizes, Order::C)?;
        (sizes, strides)
    };
    // Negative strides reach below the first element.
    let below = sizes.iter().zip(&strides).filter(|&(_, &stride)| stride < 0 && !sizes.contains(&0));
    let offset = below
        .fold(0, |sum: usize, (size, stride)| sum.saturating_add((size - 1).saturating_mul(stride.unsigned_abs())));
    let layout = Layout::new(&sizes, &strides, offset, Order::C)?;
    let column_major = layout.is_dense(Order::F) && !layout.is_dense(Order::C);
    let layout = if column_major { Layout::new(&sizes, &strides, offset, Order::F)? } else { layout };

    let len = shape::byte_count(&[layout.span().end], width)?;
    arg::check_run(tensor.data.cast_const().cast::<u8>(), len, "data")?;
    let start = tensor.data.wrapping_byte_add(tensor.byte_offset as usize).wrapping_byte_sub(offset * width);
    let access = if writable { NDPRESS_WRITABLE } else { NDPRESS_READ_ONLY };
    // SAFETY: the bytes from the tensor's lowest element to its highest are valid until its deleter is called.
    unsafe {
        Loan::offer(deleter, managed, |loan| Array::new(Buffer::new(dtype, loan.memory(start, len, access)?)?, layout))
    }
}

/// Shares the array's elements. `manage` wraps the tensor with its deleter.
fn export<M>(array: &Array, manage: impl FnOnce(DLTensor, Deleter) -> M) -> Result<Export<M>> {
    unsafe extern "C" fn delete<M>(managed: *mut c_void) {
        // SAFETY: DLPack has the consumer call this once, with the address that it was given.
        unsafe { free(managed.cast::<Export<M>>()) }
    }

    let dtype = array.dtype();
    let (code, bits) = type_code(dtype).ok_or_else(|| error!(Unsupported, "DLPack has no type for {dtype}"))?;
    let (pinned, data) = pin(array)?;
    let (shape, strides) = (c_shape(array.shape()), c_strides(array.strides()));
    let dl_tensor = DLTensor {
        data,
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
    Ok(Export { managed: manage(dl_tensor, Some(delete::<M>)), shape, strides, pinned })
}

/// ==== DLPack ====
///
/// Makes an array over a DLPack 1.x tensor in host memory, without a copy. It is read-only if the tensor is.
///
/// On success ndpress owns the tensor, and calls its deleter when `ndpress_buffer_borrow` would call `release`.
/// After a failure the tensor is still yours.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_from_dlpack(
    tensor: *mut DLManagedTensorVersioned,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            // Another major version may lay out the rest differently.
            let [major, minor] = *arg::handle(tensor.cast::<[u32; 2]>(), "tensor")?;
            ensure!(major == VERSION[0], Unsupported, "the tensor is of DLPack {major}.{minor}, but ndpress takes 1.x");
            let managed = &*tensor;
            import(&managed.dl_tensor, managed.flags & READ_ONLY_FLAG == 0, managed.deleter, tensor.cast())
        })
    }
}

/// The same for a tensor from before DLPack 1.0. That cannot say whether it may be written, so the array is
/// read-only.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_from_dlpack_legacy(
    tensor: *mut DLManagedTensor,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let managed = arg::handle(tensor, "tensor")?;
            import(&managed.dl_tensor, false, managed.deleter, tensor.cast())
        })
    }
}

/// Makes a DLPack tensor that shares the array's elements, and is released through its own `deleter`. It keeps them
/// alive, and pinned as by `ndpress_array_pin`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_to_dlpack(
    array: *mut ndpress_array,
    out: *mut *mut DLManagedTensorVersioned,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out.cast::<*mut Export<DLManagedTensorVersioned>>(), err, || {
            let array = array_of(array, "array")?;
            export(array, |dl_tensor, deleter| {
                let flags = if array.buffer().is_writable() { 0 } else { READ_ONLY_FLAG };
                DLManagedTensorVersioned { version: VERSION, manager_ctx: ptr::null_mut(), deleter, flags, dl_tensor }
            })
        })
    }
}

/// The same for a consumer from before DLPack 1.0. That cannot be told not to write, so a read-only array is
/// `NDPRESS_ERR_INVALID_STATE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_to_dlpack_legacy(
    array: *mut ndpress_array,
    out: *mut *mut DLManagedTensor,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out.cast::<*mut Export<DLManagedTensor>>(), err, || {
            let array = array_of(array, "array")?;
            let export = export(array, |dl_tensor, deleter| DLManagedTensor {
                dl_tensor,
                manager_ctx: ptr::null_mut(),
                deleter,
            })?;
            let writable = array.buffer().is_writable();
            ensure!(writable, InvalidState, "the array is read-only, which DLPack cannot say before 1.0; duplicate it");
            Ok(export)
        })
    }
}
