//! Deltas: payloads that store elements against a base of the same type and count. `docs/format-deltas.md` gives
//! the format.
//!
//! The [`container`] identifies the base, and holds a row of blocks. Each is the same as the base, stored by itself,
//! or a difference. [`family`] says how each codec makes a difference, and [`lossless`] is EXACT's way.

mod base;
mod container;
mod decode;
mod encode;
mod family;
mod lossless;

pub(crate) use base::{can_convert_base, convert_base};
pub(crate) use container::{Dependence, into_plain, starts_as_delta};
pub(super) use container::{is_delta, overhead};

use super::Coder;
use super::exact::scratch::ScratchPool;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::memory::Memory;
use decode::Target;
use family::Family;

/// What a codec that takes a base keeps from call to call.
pub(crate) struct Deltas {
    family: Family,
    scratch: ScratchPool,
}

impl Deltas {
    /// `None` unless the built-in codec of that name takes a base.
    pub(crate) fn of(codec: &str) -> Option<Self> {
        Family::named(codec).map(|family| Self { family, scratch: ScratchPool::default() })
    }
}

impl Coder {
    /// Whether the codec can store elements against a base. The built-in EXACT, BOUNDED and BITROUND can.
    pub fn takes_base(&self) -> bool {
        self.deltas.is_some()
    }

    /// [`encode`](Self::encode) against `base`, which has elements of the same type and shape. The same
    /// [`bound`](Self::bound) holds. Where the base does not help, the elements are stored by themselves.
    ///
    /// With a lossy codec, `base` must be what the decoder will have: the decoded elements, not their originals.
    pub fn encode_delta(
        &self,
        dtype: DType,
        shape: &[usize],
        base: &[u8],
        src: &[u8],
        dst: &mut [u8],
    ) -> Result<usize> {
        let deltas = self.deltas()?;
        ensure!(
            !self.runtime().is_compatible(),
            Unsupported,
            "compatible is 0.1, and that release cannot read what is stored against a base"
        );
        self.run(dtype, shape, self.settings(), |job| {
            job.expect_elements("base", base)?;
            job.expect_elements("source", src)?;
            let bound = self.expect_room(job, dst)?;
            encode::encode(deltas, &*self.codec, job, base, src, &mut dst[..bound])
        })
    }

    /// [`encode_delta`](Self::encode_delta), into new memory of the payload's length.
    pub fn encode_delta_new(&self, dtype: DType, shape: &[usize], base: &[u8], src: &[u8]) -> Result<Memory> {
        let mut payload = Memory::zeroed(self.bound(dtype, shape)?)?;
        let written = self.encode_delta(dtype, shape, base, src, payload.as_mut_slice()?)?;
        payload.shrunk_to(written)
    }

    /// Decodes a delta against `base` into the start of `dst`.
    ///
    /// A damaged payload, a wrong base and a `dst` that is too short are refused before anything is written.
    pub fn decode_delta(&self, dtype: DType, shape: &[usize], base: &[u8], src: &[u8], dst: &mut [u8]) -> Result<()> {
        self.decode_delta_to(dtype, shape, src, Target::Apart { base, dst })
    }

    /// Turns `elements` from the base of a delta into its result.
    ///
    /// A damaged payload and a wrong base are refused before anything is changed. So is an update that was
    /// applied already, since its result is not its base.
    pub fn decode_delta_in_place(&self, dtype: DType, shape: &[usize], src: &[u8], elements: &mut [u8]) -> Result<()> {
        self.decode_delta_to(dtype, shape, src, Target::InPlace(elements))
    }

    fn decode_delta_to(&self, dtype: DType, shape: &[usize], src: &[u8], target: Target<'_>) -> Result<()> {
        let deltas = self.deltas()?;
        self.run(dtype, shape, &[], |job| decode::decode(deltas, &*self.codec, job, src, target.cut_to(job)?))
    }

    fn deltas(&self) -> Result<&Deltas> {
        let refusal =
            || error!(Unsupported, "{} takes no base; the built-in EXACT, BOUNDED and BITROUND do", self.name());
        self.deltas.as_deref().ok_or_else(refusal)
    }
}
