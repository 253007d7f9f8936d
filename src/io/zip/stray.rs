//! Counts the bytes of a zip file that writing its entries anew would lose.

use super::records::{DESCRIPTOR_SIGNATURE, END_LEN, ZIP64_END_LEN, ZIP64_END_SIGNATURE, ZIP64_LOCATOR_LEN};
use crate::error::Result;
use crate::io::source::Source;

/// A central header without its name, extra field and comment, whose three 16-bit lengths start at [`LENGTHS_AT`].
const CENTRAL_HEADER_LEN: usize = 46;
const LENGTHS_AT: usize = 28;
/// A data descriptor has the CRC and two sizes of 4 or of 8 bytes, after a signature or without one.
const DESCRIPTOR_LENS: [u64; 4] = [12, 16, 20, 24];

/// Where one entry lies.
pub(super) struct Extent {
    pub local_header: u64,
    pub data_end: u64,
    pub crc: u32,
    pub central_header: u64,
}

pub(super) fn stray_bytes(source: &Source, mut extents: Vec<Extent>, comment_len: usize) -> Result<u64> {
    let len = source.len().unwrap_or(0);
    let end_len = (END_LEN + comment_len) as u64;
    let central_headers = || extents.iter().map(|extent| extent.central_header);
    let (Some(directory), Some(last_header)) = (central_headers().min(), central_headers().max()) else {
        return Ok(len.saturating_sub(end_len));
    };
    let mut stray = len.saturating_sub(directory_end(source, last_header)? + end_len);
    extents.sort_by_key(|extent| extent.local_header);
    stray += extents[0].local_header;
    let followers = extents.iter().skip(1).map(|next| next.local_header).chain([directory]);
    for (extent, next) in extents.iter().zip(followers) {
        let gap = next.saturating_sub(extent.data_end);
        if !(DESCRIPTOR_LENS.contains(&gap) && has_descriptor(source, extent)?) {
            stray += gap;
        }
    }
    Ok(stray)
}

/// Where the end record should start.
fn directory_end(source: &Source, last_header: u64) -> Result<u64> {
    let header: [u8; CENTRAL_HEADER_LEN] = source.cursor(last_header)?.array()?;
    let lengths = header[LENGTHS_AT..].as_chunks().0.iter().take(3).map(|&bytes| u64::from(u16::from_le_bytes(bytes)));
    let end = last_header + CENTRAL_HEADER_LEN as u64 + lengths.sum::<u64>();
    let is_zip64 = source.cursor(end)?.array()? == ZIP64_END_SIGNATURE;
    Ok(if is_zip64 { end + (ZIP64_END_LEN + ZIP64_LOCATOR_LEN) as u64 } else { end })
}

fn has_descriptor(source: &Source, extent: &Extent) -> Result<bool> {
    let first: [u8; 4] = source.cursor(extent.data_end)?.array()?;
    Ok(first == DESCRIPTOR_SIGNATURE || first == extent.crc.to_le_bytes())
}
