//! CRC-32 of long runs of bytes, on all threads.

use crc32fast::Hasher;

use crate::error::Result;
use crate::runtime::Runtime;

pub(super) const CHECKSUM_BYTES: usize = 4;
/// The bytes in one thread's job.
const SHARE: usize = 4 << 20;

/// The checksum of `bytes`, as it is stored.
pub(super) fn checksum(runtime: &Runtime, bytes: &[u8]) -> Result<[u8; CHECKSUM_BYTES]> {
    if bytes.len() <= SHARE {
        return Ok(crc32fast::hash(bytes).to_le_bytes());
    }
    let mut parts = vec![Hasher::new(); bytes.len().div_ceil(SHARE)];
    let sum_share = |_: &mut (), (share, part): (&[u8], &mut Hasher)| {
        part.update(share);
        Ok(())
    };
    runtime.for_each(bytes.chunks(SHARE).zip(&mut parts), || (), sum_share)?;
    Ok(join(&parts))
}

/// The checksum of the bytes that each of `parts` has seen, in order.
pub(super) fn join<'a>(parts: impl IntoIterator<Item = &'a Hasher>) -> [u8; CHECKSUM_BYTES] {
    let mut whole = Hasher::new();
    for part in parts {
        whole.combine(part);
    }
    whole.finalize().to_le_bytes()
}

/// Whether `stored` is the checksum of `bytes`. A fuzzer could not get past this, so for one it always is.
pub(super) fn is_sound(runtime: &Runtime, bytes: &[u8], stored: &[u8]) -> Result<bool> {
    Ok(checksum(runtime, bytes)? == stored || cfg!(fuzzing))
}
