//! A reader of any format.

use ndpress::format::{Slice, TensorId};
use ndpress::{Array, DType, Order, ReadOptions};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::call::{observe, raise, run};
use crate::io::Source;
use crate::memory::Block;
use crate::report::{Base, Member, Tensor};

#[pyclass(frozen, module = "ndpress._native")]
pub struct Reader(pub ndpress::Reader);

/// A tensor's elements, in row-major order.
#[derive(IntoPyObject)]
enum Content {
    Numbers(Block),
    Strings(Vec<String>),
}

impl Content {
    fn of(array: Array) -> ndpress::Result<Self> {
        match array.dtype() {
            DType::Utf8 => array.to_strings().map(Self::Strings),
            _ => Block::of(array, Order::C).map(Self::Numbers),
        }
    }
}

#[pymethods]
impl Reader {
    #[new]
    fn new(py: Python<'_>, source: Source, options: Vec<(String, String)>, bases: Vec<Py<Self>>) -> PyResult<Self> {
        run(py, None, || {
            let mut settings = ReadOptions::default().with_progress(observe);
            options.iter().try_for_each(|(key, value)| settings.set(key, value))?;
            bases.iter().try_for_each(|base| settings.add_base(&base.get().0))?;
            ndpress::Reader::with_options(source.into_input(), &settings).map(Self)
        })
    }

    /// The names and indices of the tensors that make up the model, in the order of the file.
    fn listing(&self, py: Python<'_>) -> PyResult<Vec<(String, usize)>> {
        run(py, None, || {
            self.0.check_shards()?;
            Ok(self.0.primary_tensors().into_iter().map(|index| (self.0.unique_name(index), index)).collect())
        })
    }

    fn find(&self, name: &str) -> PyResult<usize> {
        self.0.find(name).map_err(raise)
    }

    fn tensor(&self, index: usize) -> PyResult<Tensor> {
        Ok(Tensor::of(&self.0.tensors()[index.index_in(&self.0).map_err(raise)?]))
    }

    /// The member and the name of every tensor.
    fn names(&self) -> Vec<(&str, &str)> {
        self.0.tensors().iter().map(|info| (info.member.as_str(), info.name.as_str())).collect()
    }

    fn members(&self) -> Vec<Member> {
        self.0.members().iter().map(Member::of).collect()
    }

    fn bases(&self) -> Vec<Base> {
        self.0.bases().into_iter().map(Base::of).collect()
    }

    fn metadata(&self) -> Vec<(String, String)> {
        self.0.metadata()
    }

    /// What could not be read of a folder, or was lost to damage.
    fn warnings(&self) -> Vec<String> {
        let damage = self.0.damage().iter().map(|damage| damage.error.to_string());
        self.0.warnings().iter().cloned().chain(damage).collect()
    }

    /// The nested state, as JSON.
    fn state(&self, py: Python<'_>) -> PyResult<Option<String>> {
        run(py, None, || self.0.state()?.map(|state| state.to_json()).transpose())
    }

    fn read(&self, py: Python<'_>, indices: Vec<usize>, progress: Option<Py<PyAny>>) -> PyResult<Vec<Content>> {
        run(py, progress, || self.0.read_many(indices)?.into_iter().map(Content::of).collect())
    }

    /// Each slice is a start, a count and a step.
    fn read_slice(&self, py: Python<'_>, index: usize, slices: Vec<(usize, usize, isize)>) -> PyResult<Block> {
        let slices: Vec<_> = slices.into_iter().map(|(start, count, step)| Slice { start, count, step }).collect();
        run(py, None, || Block::of(self.0.read_slice(index, &slices)?, Order::C))
    }

    fn read_member<'py>(&self, py: Python<'py>, path: &str) -> PyResult<Bound<'py, PyBytes>> {
        Ok(PyBytes::new(py, &run(py, None, || self.0.read_member(path))?))
    }
}
