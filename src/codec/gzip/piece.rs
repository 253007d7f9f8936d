//! Deflates one piece of the record into blocks that end on a byte boundary, none marked as the last.

use flate2::{Compress, Compression, FlushCompress};

use crate::error::{Result, error};
use crate::kernel::Level;

/// How far back deflate can refer.
pub(super) const WINDOW: usize = 32 << 10;

const STORED_BLOCK: usize = u16::MAX as usize;
const STORED_HEADER: usize = 5;

/// The most bytes that a piece of `len` bytes takes: what does not shrink is stored.
pub(super) fn bound(len: usize) -> usize {
    len + len.div_ceil(STORED_BLOCK) * STORED_HEADER
}

/// Deflates `bytes[start..]`, which may refer to the bytes before it. Returns the length written.
pub(super) fn deflate(_: Level, effort: u32, bytes: &[u8], start: usize, out: &mut [u8]) -> Result<usize> {
    let (history, data) = bytes.split_at(start);
    let searched = if effort == 0 { None } else { search(effort, history, data, &mut out[..data.len()])? };
    Ok(searched.unwrap_or_else(|| store(data, out)))
}

/// Lets flate2 look for repeats. `None` if its blocks do not fit in `out`.
fn search(effort: u32, history: &[u8], data: &[u8], out: &mut [u8]) -> Result<Option<usize>> {
    let failed = |cause| error!(Internal, "deflate failed: {cause}");
    // A reused state keeps stale bytes in its window, which could sway the matches that it picks.
    let mut state = Compress::new(Compression::new(effort), false);
    state.set_dictionary(&history[history.len().saturating_sub(WINDOW)..]).map_err(failed)?;
    state.compress(data, out, FlushCompress::Sync).map_err(failed)?;
    let written = state.total_out() as usize;
    Ok((written < out.len()).then_some(written))
}

/// Writes `data` as stored blocks, and returns their length.
pub(super) fn store(data: &[u8], out: &mut [u8]) -> usize {
    for (block, out) in data.chunks(STORED_BLOCK).zip(out.chunks_mut(STORED_HEADER + STORED_BLOCK)) {
        let [low, high] = (block.len() as u16).to_le_bytes();
        out[..STORED_HEADER].copy_from_slice(&[0, low, high, !low, !high]);
        out[STORED_HEADER..][..block.len()].copy_from_slice(block);
    }
    data.len() + data.len().div_ceil(STORED_BLOCK) * STORED_HEADER
}
