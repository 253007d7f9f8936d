//! Inputs and outputs as the command line names them.

use std::collections::HashMap;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use ndpress::{Input, Output, ReadOptions, Reader};

use crate::args::Destination;
use crate::failure::Failure;

const EXTENSION: &str = "ndp";

/// Whether the name stands for standard input or output.
pub fn is_dash(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether what is written to `path` goes to standard output.
pub fn is_stdout(path: &Path) -> bool {
    is_dash(path) || ["/dev/stdout", "/dev/fd/1"].iter().any(|name| path == Path::new(name))
}

pub fn input_label(path: &Path) -> String {
    if is_dash(path) { "standard input".to_owned() } else { path.display().to_string() }
}

pub fn output_label(path: &Path) -> String {
    if is_dash(path) { "standard output".to_owned() } else { path.display().to_string() }
}

pub fn open(path: &Path, options: &ReadOptions) -> Result<Reader, Failure> {
    if is_dash(path) && io::stdin().is_terminal() {
        return Err(Failure::usage("standard input is a terminal; name a file, or pipe one in"));
    }
    let input = if is_dash(path) { Input::stream(io::stdin()) } else { Input::path(path) };
    Reader::with_options(input, options).map_err(|error| Failure::from(error).within(&input_label(path)))
}

/// The output at `path`, unless writing it would change `input`. A private input gives a private output.
pub fn output(path: &Path, input: &Path, force: bool) -> Result<Output, Failure> {
    if is_stdout(path) {
        if io::stdout().is_terminal() && !force {
            return Err(Failure::usage("standard output is a terminal; name a file with -o, or use --force"));
        }
        return Ok(Output::stream(io::stdout()));
    }
    spare(input, path)?;
    let output = Output::path(path);
    #[cfg(unix)]
    if let Some(metadata) = input.metadata().ok().filter(|metadata| metadata.is_file() && !is_dash(input)) {
        use std::os::unix::fs::PermissionsExt;
        return Ok(output.with_permissions(PermissionsExt::from_mode(metadata.permissions().mode() & 0o666 | 0o600)));
    }
    Ok(output)
}

/// Refuses an output that would change `input`.
pub fn spare(input: &Path, output: &Path) -> Result<(), Failure> {
    if would_change(input, output) {
        return Err(Failure::usage(format!(
            "writing {} would change the input; choose another output",
            output.display()
        )));
    }
    Ok(())
}

fn would_change(input: &Path, output: &Path) -> bool {
    if input.is_dir() {
        let folder = std::path::absolute(output).ok().and_then(|output| output.parent()?.canonicalize().ok());
        return folder.zip(input.canonicalize().ok()).is_some_and(|(folder, input)| folder.starts_with(input));
    }
    // Opening a named pipe to look at it would wait for its other end.
    let handle = |path: &Path| path.is_file().then(|| same_file::Handle::from_path(path).ok()).flatten();
    let read = if is_dash(input) { same_file::Handle::stdin().ok() } else { handle(input) };
    read.is_some() && read == handle(output)
}

/// Gives an input's output when none was named.
type Derive = fn(&Path) -> Result<PathBuf, Failure>;

impl Destination {
    pub fn check(&self, inputs: &[PathBuf], derive: Derive) -> Result<(), Failure> {
        let one_output = self.stdout || self.output.as_ref().is_some_and(|output| !output.is_dir());
        if inputs.len() > 1 && one_output {
            return Err(Failure::usage(
                "several inputs need an output each: leave -o out, or name a folder that exists",
            ));
        }
        let streams = self.stdout
            || self
                .output
                .as_deref()
                .is_some_and(|output| is_stdout(output) || (output.exists() && !output.is_file() && !output.is_dir()));
        if self.rm && (streams || inputs.iter().any(|input| is_dash(input) || input.is_dir())) {
            return Err(Failure::usage("--rm needs files, both as input and as output"));
        }
        let mut sources = HashMap::new();
        for input in inputs {
            // An input that has no output fails alone, in its turn.
            let Ok(output) = self.path_for(input, inputs.len(), derive) else { continue };
            if let Some(earlier) = sources.insert(output.clone(), input) {
                let (earlier, input, output) = (input_label(earlier), input_label(input), output_label(&output));
                return Err(Failure::usage(format!("{earlier} and {input} would both be written to {output}")));
            }
        }
        Ok(())
    }

    /// The output for one of `count` inputs.
    pub fn path_for(&self, input: &Path, count: usize, derive: Derive) -> Result<PathBuf, Failure> {
        match &self.output {
            Some(output) if count == 1 => Ok(output.clone()),
            _ if self.stdout || is_dash(input) => Ok("-".into()),
            Some(folder) => Ok(folder.join(derive(input)?.file_name().unwrap_or_default())),
            None => derive(input),
        }
    }
}

pub fn with_extension_added(input: &Path) -> Result<PathBuf, Failure> {
    // `.` and `..` have a name only in full.
    let named = if input.file_name().is_some() { input.components().collect() } else { input.canonicalize()? };
    Ok(named.with_added_extension(EXTENSION))
}

pub fn with_extension_stripped(input: &Path) -> Result<PathBuf, Failure> {
    if input.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(EXTENSION)) {
        return Ok(input.with_extension(""));
    }
    Err(Failure::usage("the name does not end in .ndp, so give the output's name with -o"))
}

/// The format that a path's name promises. Files of all kinds end in `.bin`.
pub fn promised_format(path: &Path) -> Option<&'static str> {
    format_of(path).filter(|&format| format != "nd4j")
}

/// The format that a path's extension stands for.
pub fn format_of(path: &Path) -> Option<&'static str> {
    let extension = path.extension()?.to_str()?.to_ascii_lowercase();
    ndpress::format::formats()
        .iter()
        .find(|format| format.extensions.contains(&extension.as_str()))
        .map(|format| format.name)
}
