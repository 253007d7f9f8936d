//! `ndpress._native`: the library's calls, on Python's buffers. The package around it knows NumPy and the frameworks.
//! `ndpress/_native.pyi` gives the signatures.

mod call;
mod frame;
mod io;
mod memory;
mod reader;
mod report;
mod save;
mod task;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;

    use ndpress::Context;
    use pyo3::prelude::*;

    use crate::call::raise;
    #[pymodule_export]
    use crate::frame::{Codec, decode, decode_in_place, decode_into, frame_info};
    #[pymodule_export]
    use crate::memory::Block;
    #[pymodule_export]
    use crate::reader::Reader;
    #[pymodule_export]
    use crate::save::{format_of, save};
    #[pymodule_export]
    use crate::task::{Task, archive_path, restored_path};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const HDF5_FILTER_ID: u32 = ndpress::hdf5::FILTER_ID;
    #[pymodule_export]
    const MAX_STATE_DEPTH: usize = ndpress::limits::MAX_STATE_DEPTH;

    #[pyfunction]
    fn configure(key: &str, value: &str) -> PyResult<()> {
        Context::global().set(key, value).map_err(raise)
    }

    #[pyfunction]
    fn run_command(py: Python<'_>, arguments: Vec<OsString>) -> u8 {
        let status = py.detach(|| ndpress_cli::main(arguments));
        // Only a Rust program does this by itself at its end. The command has reported its own failed writes.
        let _ = std::io::stdout().flush();
        status
    }
}
