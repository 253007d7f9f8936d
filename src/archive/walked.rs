//! Opens the tensor that a walk has come to.

use std::sync::Arc;

use super::base::{Bases, Stock};
use super::catalog::Catalog;
use super::decode::SegmentDecoder;
use super::fetch::Fetcher;
use super::segments::Segments;
use super::storage::Storage;
use super::walk::Walker;
use crate::error::{Result, ensure, error};
use crate::io::Source;
use crate::tensor::Workspace;

/// What a walk's tensors may refer to.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub source: &'a Source,
    /// What the index says. `None` for a pipe.
    pub index: Option<&'a Catalog>,
    pub bases: &'a Bases,
    pub workspace: &'a Workspace,
}

impl Surroundings<'_> {
    /// The segments of the tensor that `walker` met last: its own, or those of the one that it is the same as.
    pub(super) fn fetcher<'w>(self, walker: &'w mut Walker) -> Result<Fetcher<'w>> {
        let Self { source, index, bases, workspace } = self;
        let met = walker.catalog().tensors.last().ok_or_else(|| error!(Internal, "a walk has met no tensor"))?;
        let mut base = None;
        if met.header.storage != Storage::Own {
            ensure!(
                index.is_some() || met.header.storage.earlier().is_none(),
                Unsupported,
                "it was appended as a reference to an earlier tensor, which a pipe has lost; read the archive from a file"
            );
            let catalog = index.unwrap_or(walker.catalog());
            let listed = catalog.at(met.offset).filter(|listed| listed.header == met.header);
            let listed = listed.ok_or_else(|| error!(Corrupt, "it is damaged, or is not what the index lists"))?;
            let stock = Stock { source, catalog, workspace, bases, file: None };
            if met.header.segment_count() == 0 {
                return stock.fetcher(catalog.stored(listed)?);
            }
            base = stock.referent_of(listed)?;
        }
        let decoder = Arc::new(SegmentDecoder::new(&met.header, None, workspace)?);
        Ok(Fetcher { segments: Segments::Walked { count: decoder.header.grid.len(), walker }, decoder, base })
    }
}
