//! What a task tells its caller.

use std::ffi::c_char;

use super::elementwise::ndpress_loss;
use super::error::ndpress_error;
use super::kept::{Exposed, Kept};
use super::listing::{ndpress_base_use, ndpress_tensor_info};
use crate::format::{Report, TensorReport};

/// One tensor of a report. A later release may add fields at the end.
#[repr(C)]
pub struct ndpress_tensor_report {
    /// The tensor as it is stored: in the input for decompressing and verifying, and otherwise in the output.
    pub info: *const ndpress_tensor_info,
    /// What this task lost of it.
    pub loss: *const ndpress_loss,
    /// Whether this task gave it a lossy codec or another type, even if that lost nothing.
    pub is_rounded: bool,
}

/// What a task did. It owns all that it points to, and a later release may add fields at the end.
#[repr(C)]
pub struct ndpress_report {
    /// The bytes in the input and in the output.
    pub input_len: u64,
    pub output_len: u64,
    /// The input's format, as `ndpress_reader_format` names it.
    pub input_format: *const c_char,
    /// Whether the option "remove_input" removed it.
    pub removed_input: bool,
    /// What the task lost of all tensors together.
    pub loss: *const ndpress_loss,
    /// The tensors that were written or checked.
    pub tensors: *const *const ndpress_tensor_report,
    pub tensor_count: usize,
    /// What the output lacks of the input, or what else the user should know. Show them.
    pub warnings: *const *const c_char,
    pub warning_count: usize,
    /// What the option "salvage" could not recover.
    pub damage: *const *const ndpress_error,
    pub damage_count: usize,
    /// What the archive that was written, restored or verified takes from each base.
    pub bases: *const *const ndpress_base_use,
    pub base_count: usize,
    /// The bytes of its tensors that it takes from its own earlier ones, as they are or with differences.
    pub shared_len: u64,
}

impl ndpress_tensor_report {
    fn new(index: usize, tensor: &TensorReport, kept: &mut Kept) -> Self {
        let info = ndpress_tensor_info::new(index, &tensor.info, kept);
        Self { info: kept.one(info), loss: kept.one(tensor.loss.into()), is_rounded: tensor.rounded }
    }
}

impl ndpress_report {
    pub(super) fn new(report: &Report, kept: &mut Kept) -> Self {
        let tensors = report.tensors.iter().enumerate();
        let tensors = tensors.map(|(index, tensor)| ndpress_tensor_report::new(index, tensor, kept)).collect();
        let bases = report.bases.iter().map(|base| ndpress_base_use::new(base, kept)).collect();
        Self {
            input_len: report.input_len,
            output_len: report.output_len,
            input_format: kept.text(report.input_format),
            removed_input: report.removed_input,
            loss: kept.one(report.loss().into()),
            tensors: kept.pointers(tensors),
            tensor_count: report.tensors.len(),
            warnings: kept.lines(&report.warnings),
            warning_count: report.warnings.len(),
            damage: kept.pointers(report.damage.iter().map(|damage| (&damage.error).into()).collect()),
            damage_count: report.damage.len(),
            bases: kept.pointers(bases),
            base_count: report.bases.len(),
            shared_len: report.shared_len,
        }
    }
}

/// Releases a report, and all that it points to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_report_free(report: *mut ndpress_report) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Exposed::free(report) }
}
