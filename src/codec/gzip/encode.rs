//! Writes the gzip member. Its pieces are deflated apart and end on byte boundaries, so they join as they are.

use crc32fast::Hasher;

use super::piece::{self, WINDOW};
use crate::codec::Job;
use crate::codec::record::{BufferType, Era, Header};
use crate::error::Result;
use crate::kernel::swap::swap_bytes;

/// One thread's job. Fixed, so that the bytes do not depend on the number of threads.
const PIECE: usize = 512 << 10;

/// Deflate, no name, time 0, unknown system.
const GZIP_HEADER: [u8; 10] = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0xFF];
/// An empty block with fixed codes, marked as the last.
const LAST_BLOCK: [u8; 2] = [0x03, 0x00];
/// The CRC and the length.
const TRAILER_LEN: usize = 8;

pub(super) fn bound(len: usize) -> Option<usize> {
    let framing = GZIP_HEADER.len() + piece::bound(Header::MAX_LEN) + LAST_BLOCK.len() + TRAILER_LEN;
    (len / PIECE).checked_mul(piece::bound(PIECE))?.checked_add(piece::bound(len % PIECE) + framing)
}

pub(super) fn encode(job: &Job<'_>, era: Era, effort: u32, src: &[u8], dst: &mut [u8]) -> Result<usize> {
    let (buffer_type, width) = match BufferType::of(job.dtype()) {
        Some(buffer_type) => (buffer_type, job.element_size()),
        None => (BufferType::UBYTE, 1),
    };
    let mut header = Vec::with_capacity(Header::MAX_LEN);
    Header { mode: era.mode(), length: (src.len() / width) as u64, buffer_type }.write(&mut header)?;
    dst[..GZIP_HEADER.len()].copy_from_slice(&GZIP_HEADER);
    let mut written = GZIP_HEADER.len() + piece::store(&header, &mut dst[GZIP_HEADER.len()..]);

    let level = job.runtime().level();
    let mut checksums = vec![Hasher::new(); src.len().div_ceil(PIECE)];
    let pieces = checksums.iter_mut().enumerate();
    let deflate = |swapped: &mut Vec<u8>, (index, checksum): (usize, &mut Hasher), out: &mut [u8]| {
        let start = index * PIECE;
        let history = start.min(WINDOW);
        swapped.clear();
        swapped.extend_from_slice(&src[start - history..src.len().min(start + PIECE)]);
        swap_bytes(level, width, swapped);
        checksum.update(&swapped[history..]);
        piece::deflate(level, effort, swapped, history, out)
    };
    written += job.runtime().concatenate(pieces, piece::bound(PIECE), &mut dst[written..], Vec::new, deflate)?;

    let mut whole = Hasher::new();
    whole.update(&header);
    checksums.iter().for_each(|checksum| whole.combine(checksum));
    let len_modulo_2_32 = (header.len() + src.len()) as u32;
    let end = [&LAST_BLOCK[..], &whole.finalize().to_le_bytes(), &len_modulo_2_32.to_le_bytes()].concat();
    dst[written..][..end.len()].copy_from_slice(&end);
    Ok(written + end.len())
}
