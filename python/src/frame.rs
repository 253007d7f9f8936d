//! Codecs and frames.

use ndpress::{CodecKind, Coder, Context, FrameInfo, FrameLayout, Order, hdf5};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::call::{raise, run};
use crate::memory::{Block, Bytes, Elements, dtype_named, new_bytes};

/// A codec with its options.
#[pyclass(frozen, module = "ndpress._native")]
pub struct Codec(Coder);

#[pymethods]
impl Codec {
    #[new]
    fn new(text: &str) -> PyResult<Self> {
        Context::global().parse_codec(text).map(Self).map_err(raise)
    }

    #[getter]
    fn name(&self) -> String {
        self.0.name()
    }

    #[getter]
    fn is_lossy(&self) -> bool {
        self.0.kind() == CodecKind::Lossy
    }

    #[getter]
    fn settings(&self) -> Vec<(String, String)> {
        self.0.settings().to_vec()
    }

    fn accepts(&self, dtype: &str) -> bool {
        dtype_named(dtype).is_ok_and(|dtype| self.0.accepts(dtype))
    }

    fn keeping_fill_value(&self, dtype: &str, fill: f64) -> PyResult<Self> {
        dtype_named(dtype).and_then(|dtype| self.0.clone().keeping_fill_value(dtype, fill)).map(Self).map_err(raise)
    }

    fn hdf5_parameters(&self) -> PyResult<Vec<u32>> {
        hdf5::parameters(&self.0).map(Vec::from).map_err(raise)
    }

    fn suspected_fill_value(&self, py: Python<'_>, elements: Elements) -> PyResult<Option<f64>> {
        run(py, None, || {
            let array = elements.array()?;
            array.with_bytes(array.order(), |bytes| self.0.suspected_fill_value(array.dtype(), bytes))?
        })
    }

    /// With `big_endian`, both arrays are that, though they come as little-endian ones.
    fn encode<'py>(
        &self,
        py: Python<'py>,
        elements: Elements,
        base: Option<Elements>,
        big_endian: bool,
        type_text: Option<&str>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let context = Context::global();
        let dense = |array: ndpress::Array, order| {
            if array.layout().is_dense(order) { Ok(array) } else { context.duplicate_array(&array, order) }
        };
        let array = run(py, None, || elements.array())?;
        let layout = FrameLayout::new(array.dtype(), array.shape()).with_order(array.order());
        let layout = layout.with_big_endian(big_endian).with_type_text(type_text);
        new_bytes(py, self.0.frame_bound(&layout).map_err(raise)?, |dst| {
            run(py, None, || {
                let order = layout.order;
                let base = base.as_ref().map(|base| dense(layout.fit_base(&base.array()?)?, order)).transpose()?;
                dense(array, order)?.with_bytes(order, |src| match base {
                    Some(base) => base.with_bytes(order, |base| self.0.encode_frame(&layout, Some(base), src, dst))?,
                    None => self.0.encode_frame(&layout, None, src, dst),
                })?
            })
        })
    }
}

#[derive(IntoPyObject)]
pub struct Header {
    dtype: Option<&'static str>,
    shape: Vec<usize>,
    column_major: bool,
    big_endian: bool,
    type_text: Option<String>,
    codec: String,
    is_delta: bool,
}

#[pyfunction]
pub fn frame_info(frame: Bytes) -> PyResult<Header> {
    let FrameInfo { layout, codec, is_delta, .. } = FrameInfo::read(&frame.memory()).map_err(raise)?;
    let FrameLayout { dtype, shape, order, big_endian, type_text, .. } = layout;
    let column_major = order == Order::F;
    Ok(Header { dtype: dtype.numpy_name(), shape, column_major, big_endian, type_text, codec, is_delta })
}

/// The elements, little-endian and in the frame's order.
#[pyfunction]
pub fn decode(py: Python<'_>, frame: Bytes, base: Option<Elements>) -> PyResult<Block> {
    run(py, None, || {
        let (frame, base) = (frame.memory(), base.as_ref().map(Elements::array).transpose()?);
        Block::of(Context::global().from_frame(&frame, base.as_ref())?, FrameInfo::read(&frame)?.layout.order)
    })
}

#[pyfunction]
pub fn decode_into(py: Python<'_>, frame: Bytes, base: Option<Bytes>, out: Bytes) -> PyResult<()> {
    run(py, None, || {
        let base = base.as_ref().map(Bytes::memory);
        Context::global().decode_frame(base.as_deref(), &frame.memory(), out.memory().as_mut_slice()?).map(drop)
    })
}

/// Ctrl-C waits for it, since it would leave neither the base nor the result.
#[pyfunction]
pub fn decode_in_place(py: Python<'_>, frame: Bytes, elements: Bytes) -> PyResult<()> {
    let work = || Context::global().decode_frame_in_place(&frame.memory(), elements.memory().as_mut_slice()?).map(drop);
    py.detach(|| ndpress::cancellable(|| false, work)).map_err(raise)
}
