//! The table of file formats.
//!
//! Every format but the archive is *flat*: a file of bytes in which tensors lie at known places. To add
//! one, write a module with a [`Handler`] and put it in [`FLAT`]. Its `scan` says where the tensors are,
//! which is all that reading, `compress` and byte-for-byte `decompress` need; its [`Encoder`] writes.

use std::path::Path;

use super::flat::Contents;
use super::io::{Sink, Source};
use super::{TensorInfo, WriteOptions, nd4j, ndp, npy, npz, safetensors, samediff};
use crate::array::{Array, Compressed, Order};
use crate::context::Context;
use crate::error::{Result, error};

/// The flat formats, in the order in which they are tried on a file.
pub(super) const FLAT: &[&Handler] = &[
    &npy::HANDLER,
    &nd4j::DL4J,
    &npz::HANDLER,
    &nd4j::STREAM,
    &nd4j::DATASET,
    &safetensors::HANDLER,
    &samediff::HANDLER,
    &nd4j::BINARY_SERDE,
    &BYTES,
];

/// Any file, as bytes without tensors. It has to be asked for.
pub(super) const BYTES: Handler = Handler {
    name: "bytes",
    extensions: &[],
    sniff: |_| false,
    confirm: |_| true,
    one_pass: true,
    scan: |source, _| Ok(Contents::of(source, Vec::new())),
    encoder: None,
};

pub(super) type NewEncoder = fn(Sink, &WriteOptions) -> Result<Box<dyn Encoder>>;

/// What ndpress knows of one flat format.
pub(super) struct Handler {
    /// The value of the option `format`.
    pub name: &'static str,
    /// The extensions that choose this format for an output, in lower case.
    pub extensions: &'static [&'static str],
    /// Whether a file that starts with these bytes (64, unless it is shorter) may be of this format.
    pub sniff: fn(&[u8]) -> bool,
    /// Settles it, for formats whose first bytes do not. A damaged file of this format should pass.
    pub confirm: fn(&Source) -> bool,
    /// Whether `scan` reads only a header and needs no length. Otherwise a pipe is spooled first.
    pub one_pass: bool,
    /// Finds the tensors. It checks every size against the file's length, and reads no more than it must.
    pub scan: fn(&Source, &Context) -> Result<Contents>,
    /// `None` if the format is only read.
    pub encoder: Option<NewEncoder>,
}

/// Writes one flat file. The [`Writer`](super::Writer) has checked names, lengths and the order of calls.
pub(super) trait Encoder: Send {
    /// Refuses a tensor that the format cannot hold. The caller adds the tensor's name to the error.
    fn check(&self, tensor: &TensorInfo) -> Result<()>;

    /// Whether a file holds exactly one tensor.
    fn is_single(&self) -> bool {
        false
    }

    /// Whether it holds all tensors in memory until the end.
    fn gathers(&self) -> bool {
        false
    }

    /// The dimensions, slowest first, along which the format wants the elements of `tensor`. If they are
    /// not `tensor.axes`, the later calls get the tensor rearranged.
    fn axes(&self, tensor: &TensorInfo) -> Vec<usize> {
        Order::C.axes(tensor.shape.len())
    }

    /// Stores text, or returns false if the format has no place for it. After `plan` none comes.
    fn metadata(&mut self, _key: &str, _value: &str) -> Result<bool> {
        Ok(false)
    }

    /// Learns all tensors in advance, when they are known. Returns the order in which it wants them.
    fn plan(&mut self, tensors: &[TensorInfo]) -> Result<Vec<usize>> {
        Ok((0..tensors.len()).collect())
    }

    /// Starts a plain tensor, of any type but strings.
    fn begin(&mut self, tensor: &TensorInfo) -> Result<()>;

    /// Takes the next whole elements, little-endian: about 1 MiB at most.
    fn elements(&mut self, bytes: &[u8]) -> Result<()>;

    /// Follows the last elements.
    fn end(&mut self) -> Result<()> {
        Ok(())
    }

    /// Writes a tensor of strings, if `check` allows them.
    fn strings(&mut self, _tensor: &TensorInfo, _array: &Array) -> Result<()> {
        Err(error!(Internal, "a format accepted strings that it cannot write"))
    }

    /// Whether the format holds compressed arrays. Otherwise they are written decoded.
    fn holds_compressed(&self) -> bool {
        false
    }

    /// Writes a tensor as its payload, if `holds_compressed`.
    fn compressed(&mut self, _tensor: &TensorInfo, _compressed: &Compressed) -> Result<()> {
        Err(error!(Internal, "a format accepted a payload that it cannot write"))
    }

    /// Offers a whole file of this same format to `convert`, in place of all other calls but `finish`.
    /// A format that holds more than tensors takes it, so as to lose nothing, and returns true.
    fn rewrite(&mut self, _source: &Source) -> Result<bool> {
        Ok(false)
    }

    /// Writes what is left, and gives the sink back.
    fn finish(self: Box<Self>) -> Result<Sink>;
}

/// A file format.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct FormatInfo {
    /// The value of the option `format`.
    pub name: &'static str,
    /// The extensions that choose it for an output.
    pub extensions: &'static [&'static str],
    /// Whether ndpress writes it, as well as reads it.
    pub writable: bool,
}

/// Every file format.
pub fn formats() -> Vec<FormatInfo> {
    let archive = FormatInfo { name: ndp::NAME, extensions: &[ndp::NAME], writable: true };
    let flat =
        |flat: &&Handler| FormatInfo { name: flat.name, extensions: flat.extensions, writable: flat.encoder.is_some() };
    [archive].into_iter().chain(FLAT.iter().map(flat)).collect()
}

/// The archive, or a flat format.
#[derive(Clone, Copy)]
pub(super) enum Format {
    Archive,
    Flat(&'static Handler),
}

impl Format {
    pub(super) fn named(name: &str) -> Result<Self> {
        if name.eq_ignore_ascii_case(ndp::NAME) {
            return Ok(Self::Archive);
        }
        FLAT.iter().find(|flat| flat.name.eq_ignore_ascii_case(name)).map(|flat| Self::Flat(flat)).ok_or_else(|| {
            let known: Vec<_> = formats().iter().map(|format| format.name).collect();
            error!(NotFound, "unknown format {name:?}; the formats are {}", known.join(", "))
        })
    }

    pub(super) fn of_extension(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?.to_ascii_lowercase();
        Self::named(formats().iter().find(|format| format.extensions.contains(&extension.as_str()))?.name).ok()
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Archive => ndp::NAME,
            Self::Flat(handler) => handler.name,
        }
    }
}
