//! Remembers the tensors that an archive already has, to find the one that the next repeats or resembles.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use super::names::in_todays_words;
use super::sample::Sample;
use crate::codec::delta::can_convert_base;
use crate::dtype::DType;
use crate::error::Result;
use crate::hash::hash128;
use crate::runtime::Runtime;
use crate::tensor::TensorInfo;

/// Smaller tensors and files are stored again.
pub(crate) const MIN_DUPLICATE_BYTES: usize = 4 << 10;
/// A reference and a delta's header would take most of what a smaller tensor could save.
pub(crate) const MIN_RELATED_BYTES: usize = 256;
/// The latest tensors of one name that the next is compared with.
const MOST_RELATIVES: usize = 8;
/// The first bytes of a payload, by which it is told from others.
const PAYLOAD_HEAD_LEN: usize = 64 << 10;
/// The bytes of samples past which a new one only takes the place of a namesake's.
const MOST_SAMPLE_BYTES: usize = 64 << 20;

/// What tensors of different files have in common if one may be a later state of the other.
pub(crate) fn relation_key(info: &TensorInfo) -> u64 {
    let name = in_todays_words(&info.name);
    let parts: Vec<&str> = name.split(['.', '/']).collect();
    // A prefix may have any length, so only the end counts: from the layer's number on, as in `3.q` or `layer_3.q`.
    let number = parts.iter().position(|part| part.bytes().all(|byte| byte.is_ascii_digit()));
    let numbered = number.or_else(|| parts.iter().position(|part| has_digit(part)));
    key_of((&parts[numbered.unwrap_or(parts.len().saturating_sub(2))..], &info.shape, &info.axes))
}

/// What sets a tensor apart from its namesakes in the other files of its step: `rank-3.pt` in `step-9/rank-3.pt`.
pub(crate) fn key_within_step(member: &str, relation_key: u64) -> Option<u64> {
    let beneath_step: Vec<&str> = member.split('/').skip_while(|part| !has_digit(part)).skip(1).collect();
    (!beneath_step.is_empty()).then(|| key_of((relation_key, beneath_step)))
}

fn has_digit(text: &str) -> bool {
    text.bytes().any(|byte| byte.is_ascii_digit())
}

fn key_of(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

/// An earlier tensor that is worth trying.
#[derive(Clone, Copy)]
pub(in crate::archive) struct Likeness {
    /// Its number in the archive.
    pub tensor: usize,
    pub distance: u64,
    /// Whether it may be a duplicate. Only comparing all bytes settles that.
    pub seems_same: bool,
}

struct Relative {
    tensor: usize,
    dtype: DType,
    type_text: Option<String>,
    sample: Sample,
}

/// What duplicates have in common: the type with its text, the size and the hash of the sample.
type ContentKey = (DType, Option<String>, usize, u128);

#[derive(Default)]
pub(in crate::archive) struct Earlier {
    /// The numbers of the latest few, each with its [`relation_key`].
    by_content: HashMap<ContentKey, Vec<(usize, u64)>>,
    /// The latest that came as a payload, by its length and its head.
    by_payload: HashMap<(usize, ContentKey), usize>,
    /// The latest few, by [`relation_key`] and by [`key_within_step`].
    by_name: HashMap<u64, VecDeque<Arc<Relative>>>,
    sample_bytes: usize,
}

impl Earlier {
    /// The earlier tensor that is most like this one, which is the archive's number `tensor` from now on.
    pub(in crate::archive) fn meet(
        &mut self,
        tensor: usize,
        info: &TensorInfo,
        sample: &Sample,
        runtime: &Runtime,
    ) -> Result<Option<Likeness>> {
        let key = relation_key(info);
        let duplicate = self.meet_duplicate(tensor, info, key, sample);
        let keys: Vec<u64> = key_within_step(&info.member, key).into_iter().chain([key]).collect();
        let found = if duplicate.is_some() { duplicate } else { self.nearest(&keys, info, sample, runtime)? };
        let type_text = info.type_text.clone();
        self.remember(&keys, Relative { tensor, dtype: info.dtype, type_text, sample: sample.clone() });
        Ok(found)
    }

    /// The earlier tensor that may have the same payload as this one, which is number `tensor` from now on.
    pub(in crate::archive) fn meet_payload(
        &mut self,
        tensor: usize,
        info: &TensorInfo,
        payload: &[u8],
    ) -> Option<usize> {
        if info.byte_len < MIN_DUPLICATE_BYTES {
            return None;
        }
        let head = hash128(&payload[..payload.len().min(PAYLOAD_HEAD_LEN)]);
        self.by_payload.insert((payload.len(), (info.dtype, info.type_text.clone(), info.byte_len, head)), tensor)
    }

    fn meet_duplicate(&mut self, tensor: usize, info: &TensorInfo, key: u64, sample: &Sample) -> Option<Likeness> {
        if info.byte_len < MIN_DUPLICATE_BYTES {
            return None;
        }
        let alike =
            self.by_content.entry((info.dtype, info.type_text.clone(), info.byte_len, sample.hash())).or_default();
        // Several tensors may start alike, as with zeros. A namesake is then the best guess.
        let found = alike.iter().rfind(|&&(_, other)| other == key).or(alike.last()).map(|&(tensor, _)| tensor);
        if alike.len() == MOST_RELATIVES {
            alike.remove(0);
        }
        alike.push((tensor, key));
        found.map(|tensor| Likeness { tensor, distance: 0, seems_same: true })
    }

    fn nearest(&self, keys: &[u64], info: &TensorInfo, sample: &Sample, runtime: &Runtime) -> Result<Option<Likeness>> {
        let mut best: Option<Likeness> = None;
        for relative in keys.iter().filter_map(|key| self.by_name.get(key)).flat_map(|latest| latest.iter().rev()) {
            let comparable = can_convert_base(relative.dtype, info.dtype) && relative.type_text == info.type_text;
            if !comparable {
                continue;
            }
            let base = relative.sample.as_base_of(sample, runtime)?;
            let distance = sample.distance(&base);
            if best.is_none_or(|best| sample.prefers(distance, best.distance)) && sample.is_related_to(&base) {
                best = Some(Likeness { tensor: relative.tensor, distance, seems_same: false });
            }
        }
        Ok(best)
    }

    fn remember(&mut self, keys: &[u64], relative: Relative) {
        let relative = Arc::new(relative);
        for &key in keys {
            let latest = self.by_name.entry(key).or_default();
            let is_full = latest.len() == MOST_RELATIVES || self.sample_bytes >= MOST_SAMPLE_BYTES;
            let oldest = if is_full { latest.pop_front() } else { None };
            if oldest.is_some() || !is_full {
                latest.push_back(Arc::clone(&relative));
            }
            self.sample_bytes -= oldest.and_then(Arc::into_inner).map_or(0, |forgotten| forgotten.sample.byte_len());
        }
        if Arc::strong_count(&relative) > 1 {
            self.sample_bytes += relative.sample.byte_len();
        }
    }
}
