//! Runs a call of the library without the GIL, and carries progress, signals and exceptions across it.

use std::cell::Cell;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use ndpress::format::Progress;
use ndpress::{Error, ErrorKind};
use pyo3::prelude::*;

/// How often a call takes the GIL to look for signals and to report. Taking it from a busy thread costs 5 ms.
const PATIENCE: Duration = Duration::from_millis(100);

/// What the library's callbacks need, which run on the calling thread.
struct Call {
    on_progress: Option<Py<PyAny>>,
    has_progressed: bool,
    unreported: Option<Progress>,
    next_look: Instant,
    /// The first exception of a callback or a signal handler. It is raised in place of the error that it causes.
    exception: Option<PyErr>,
}

thread_local! {
    /// Empty while Python code runs, which may make calls of its own.
    static CURRENT: Cell<Option<Call>> = const { Cell::new(None) };
}

impl Call {
    fn report(&mut self, py: Python<'_>) -> PyResult<()> {
        if let (Some(on_progress), Some(progress)) = (&self.on_progress, self.unreported.take()) {
            on_progress.call1(py, (progress.done, progress.total))?;
        }
        Ok(())
    }
}

/// Runs `work` without the GIL. Ctrl-C cancels it.
pub fn run<T: Send>(
    py: Python<'_>,
    on_progress: Option<Py<PyAny>>,
    work: impl FnOnce() -> ndpress::Result<T> + Send,
) -> PyResult<T> {
    let next_look = Instant::now() + PATIENCE;
    let call = Call { on_progress, has_progressed: false, unreported: None, next_look, exception: None };
    let outer = CURRENT.replace(Some(call));
    let outcome = py.detach(|| ndpress::cancellable(should_stop, work));
    let mut call = CURRENT.replace(outer).expect("callbacks put the call back");
    if let Some(exception) = call.exception.take() {
        return Err(exception);
    }
    let value = outcome.map_err(raise)?;
    call.report(py)?;
    Ok(value)
}

/// The observer of every reader, writer and task.
pub fn observe(progress: Progress) -> ControlFlow<()> {
    let note = |call: Call| {
        // A bar learns its total at once. After the last bytes, an exception can still keep the file from appearing.
        let is_due = call.on_progress.is_some() && (!call.has_progressed || progress.total == Some(progress.done));
        let next_look = if is_due { Instant::now() } else { call.next_look };
        Call { has_progressed: true, unreported: Some(progress), next_look, ..call }
    };
    CURRENT.set(CURRENT.take().map(note));
    if should_stop() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
}

fn should_stop() -> bool {
    let Some(mut call) = CURRENT.take() else { return false };
    if call.exception.is_none() && Instant::now() >= call.next_look {
        call.exception = Python::attach(|py| py.check_signals().and_then(|()| call.report(py))).err();
        call.next_look = Instant::now() + PATIENCE;
    }
    let stop = call.exception.is_some();
    CURRENT.set(Some(call));
    stop
}

/// Runs Python code from inside [`run`].
pub fn call_back<T>(work: impl FnOnce(Python<'_>) -> PyResult<T>) -> ndpress::Result<T> {
    let mut call = CURRENT.take();
    let outcome = Python::attach(|py| {
        work(py).map_err(|exception| {
            let error = Error::new(ErrorKind::Io, exception.to_string());
            if let Some(call) = &mut call {
                call.exception.get_or_insert(exception);
            }
            error
        })
    });
    CURRENT.set(call);
    outcome
}

/// The exception that `ndpress._errors` has for an error.
pub fn raise(error: Error) -> PyErr {
    let kind = format!("{:?}", error.kind());
    let io_kind = error.io_kind().map(|kind| format!("{kind:?}"));
    let remedy = error.remedy().map(|remedy| format!("{remedy:?}"));
    let path = error.path().map(|path| path.as_os_str());
    Python::attach(|py| {
        let arguments = (kind, error.to_string(), remedy, io_kind, error.os_code(), path);
        match py.import("ndpress._errors").and_then(|errors| errors.call_method1("from_native", arguments)) {
            Ok(exception) => PyErr::from_value(exception),
            Err(failure) => failure,
        }
    })
}
