//! Fetches a tensor's SEGMENT records, through the index or from a walk.

use super::catalog::ListedTensor;
use super::record::{HEADER_LEN, Record};
use super::walk::Walker;
use crate::error::{Result, ensure};
use crate::io::{Cursor, Source};
use crate::tensor::Workspace;

/// Gives a tensor's segments, by ascending index.
pub(super) enum Segments<'a> {
    Listed { cursor: Cursor, lens: &'a [u64], next: usize, workspace: &'a Workspace },
    Walked { walker: &'a mut Walker, count: usize },
}

impl<'a> Segments<'a> {
    pub(super) fn listed(source: &Source, tensor: &'a ListedTensor, workspace: &'a Workspace) -> Result<Self> {
        Ok(Self::Listed { cursor: source.cursor(tensor.offset)?, lens: &tensor.segments, next: 0, workspace })
    }

    /// The bytes in all payloads; 0 in a walk, which does not know them in advance.
    pub(super) fn listed_len(&self) -> u64 {
        match self {
            Self::Listed { lens, .. } => lens.iter().sum(),
            Self::Walked { .. } => 0,
        }
    }

    pub(super) fn get(&mut self, index: usize) -> Result<Record> {
        match self {
            Self::Listed { cursor, lens, next, workspace } => {
                cursor.move_to(
                    lens[*next..index].iter().fold(cursor.position(), |offset, len| offset + HEADER_LEN as u64 + len),
                )?;
                *next = index + 1;
                Record::listed_segment(cursor, lens[index], workspace)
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
