//! Fetches a tensor's SEGMENT records, through the index or from a walk.

use super::catalog::ListedTensor;
use super::record::{HEADER_LEN, Record};
use super::walk::Walker;
use crate::error::{Result, ensure};
use crate::io::{Announcement, Cursor, Source};
use crate::tensor::Workspace;

/// Gives a tensor's segments: in a walk, only by ascending index.
pub(super) enum Segments<'a> {
    /// With the offset of each record, and last that of their end.
    Listed {
        cursor: Cursor,
        offsets: Vec<u64>,
        workspace: Workspace,
    },
    Walked {
        walker: &'a mut Walker,
        count: usize,
    },
}

impl Segments<'_> {
    pub(super) fn listed(source: &Source, tensor: &ListedTensor, workspace: &Workspace) -> Result<Self> {
        let mut offsets = vec![tensor.offset];
        offsets.extend(tensor.segments.iter().scan(tensor.offset, |end, len| {
            *end += HEADER_LEN as u64 + len;
            Some(*end)
        }));
        Ok(Self::Listed { cursor: source.cursor(tensor.offset)?, offsets, workspace: workspace.clone() })
    }

    /// The bytes in all payloads; 0 in a walk, which does not know them in advance.
    pub(super) fn listed_len(&self) -> u64 {
        match self {
            Self::Listed { offsets, .. } => offsets.windows(2).map(|ends| ends[1] - ends[0] - HEADER_LEN as u64).sum(),
            Self::Walked { .. } => 0,
        }
    }

    /// Tells the source which segments are about to be read.
    pub(super) fn announce(&self, indices: impl Iterator<Item = usize>) -> Option<Announcement> {
        let Self::Listed { cursor, offsets, .. } = self else { return None };
        Some(cursor.source().announce(indices.map(|index| offsets[index]..offsets[index + 1])))
    }

    pub(super) fn get(&mut self, index: usize) -> Result<Record> {
        match self {
            Self::Listed { cursor, offsets, workspace } => {
                cursor.move_to(offsets[index])?;
                Record::listed_segment(cursor, offsets[index + 1] - offsets[index] - HEADER_LEN as u64, workspace)
            }
            Self::Walked { walker, count } => {
                let wanted = *count - index;
                ensure!(
                    walker.segments_left() >= wanted,
                    InvalidState,
                    "a stream is read once and in order, and this part has passed"
                );
                while walker.segments_left() > wanted {
                    walker.segment()?.checked()?;
                }
                walker.segment()
            }
        }
    }
}
