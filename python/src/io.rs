//! Inputs and outputs, in the forms that `ndpress._io` gives them.

use std::io::{self, Read, Write};
use std::path::PathBuf;

use ndpress::format::RangeRequest;
use ndpress::{Error, ErrorKind, Input, Output};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::call::call_back;
use crate::memory::Bytes;

#[derive(FromPyObject)]
pub enum Source {
    Memory(Bytes),
    Path(PathBuf),
    /// A length, and a function from a list of offsets and lengths to a list of bytes.
    Ranges(u64, Py<PyAny>),
    /// A file's `read`.
    Stream(Py<PyAny>),
}

impl Source {
    pub fn into_input(self) -> Input {
        match self {
            Self::Memory(bytes) => Input::memory(bytes.memory()),
            Self::Path(path) => Input::path(path),
            Self::Ranges(len, fetch) => Input::remote(len, move |requests| Ok(fetch_ranges(&fetch, requests)?)),
            Self::Stream(read) => Input::stream(Stream(read)),
        }
    }
}

fn fetch_ranges(fetch: &Py<PyAny>, requests: &mut [RangeRequest<'_>]) -> ndpress::Result<()> {
    let ranges: Vec<_> = requests.iter().map(|request| (request.offset, request.dst.len())).collect();
    let answers: Vec<Bytes> = call_back(|py| fetch.bind(py).call1((ranges,))?.extract())?;
    for (index, request) in requests.iter_mut().enumerate() {
        let answer = answers.get(index).map(Bytes::memory);
        let (answer, wanted, offset) = (answer.as_deref().unwrap_or_default(), request.dst.len(), request.offset);
        if answer.len() != wanted {
            let message = format!("a request for {wanted} bytes at offset {offset} gave {}", answer.len());
            return Err(Error::new(ErrorKind::Io, message));
        }
        request.dst.copy_from_slice(answer);
    }
    Ok(())
}

#[derive(FromPyObject)]
pub enum Sink {
    Path(PathBuf),
    /// A function that writes all the bytes that it is given.
    Stream(Py<PyAny>),
}

/// `None` stands for memory.
pub fn output(sink: Option<Sink>) -> Output {
    match sink {
        None => Output::memory(),
        Some(Sink::Path(path)) => Output::path(path),
        Some(Sink::Stream(write)) => Output::stream(Stream(write)),
    }
}

struct Stream(Py<PyAny>);

impl Read for Stream {
    fn read(&mut self, dst: &mut [u8]) -> io::Result<usize> {
        let bytes: Bytes = call_back(|py| self.0.bind(py).call1((dst.len(),))?.extract())?;
        let bytes = bytes.memory();
        let dst = dst.get_mut(..bytes.len()).ok_or_else(|| io::Error::other("read() gave more than was asked for"))?;
        dst.copy_from_slice(&bytes);
        Ok(bytes.len())
    }
}

impl Write for Stream {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        Ok(call_back(|py| self.0.call1(py, (PyBytes::new(py, bytes),)).map(|_| bytes.len()))?)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
