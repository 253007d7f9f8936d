//! A payload that knows how to decode itself.

use std::{fmt, sync::Arc};

use super::{Descriptor, strings};
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::memory::Memory;

/// Decodes one payload. The codecs implement it, so that arrays need not know them.
pub(crate) trait Decoder: Send + Sync {
    /// Fills `dst`, which has the descriptor's original length.
    fn decode(&self, payload: &[u8], dst: &mut [u8]) -> Result<()>;
}

/// The content of a compressed buffer. It never changes, and clones share it.
#[derive(Clone)]
pub struct Compressed(Arc<Parts>);

struct Parts {
    descriptor: Descriptor,
    payload: Memory,
    decoder: Box<dyn Decoder>,
}

impl Compressed {
    pub(crate) fn new(descriptor: Descriptor, payload: Memory, decoder: impl Decoder + 'static) -> Self {
        Self(Arc::new(Parts { descriptor, payload, decoder: Box::new(decoder) }))
    }

    /// The codec and the sizes.
    pub fn descriptor(&self) -> &Descriptor {
        &self.0.descriptor
    }

    /// The codec's bytes.
    pub fn payload(&self) -> &[u8] {
        &self.0.payload
    }

    /// Decodes into `dst`, which has the descriptor's original length.
    pub(crate) fn decode_into(&self, dst: &mut [u8]) -> Result<()> {
        self.0.decoder.decode(self.payload(), dst)?;
        if self.descriptor().dtype == Some(DType::Utf8) {
            strings::check(dst, self.descriptor().count).map_err(|cause| error!(Corrupt, "{cause}"))?;
        }
        Ok(())
    }

    pub(crate) fn decode(&self) -> Result<Memory> {
        Memory::filled(self.descriptor().original_len, |dst| self.decode_into(dst))
    }
}

impl fmt::Debug for Compressed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.descriptor().fmt(formatter)
    }
}

/// The [payload](Compressed::payload).
impl AsRef<[u8]> for Compressed {
    fn as_ref(&self) -> &[u8] {
        self.payload()
    }
}
