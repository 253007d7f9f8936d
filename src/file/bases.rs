//! Giving a base to a reader or a writer.

use std::path::Path;

use super::base_list::BaseList;
use super::options::{ReadOptions, WriteOptions};
use super::reader::Reader;
use crate::archive::{Archive, Catalog};
use crate::context::Context;
use crate::error::Result;
use crate::io::Input;
use crate::tensor::BaseUse;

impl BaseList {
    pub(crate) fn add_path(&mut self, path: &Path, context: &Context) -> Result<()> {
        let options = ReadOptions { skip_unreadable: true, ..ReadOptions::new(context) };
        let base = Reader::with_options(Input::path(path), &options);
        base.map_err(|error| error.within("the base"))?.add_to(self)
    }
}

impl Reader {
    /// The bases that the input is stored against, by the names that they had then. Their own bases are not among them.
    pub fn bases(&self) -> Vec<BaseUse> {
        self.archive().and_then(Archive::catalog).map_or_else(
            || BaseUse::totals(self.tensors().iter().filter_map(|tensor| tensor.dependency.clone())),
            Catalog::bases,
        )
    }
}

impl ReadOptions {
    /// Adds a file, a folder or an archive in which to look for what the input is stored against.
    ///
    /// A base counts by its tensors, so an original and its lossless archive are the same base. Give every link of a
    /// chain, in any order, or a folder that holds them. Listing needs no base. The options keep what they need of
    /// `base`, which may be dropped.
    pub fn add_base(&mut self, base: &Reader) -> Result<()> {
        base.add_to(&mut self.bases)
    }

    /// [`add_base`](Self::add_base), for chaining.
    pub fn with_base(mut self, base: &Reader) -> Result<Self> {
        self.add_base(base)?;
        Ok(self)
    }
}

impl WriteOptions {
    /// Adds a file, a folder or an archive to store tensors against. **The new archive cannot be read without it.**
    ///
    /// Tensors are matched by name and shape, allowing for a prefix on either side. A base that needs a base must come
    /// with that: given here too, or to its own reader. Of several matches the nearest is taken.
    pub fn add_base(&mut self, base: &Reader) -> Result<()> {
        base.add_to(&mut self.bases)
    }

    /// [`add_base`](Self::add_base), for chaining.
    pub fn with_base(mut self, base: &Reader) -> Result<Self> {
        self.add_base(base)?;
        Ok(self)
    }
}
