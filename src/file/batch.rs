//! Writes many tensors in one call, so that the threads stay busy from one tensor to the next.

use std::collections::HashSet;

use super::writer::Writer;
use crate::array::Array;
use crate::codec::Coder;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::tensor::{Coding, Meter, TensorInfo, Written};

/// A tensor whose bytes lie in its array as an archive stores them.
pub(crate) struct DenseTensor {
    info: TensorInfo,
    array: Array,
    codec: Option<Coder>,
}

impl Writer {
    /// [`write`](Self::write) for many arrays, and the fastest way to save a model: all threads work across the
    /// arrays. The file is the same. Progress counts the whole call.
    ///
    /// If a name or a type is refused, nothing has been written.
    pub fn write_many(&mut self, tensors: &[(&str, &Array)]) -> Result<()> {
        self.check_idle()?;
        self.check_new(tensors.iter().map(|&(name, _)| name))?;
        let mut infos = Vec::new();
        for &(name, array) in tensors {
            let info = TensorInfo::of_array(name, array)?;
            self.check(&self.arranged(&info)?, Coding { codec: None, tile: None, measure: false })?;
            infos.push(info);
        }
        let total = infos.iter().map(|info| info.byte_len as u64).fold(0, u64::saturating_add);
        let meter = self.meter_of(total);
        let mut write_all = || {
            let mut batch = Vec::new();
            for (info, &(_, array)) in infos.iter().zip(tensors) {
                if let Some(dense) = self.dense(info, array)? {
                    batch.push(dense);
                    continue;
                }
                self.write_dense(&std::mem::take(&mut batch), &meter)?;
                self.write_array(info, array, self.meter_of(total).after(meter.done()))?;
                meter.skip(info.byte_len);
            }
            self.write_dense(&batch, &meter).map(drop)
        };
        let outcome = write_all();
        self.fatal(outcome)
    }

    /// The tensor with the codec that is set, if [`write_dense`](Self::write_dense) can take it.
    pub(crate) fn dense(&self, info: &TensorInfo, array: &Array) -> Result<Option<DenseTensor>> {
        let is_plain = !array.is_compressed() && array.dtype() != DType::Utf8;
        let lies_so = array.shape() == info.shape && array.layout().is_dense_along(&info.axes);
        if !(is_plain && lies_so && self.catalog().is_some()) {
            return Ok(None);
        }
        let codec = self.coding(info.dtype).codec.cloned();
        Ok(Some(DenseTensor { info: self.arranged(info)?, array: array.clone(), codec }))
    }

    /// Writes tensors through one pipeline.
    pub(crate) fn write_dense(&mut self, tensors: &[DenseTensor], meter: &Meter) -> Result<Vec<Written>> {
        if tensors.is_empty() {
            return Ok(Vec::new());
        }
        self.check_idle()?;
        self.check_new(tensors.iter().map(|tensor| tensor.info.name.as_str()))?;
        let Coding { tile, measure, .. } = self.coding(DType::Opaque);
        let tile = tile.map(<[usize]>::to_vec);
        let archive = self.archive().ok_or_else(|| error!(Internal, "only an archive takes tensors together"))?;
        let outcome = Array::with_spans(tensors.iter().map(|tensor| &tensor.array), |spans| {
            let whole = tensors.iter().zip(spans).map(|(tensor, &bytes)| {
                (&tensor.info, Coding { codec: tensor.codec.as_ref(), tile: tile.as_deref(), measure }, bytes)
            });
            archive.write_whole(&whole.collect::<Vec<_>>(), meter)
        })?;
        self.fatal(outcome)
    }

    fn check_new<'a>(&self, names: impl Iterator<Item = &'a str>) -> Result<()> {
        let mut met = HashSet::new();
        for name in names {
            ensure!(met.insert(name) && !self.contains(name), InvalidArgument, "there is already a tensor {name:?}");
        }
        Ok(())
    }
}
