//! Saving tensors.

use std::path::PathBuf;

use ndpress::format::{self, FormatInfo, Rules, State};
use ndpress::{Context, TensorInfo, WriteOptions, Writer};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::call::{call_back, observe, run};
use crate::io::{Sink, output};
use crate::memory::{Elements, dtype_named, new_bytes};
use crate::reader::Reader;

#[derive(FromPyObject)]
pub struct Planned {
    name: String,
    /// NumPy's name, or the text of a type that ndpress does not interpret.
    dtype: String,
    bits: u64,
    shape: Vec<usize>,
    content: Content,
    is_optimizer_state: bool,
}

#[derive(FromPyObject)]
enum Content {
    /// Reading these needs no GIL, for which a save would wait in every tensor if another thread is busy.
    InMemory(Elements),
    /// A function that copies them from their device.
    Elsewhere(Py<PyAny>),
}

impl Planned {
    fn info(&self) -> ndpress::Result<TensorInfo> {
        let mut info = match dtype_named(&self.dtype) {
            Ok(dtype) => TensorInfo::planned(&self.name, dtype, &self.shape)?,
            Err(_) => TensorInfo::planned_opaque(&self.name, &self.dtype, self.bits, &self.shape)?,
        };
        if self.is_optimizer_state {
            info.mark_as_optimizer_state();
        }
        Ok(info)
    }

    fn fetch(&self) -> ndpress::Result<ndpress::Array> {
        match &self.content {
            Content::InMemory(elements) => elements.array(),
            Content::Elsewhere(copy) => call_back(|py| copy.bind(py).call0()?.extract::<Elements>())?.array(),
        }
    }
}

#[derive(FromPyObject)]
pub struct Settings {
    /// Those of a writer.
    options: Vec<(String, String)>,
    codec: Option<String>,
    rules: Vec<(String, String)>,
    min_rank: usize,
    bases: Vec<Py<Reader>>,
    metadata: Vec<(String, String)>,
    /// Nested state, as JSON.
    state: Option<String>,
}

impl Settings {
    fn rules(&self) -> ndpress::Result<Rules> {
        let parse = |codec: &str| Context::global().parse_codec(codec);
        let mut rules = Rules::new();
        rules.set_codec(self.codec.as_deref().map(parse).transpose()?.as_ref());
        rules.set_min_rank(self.min_rank);
        for (glob, codec) in &self.rules {
            rules.add_rule(glob, &parse(codec)?);
        }
        Ok(rules)
    }

    fn writer(&self, sink: Option<Sink>) -> ndpress::Result<Writer> {
        let mut options = WriteOptions::default().with_progress(observe);
        self.options.iter().try_for_each(|(key, value)| options.set(key, value))?;
        self.bases.iter().try_for_each(|base| options.add_base(&base.get().0))?;
        let mut writer = Writer::with_options(output(sink), &options)?;
        self.metadata.iter().try_for_each(|(key, value)| writer.set_metadata(key, value))?;
        if let Some(state) = &self.state {
            writer.set_state(&State::from_json(state)?)?;
        }
        Ok(writer)
    }
}

/// Returns the file's bytes if there is no sink, and the warnings.
#[pyfunction]
pub fn save<'py>(
    py: Python<'py>,
    tensors: Vec<Planned>,
    sink: Option<Sink>,
    settings: Settings,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Option<Bound<'py, PyBytes>>, Vec<String>)> {
    let report = run(py, progress, || {
        let infos = tensors.iter().map(Planned::info).collect::<ndpress::Result<Vec<_>>>()?;
        let rules = settings.rules()?;
        format::save(&infos, settings.writer(sink)?, &rules, |index| tensors[index].fetch())
    })?;
    let copy = |file: &[u8]| {
        new_bytes(py, file.len(), |dst| {
            py.detach(|| dst.copy_from_slice(file));
            Ok(file.len())
        })
    };
    Ok((report.output.as_deref().map(copy).transpose()?, report.warnings))
}

/// The format that people expect of a file of this name, and whether ndpress writes it.
#[pyfunction]
pub fn format_of(name: PathBuf) -> Option<(&'static str, bool)> {
    FormatInfo::promised_by(name).map(|format| (format.name, format.writable))
}
