//! What the two ends of a zip file tell without its list of entries, which a damaged one has lost.

use super::records::*;
use crate::error::Result;
use crate::io::source::Source;

/// Where zip64's locator has the offset of zip64's end record.
const LOCATED_OFFSET_AT: usize = 8;

pub(crate) fn sniff(head: &[u8]) -> bool {
    head.starts_with(&LOCAL_SIGNATURE) || head.starts_with(&END_SIGNATURE)
}

/// The name of the entry that a zip file starts with. Empty if there is none.
pub(crate) fn first_name(source: &Source) -> Result<String> {
    let head = source.head(LOCAL_HEADER_LEN + usize::from(u16::MAX))?;
    let name = local_name(&head).filter(|_| head.starts_with(&LOCAL_SIGNATURE));
    Ok(String::from_utf8_lossy(name.unwrap_or_default()).into())
}

/// Where the data of that entry starts, if it is stored as it is.
pub(crate) fn first_stored_start(source: &Source) -> Result<Option<u64>> {
    let header: [u8; LOCAL_HEADER_LEN] = source.cursor(0)?.array()?;
    let field = |at: usize| u16::from_le_bytes([header[at], header[at + 1]]);
    let start = LOCAL_HEADER_LEN as u64 + u64::from(field(NAME_LEN_AT)) + u64::from(field(EXTRA_LEN_AT));
    Ok((field(METHOD_AT) == STORED).then_some(start))
}

/// The name in the local header that `bytes` start with, if they hold all of it.
pub(super) fn local_name(bytes: &[u8]) -> Option<&[u8]> {
    let len = u16::from_le_bytes(*bytes.get(NAME_LEN_AT..)?.first_chunk()?);
    bytes.get(LOCAL_HEADER_LEN..)?.get(..len.into())
}

/// Whether the file ends with a whole zip64 file that starts later than it does.
pub(crate) fn ends_with_another(source: &Source) -> Result<bool> {
    const TAIL_LEN: usize = ZIP64_END_LEN + ZIP64_LOCATOR_LEN + END_LEN;
    let Some(tail_start) = source.len().and_then(|len| len.checked_sub(TAIL_LEN as u64)) else { return Ok(false) };
    let mut cursor = source.cursor(tail_start)?;
    if cursor.array()? != ZIP64_END_SIGNATURE {
        return Ok(false);
    }
    cursor.move_to(tail_start + (ZIP64_END_LEN + LOCATED_OFFSET_AT) as u64)?;
    match tail_start.checked_sub(u64::from_le_bytes(cursor.array()?)) {
        None | Some(0) => Ok(false),
        Some(start) => Ok(source.cursor(start)?.array()? == LOCAL_SIGNATURE),
    }
}
