//! NumPy's `.npz`: a zip file of `.npy` files.

use std::collections::HashSet;

use super::contents::Contents;
use super::handler::Handler;
use super::npy;
use super::probe::Probe;
use crate::error::{Result, ensure};
use crate::io::Sink;
use crate::io::zip::{self, ZipEntry, ZipListing, ZipSink};
use crate::tensor::TensorInfo;

pub(crate) const HANDLER: Handler = Handler {
    extensions: &["npz"],
    sniff: zip::sniff,
    confirm: |probe| probe.is_zip_with(has_arrays, |name| name.ends_with(SUFFIX)),
    encoder: Some(|sink, options| Ok(npy::encoder(Npz { zip: ZipSink::new(sink, &[])?, deflated: options.deflate }))),
    checksummed: true,
    suits_salvage: |_| true,
    writer_options: &["deflate"],
    ..Handler::new("npz", scan)
};

const SUFFIX: &str = ".npy";

fn has_arrays(zip: &ZipListing) -> Result<bool> {
    if zip.entries.is_empty() || zip.has(|name| name.ends_with(SUFFIX)) {
        return Ok(true);
    }
    for listed in &zip.entries {
        if npy::starts_as_array(&listed.content)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// As in NumPy, an entry's content makes it an array, and its name only loses the suffix if no other entry has the rest.
fn scan(probe: &Probe<'_>) -> Result<Contents> {
    let zip = probe.zip()?;
    let entries: HashSet<&str> = zip.entries.iter().map(|listed| listed.entry.name.as_str()).collect();
    let mut contents = Contents::of_zip(zip);
    for (part, listed) in contents.parts.iter_mut().zip(&zip.entries) {
        let entry = listed.entry.name.as_str();
        if !npy::starts_as_array(&part.source)? {
            contents.extras.push(format!("the zip entry {entry:?}"));
            continue;
        }
        let name = entry.strip_suffix(SUFFIX).filter(|name| !entries.contains(name)).unwrap_or(entry);
        let located = npy::locate(name, &part.source, 0, probe);
        match located.map_err(|error| error.within(format_args!("tensor {name:?}")))? {
            Some((located, _)) => part.tensors.push(located),
            None => contents.extras.push(format!("the object array {name:?}, which is a pickle")),
        }
    }
    Ok(contents)
}

struct Npz {
    zip: ZipSink,
    deflated: bool,
}

impl npy::Container for Npz {
    const IS_SINGLE: bool = false;

    fn check(tensor: &TensorInfo) -> Result<()> {
        // The name becomes a path for whoever unzips the file, and Python cuts it at a NUL.
        let name = &tensor.name;
        let escapes = name.starts_with(['/', '\\']) || name.split(['/', '\\']).rev().skip(1).any(|part| part == "..");
        let drive = name.as_bytes().get(1..3).is_some_and(|rest| rest == b":/" || rest == b":\\" || rest == b":.");
        ensure!(!escapes && !drive && !name.contains('\0'), Unsupported, "the name is not safe as a zip entry's");
        ensure!(name.len() + SUFFIX.len() <= usize::from(u16::MAX), Limit, "the name is too long for a zip entry");
        Ok(())
    }

    fn start(&mut self, name: &str, size: u64) -> Result<()> {
        self.zip.start(&ZipEntry {
            name: format!("{name}{SUFFIX}"),
            size,
            deflated: self.deflated,
            modified: (0, 0),
            mode: 0,
        })
    }

    fn put(&mut self, bytes: &[u8]) -> Result<()> {
        self.zip.put(bytes)
    }

    fn finish(self) -> Result<Sink> {
        self.zip.finish()
    }
}
