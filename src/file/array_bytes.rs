//! One array as bytes: an archive that holds it alone.

use super::format::Format;
use super::options::{ReadOptions, WriteOptions};
use super::reader::Reader;
use super::writer::Writer;
use crate::array::Array;
use crate::codec::Coder;
use crate::context::Context;
use crate::error::{Result, ensure, error};
use crate::io::{Input, Output};
use crate::memory::Memory;

impl Array {
    /// The array as checksummed bytes, which are also a valid `.ndp` file.
    ///
    /// A compressed array keeps its payload. A plain one is stored by `codec`, or without loss if that is `None`.
    pub fn to_bytes(&self, context: &Context, codec: Option<&Coder>) -> Result<Memory> {
        let mut writer = Writer::with_options(Output::memory(), &WriteOptions::new(context))?;
        writer.set_codec(codec)?;
        writer.write("array", self)?;
        writer.finish()?.ok_or_else(|| error!(Internal, "a writer to memory returned none"))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) made. The array is compressed if it was then, and does not refer to `bytes`.
    pub fn from_bytes(context: &Context, bytes: Memory) -> Result<Self> {
        let options = ReadOptions { format: Some(Format::Archive), ..ReadOptions::new(context) };
        let reader = Reader::with_options(Input::memory(bytes), &options)?;
        ensure!(
            reader.tensors().len() == 1,
            InvalidArgument,
            "the bytes hold {} tensors, not one",
            reader.tensors().len()
        );
        reader.read(0)
    }
}
