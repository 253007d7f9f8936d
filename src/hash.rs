//! The hash that identifies a base: XXH3 with 128 bits. It is fast, and no defence against a forger.

use twox_hash::XxHash3_128;

/// The hash of `bytes`.
pub(crate) fn hash128(bytes: &[u8]) -> u128 {
    XxHash3_128::oneshot(bytes)
}

/// [`hash128`] of bytes that come in pieces.
#[derive(Clone, Default)]
pub(crate) struct Hasher128(XxHash3_128);

impl Hasher128 {
    pub(crate) fn update(&mut self, bytes: &[u8]) {
        self.0.write(bytes);
    }

    pub(crate) fn finish(&self) -> u128 {
        self.0.finish_128()
    }
}
