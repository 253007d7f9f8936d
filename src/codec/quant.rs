//! Q8_0 and Q4_0: the payload is bare GGUF blocks, the last one padded with zeros.

use super::cast::float_format;
use super::{Codec, Job, OptionInfo};
use crate::array::CodecKind;
use crate::error::{Result, error};
use crate::kernel::quant::{self, BLOCK, Codes};
use crate::kernel::stream;

/// The blocks in one thread's job. Decoding is so much faster that it takes more to be worth a thread.
const ENCODE_JOB: usize = 1 << 12;
const DECODE_JOB: usize = 1 << 15;

pub(super) const Q8_0: Quant = Quant(Codes::Bytes);
pub(super) const Q4_0: Quant = Quant(Codes::Nibbles);

pub(super) struct Quant(Codes);

impl Codec for Quant {
    fn name(&self) -> &str {
        match self.0 {
            Codes::Bytes => "Q8_0",
            Codes::Nibbles => "Q4_0",
        }
    }

    fn kind(&self) -> CodecKind {
        CodecKind::Lossy
    }

    fn summary(&self) -> &str {
        match self.0 {
            Codes::Bytes => "GGUF blocks of 32 with a scale: 8.5 bits an element",
            Codes::Nibbles => "GGUF blocks of 32 with a scale: 4.5 bits an element",
        }
    }

    fn options(&self) -> Vec<OptionInfo> {
        vec![OptionInfo::new("search", Some("true"), "search each block's scale for the least error; false is faster")]
    }

    fn configure(&self, _key: &str, value: &str) -> Result<()> {
        parse_search(value).map(drop)
    }

    fn joins_at(&self) -> Option<usize> {
        Some(BLOCK)
    }

    fn bound(&self, job: &Job<'_>) -> Result<usize> {
        job.checked_bound(job.count().div_ceil(BLOCK).checked_mul(self.0.block_len()))
    }

    fn encode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<usize> {
        let (level, format) = (job.runtime().level(), float_format(job)?);
        let search = job.option("search").map_or(Ok(true), parse_search)?;
        let runs = src.chunks(ENCODE_JOB * BLOCK * format.width()).zip(dst.chunks_mut(ENCODE_JOB * self.0.block_len()));
        job.runtime().for_each(
            runs.enumerate(),
            || (),
            |(), (run, (src, dst))| {
                quant::encode(level, self.0, search, format, src, dst).map_err(|(index, value)| {
                    let position = job.first + run * ENCODE_JOB * BLOCK + index;
                    error!(
                        InvalidArgument,
                        "element {position} is {value}, but a block holds only finite values; EXACT and BOUNDED keep it"
                    )
                })
            },
        )?;
        Ok(dst.len())
    }

    fn decode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<()> {
        job.expect_payload_len(src, self.bound(job)?)?;
        let (level, format) = (job.runtime().level(), float_format(job)?);
        let streaming = stream::pays(level, src.len() + dst.len());
        let runs = src.chunks(DECODE_JOB * self.0.block_len()).zip(dst.chunks_mut(DECODE_JOB * BLOCK * format.width()));
        job.runtime().for_each(
            runs.enumerate(),
            || (),
            |(), (run, (src, dst))| {
                quant::decode(level, self.0, src, format, dst, streaming)
                    .map_err(|block| error!(Corrupt, "the scale of block {} is not finite", run * DECODE_JOB + block))
            },
        )
    }
}

fn parse_search(value: &str) -> Result<bool> {
    match value.to_ascii_lowercase().as_str() {
        "true" | "on" | "1" => Ok(true),
        "false" | "off" | "0" => Ok(false),
        _ => Err(error!(InvalidArgument, "search is {value:?}, but must be true or false")),
    }
}
