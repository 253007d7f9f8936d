//! GZIP: one gzip member that holds one of ND4J's buffer records.

mod block;
mod decode;
mod deflater;
mod encode;
mod histogram;
mod huffman;
mod runs;
mod sample;

pub(crate) use decode::record_header;

use super::record::Era;
use super::{Codec, Job, OptionInfo};
use crate::array::CodecKind;
use crate::error::{Result, error};

const LEVEL: &str = "level";
/// zlib-rs's level 5 finds about as much as zlib's 6.
const DEFAULT_LEVEL: &str = "5";

pub(super) struct Gzip;

impl Codec for Gzip {
    fn name(&self) -> &str {
        "GZIP"
    }

    fn kind(&self) -> CodecKind {
        CodecKind::Lossless
    }

    fn summary(&self) -> &str {
        "one gzip member of big-endian elements (ND4J's)"
    }

    fn options(&self) -> Vec<OptionInfo> {
        vec![
            OptionInfo::new(Era::KEY, Some(Era::default().name()), Era::HELP),
            OptionInfo::new(
                LEVEL,
                Some(DEFAULT_LEVEL),
                "0 stores; 1 never searches for repeats, 2 to 6 where a sample finds some, 7 to 9 always",
            ),
        ]
    }

    fn configure(&self, key: &str, value: &str) -> Result<()> {
        if key == LEVEL { parse_effort(value).map(drop) } else { value.parse::<Era>().map(drop) }
    }

    fn bound(&self, job: &Job<'_>) -> Result<usize> {
        job.checked_bound(encode::bound(job.byte_len()))
    }

    fn encode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<usize> {
        let era = job.option(Era::KEY).map_or(Ok(Era::default()), str::parse)?;
        encode::encode(job, era, parse_effort(job.option(LEVEL).unwrap_or(DEFAULT_LEVEL))?, src, dst)
    }

    fn decode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<()> {
        decode::decode(job, src, dst)
    }
}

fn parse_effort(value: &str) -> Result<u32> {
    let effort = value.parse().ok().filter(|&effort| effort <= 9);
    effort.ok_or_else(|| error!(InvalidArgument, "level is {value:?}, but must be 0 to 9"))
}
