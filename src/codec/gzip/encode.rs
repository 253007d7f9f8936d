//! Writes the gzip member. Its blocks are deflated apart and end on byte boundaries, so they join as they are.

use crc32fast::Hasher;

use super::deflater::{self, Deflater, NO_SEARCH, SAMPLED, WINDOW};
use crate::codec::Job;
use crate::codec::record::{BufferType, Era, Header};
use crate::error::Result;
use crate::kernel::Level;
use crate::kernel::swap::swap_bytes;

/// The bytes that are deflated in one way. Fixed, so that the output does not depend on the number of threads.
const BLOCK: usize = 128 << 10;
const BLOCKS_IN_A_JOB: usize = 4;

/// Deflate, no name, time 0, unknown system.
const GZIP_HEADER: [u8; 10] = [0x1F, 0x8B, 8, 0, 0, 0, 0, 0, 0, 0xFF];
/// An empty block with fixed codes, marked as the last.
const LAST_BLOCK: [u8; 2] = [0x03, 0x00];
/// The CRC and the length.
const TRAILER_LEN: usize = 8;

pub(super) fn bound(len: usize) -> Option<usize> {
    let framing = GZIP_HEADER.len() + deflater::bound(Header::MAX_LEN) + LAST_BLOCK.len() + TRAILER_LEN;
    (len / BLOCK).checked_mul(deflater::bound(BLOCK))?.checked_add(deflater::bound(len % BLOCK) + framing)
}

pub(super) fn encode(job: &Job<'_>, era: Era, effort: u32, src: &[u8], dst: &mut [u8]) -> Result<usize> {
    let (buffer_type, width) = match BufferType::of(job.dtype()) {
        Some(buffer_type) => (buffer_type, job.element_size()),
        None => (BufferType::UBYTE, 1),
    };
    let mut header = Vec::with_capacity(Header::MAX_LEN);
    Header { mode: era.mode(), length: (src.len() / width) as u64, buffer_type }.write(&mut header)?;
    dst[..GZIP_HEADER.len()].copy_from_slice(&GZIP_HEADER);
    let mut written = GZIP_HEADER.len() + deflater::store(&header, &mut dst[GZIP_HEADER.len()..]);

    let blocks = Blocks { level: job.runtime().level(), width, element_size: job.element_size(), src };
    let effort = if SAMPLED.contains(&effort) && blocks.hardly_repeat() { NO_SEARCH } else { effort };
    let history = if effort > NO_SEARCH { WINDOW } else { 0 };
    let mut checksums = vec![Hasher::new(); src.len().div_ceil(BLOCKS_IN_A_JOB * BLOCK)];
    written += job.runtime().concatenate(
        checksums.iter_mut().enumerate(),
        BLOCKS_IN_A_JOB * deflater::bound(BLOCK),
        &mut dst[written..],
        || (blocks.deflater(effort), Vec::new()),
        |(deflater, swapped), (index, checksum), out| {
            (0..blocks.len()).skip(index * BLOCKS_IN_A_JOB).take(BLOCKS_IN_A_JOB).try_fold(0, |written, index| {
                let start = blocks.load(index, history, swapped);
                checksum.update(&swapped[start..]);
                Ok(written + deflater.deflate(swapped, start, &mut out[written..])?)
            })
        },
    )?;

    let mut whole = Hasher::new();
    whole.update(&header);
    checksums.iter().for_each(|checksum| whole.combine(checksum));
    let len_modulo_2_32 = (header.len() + src.len()) as u32;
    let end = [&LAST_BLOCK[..], &whole.finalize().to_le_bytes(), &len_modulo_2_32.to_le_bytes()].concat();
    dst[written..][..end.len()].copy_from_slice(&end);
    Ok(written + end.len())
}

/// The record's elements, cut into blocks.
struct Blocks<'a> {
    level: Level,
    /// The bytes in one of the record's elements, which may be parts of the job's.
    width: usize,
    element_size: usize,
    src: &'a [u8],
}

impl Blocks<'_> {
    fn len(&self) -> usize {
        self.src.len().div_ceil(BLOCK)
    }

    fn deflater(&self, effort: u32) -> Deflater {
        Deflater::new(self.level, effort, self.element_size)
    }

    /// Loads a block and up to `history` bytes before it, big-endian. Returns where the block starts.
    fn load(&self, index: usize, history: usize, swapped: &mut Vec<u8>) -> usize {
        let start = index * BLOCK;
        swapped.clear();
        swapped.extend_from_slice(&self.src[start.saturating_sub(history)..self.src.len().min(start + BLOCK)]);
        swap_bytes(self.level, self.width, swapped);
        start.min(history)
    }

    /// Whether a survey of a long record finds that searching would save next to nothing. Searching the few
    /// blocks that do repeat, as a model's unused embeddings do, could take longer than all the rest.
    fn hardly_repeat(&self) -> bool {
        /// In blocks. A shorter record is coded before a survey would pay.
        const LONG: usize = 64;
        /// The survey sees few blocks, so this leaves room for chance above the 1% that is worth giving up.
        const LEAST_GAIN: f32 = 0.02;
        let surveyed = (self.len() / 8).clamp(16, 64);
        let (mut deflater, mut swapped) = (self.deflater(NO_SEARCH), Vec::new());
        let gain = |share| {
            self.load((2 * share + 1) * self.len() / (2 * surveyed), 0, &mut swapped);
            deflater.gain(&swapped)
        };
        self.len() >= LONG && (0..surveyed).map(gain).sum::<f32>() < LEAST_GAIN * surveyed as f32
    }
}
