//! Writes tensors that the caller hands over one at a time.

use super::report::{Report, TensorReport};
use super::rules::Rules;
use crate::array::{Array, CodecKind, Order};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::file::Writer;
use crate::tensor::{ArraySource, Meter, OpenTensor, TensorInfo, Written};

impl TensorInfo {
    /// Describes a row-major tensor of a fixed-width type, for [`save`].
    pub fn planned(name: &str, dtype: DType, shape: &[usize]) -> Result<Self> {
        Self::new(name, dtype, shape, Order::C)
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
/// `fetch` is asked once for the elements of each, by its index, and they are dropped before the next. So tensors that
/// lie on another device are never all in memory. For an uninterpreted type it gives any array of the same bytes.
/// Progress goes to the writer's callback, and counts all tensors as one call.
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
    let mut report = Report { input_len, ..Report::default() };
    for index in writer.plan(tensors, &runtime)? {
        let info = &tensors[index];
        let codec = rules.codec_to_save(info);
        writer.set_codec(codec)?;
        let written = write(&mut writer, info, fetch(index)?, &meter)?;
        report
            .tensors
            .push(TensorReport::written(written, codec.is_some_and(|codec| codec.kind() == CodecKind::Lossy)));
    }
    Report { bases: report.bases, shared_len: report.shared_len, .. } = Report::on(writer.catalog());
    report.warnings.extend(rules.warning_to_save(tensors));
    (report.output_len, report.output) = writer.complete()?;
    Ok(report)
}

fn write(writer: &mut Writer, info: &TensorInfo, array: Array, meter: &Meter) -> Result<Written> {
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
    let runtime = &writer.runtime().clone();
    let source = ArraySource { array, info: if is_same { info } else { &given }, runtime, meter };
    writer.copy(OpenTensor { info, source: Box::new(source), runtime }, info)
}
