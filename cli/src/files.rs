//! Inputs and outputs as the command line names them.

use std::io::{self, IsTerminal};
use std::path::Path;

use ndpress::{Input, Output, ReadOptions, Reader};

use crate::failure::Failure;

/// Whether the name stands for standard input or output.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether what is written to `path` goes to standard output.
fn is_stdout(path: &Path) -> bool {
    is_dash(path) || ["/dev/stdout", "/dev/fd/1"].iter().any(|name| path == Path::new(name))
}

/// Whether `path` is what standard output leads to, as `/dev/fd/3` is after `3>&1`.
pub fn shares_stdout(path: &Path) -> bool {
    #[cfg(unix)]
    let identity = |path: &Path| {
        use std::os::unix::fs::MetadataExt;
        path.metadata().ok().map(|found| (found.dev(), found.ino()))
    };
    #[cfg(not(unix))]
    let identity = |_: &Path| None::<()>;
    is_stdout(path) || identity(path).is_some_and(|found| identity(Path::new("/dev/stdout")) == Some(found))
}

pub fn input_label(path: &Path) -> String {
    if is_dash(path) { "standard input".to_owned() } else { path.display().to_string() }
}

pub fn output_label(path: &Path) -> String {
    if is_dash(path) { "standard output".to_owned() } else { path.display().to_string() }
}

pub fn input(path: &Path) -> Result<Input, Failure> {
    if is_dash(path) && io::stdin().is_terminal() {
        return Err(Failure::usage("standard input is a terminal; name a file, or pipe one in"));
    }
    Ok(if is_dash(path) { Input::stdin() } else { Input::path(path) })
}

pub fn open(path: &Path, options: &ReadOptions) -> Result<Reader, Failure> {
    Reader::with_options(input(path)?, options).map_err(|error| Failure::from(error).within(&input_label(path)))
}

pub fn output(path: &Path, force: bool) -> Result<Output, Failure> {
    if is_stdout(path) && io::stdout().is_terminal() && !force {
        return Err(Failure::usage("standard output is a terminal; name a file with -o, or use --force"));
    }
    Ok(if is_stdout(path) { Output::stdout() } else { Output::path(path) })
}
