//! Writes tensors that the caller hands over one at a time.

use std::mem::take;

use super::report::{Report, TensorReport};
use super::rules::Rules;
use crate::array::{Array, CodecKind, Order};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::file::Writer;
use crate::tensor::{ArraySource, OpenTensor, TensorInfo, Written, is_named_as_optimizer_state};

/// Tensors are coded together up to this many bytes, so that the threads stay busy from one to the next.
const BATCH_BYTES: usize = 64 << 20;

impl TensorInfo {
    /// Describes a row-major tensor of a fixed-width type, for [`save`]. A name such as `optimizer.0.exp_avg`
    /// [marks it as an optimizer's state](Self::mark_as_optimizer_state).
    pub fn planned(name: &str, dtype: DType, shape: &[usize]) -> Result<Self> {
        let mut info = Self::new(name, dtype, shape, Order::C)?;
        if is_named_as_optimizer_state(&info) {
            info.mark_as_optimizer_state();
        }
        Ok(info)
    }

    /// The same for a type that ndpress does not interpret, with that [`type_text`](Self::type_text) and so many bits
    /// in each element.
    pub fn planned_opaque(name: &str, type_text: &str, bits: u64, shape: &[usize]) -> Result<Self> {
        Self::opaque(name, type_text.to_owned(), bits, shape, Order::C)
    }
}

/// Writes `tensors`, and finishes the writer.
///
/// A tensor that the format cannot hold is refused before any is written, and no format needs a temporary copy.
/// `fetch` is asked once for the elements of each, by its index, and no more than 64 MiB of them, or one tensor, are
/// kept at a time, so it must not refill an array that it gave earlier. Tensors that lie on another device are never
/// all in memory. For an uninterpreted type it gives any array of the same bytes. Progress goes to the writer's
/// callback, and counts all tensors as one call.
pub fn save(
    tensors: &[TensorInfo],
    mut writer: Writer,
    rules: &Rules,
    mut fetch: impl FnMut(usize) -> Result<Array>,
) -> Result<Report> {
    rules.check_names(tensors.iter().map(|tensor| tensor.name.as_str()))?;
    rules.codecs().try_for_each(|codec| writer.set_codec(Some(codec)))?;
    let input_len = tensors.iter().map(|tensor| tensor.byte_len as u64).fold(0, u64::saturating_add);
    let (meter, runtime) = (writer.meter_of(input_len), writer.runtime().clone());
    let mut written = Vec::new();
    let (mut batch, mut batch_bytes) = (Vec::new(), 0);
    let order = writer.plan(tensors, &runtime)?;
    for &index in &order {
        let info = &tensors[index];
        if batch_bytes + info.byte_len > BATCH_BYTES {
            written.extend(writer.write_dense(&take(&mut batch), &meter)?);
            batch_bytes = 0;
        }
        writer.set_codec(rules.codec_to_save(info))?;
        let array = fetch(index)?;
        let given = describe(info, &array)?;
        if let Some(dense) = writer.dense(info, &array)? {
            batch.push(dense);
            batch_bytes += info.byte_len;
            continue;
        }
        written.extend(writer.write_dense(&take(&mut batch), &meter)?);
        batch_bytes = 0;
        let source = ArraySource { array, info: &given, runtime: &runtime, meter: &meter };
        written.push(writer.copy(OpenTensor { info, source: Box::new(source), runtime: &runtime }, info)?);
    }
    written.extend(writer.write_dense(&batch, &meter)?);
    let report_on = |(written, &index): (Written, &usize)| {
        TensorReport::written(
            written,
            rules.codec_to_save(&tensors[index]).is_some_and(|codec| codec.kind() == CodecKind::Lossy),
        )
    };
    let reports = written.into_iter().zip(&order).map(report_on).collect();
    let mut report = Report { input_len, tensors: reports, ..Report::on(writer.catalog()) };
    report.warnings.extend(rules.warning_to_save(tensors));
    (report.output_len, report.output) = writer.complete()?;
    Ok(report)
}

/// Describes the elements that were fetched for `info`, if they are those that were planned.
fn describe(info: &TensorInfo, array: &Array) -> Result<TensorInfo> {
    let given = TensorInfo::new(&info.name, array.dtype(), array.shape(), Order::C)?;
    let is_same = given.dtype == info.dtype && given.shape == info.shape;
    ensure!(
        given.byte_len == info.byte_len && (is_same || info.dtype == DType::Opaque),
        InvalidArgument,
        "tensor {:?} was planned with {} and shape {:?}, but came with {} and shape {:?}",
        info.name,
        info.dtype,
        info.shape,
        given.dtype,
        given.shape
    );
    Ok(if is_same { info.clone() } else { given })
}
