//! NumPy's `.npz`: a zip file of `.npy` files.

use super::contents::Contents;
use super::handler::Handler;
use super::npy;
use super::probe::Probe;
use crate::error::{Result, ensure};
use crate::io::Sink;
use crate::io::zip::{self, ZipEntry, ZipSink};
use crate::tensor::{ListingBudget, TensorInfo};

pub(crate) const HANDLER: Handler = Handler {
    extensions: &["npz"],
    sniff: zip::sniff,
    confirm: |probe| probe.is_zip_with(|zip| zip.entries.is_empty() || zip.has(|name| name.ends_with(SUFFIX))),
    encoder: Some(|sink, options| Ok(npy::encoder(Npz { zip: ZipSink::new(sink, &[])?, deflated: options.deflate }))),
    checksummed: true,
    suits_salvage: |_| true,
    writer_options: &["deflate"],
    ..Handler::new("npz", scan)
};

const SUFFIX: &str = ".npy";

fn scan(probe: &Probe<'_>) -> Result<Contents> {
    let context = probe.context;
    let mut contents = Contents::of_zip(probe.zip()?);
    let mut budget = ListingBudget::new(context);
    for part in &mut contents.parts {
        match part.name().strip_suffix(SUFFIX).filter(|_| !part.name().starts_with("__MACOSX/")) {
            Some(name) => {
                let located =
                    npy::locate(name, &part.source, 0, context).and_then(|(located, _)| located.within(&mut budget));
                part.tensors.push(located.map_err(|error| error.within(format_args!("tensor {name:?}")))?);
            }
            None => contents.extras.push(format!("the zip entry {:?}", part.name())),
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
