//! The tasks of the command.

use std::path::PathBuf;

use ndpress::{Context, Input, Output, format};
use pyo3::prelude::*;

use crate::call::{observe, raise, run};
use crate::io::{Sink, Source, output};
use crate::reader::Reader;
use crate::report::{Diff, Report};

#[pyclass(frozen, module = "ndpress._native")]
pub struct Task {
    task: format::Task,
    progress: Option<Py<PyAny>>,
}

impl Task {
    fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&format::Task) -> ndpress::Result<T> + Send,
    ) -> PyResult<T> {
        run(py, self.progress.as_ref().map(|progress| progress.clone_ref(py)), || work(&self.task))
    }

    fn write(
        &self,
        py: Python<'_>,
        work: fn(&format::Task, Input, Output) -> ndpress::Result<format::Report>,
        source: Source,
        sink: Sink,
    ) -> PyResult<Report> {
        self.run(py, |task| work(task, source.into_input(), output(Some(sink))).map(Report::of))
    }
}

#[pymethods]
impl Task {
    #[new]
    fn new(
        py: Python<'_>,
        options: Vec<(String, String)>,
        bases: Vec<Py<Reader>>,
        onto: Vec<Py<Reader>>,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Self> {
        let task = run(py, None, || {
            let mut task = format::Task::new(Context::global()).with_progress(observe);
            options.iter().try_for_each(|(key, value)| task.set(key, value))?;
            bases.iter().try_for_each(|base| task.add_base(&base.get().0))?;
            onto.iter().try_for_each(|base| task.add_onto(&base.get().0))?;
            Ok(task)
        })?;
        Ok(Self { task, progress })
    }

    fn compress(&self, py: Python<'_>, source: Source, sink: Sink) -> PyResult<Report> {
        self.write(py, format::Task::compress, source, sink)
    }

    fn decompress(&self, py: Python<'_>, source: Source, sink: Sink) -> PyResult<Report> {
        self.write(py, format::Task::decompress, source, sink)
    }

    fn convert(&self, py: Python<'_>, source: Source, sink: Sink) -> PyResult<Report> {
        self.write(py, format::Task::convert, source, sink)
    }

    fn rebase(&self, py: Python<'_>, source: Source, sink: Sink) -> PyResult<Report> {
        self.write(py, format::Task::rebase, source, sink)
    }

    fn verify(&self, py: Python<'_>, source: Source) -> PyResult<Report> {
        self.run(py, |task| task.verify(source.into_input()).map(Report::of))
    }

    fn diff(&self, py: Python<'_>, first: Source, second: Source) -> PyResult<Diff> {
        self.run(py, |task| task.diff(first.into_input(), second.into_input()).map(Diff::of))
    }
}

#[pyfunction]
pub fn archive_path(input: PathBuf) -> PyResult<PathBuf> {
    format::archive_path(input).map_err(raise)
}

#[pyfunction]
pub fn restored_path(archive: PathBuf) -> Option<PathBuf> {
    format::restored_path(archive)
}
