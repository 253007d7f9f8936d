//! The [`Codec`] trait, the handle that runs a codec, and the built-in codecs.

mod bitround;
mod bounded;
pub(crate) mod cast;
mod checksum;
mod coder;
mod compress;
pub(crate) mod delta;
mod descriptor_bytes;
pub(crate) mod exact;
mod fill;
mod frame;
pub(crate) mod gzip;
mod job;
mod loss;
mod noop;
mod quant;
pub(crate) mod record;
pub(crate) mod threshold;

use std::sync::Arc;

pub use coder::Coder;
pub(crate) use compress::attach;
pub(crate) use frame::FrameDecoder;
pub use frame::{FrameInfo, FrameLayout};
pub use job::Job;

use crate::array::CodecKind;
use crate::dtype::DType;
use crate::error::Result;

/// The built-in codecs, in the order in which they are listed. A new one comes last, so that the others keep their index.
pub(crate) fn built_in() -> Vec<Arc<dyn Codec>> {
    vec![
        Arc::new(exact::Exact::new()),
        Arc::new(noop::Noop),
        Arc::new(gzip::Gzip),
        Arc::new(cast::FLOAT16),
        Arc::new(cast::BFLOAT16),
        Arc::new(cast::FLOAT8_E4M3),
        Arc::new(cast::FLOAT8_E5M2),
        Arc::new(cast::FLOAT8),
        Arc::new(cast::INT8),
        Arc::new(cast::UINT8),
        Arc::new(cast::INT16),
        Arc::new(quant::Q8_0),
        Arc::new(quant::Q4_0),
        Arc::new(bounded::Bounded::new()),
        Arc::new(threshold::Threshold),
        Arc::new(bitround::BitRound::new()),
    ]
}

/// Turns dense, row-major, little-endian elements into a payload and back.
///
/// A codec keeps no settings of its own: each call brings them in its [`Job`]. It may be called from
/// several threads at once. [`Coder`] checks the type and the lengths first, so a codec need not.
pub trait Codec: Send + Sync {
    /// The name: ASCII letters, digits, `_`, `-` and `.`. Case does not matter.
    fn name(&self) -> &str;

    /// Whether decoding gives back every bit.
    fn kind(&self) -> CodecKind;

    /// One line for listings.
    fn summary(&self) -> &str {
        ""
    }

    /// The options. Setting any other key is an error.
    fn options(&self) -> Vec<OptionInfo> {
        Vec::new()
    }

    /// Checks the value of one of [`options`](Self::options) as it is set.
    fn configure(&self, key: &str, value: &str) -> Result<()> {
        let _ = (key, value);
        Ok(())
    }

    /// Whether the codec takes elements of a fixed-width type. Unless overridden, a lossless codec
    /// takes all, and a lossy one takes float16, bfloat16, float32 and float64.
    fn accepts(&self, dtype: DType) -> bool {
        self.kind() == CodecKind::Lossless || dtype.is_float()
    }

    /// `Some(n)` if the payloads of consecutive runs of elements, joined, are a payload of the whole,
    /// whenever every run but the last has a multiple of `n` elements.
    fn joins_at(&self) -> Option<usize> {
        None
    }

    /// The most bytes that [`encode`](Self::encode) writes.
    fn bound(&self, job: &Job<'_>) -> Result<usize>;

    /// Encodes `src`, which has exactly the job's elements, into `dst`, which has exactly the bound.
    /// Returns the payload's length. Either slice may have any alignment.
    fn encode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<usize>;

    /// Decodes a payload into `dst`, which has room for exactly the job's elements.
    ///
    /// The payload is untrusted. It must decode from the type and the element count alone, and one that
    /// is cut short or too long is an error.
    fn decode(&self, job: &Job<'_>, src: &[u8], dst: &mut [u8]) -> Result<()>;
}

/// Describes one option of a codec.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct OptionInfo {
    /// The key.
    pub key: String,
    /// The value when it is not set, if it has one.
    pub default: Option<String>,
    /// One line for listings.
    pub help: String,
}

impl OptionInfo {
    /// Describes an option.
    pub fn new(key: &str, default: Option<&str>, help: &str) -> Self {
        Self { key: key.to_owned(), default: default.map(str::to_owned), help: help.to_owned() }
    }
}
