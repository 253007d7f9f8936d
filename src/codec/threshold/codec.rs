//! THRESHOLD: the payload is a threshold message, and the input stays as it is.

use super::encode::Request;
use super::message::{self, HEADER_WORDS, Message, MessageFormat};
use crate::array::CodecKind;
use crate::codec::{Codec, Job, OptionInfo};
use crate::error::{ErrorKind, Result, error};
use crate::kernel::threshold::Word;

const THRESHOLD: &str = "threshold";
const DEFAULT_THRESHOLD: &str = "0.001";

pub(in crate::codec) struct Threshold;

impl Codec for Threshold {
    fn name(&self) -> &str {
        "THRESHOLD"
    }

    fn kind(&self) -> CodecKind {
        CodecKind::Lossy
    }

    fn summary(&self) -> &str {
        "for gradients: each element becomes plus or minus the threshold, or zero (ND4J's)"
    }

    fn options(&self) -> Vec<OptionInfo> {
        vec![OptionInfo::new(THRESHOLD, Some(DEFAULT_THRESHOLD), "the size of a step; smaller elements become zero")]
    }

    fn configure(&self, _: &str, value: &str) -> Result<()> {
        parse_threshold(value).map(drop)
    }

    fn bound(&self, job: &Job<'_>) -> Result<usize> {
        message::check_elements(job.dtype(), job.count())?;
        job.checked_bound((HEADER_WORDS + job.count()).checked_mul(size_of::<Word>()))
    }

    fn encode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<usize> {
        let threshold = parse_threshold(job.option(THRESHOLD).unwrap_or(DEFAULT_THRESHOLD))?;
        let selection =
            Request::new(MessageFormat::Threshold, job.dtype(), job.count(), threshold)?.select(job.runtime(), src)?;
        selection.write_threshold(dst)?;
        Ok(selection.threshold_len())
    }

    fn decode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<()> {
        Message::check(job.runtime(), src, job.dtype(), job.count(), ErrorKind::Corrupt)?.write_to(job.runtime(), dst)
    }
}

fn parse_threshold(value: &str) -> Result<f32> {
    let threshold = value.parse::<f32>().ok().filter(|threshold| threshold.is_finite() && *threshold != 0.0);
    threshold
        .ok_or_else(|| error!(InvalidArgument, "threshold is {value:?}, but must be a float32 number other than 0"))
}
