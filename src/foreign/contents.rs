//! Tensors that lie at known places in a file.

use std::collections::HashSet;

use crate::array::{Array, Descriptor, Layout};
use crate::error::{Result, ensure};
use crate::io::Source;
use crate::io::zip::{MOST_READ_TO_SKIP, ZipEntry, ZipListing};
use crate::tensor::{ListingBudget, TensorInfo, check_view};

/// About what a part and its source take in memory, but for its name.
const PART_BYTES: usize = 2 * size_of::<Part>();

/// What a handler found in a file.
#[derive(Default)]
pub(crate) struct Contents {
    /// The file itself, or each entry of a zip file.
    pub parts: Vec<Part>,
    /// `Some` for a zip file.
    pub zip_comment: Option<Vec<u8>>,
    /// The bytes of a zip file that belong to no entry, and that writing its entries anew would lose.
    pub stray: u64,
    /// `Some` for a zip file whose entries must start at multiples of this. It is zipped anew only to round tensors.
    pub zip_alignment: Option<u32>,
    /// Whether its format has checksums, but it was written without some.
    pub lacks_checksums: bool,
    pub metadata: Vec<(String, String)>,
    /// What the file holds besides tensors and metadata, for `convert` to warn that it drops.
    pub extras: Vec<String>,
}

/// A run of bytes with tensors in it. The bytes between them are kept as they are.
pub(crate) struct Part {
    pub entry: Option<ZipEntry>,
    /// Where its bytes lie in the file, as they are. `None` if they are deflated.
    pub start: Option<u64>,
    pub source: Source,
    /// In the order in which they are listed, which need not be that of their places.
    pub tensors: Vec<Located>,
}

/// A tensor, and where its data is.
pub(crate) struct Located {
    pub info: TensorInfo,
    pub body: Body,
}

#[derive(Clone)]
pub(crate) enum Body {
    /// `info.byte_len` bytes of elements, dense along `info.axes`.
    Elements { offset: u64, big_endian: bool },
    /// A codec's payload for elements that are dense along `info.axes`.
    Payload { offset: u64, descriptor: Descriptor },
    /// Anything else, such as strings or strides with gaps, loaded by the scan. It is never changed.
    Loaded(Array),
    /// No bytes of its own, but the elements that `layout` picks from those of `part.tensors[storage]`, counted in
    /// the order in which they are stored. That is a [`Body::Elements`] of the same type, listed or not.
    View { storage: usize, layout: Layout },
}

impl Contents {
    /// A file that is not a zip file, and holds nothing but these tensors.
    pub(crate) fn of(source: &Source, tensors: Vec<Located>) -> Self {
        let parts = vec![Part { entry: None, start: Some(0), source: source.clone(), tensors }];
        Self { parts, ..Self::default() }
    }

    /// A zip file's entries as parts without tensors, for a handler to fill in.
    pub(super) fn of_zip(zip: &ZipListing) -> Self {
        let parts = zip.entries.iter().map(|listed| Part {
            entry: Some(listed.entry.clone()),
            start: (!listed.entry.deflated).then_some(listed.start),
            source: listed.content.clone(),
            tensors: Vec::new(),
        });
        let stray = zip.stray;
        let extras = (stray > 0).then(|| format!("{stray} bytes outside the zip entries"));
        Self {
            parts: parts.collect(),
            zip_comment: Some(zip.comment.clone()),
            stray,
            extras: extras.into_iter().collect(),
            ..Self::default()
        }
    }

    /// Refuses tensors that lie past the end or share a name.
    pub(crate) fn check(&self) -> Result<()> {
        let mut names = HashSet::new();
        for part in &self.parts {
            for Located { info, body } in &part.tensors {
                ensure!(names.insert(&info.name), Corrupt, "two tensors are named {:?}", info.name);
                if let Some(offset) = body.offset() {
                    part.source.require(offset, info.stored_len).map_err(|error| info.blame(error))?;
                }
                if let Body::View { storage, layout } = body {
                    check_view(info, layout, &part.tensors[*storage].info).map_err(|error| info.blame(error))?;
                }
            }
        }
        Ok(())
    }

    pub(crate) fn tensors(&self) -> impl Iterator<Item = &Located> {
        self.parts.iter().flat_map(|part| &part.tensors)
    }

    /// Counts what the listing keeps in memory besides its tensors, which are counted as they are found.
    pub(crate) fn count_against(&self, budget: &ListingBudget) -> Result<()> {
        // The reader has the metadata again, in its list of members.
        let metadata = self.metadata.iter().map(|pair| 2 * (size_of_val(pair) + pair.0.len() + pair.1.len()));
        let extras = self.extras.iter().map(|extra| size_of_val(extra) + extra.len());
        let parts = self.parts.iter().map(|part| PART_BYTES + 2 * part.name().len());
        budget.admit_bytes(metadata.chain(extras).chain(parts).sum::<usize>() as u64)
    }

    /// The bytes of all parts, unless one is a pipe.
    pub(crate) fn len(&self) -> Option<u64> {
        self.parts.iter().map(|part| part.source.len()).sum()
    }
}

impl Body {
    /// Where the tensor's `stored_len` bytes start.
    pub(crate) fn offset(&self) -> Option<u64> {
        match self {
            Self::Elements { offset, .. } | Self::Payload { offset, .. } => Some(*offset),
            Self::Loaded(_) | Self::View { .. } => None,
        }
    }
}

impl Located {
    /// Counts what the tensor keeps in memory.
    pub(super) fn within(self, budget: &ListingBudget) -> Result<Self> {
        budget.admit_tensor(&self.info)?;
        if matches!(self.body, Body::Loaded(_)) {
            budget.admit_bytes(self.info.stored_len.max(self.info.byte_len as u64))?;
        }
        Ok(self)
    }
}

impl Part {
    /// The entry's name, or nothing outside a zip file.
    pub(super) fn name(&self) -> &str {
        self.entry.as_ref().map_or("", |entry| &entry.name)
    }

    /// Whether reading its one tensor reads it from its first byte to its last, and so checks its CRC.
    pub(crate) fn ends_with_tensor(&self) -> bool {
        let end = |tensor: &Located| {
            let offset =
                tensor.body.offset().filter(|&offset| offset <= MOST_READ_TO_SKIP && tensor.info.stored_len > 0);
            offset.map(|offset| offset + tensor.info.stored_len)
        };
        matches!(&self.tensors[..], [only] if end(only).is_some() && end(only) == self.source.len())
    }
}
