//! Cuts elements into blocks, and stores each as a difference or by itself, whichever is smaller.

use super::Deltas;
use super::container::{self, Header, MAX_BLOCK_BYTES, MAX_BLOCK_HEADER_BYTES, Method};
use super::family::Family;
use crate::codec::checksum::{self, CHECKSUM_BYTES};
use crate::codec::exact::bytes::{ByteWriter, put_varint, varint_len};
use crate::codec::exact::sample::spread;
use crate::codec::exact::scratch::{Arena, PooledScratch};
use crate::codec::{Codec, Job};
use crate::error::{Result, error};
use crate::hash::hash128;
use crate::kernel::exact::Prefetcher;

/// A probe is this many runs of a block's elements, coded by themselves.
const PROBE_RUNS: usize = 4;
/// The least bytes in each run.
const PROBE_RUN_BYTES: usize = 4 << 10;
/// The least rows in each run, so that most can be predicted from the one above.
const PROBE_RUN_ROWS: usize = 3;
/// A probe would save little time in a block that is not this many times as long.
const PROBE_SHARE: usize = 4;
/// A difference that beats the probe by one part in this many is kept without coding the whole block by itself.
const PROBE_MARGIN: usize = 16;

/// Blocks are whole slabs, so that each is an array with the same last dimensions.
struct Cut<'a> {
    slab_shape: &'a [usize],
    slab_count: usize,
    block_count: usize,
}

impl<'a> Cut<'a> {
    fn new(job: &Job<'a>) -> Self {
        let most = MAX_BLOCK_BYTES / job.element_size();
        let mut slab_shape = job.shape().get(1..).unwrap_or_default();
        while slab_shape.iter().product::<usize>() > most {
            slab_shape = &slab_shape[1..];
        }
        let slab_count: usize = slab_shape.iter().product();
        let slabs = job.count() / slab_count;
        // Equal shares leave no short last block, whose tables would not pay.
        let blocks = slabs.div_ceil(most / slab_count);
        Self { slab_shape, slab_count, block_count: slabs.div_ceil(blocks) * slab_count }
    }

    fn shape_of(&self, count: usize) -> Vec<usize> {
        [&[count / self.slab_count], self.slab_shape].concat()
    }
}

/// What the header and the checksum need of each block.
#[derive(Clone, Default)]
struct Digest {
    base_hash: u128,
    checksum: crc32fast::Hasher,
}

/// Writes the delta of `src` to `dst`, which has the bound's length, and returns the delta's.
pub(super) fn encode(
    deltas: &Deltas,
    codec: &dyn Codec,
    job: &Job<'_>,
    base: &[u8],
    src: &[u8],
    dst: &mut [u8],
) -> Result<usize> {
    if src.is_empty() {
        return Ok(0);
    }
    let (runtime, family) = (job.runtime(), deltas.family);
    let serial = runtime.serial();
    let options = family.block_options(job, src)?;
    let cut = Cut::new(job);
    let block_len = cut.block_count * job.element_size();
    let block_bound = codec.bound(&Job::new(job.dtype(), &cut.shape_of(cut.block_count), &options, &serial)?)?;

    let (header, rest) = dst.split_at_mut(Header::len(cut.block_count));
    let mut digests = vec![Digest::default(); src.len().div_ceil(block_len)];
    let blocks_len = runtime.concatenate(
        base.chunks(block_len).zip(src.chunks(block_len)).zip(&mut digests).enumerate(),
        MAX_BLOCK_HEADER_BYTES + block_bound,
        rest,
        || deltas.scratch.borrow(runtime.level()),
        |scratch, (index, ((own_base, elements), digest)), room| {
            // Threads tend to take the blocks in turn.
            let next_base = base.chunks(block_len).nth(index + runtime.threads()).unwrap_or_default();
            let shape = cut.shape_of(elements.len() / job.element_size());
            let job = Job::new(job.dtype(), &shape, &options, &serial)?;
            // This also brings the base into the cache.
            digest.base_hash = hash128(own_base);
            let len = BlockEncoder { family, codec, job, base: own_base, next_base, elements }.write(scratch, room)?;
            digest.checksum.update(&room[..len]);
            Ok(len)
        },
    )?;

    let base_hash = container::base_hash(digests.iter().map(|digest| digest.base_hash));
    Header { family, dtype: job.dtype(), block_count: cut.block_count, base_hash }
        .write(&mut ByteWriter::new(header))
        .ok_or_else(|| error!(Internal, "a delta's header outgrew its room"))?;
    let mut of_header = crc32fast::Hasher::new();
    of_header.update(header);
    let checksum = checksum::join([&of_header].into_iter().chain(digests.iter().map(|digest| &digest.checksum)));
    rest[blocks_len..][..CHECKSUM_BYTES].copy_from_slice(&checksum);
    Ok(header.len() + blocks_len + CHECKSUM_BYTES)
}

struct BlockEncoder<'a> {
    family: Family,
    codec: &'a dyn Codec,
    job: Job<'a>,
    base: &'a [u8],
    /// What to prefetch meanwhile.
    next_base: &'a [u8],
    elements: &'a [u8],
}

impl BlockEncoder<'_> {
    /// Writes the block with its header, and returns their length.
    fn write(&self, scratch: &mut PooledScratch<'_>, room: &mut [u8]) -> Result<usize> {
        let bound = self.codec.bound(&self.job)?;
        let body_at = 1 + varint_len(bound);
        let (method, len) = self.write_body(scratch, &mut room[body_at..][..bound])?;
        room[0] = method as u8;
        if method == Method::Same {
            return Ok(1);
        }
        put_varint(&mut room[1..body_at], len);
        Ok(body_at + len)
    }

    /// `body` has the length of the codec's bound.
    fn write_body(&self, scratch: &mut PooledScratch<'_>, body: &mut [u8]) -> Result<(Method, usize)> {
        let bound = body.len();
        let (tools, mut arena) = scratch.open(self.family.room(&self.job).max(2 * Arena::cost(bound)))?;
        tools.prefetcher = Prefetcher::new(self.next_base);
        let mut out = ByteWriter::new(body);
        let method = self.family.encode(&self.job, tools, arena.lend(), self.base, self.elements, &mut out)?;
        let len = out.len();
        let Some(method) = method else {
            return Ok((Method::Itself, self.codec.encode(&self.job, self.elements, body)?));
        };
        if method == Method::Same || self.probe(arena.lend())?.is_some_and(|plain| len < plain - plain / PROBE_MARGIN) {
            return Ok((method, len));
        }
        let plain = &mut arena.take(bound)[..bound];
        let plain_len = self.codec.encode(&self.job, self.elements, plain)?;
        if len < plain_len {
            return Ok((method, len));
        }
        body[..plain_len].copy_from_slice(&plain[..plain_len]);
        Ok((Method::Itself, plain_len))
    }

    /// About the length of the block by itself, or `None` if it is too short to sample.
    fn probe(&self, mut arena: Arena<'_>) -> Result<Option<usize>> {
        let row_count = self.job.shape()[1..].last().copied().unwrap_or(1);
        let row_len = row_count * self.job.element_size();
        let run_rows = PROBE_RUN_BYTES.div_ceil(row_len).max(PROBE_RUN_ROWS);
        let run_len = run_rows * row_len;
        if PROBE_SHARE * PROBE_RUNS * run_len > self.elements.len()
            || !self.family.can_probe(&self.job, self.elements)?
        {
            return Ok(None);
        }
        let sample = &mut arena.take(PROBE_RUNS * run_len)[..PROBE_RUNS * run_len];
        let first_rows = spread(self.elements.len() / row_len, PROBE_RUNS, run_rows);
        for (run, row) in sample.chunks_exact_mut(run_len).zip(first_rows) {
            run.copy_from_slice(&self.elements[row * row_len..][..run_len]);
        }
        let shape = [PROBE_RUNS * run_rows, row_count];
        let job = Job::new(self.job.dtype(), &shape, self.job.options(), self.job.runtime())?;
        let bound = self.codec.bound(&job)?;
        let len = self.codec.encode(&job, sample, &mut arena.take(bound)[..bound])?;
        Ok(Some((len as u64 * self.elements.len() as u64 / sample.len() as u64) as usize))
    }
}
