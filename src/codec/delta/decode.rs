//! Checks a delta and its base, and only then decodes its blocks.

use super::container::{self, Block, Header, Method};
use super::family::Family;
use super::{Deltas, lossless};
use crate::codec::exact::bytes::ByteReader;
use crate::codec::exact::scratch::PooledScratch;
use crate::codec::{Codec, Job};
use crate::error::{Result, ensure};
use crate::hash::hash128;
use crate::kernel::exact::Prefetcher;
use crate::memory::vec_with_room;

/// Where a delta's base is, and where its result goes.
pub(super) enum Target<'a> {
    Apart { base: &'a [u8], dst: &'a mut [u8] },
    InPlace(&'a mut [u8]),
}

impl<'a> Target<'a> {
    /// Checks the lengths, and drops the room that the job does not need.
    pub fn cut_to(self, job: &Job<'_>) -> Result<Self> {
        job.expect_elements("base", self.base())?;
        Ok(match self {
            Self::Apart { base, dst } => Self::Apart { base, dst: job.destination(dst)? },
            in_place => in_place,
        })
    }

    pub fn base(&self) -> &[u8] {
        match self {
            Self::Apart { base, .. } => base,
            Self::InPlace(elements) => elements,
        }
    }

    /// The destination, whatever it holds.
    pub fn into_dst(self) -> &'a mut [u8] {
        self.into_parts().1
    }

    /// The base, unless the destination holds it, and the destination.
    pub fn into_parts(self) -> (Option<&'a [u8]>, &'a mut [u8]) {
        match self {
            Self::Apart { base, dst } => (Some(base), dst),
            Self::InPlace(elements) => (None, elements),
        }
    }

    /// The destination, holding the base.
    pub fn into_copy(self) -> &'a mut [u8] {
        match self {
            Self::Apart { base, dst } => {
                dst.copy_from_slice(base);
                dst
            }
            Self::InPlace(elements) => elements,
        }
    }

    fn into_blocks(self, len: usize) -> Result<Vec<Self>> {
        let mut blocks = vec_with_room(self.base().len().div_ceil(len))?;
        match self {
            Self::Apart { base, dst } => {
                blocks.extend(base.chunks(len).zip(dst.chunks_mut(len)).map(|(base, dst)| Self::Apart { base, dst }));
            }
            Self::InPlace(elements) => blocks.extend(elements.chunks_mut(len).map(Self::InPlace)),
        }
        Ok(blocks)
    }
}

pub(super) fn decode(deltas: &Deltas, codec: &dyn Codec, job: &Job<'_>, src: &[u8], target: Target<'_>) -> Result<()> {
    if job.count() == 0 {
        return job.expect_payload_len(src, 0);
    }
    let (runtime, family) = (job.runtime(), deltas.family);
    container::check(runtime, src)?;
    let (header, input) = container::open(src)?;
    ensure!(header.family == family, InvalidArgument, "the delta was written by {}", header.family.name());
    ensure!(header.dtype == job.dtype(), InvalidArgument, "the delta holds {}, not {}", header.dtype, job.dtype());
    let blocks = read_blocks(job, &header, input)?;
    check_base(job, &header, target.base())?;

    let serial = runtime.serial();
    let targets = target.into_blocks(header.block_count * job.element_size())?;
    let bases: Vec<_> = targets.iter().map(|target| Prefetcher::new(target.base())).collect();
    runtime.for_each(
        blocks.into_iter().zip(targets).enumerate(),
        || deltas.scratch.borrow(runtime.level()),
        |scratch, (index, (block, target))| {
            let shape = [target.base().len() / job.element_size()];
            let job = Job::new(job.dtype(), &shape, &[], &serial)?;
            // Threads tend to take the blocks in turn.
            let next_base = bases.get(index + runtime.threads()).cloned().unwrap_or_default();
            decode_block(family, codec, &job, scratch, next_base, block, target)
                .map_err(|error| error.within(format_args!("block {index} of the delta")))
        },
    )
}

fn read_blocks<'a>(job: &Job<'_>, header: &Header, mut input: ByteReader<'a>) -> Result<Vec<Block<'a>>> {
    let count = job.count();
    let needed = count.div_ceil(header.block_count);
    let mut blocks = vec_with_room(needed.min(input.0.len()))?;
    while !input.0.is_empty() && blocks.len() < needed {
        blocks.push(Block::read(&mut input)?);
    }
    ensure!(blocks.len() == needed, Corrupt, "the delta has fewer than {count} elements");
    ensure!(input.0.is_empty(), Corrupt, "the delta has more than {count} elements");
    Ok(blocks)
}

fn check_base(job: &Job<'_>, header: &Header, base: &[u8]) -> Result<()> {
    let blocks = base.chunks(header.block_count * job.element_size());
    let mut hashes = vec_with_room(blocks.len())?;
    hashes.resize(blocks.len(), 0);
    let hash_block = |_: &mut (), (block, hash): (&[u8], &mut u128)| {
        *hash = hash128(block);
        Ok(())
    };
    job.runtime().for_each(blocks.zip(&mut hashes), || (), hash_block)?;
    let (found, wanted) = (container::base_hash(hashes), header.base_hash);
    ensure!(
        found == wanted || cfg!(fuzzing),
        InvalidArgument,
        "the base is wrong, or the delta was applied to it already: its hash is {found:032x}, but the delta needs \
         {wanted:032x}"
    );
    Ok(())
}

fn decode_block(
    family: Family,
    codec: &dyn Codec,
    job: &Job<'_>,
    scratch: &mut PooledScratch<'_>,
    next_base: Prefetcher,
    block: Block<'_>,
    target: Target<'_>,
) -> Result<()> {
    let mut body = ByteReader(block.body);
    match block.method {
        Method::Same => {
            target.into_copy();
        }
        Method::Itself => return codec.decode(job, block.body, target.into_dst()),
        Method::Lossless => {
            let (tools, arena) = scratch.open(family.room(job))?;
            tools.prefetcher = next_base;
            lossless::decode(job, tools, arena, &mut body, target)?;
        }
        Method::Lossy => {
            let (tools, arena) = scratch.open(family.room(job))?;
            family.decode_lossy(job, tools, arena, &mut body, target.into_copy())?;
        }
    }
    ensure!(body.0.is_empty(), Corrupt, "it has {} bytes after its end", body.0.len());
    Ok(())
}
