//! The frame that EXACT and BOUNDED share: independent chunks, each with its length and checksum.

use super::bytes::{ByteReader, ByteWriter, put_varint, reserved, varint_len};
use super::scratch::{Arena, PooledScratch, ScratchPool, Tools};
use crate::codec::Job;
use crate::error::{Result, ensure, error};
use crate::kernel::exact::{PADDING, Prefetcher};
use crate::runtime::Runtime;

/// The most bytes that a chunk may decode to.
pub(in crate::codec) const MAX_CHUNK_BYTES: usize = 1 << 20;
/// What the encoder aims for, so that a chunk's work stays in the second-level cache.
pub(super) const CHUNK_BYTES: usize = 256 << 10;
const CHECKSUM_BYTES: usize = 4;
const MAX_FRAME_BYTES: usize = 1 + 2 * varint_len(MAX_CHUNK_BYTES) + CHECKSUM_BYTES;
/// Less than this is not worth waking another thread.
const PARALLEL_BYTES: usize = 1 << 20;

/// A chunk's first byte, which names the codec and the version of its body.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::codec) enum ChunkFormat {
    Exact = 1,
    Bounded = 2,
}

impl ChunkFormat {
    fn check(self, found: u8) -> Result<()> {
        match found {
            _ if found == self as u8 => Ok(()),
            _ if found == Self::Exact as u8 => Err(error!(Corrupt, "it was written by EXACT")),
            _ if found == Self::Bounded as u8 => Err(error!(Corrupt, "it was written by BOUNDED")),
            _ => Err(reserved("format", found)),
        }
    }
}

/// Runs a codec's stages over the chunks of a payload.
pub(in crate::codec) struct ChunkCoder {
    format: ChunkFormat,
    pool: ScratchPool,
}

pub(in crate::codec) fn bound(job: &Job<'_>) -> Result<usize> {
    job.checked_bound(job.byte_len().checked_add(most_chunks(job) * MAX_FRAME_BYTES))
}

/// The most chunks that the [`bound`] has room for.
pub(super) fn most_chunks(job: &Job<'_>) -> usize {
    job.byte_len().div_ceil(CHUNK_BYTES)
}

/// The elements of each chunk, as they are usually cut.
pub(in crate::codec) fn pieces<'a>(job: &Job<'_>, src: &'a [u8]) -> std::slice::Chunks<'a, u8> {
    equal_pieces(job, src, CHUNK_BYTES)
}

/// The elements of each chunk, in as few as the format allows.
pub(super) fn large_pieces<'a>(job: &Job<'_>, src: &'a [u8]) -> std::slice::Chunks<'a, u8> {
    equal_pieces(job, src, MAX_CHUNK_BYTES)
}

/// Equal shares leave no short last chunk, whose tables would not pay.
fn equal_pieces<'a>(job: &Job<'_>, src: &'a [u8], most_bytes: usize) -> std::slice::Chunks<'a, u8> {
    let len = src.len().max(1);
    src.chunks(len.div_ceil(len.div_ceil(most_bytes)).next_multiple_of(PADDING * job.element_size()))
}

fn runtime_for(job: &Job<'_>) -> Runtime {
    if job.byte_len() < PARALLEL_BYTES { job.runtime().serial() } else { job.runtime().clone() }
}

impl ChunkCoder {
    pub fn new(format: ChunkFormat) -> Self {
        Self { format, pool: ScratchPool::default() }
    }

    /// Has `encode` write the body of each chunk, with as much working memory as `room` asks for the chunk's
    /// bytes. Where it gives up, the body is the elements themselves.
    pub fn encode(
        &self,
        job: &Job<'_>,
        src: &[u8],
        dst: &mut [u8],
        room: impl Fn(usize) -> usize + Sync,
        encode: impl Fn(&mut Tools, Arena<'_>, &[u8], &mut ByteWriter<'_>) -> Option<()> + Sync,
    ) -> Result<usize> {
        self.encode_pieces(job, pieces(job, src), dst, room, |tools, arena, elements, chunk| {
            chunk.write(elements, |body| encode(tools, arena, elements, body))
        })
    }

    /// Has `encode` write each piece as a chunk, and return the chunk's length.
    ///
    /// Each piece has at most [`MAX_CHUNK_BYTES`], and there are no more of them than of the usual [`pieces`].
    pub fn encode_pieces<P: AsRef<[u8]> + Send>(
        &self,
        job: &Job<'_>,
        pieces: impl ExactSizeIterator<Item = P> + Clone + Send + Sync,
        dst: &mut [u8],
        room: impl Fn(usize) -> usize + Sync,
        encode: impl Fn(&mut Tools, Arena<'_>, P, ChunkWriter<'_>) -> usize + Sync,
    ) -> Result<usize> {
        let Some(longest) = pieces.clone().map(|piece| piece.as_ref().len()).max() else { return Ok(0) };
        let runtime = runtime_for(job);
        let borrow = || self.pool.borrow(runtime.level());
        runtime.concatenate(
            pieces.clone().enumerate(),
            longest + MAX_FRAME_BYTES,
            dst,
            borrow,
            |scratch, (index, piece), chunk| {
                let (tools, arena) = scratch.open(room(piece.as_ref().len()))?;
                // Threads tend to take the chunks in turn.
                let next = pieces.clone().nth(index + runtime.threads());
                tools.prefetcher = next.map(|next| Prefetcher::new(next.as_ref())).unwrap_or_default();
                let chunk = ChunkWriter { format: self.format, element_size: job.element_size(), room: chunk };
                Ok(encode(tools, arena, piece, chunk))
            },
        )
    }

    /// Has `decode` turn each coded body into its elements.
    pub fn decode(
        &self,
        job: &Job<'_>,
        src: &[u8],
        dst: &mut [u8],
        room: impl Fn(usize) -> usize + Sync,
        decode: impl Fn(&mut Tools, Arena<'_>, &mut ByteReader<'_>, &mut [u8]) -> Result<()> + Sync,
    ) -> Result<()> {
        let runtime = runtime_for(job);
        let decode_chunk = |scratch: &mut PooledScratch<'_>, chunk: &Chunk<'_>, elements: &mut [u8]| {
            // The checksum comes first, so that damage is not taken for a later format.
            let sound = u64::from(crc32fast::hash(chunk.checked)) == chunk.checksum;
            ensure!(sound || cfg!(fuzzing), Corrupt, "it is damaged: its checksum does not match");
            self.format.check(chunk.checked[0])?;
            if chunk.body.len() == elements.len() {
                elements.copy_from_slice(chunk.body);
                return Ok(());
            }
            let (tools, arena) = scratch.open(room(elements.len()))?;
            let mut body = ByteReader(chunk.body);
            // The next chunk is about as long.
            tools.prefetcher = Prefetcher::new(&src[chunk.end..src.len().min(chunk.end + chunk.checked.len())]);
            decode(tools, arena, &mut body, elements)?;
            ensure!(body.0.is_empty(), Corrupt, "it has {} bytes after its last plane", body.0.len());
            Ok(())
        };
        let borrow = || self.pool.borrow(runtime.level());
        runtime.for_each(batches(job, src, dst)?.into_iter(), borrow, |scratch, mut batch| {
            while !batch.elements.is_empty() {
                let chunk = Chunk::at(src, batch.start, job.element_size())?;
                let (elements, rest) = batch.elements.split_at_mut(chunk.decoded_len);
                decode_chunk(scratch, &chunk, elements).map_err(|error| error.within(place(batch.start)))?;
                batch = Batch { start: chunk.end, elements: rest };
            }
            Ok(())
        })
    }
}

/// The room for one chunk.
pub(in crate::codec) struct ChunkWriter<'a> {
    format: ChunkFormat,
    element_size: usize,
    room: &'a mut [u8],
}

impl ChunkWriter<'_> {
    /// Frames the body that `encode` writes or, if it gives up, the elements themselves. Returns the chunk's length.
    pub fn write(self, elements: &[u8], encode: impl FnOnce(&mut ByteWriter<'_>) -> Option<()>) -> usize {
        let count = elements.len() / self.element_size;
        let length_at = 1 + varint_len(count);
        let body_at = length_at + varint_len(elements.len());
        let body = &mut self.room[body_at..][..elements.len()];
        let mut writer = ByteWriter::new(&mut body[..elements.len() - 1]);
        let coded = encode(&mut writer).map(|()| writer.len());
        let len = coded.unwrap_or_else(|| {
            body.copy_from_slice(elements);
            body.len()
        });
        self.room[0] = self.format as u8;
        put_varint(&mut self.room[1..length_at], count);
        put_varint(&mut self.room[length_at..body_at], len);
        let (checked, checksum) = self.room.split_at_mut(body_at + len);
        checksum[..CHECKSUM_BYTES].copy_from_slice(&crc32fast::hash(checked).to_le_bytes());
        checked.len() + CHECKSUM_BYTES
    }
}

fn place(start: usize) -> String {
    format!("the chunk at byte {start}")
}

/// A thread's job: the chunks from `start` on that fill `elements`.
struct Batch<'a> {
    start: usize,
    elements: &'a mut [u8],
}

/// Checks that the chunks tile both `src` and `dst`, and groups them.
fn batches<'a>(job: &Job<'_>, src: &[u8], mut dst: &'a mut [u8]) -> Result<Vec<Batch<'a>>> {
    let count = job.count();
    let mut batches = Vec::new();
    let mut at = 0;
    // Threads that share a fresh huge page would wait for each other while it is cleared.
    let share = (dst.len() / 16).clamp(CHUNK_BYTES, 8 * CHUNK_BYTES);
    while !dst.is_empty() {
        let start = at;
        let mut len = 0;
        while len < dst.len().min(share) {
            let missing = (dst.len() - len) / job.element_size();
            ensure!(at < src.len(), Corrupt, "the payload is cut short: it lacks {missing} of {count} elements");
            let chunk = Chunk::at(src, at, job.element_size())?;
            at = chunk.end;
            len += chunk.decoded_len;
        }
        let elements = dst.split_off_mut(..len);
        let elements =
            elements.ok_or_else(|| error!(Corrupt, "the payload is too long: it has over {count} elements"))?;
        batches.push(Batch { start, elements });
    }
    let extra = src.len() - at;
    ensure!(extra == 0, Corrupt, "the payload is too long: {extra} bytes follow its {count} elements");
    Ok(batches)
}

struct Chunk<'a> {
    /// All but the checksum.
    checked: &'a [u8],
    checksum: u64,
    body: &'a [u8],
    decoded_len: usize,
    end: usize,
}

impl<'a> Chunk<'a> {
    fn at(payload: &'a [u8], start: usize, element_size: usize) -> Result<Self> {
        let read = || {
            let mut reader = ByteReader(&payload[start..]);
            let _format = reader.byte()?;
            let count = reader.varint()?;
            let len = reader.varint()?;
            let decoded_len = count.saturating_mul(element_size);
            let most = MAX_CHUNK_BYTES / element_size;
            ensure!((1..=most).contains(&count), Corrupt, "it claims {count} elements, but must have 1 to {most}");
            ensure!(len <= decoded_len, Corrupt, "it claims {len} bytes, but its elements have only {decoded_len}");
            let body = reader.bytes(len)?;
            let checksum = reader.number(CHECKSUM_BYTES)?;
            let end = payload.len() - reader.0.len();
            Ok(Self { checked: &payload[start..end - CHECKSUM_BYTES], checksum, body, decoded_len, end })
        };
        read().map_err(|error| error.within(place(start)))
    }
}
