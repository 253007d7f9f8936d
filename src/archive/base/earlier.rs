//! Remembers the tensors that an archive already has, to find the one that the next repeats or resembles.

use std::collections::{HashMap, VecDeque};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::names::plain_name;
use super::sample::Sample;
use crate::codec::delta::can_convert_base;
use crate::dtype::DType;
use crate::error::Result;
use crate::runtime::Runtime;
use crate::tensor::TensorInfo;

/// Smaller tensors and files are stored again.
pub(crate) const MIN_DUPLICATE_BYTES: usize = 4 << 10;
/// A reference and a delta's header would take most of what a smaller tensor could save.
pub(crate) const MIN_RELATED_BYTES: usize = 256;
/// The latest tensors of one name that the next is compared with.
const MOST_RELATIVES: usize = 8;
/// The most bytes of samples that are kept. Tensors that come later are still found as duplicates.
const MOST_SAMPLE_BYTES: usize = 64 << 20;

/// What tensors of different files have in common if one may be a later state of the other.
pub(crate) fn relation_key(info: &TensorInfo) -> u64 {
    let name = plain_name(&info.name);
    // A prefix may have any length, so only the end counts, from the first number on if there is one.
    let parts: Vec<&str> = name.split('.').collect();
    let number = parts.iter().position(|part| part.bytes().all(|byte| byte.is_ascii_digit()));
    let mut hasher = DefaultHasher::new();
    (&parts[number.unwrap_or(parts.len().saturating_sub(2))..], &info.shape, &info.axes).hash(&mut hasher);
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
    /// The latest few, by [`relation_key`].
    by_name: HashMap<u64, VecDeque<Relative>>,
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
        let relative = self.meet_relative(tensor, info, key, sample, runtime)?;
        Ok(duplicate.or(relative))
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

    fn meet_relative(
        &mut self,
        tensor: usize,
        info: &TensorInfo,
        key: u64,
        sample: &Sample,
        runtime: &Runtime,
    ) -> Result<Option<Likeness>> {
        let relatives = self.by_name.entry(key).or_default();
        let mut best: Option<Likeness> = None;
        for relative in relatives.iter().rev() {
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
        if relatives.len() == MOST_RELATIVES {
            self.sample_bytes -= relatives.pop_front().map_or(0, |oldest| oldest.sample.byte_len());
        }
        if self.sample_bytes < MOST_SAMPLE_BYTES {
            self.sample_bytes += sample.byte_len();
            let type_text = info.type_text.clone();
            relatives.push_back(Relative { tensor, dtype: info.dtype, type_text, sample: sample.clone() });
        }
        Ok(best)
    }
}
