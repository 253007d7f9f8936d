//! Comparing two inputs.

use std::ffi::c_char;
use std::ptr;

use super::arg;
use super::elementwise::ndpress_loss;
use super::endpoint::{input_of, ndpress_input};
use super::error::{ndpress_error, ndpress_status};
use super::guard::create_raw;
use super::kept::{Exposed, Kept};
use super::listing::ndpress_tensor_info;
use super::task::ndpress_task;
use crate::format::{Change, Diff, TensorDiff, TensorInfo};

/// What became of a tensor between two inputs: one of `NDPRESS_CHANGE_*`.
pub type ndpress_change = i32;

/// `ndpress_change`: only the second input has it.
pub const NDPRESS_CHANGE_ADDED: ndpress_change = 1;
/// Only the first input has it.
pub const NDPRESS_CHANGE_REMOVED: ndpress_change = 2;
/// Its type, its shape or some of its elements differ.
pub const NDPRESS_CHANGE_CHANGED: ndpress_change = 3;

/// One tensor that differs. A later release may add fields at the end.
#[repr(C)]
pub struct ndpress_tensor_diff {
    /// The shortest name that reads it, from the first input if that has it.
    pub name: *const c_char,
    pub name_len: usize,
    pub change: ndpress_change,
    /// The tensor in each input, or NULL. Their `index` is the place in the diff's list.
    pub first: *const ndpress_tensor_info,
    pub second: *const ndpress_tensor_info,
    /// For numbers of one shape, the elements that differ: in their bits, or in their values if the types differ.
    /// Otherwise -1.
    pub changed_elements: i64,
    /// For numbers of one shape, how far the second is from the first.
    pub loss: *const ndpress_loss,
}

/// How the tensors of two inputs differ. It owns all that it points to, and a later release may add fields at the end.
#[repr(C)]
pub struct ndpress_diff {
    /// The tensors that differ: those of the first input in its order, and then those that only the second has.
    pub tensors: *const *const ndpress_tensor_diff,
    pub tensor_count: usize,
    /// The number of tensors that have the same type, shape and bits in both.
    pub unchanged: usize,
    /// What was not compared.
    pub warnings: *const *const c_char,
    pub warning_count: usize,
}

impl ndpress_tensor_diff {
    fn new(index: usize, tensor: &TensorDiff, kept: &mut Kept) -> Self {
        let mut describe = |info: &TensorInfo| {
            let info = ndpress_tensor_info::new(index, info, kept);
            kept.one(info)
        };
        Self {
            first: tensor.first.as_ref().map_or(ptr::null(), &mut describe),
            second: tensor.second.as_ref().map_or(ptr::null(), &mut describe),
            name: kept.text(&tensor.name),
            name_len: tensor.name.len(),
            change: match tensor.change {
                Change::Added => NDPRESS_CHANGE_ADDED,
                Change::Removed => NDPRESS_CHANGE_REMOVED,
                Change::Changed => NDPRESS_CHANGE_CHANGED,
            },
            changed_elements: tensor.changed_elements.map_or(-1, |count| count as i64),
            loss: kept.one(tensor.loss.into()),
        }
    }
}

impl ndpress_diff {
    fn new(diff: &Diff, kept: &mut Kept) -> Self {
        let tensors = diff.tensors.iter().enumerate();
        let tensors = tensors.map(|(index, tensor)| ndpress_tensor_diff::new(index, tensor, kept)).collect();
        Self {
            tensors: kept.pointers(tensors),
            tensor_count: diff.tensors.len(),
            unchanged: diff.unchanged,
            warnings: kept.lines(&diff.warnings),
            warning_count: diff.warnings.len(),
        }
    }
}

/// Compares the tensors of two inputs of any formats, in bounded memory. How they are stored does not count. Tensors are
/// paired by their names with their paths, and the rest by their names alone. That they differ is no failure.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_task_diff(
    task: *const ndpress_task,
    first: *const ndpress_input,
    second: *const ndpress_input,
    out: *mut *mut ndpress_diff,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create_raw(out, err, || {
            let diff = arg::handle(task, "task")?.task.diff(input_of(first, "first")?, input_of(second, "second")?)?;
            Ok(Exposed::new(|kept| ndpress_diff::new(&diff, kept)).give())
        })
    }
}

/// Releases a diff, and all that it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_diff_free(diff: *mut ndpress_diff) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Exposed::free(diff) }
}
