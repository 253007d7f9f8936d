//! ND4J's stream formats, which [`Reader`](super::Reader) and [`Writer`](super::Writer) take like any other.
//!
//! | format | holds | tensors |
//! | --- | --- | --- |
//! | `nd4j` | what `Nd4j.write` writes | `array`; any that follow it are `array_1`, `array_2` and so on |
//! | `binaryserde` | BinarySerde messages in a row; it has to be asked for | the same |
//! | `dataset` | what `DataSet.save` writes | `features`, `labels`, `featuresMask`, `labelsMask` |
//! | `dl4j` | a DL4J model archive, with the metadata `configuration.json` | `coefficients`, `updaterState` |
//!
//! All three eras are read, and a tensor's note `nd4j.era` tells which it was. The writer's option `era` picks
//! the one to write. A compressed array is read as a compressed array, and written as one.

mod binary_serde;
mod dataset;
mod dl4j;
mod encoder;
mod notes;
mod payload;
mod stream;

pub(super) use binary_serde::HANDLER as BINARY_SERDE;
pub use binary_serde::binary_serde_shape_info;
pub(super) use dataset::HANDLER as DATASET;
pub(super) use dl4j::HANDLER as DL4J;
pub(super) use stream::HANDLER as STREAM;

use super::flat::{Contents, Kept, Located};
use super::io::Source;
use crate::context::Context;
use crate::error::Result;

/// Finds the array of that name at an offset, and where it ends.
type Locate = fn(&str, &Source, u64, &Context) -> Result<(Located, u64)>;

/// Runs `locate`, and checks that the array is all there. An error says where it was.
fn locate_with(locate: Locate, name: &str, source: &Source, start: u64, context: &Context) -> Result<(Located, u64)> {
    let found = locate(name, source, start, context).and_then(|found| source.require(0, found.1).map(|()| found));
    found.map_err(|error| error.within(format_args!("tensor {name:?} at byte {start}")))
}

/// Finds one array, and more for as long as `goes_on` says that one starts at an offset.
fn scan_row(
    locate: Locate,
    goes_on: impl Fn(u64) -> Result<bool>,
    source: &Source,
    context: &Context,
) -> Result<Contents> {
    let (mut tensors, mut end, mut kept) = (Vec::new(), 0, Kept::new(context));
    while tensors.is_empty() || goes_on(end)? {
        let name = if tensors.is_empty() { "array".to_owned() } else { format!("array_{}", tensors.len()) };
        let (located, next) = locate_with(locate, &name, source, end, context)?;
        tensors.push(kept.admit(located)?);
        end = next;
    }
    Ok(with_rest(Contents::of(source, tensors), source, end, "the last array"))
}

/// Records the bytes from `end` on as extras.
fn with_rest(mut contents: Contents, source: &Source, end: u64, after: &str) -> Contents {
    contents
        .extras
        .extend(source.len().filter(|&len| len > end).map(|len| format!("{} bytes after {after}", len - end)));
    contents
}

/// Up to `len` bytes at `offset`.
fn peek(source: &Source, offset: u64, len: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; len];
    let filled = source.cursor(offset)?.fill_some(&mut bytes)?;
    bytes.truncate(filled);
    Ok(bytes)
}
