//! What the scans of ND4J's formats share.

use crate::context::Context;
use crate::error::Result;
use crate::foreign::contents::{Contents, Located};
use crate::foreign::probe::Probe;
use crate::io::Source;

/// Finds the array of that name at an offset, and where it ends.
pub(super) type Locate = fn(&str, &Source, u64, &Context) -> Result<(Located, u64)>;

/// Runs `locate`, and checks that the array is all there. An error says where it was.
pub(super) fn locate_with(
    locate: Locate,
    name: &str,
    source: &Source,
    start: u64,
    context: &Context,
) -> Result<(Located, u64)> {
    let found = locate(name, source, start, context).and_then(|found| source.require(0, found.1).map(|()| found));
    found.map_err(|error| error.within(format_args!("tensor {name:?} at byte {start}")))
}

/// Finds one array, and more for as long as `goes_on` says that one starts at an offset.
pub(super) fn scan_row(locate: Locate, goes_on: impl Fn(u64) -> Result<bool>, probe: &Probe<'_>) -> Result<Contents> {
    let &Probe { source, context, .. } = probe;
    let mut tensors = Vec::new();
    let mut end = 0;
    while tensors.is_empty() || goes_on(end)? {
        let name = if tensors.is_empty() { "array".to_owned() } else { format!("array_{}", tensors.len()) };
        let (located, next) = locate_with(locate, &name, source, end, context)?;
        tensors.push(located.within(&probe.budget)?);
        end = next;
    }
    Ok(with_rest(Contents::of(source, tensors), source, end, "the last array"))
}

/// Records the bytes from `end` on as extras.
pub(super) fn with_rest(mut contents: Contents, source: &Source, end: u64, after: &str) -> Contents {
    contents
        .extras
        .extend(source.len().filter(|&len| len > end).map(|len| format!("{} bytes after {after}", len - end)));
    contents
}

/// Up to `len` bytes at `offset`.
pub(super) fn peek(source: &Source, offset: u64, len: usize) -> Result<Vec<u8>> {
    let mut bytes = vec![0; len];
    let filled = source.cursor(offset)?.fill_some(&mut bytes)?;
    bytes.truncate(filled);
    Ok(bytes)
}
