//! Where a tensor's elements are: in its own segments, or in part or whole in another tensor.

use crate::array::Layout;
use crate::codec::delta::Dependence;
use crate::error::{Result, error};
use crate::hash::Hasher128;
use crate::tensor::TensorInfo;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Storage {
    Own,
    /// It has no segments, but the elements that `view` picks from an earlier tensor, or else all of them, as they
    /// are stored. That tensor is named by its offset, and has segments.
    Same {
        earlier: u64,
        view: Option<Layout>,
    },
    /// Each segment is a plain payload, or a delta against the same elements of another tensor.
    Difference(Referent),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Referent {
    /// The offset of an earlier tensor that has segments.
    Earlier(u64),
    InBase(BaseTensor),
}

/// Says where to look for a tensor of a base. The hash in each delta says whether it was found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct BaseTensor {
    /// The base's file name, for messages. It is never opened.
    pub base: String,
    /// Its full name, unless that is the same as that of the tensor which is stored against it.
    pub name: Option<String>,
}

impl BaseTensor {
    pub(super) fn full_name(&self, dependent: &TensorInfo) -> String {
        self.name.clone().unwrap_or_else(|| dependent.full_name())
    }
}

impl Storage {
    /// The offset of the tensor of the same archive that it refers to.
    pub(super) fn earlier(&self) -> Option<u64> {
        match *self {
            Self::Same { earlier, .. } | Self::Difference(Referent::Earlier(earlier)) => Some(earlier),
            _ => None,
        }
    }
}

/// What is known of a [`Storage::Difference`] once its segments have been written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Usage {
    /// The [`Key`] of its decoded elements.
    pub key: u64,
    /// That of the elements that it is stored against.
    pub base_key: u64,
    pub same_len: u64,
    pub difference_len: u64,
}

impl Usage {
    pub(super) fn to_bytes(self) -> Vec<u8> {
        [self.key, self.base_key, self.same_len, self.difference_len].map(u64::to_le_bytes).concat()
    }

    pub(super) fn parse(body: &[u8]) -> Result<Self> {
        let malformed = |_| error!(Corrupt, "a usage has {} bytes", body.len());
        let [key, base_key, same_len, difference_len] = bytemuck::try_pod_read_unaligned(body).map_err(malformed)?;
        Ok(Self { key, base_key, same_len, difference_len })
    }

    /// Whether any segment is a delta.
    pub(super) fn needs_referent(self) -> bool {
        self.same_len > 0 || self.difference_len > 0
    }
}

/// Tells the tensors of a series apart without decoding them. It is made from the hash of each segment's elements.
#[derive(Default)]
pub(super) struct Key(Hasher128);

impl Key {
    pub(super) fn add(&mut self, segment_hash: u128) {
        self.0.update(&segment_hash.to_le_bytes());
    }

    pub(super) fn finish(&self) -> u64 {
        self.0.finish() as u64
    }
}

/// One segment's part in a [`Usage`].
#[derive(Clone, Copy)]
pub(super) struct SegmentUsage {
    pub dependence: Dependence,
    pub len: usize,
    pub hash: u128,
    pub base_hash: u128,
}

/// Adds up a [`Usage`].
#[derive(Default)]
pub(super) struct Tally {
    key: Key,
    base_key: Key,
    same_len: u64,
    difference_len: u64,
    own_len: u64,
}

impl Tally {
    pub(super) fn add(&mut self, segment: SegmentUsage) {
        self.key.add(segment.hash);
        self.base_key.add(segment.base_hash);
        let total = match segment.dependence {
            Dependence::Nothing => &mut self.own_len,
            Dependence::Everything => &mut self.same_len,
            Dependence::Partial => &mut self.difference_len,
        };
        *total += segment.len as u64;
    }

    /// What the segments so far take from the other tensor.
    pub(super) fn dependence(&self) -> Dependence {
        match (self.own_len, self.same_len, self.difference_len) {
            (_, 0, 0) => Dependence::Nothing,
            (0, _, 0) => Dependence::Everything,
            _ => Dependence::Partial,
        }
    }

    pub(super) fn usage(&self) -> Usage {
        Usage {
            key: self.key.finish(),
            base_key: self.base_key.finish(),
            same_len: self.same_len,
            difference_len: self.difference_len,
        }
    }
}
