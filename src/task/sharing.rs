//! A quick look at an input, for whether searching it for duplicates and related tensors can find any.

use std::collections::{HashMap, HashSet};

use crate::archive::{MIN_DUPLICATE_BYTES, MIN_RELATED_BYTES, relation_key};
use crate::dtype::DType;
use crate::error::Result;
use crate::file::{Files, Scanned};
use crate::foreign::Body;
use crate::hash::hash128;
use crate::io::Source;

/// The first bytes by which runs of one length are told apart.
const HEAD_LEN: usize = 512;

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
                if let Body::Elements { offset, big_endian } = tensor.body {
                    let run = Run { source: &part.source, offset, big_endian };
                    by_size.entry((Some(tensor.info.dtype), tensor.info.byte_len as u64)).or_default().push(run);
                }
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
