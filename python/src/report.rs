//! What the library tells of files and tasks, as dicts. The package has a class with the same fields for each.

use ndpress::format::{self, BaseUse, MemberInfo};
use ndpress::{Loss, TensorInfo};
use pyo3::prelude::*;

#[derive(IntoPyObject)]
pub struct Tensor {
    name: String,
    member: String,
    dtype: String,
    bits: u64,
    shape: Vec<usize>,
    strides: Vec<isize>,
    nbytes: usize,
    stored_len: u64,
    codec: Option<String>,
    is_lossy: bool,
    notes: Vec<(String, String)>,
    dependency: Option<Dependency>,
}

impl Tensor {
    pub fn of(info: &TensorInfo) -> Self {
        Self {
            name: info.name.clone(),
            member: info.member.clone(),
            dtype: info.type_text.as_deref().or(info.dtype.numpy_name()).unwrap_or(info.dtype.name()).to_owned(),
            bits: info.bits,
            shape: info.shape.clone(),
            strides: info.strides.clone(),
            nbytes: info.byte_len,
            stored_len: info.stored_len,
            codec: info.codec.as_ref().map(|codec| codec.name.clone()),
            is_lossy: info.is_lossy(),
            notes: info.notes.clone(),
            dependency: info.dependency.clone().map(Dependency::of),
        }
    }
}

#[derive(IntoPyObject)]
struct Dependency {
    base: Option<String>,
    tensor: String,
    same_len: u64,
    difference_len: u64,
}

impl Dependency {
    fn of(dependency: format::Dependency) -> Self {
        let format::Dependency { base, tensor, same_len, difference_len, .. } = dependency;
        Self { base, tensor, same_len, difference_len }
    }
}

#[derive(IntoPyObject)]
pub struct Base {
    name: String,
    same_len: u64,
    difference_len: u64,
}

impl Base {
    pub fn of(base: BaseUse) -> Self {
        Self { name: base.name, same_len: base.same_len, difference_len: base.difference_len }
    }
}

#[derive(IntoPyObject)]
pub struct Member {
    path: String,
    format: Option<String>,
    link: Option<String>,
}

impl Member {
    pub fn of(info: &MemberInfo) -> Self {
        Self { path: info.path.clone(), format: info.format.clone(), link: info.link.clone() }
    }
}

#[derive(IntoPyObject)]
struct Errors {
    max_abs_error: f64,
    relative_rmse: f64,
    clamped: u64,
    non_finite_changes: u64,
    became_nan: u64,
    became_infinite: u64,
    became_finite: u64,
}

impl Errors {
    fn of(loss: Loss) -> Self {
        Self {
            max_abs_error: loss.max_abs_error(),
            relative_rmse: loss.relative_rmse(),
            clamped: loss.clamped(),
            non_finite_changes: loss.non_finite_changes(),
            became_nan: loss.became_nan(),
            became_infinite: loss.became_infinite(),
            became_finite: loss.became_finite(),
        }
    }
}

#[derive(IntoPyObject)]
struct TensorReport {
    info: Tensor,
    loss: Errors,
    is_rounded: bool,
}

impl TensorReport {
    fn of(report: &format::TensorReport) -> Self {
        Self { info: Tensor::of(&report.info), loss: Errors::of(report.loss), is_rounded: report.rounded }
    }
}

#[derive(IntoPyObject)]
pub struct Report {
    input_format: &'static str,
    input_len: u64,
    output_len: u64,
    shared_len: u64,
    removed_input: bool,
    bases: Vec<Base>,
    tensors: Vec<TensorReport>,
    loss: Errors,
    warnings: Vec<String>,
    damage: Vec<String>,
}

impl Report {
    pub fn of(report: format::Report) -> Self {
        Self {
            input_format: report.input_format,
            input_len: report.input_len,
            output_len: report.output_len,
            shared_len: report.shared_len,
            removed_input: report.removed_input,
            tensors: report.tensors.iter().map(TensorReport::of).collect(),
            loss: Errors::of(report.loss()),
            damage: report.damage.iter().map(|damage| damage.error.to_string()).collect(),
            bases: report.bases.into_iter().map(Base::of).collect(),
            warnings: report.warnings,
        }
    }
}

#[derive(IntoPyObject)]
struct Change {
    name: String,
    change: &'static str,
    first: Option<Tensor>,
    second: Option<Tensor>,
    changed_elements: Option<u64>,
    loss: Errors,
}

#[derive(IntoPyObject)]
pub struct Diff {
    tensors: Vec<Change>,
    unchanged: usize,
    warnings: Vec<String>,
}

impl Diff {
    pub fn of(diff: format::Diff) -> Self {
        let change = |tensor: format::TensorDiff| Change {
            change: tensor.change.name(),
            first: tensor.first.as_ref().map(Tensor::of),
            second: tensor.second.as_ref().map(Tensor::of),
            changed_elements: tensor.changed_elements,
            loss: Errors::of(tensor.loss),
            name: tensor.name,
        };
        let tensors = diff.tensors.into_iter().map(change).collect();
        Self { tensors, unchanged: diff.unchanged, warnings: diff.warnings }
    }
}
