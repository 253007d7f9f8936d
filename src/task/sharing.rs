//! A quick look at an input: whether searching it for duplicates and related tensors can find any, and whether it is a
//! series of checkpoints.

use std::collections::{HashMap, HashSet};

use crate::archive::{HEAD_COUNT, MIN_DUPLICATE_BYTES, MIN_RELATED_BYTES, Sample, key_within_step, relation_key};
use crate::dtype::DType;
use crate::error::Result;
use crate::file::{Files, Scanned};
use crate::foreign::{Body, Located, Part};
use crate::hash::hash128;
use crate::io::Source;

/// The first bytes by which runs of one length are told apart.
const HEAD_LEN: usize = 512;
/// The most pairs of tensors by which a series is told.
const MOST_PAIRS: usize = 32;

/// A tensor's elements, or a whole file.
struct Run<'a> {
    source: &'a Source,
    offset: u64,
    big_endian: bool,
}

/// `false` means that no two tensors or files are the same, and no two files have tensors that may be related.
pub(super) fn may_repeat_itself(files: &Files) -> Result<bool> {
    if files.scanned().any(|file| file.source.len().is_none()) {
        return Ok(false);
    }
    // A second name for a file is stored once anyway.
    let distinct = files.all().iter().filter(|file| file.same_as.is_none());
    let distinct: Vec<&Scanned> = distinct.filter_map(|file| file.scanned.as_ref()).collect();
    Ok(has_namesakes(&distinct) || has_equal_heads(&distinct)?)
}

/// Whether tensors resemble their namesakes in other files, as in the checkpoints of a run.
pub(super) fn is_series(files: &Files) -> Result<bool> {
    let (mut latest, mut pairs) = (HashMap::new(), Vec::new());
    for (index, file) in files.all().iter().enumerate() {
        let Some(scanned) = &file.scanned else { continue };
        let tensors =
            scanned.contents.parts.iter().flat_map(|part| part.tensors.iter().map(move |tensor| (part, tensor)));
        for (part, tensor) in tensors.filter(|(_, tensor)| tensor.info.byte_len >= MIN_RELATED_BYTES) {
            let relation = relation_key(&tensor.info);
            let mut replace = |key: u64| {
                let before = latest.insert((key, tensor.info.dtype, tensor.info.byte_len), (index, (part, tensor)));
                before.filter(|&(other_file, _)| other_file != index)
            };
            // Each rank of a step may have a file with the same names, so the same rank's comes first.
            let namesake = key_within_step(&file.path, relation).and_then(&mut replace).or(replace(relation));
            pairs.extend(namesake.map(|(_, namesake)| [namesake, (part, tensor)]));
        }
    }
    // An odd step does not keep meeting the same tensor of each layer.
    for [one, other] in pairs.iter().step_by((pairs.len() / MOST_PAIRS) | 1) {
        if sample(one.0, one.1)?.zip(sample(other.0, other.1)?).is_some_and(|(one, other)| one.is_related_to(&other)) {
            return Ok(true);
        }
    }
    Ok(false)
}

fn sample(part: &Part, tensor: &Located) -> Result<Option<Sample>> {
    let Body::Elements { offset, big_endian: false } = tensor.body else { return Ok(None) };
    let dtype = tensor.info.coded().0;
    let mut head = vec![0; tensor.info.byte_len.min(HEAD_COUNT * dtype.width()?)];
    part.source.cursor(offset)?.fill(&mut head)?;
    Sample::of(dtype, &head).map(Some)
}

fn has_namesakes(files: &[&Scanned]) -> bool {
    let mut first_files = HashMap::new();
    files.len() > 1
        && files.iter().enumerate().any(|(index, file)| {
            let mut tensors = file.contents.tensors().filter(|tensor| tensor.info.byte_len >= MIN_RELATED_BYTES);
            tensors.any(|tensor| *first_files.entry(relation_key(&tensor.info)).or_insert(index) != index)
        })
}

fn has_equal_heads(files: &[&Scanned]) -> Result<bool> {
    let mut by_size = HashMap::<(Option<DType>, u64), Vec<Run<'_>>>::new();
    for file in files {
        let whole = Run { source: &file.source, offset: 0, big_endian: false };
        by_size.entry((None, file.source.len().unwrap_or(0))).or_default().push(whole);
        for part in &file.contents.parts {
            for tensor in &part.tensors {
                let (offset, big_endian, len) = match tensor.body {
                    Body::Elements { offset, big_endian } => (offset, big_endian, tensor.info.byte_len as u64),
                    Body::Payload { offset, .. } => (offset, false, tensor.info.stored_len),
                    _ => continue,
                };
                let run = Run { source: &part.source, offset, big_endian };
                by_size.entry((Some(tensor.info.dtype), len)).or_default().push(run);
            }
        }
    }
    by_size.retain(|&(_, len), runs| len >= MIN_DUPLICATE_BYTES as u64 && runs.len() > 1);
    for runs in by_size.values() {
        let mut heads = HashSet::new();
        for run in runs {
            let head: [u8; HEAD_LEN] = run.source.cursor(run.offset)?.array()?;
            if run.big_endian != runs[0].big_endian || !heads.insert(hash128(&head)) {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
