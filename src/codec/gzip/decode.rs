//! Reads the gzip member. It inflates no more than the job's elements, so a bomb costs nothing.

use std::io::{self, Read};

use flate2::{Decompress, FlushDecompress, Status};

use super::deflater::WINDOW;
use crate::array::convert::convert;
use crate::codec::Job;
use crate::codec::record::{BufferType, Header};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::kernel::swap::swap_bytes;

/// Elements that are inflated at once, so that they are still in the cache when they are swapped.
const RUN: usize = 32 << 10;

/// The header of the record in a payload, of which the start is enough.
pub(crate) fn record_header(payload: &[u8]) -> Result<Header> {
    Header::read(&mut Member::new(payload))
}

pub(super) fn decode(job: &Job<'_>, payload: &[u8], dst: &mut [u8]) -> Result<()> {
    let mut member = Member::new(payload);
    let Header { length, buffer_type, .. } = Header::read(&mut member)?;
    let name = buffer_type.name;
    let stored = buffer_type.dtype.filter(|dtype| dtype.size().is_some());
    let stored = stored.ok_or_else(|| error!(Corrupt, "the payload holds a {name} record, which has no elements"))?;
    let as_bytes = buffer_type == BufferType::UBYTE && BufferType::of(job.dtype()).is_none();
    let (wanted, count) = if as_bytes { (DType::UInt8, dst.len()) } else { (job.dtype(), job.count()) };
    ensure!(length == count as u64, Corrupt, "the payload holds {length} {name} elements, but {count} are needed");

    let (level, stored_width, width) = (job.runtime().level(), stored.width()?, wanted.width()?);
    let mut unconverted = Vec::new();
    for run in dst.chunks_mut(RUN * width) {
        if stored == wanted {
            member.fill(run)?;
            swap_bytes(level, width, run);
        } else {
            unconverted.resize(run.len() / width * stored_width, 0);
            member.fill(&mut unconverted)?;
            swap_bytes(level, stored_width, &mut unconverted);
            convert(job.runtime(), stored, &unconverted, wanted, run)?;
        }
    }
    ensure!(member.inflate(&mut [0])? == 0, Corrupt, "the payload is too long: it goes on after {length} elements");
    let extra = member.rest.len();
    ensure!(extra == 0, Corrupt, "the payload is too long: {extra} bytes follow its gzip member");
    Ok(())
}

/// The inflated bytes of one gzip member. Its CRC and length are checked when it ends.
struct Member<'a> {
    state: Decompress,
    rest: &'a [u8],
    ended: bool,
}

impl<'a> Member<'a> {
    fn new(payload: &'a [u8]) -> Self {
        Self { state: Decompress::new_gzip(WINDOW.ilog2() as u8), rest: payload, ended: false }
    }

    /// Writes at least one byte to `out`, which has room, unless the member has ended.
    fn inflate(&mut self, out: &mut [u8]) -> Result<usize> {
        while !self.ended {
            let (read, written) = (self.state.total_in(), self.state.total_out());
            let status = self.state.decompress(self.rest, out, FlushDecompress::None);
            let (read, written) = (self.state.total_in() - read, self.state.total_out() - written);
            (self.rest, self.ended) = match status.as_ref().map_err(|cause| cause.message()) {
                Ok(&status) => (&self.rest[read as usize..], status == Status::StreamEnd),
                Err(Some("incorrect data check" | "incorrect length check")) if cfg!(fuzzing) => (&[][..], true),
                Err(why) => {
                    return Err(error!(Corrupt, "the payload is not valid gzip: {}", why.unwrap_or("it is damaged")));
                }
            };
            if written > 0 {
                return Ok(written as usize);
            }
            ensure!(self.ended || read > 0, Corrupt, "the payload is cut short: its gzip member has no end");
        }
        Ok(0)
    }

    fn fill(&mut self, mut out: &mut [u8]) -> Result<()> {
        while !out.is_empty() {
            let written = self.inflate(out)?;
            ensure!(written > 0, Corrupt, "the payload is cut short: it has fewer elements than its header says");
            out = &mut out[written..];
        }
        Ok(())
    }
}

impl Read for Member<'_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        Ok(self.inflate(out)?)
    }
}
