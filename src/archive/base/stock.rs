//! Opens a tensor of an archive with all that it is stored against, which it looks for among the bases.

use std::collections::HashSet;
use std::sync::Arc;

use super::bases::{Bases, Content, Dependent, Place};
use super::pairing::{fits, in_same_order, pairs_off, rearranged, recut};
use super::refusal::{Prospect, Refusal};
use crate::archive::assemble::SegmentRanges;
use crate::archive::catalog::{Catalog, ListedTensor};
use crate::archive::decode::SegmentDecoder;
use crate::archive::fetch::{BaseReader, Chain, Cut, Fetcher};
use crate::archive::header::TensorHeader;
use crate::archive::segments::Segments;
use crate::archive::source::ArchivedTensor;
use crate::archive::storage::{BaseTensor, Key, Referent, Storage};
use crate::error::{Result, ensure};
use crate::hash::hash128;
use crate::io::Source;
use crate::limits::MAX_READ_DEPTH;
use crate::runtime::lock;
use crate::tensor::{HeldRanges, Meter, Ranges, ShiftedRanges, TensorSource, ViewSource, Workspace};

/// An archive, and the bases that it may draw on.
#[derive(Clone, Copy)]
pub(in crate::archive) struct Stock<'a> {
    pub source: &'a Source,
    pub catalog: &'a Catalog,
    pub workspace: &'a Workspace,
    pub bases: &'a Bases,
    /// Its number, if it is itself one of the bases.
    pub file: Option<usize>,
}

/// The way down one chain.
#[derive(Default)]
struct Descent {
    depth: usize,
    /// The tensors whose base has been looked for. One that is met again is in a loop, or was a dead end.
    entered: HashSet<Dependent>,
}

impl<'a> Stock<'a> {
    /// Opens any tensor of the catalog.
    pub(in crate::archive) fn open(
        self,
        tensor: &ListedTensor,
        meter: &'a Meter,
    ) -> Result<Box<dyn TensorSource + 'a>> {
        tensor.header.check_known()?;
        let stored = self.catalog.stored(tensor)?;
        let info = &tensor.header.info;
        let view = match &tensor.header.storage {
            Storage::Same { view: Some(view), .. } => view.clone(),
            _ if info.coded() == stored.header.info.coded() => {
                let mut fetcher = self.fetcher(stored)?;
                if stored.offset != tensor.offset {
                    let header = Arc::new(tensor.header.with_segments_of(&stored.header));
                    fetcher.decoder = Arc::new(SegmentDecoder::new(&header, self.base_name(), self.workspace)?);
                }
                return Ok(Box::new(ArchivedTensor::new(fetcher, self.workspace, meter).listed_as(info)));
            }
            _ => info.layout()?,
        };
        let storage = self.open(stored, meter.muted())?;
        Ok(Box::new(ViewSource::new(info, &view, &stored.header.info, storage, self.workspace, meter)?))
    }

    /// Opens a tensor that has segments.
    pub(in crate::archive) fn fetcher(self, tensor: &ListedTensor) -> Result<Fetcher<'static>> {
        self.fetcher_within(tensor, &mut Descent::default())
    }

    /// What `tensor` is stored against, if any of it is.
    pub(in crate::archive) fn referent_of(self, tensor: &ListedTensor) -> Result<Option<BaseReader>> {
        self.base_of(tensor, &mut Descent::default())
    }

    /// The files of the bases that the archive needs, as far as its [`probes`](Self::probes) tell.
    pub(in crate::archive) fn links(self) -> Result<Vec<usize>> {
        let mut links = Vec::new();
        for (tensor, _) in self.probes() {
            links.extend(self.referent_of(tensor)?.into_iter().flat_map(|reader| reader.chain.files));
        }
        Ok(links)
    }

    /// Whether that file of the bases has what the archive is stored against, even if another has it too.
    fn draws_on(self, file: usize) -> bool {
        self.probes().into_iter().any(|(tensor, wanted)| {
            let info = &tensor.header.info;
            let namesakes = self.bases.names.matches(&wanted.full_name(info), &info.shape);
            let in_file = namesakes.into_iter().flatten().copied().filter(|place| place.file == file);
            self.ranked(in_file, tensor, wanted).into_iter().any(|(prospect, place)| match prospect {
                Prospect::Right => true,
                Prospect::Passed | Prospect::Wrong => false,
                Prospect::Unread | Prospect::Far => {
                    matches!(self.try_place(place, tensor, prospect, false, &mut Descent::default()), Ok(Some(_)))
                }
            })
        })
    }

    /// One tensor for each base that the archive names.
    fn probes(self) -> Vec<(&'a ListedTensor, &'a BaseTensor)> {
        let in_base = |tensor: &'a ListedTensor| match tensor.referent() {
            Some(Referent::InBase(wanted)) => Some((tensor, wanted)),
            _ => None,
        };
        let mut probes: Vec<_> = self.catalog.tensors.iter().filter_map(in_base).collect();
        // A tensor that has not changed is in every file of a series, and so tells the least.
        probes.sort_by_key(|(tensor, _)| tensor.usage.is_none_or(|usage| usage.difference_len == 0));
        let mut named = HashSet::new();
        probes.retain(|&(_, wanted)| named.insert(&wanted.base));
        probes
    }

    /// Opens a tensor that has segments, for `dependent` to be stored against.
    pub(in crate::archive) fn earlier(self, tensor: &ListedTensor, dependent: &TensorHeader) -> Result<BaseReader> {
        self.in_stored_order(tensor, dependent, &mut Descent::default())
    }

    pub(in crate::archive) fn segments(self, tensor: &ListedTensor) -> Result<Segments<'static>> {
        Segments::listed(self.source, tensor, self.workspace)
    }

    fn base_name(self) -> Option<&'a str> {
        self.file.map(|file| self.bases.files[file].name.as_str())
    }

    fn fetcher_within(self, tensor: &ListedTensor, descent: &mut Descent) -> Result<Fetcher<'static>> {
        let decoder = Arc::new(SegmentDecoder::new(&tensor.header, self.base_name(), self.workspace)?);
        Ok(Fetcher { decoder, base: self.base_of(tensor, descent)?, segments: self.segments(tensor)? })
    }

    fn base_of(self, tensor: &ListedTensor, descent: &mut Descent) -> Result<Option<BaseReader>> {
        let Some(referent) = tensor.referent() else { return Ok(None) };
        ensure!(
            descent.depth < MAX_READ_DEPTH,
            Limit,
            "its chain of bases has more than {MAX_READ_DEPTH} links; rebase one of them to stand alone"
        );
        descent.depth += 1;
        let reader = match referent {
            &Referent::Earlier(offset) => self
                .catalog
                .referred_to(offset, tensor)
                .and_then(|earlier| self.in_stored_order(earlier, &tensor.header, descent)),
            Referent::InBase(wanted) => self.find(tensor, wanted, descent),
        };
        descent.depth -= 1;
        reader.map(Some)
    }

    /// Within an archive, elements pair off in the order in which they are stored, whatever the shapes.
    fn in_stored_order(
        self,
        tensor: &ListedTensor,
        dependent: &TensorHeader,
        descent: &mut Descent,
    ) -> Result<BaseReader> {
        let info = &tensor.header.info;
        ensure!(
            pairs_off(info, &dependent.info),
            Corrupt,
            "it is stored against {:?}, which does not fit it",
            info.name
        );
        let fetcher = self.fetcher_within(tensor, descent)?;
        let chain = fetcher.chain();
        if fetcher.grid() != &dependent.grid {
            return recut(Box::new(SegmentRanges::new(fetcher)), info, dependent, chain, self.workspace);
        }
        let cut = Cut::Alike(Box::new(fetcher));
        Ok(BaseReader::new(cut, info.coded().0, dependent.info.coded().0, chain, self.workspace))
    }

    /// Between archives, elements pair off by their indices.
    fn by_index(self, tensor: &ListedTensor, dependent: &TensorHeader, descent: &mut Descent) -> Result<BaseReader> {
        tensor.header.check_known()?;
        let info = &tensor.header.info;
        let stored = self.catalog.stored(tensor)?;
        let view = if let Storage::Same { view, .. } = &tensor.header.storage { view.as_ref() } else { None };
        if view.is_none() && in_same_order(info, &dependent.info) {
            return self.in_stored_order(stored, dependent, descent);
        }
        let fetcher = self.fetcher_within(stored, descent)?;
        let chain = fetcher.chain();
        let ranges: Box<dyn Ranges> = match view {
            Some(view) if !view.is_dense_along(&info.axes) => {
                let silent = Meter::silent();
                let storage = Box::new(ArchivedTensor::new(fetcher, self.workspace, &silent));
                let mut source = ViewSource::new(info, view, &stored.header.info, storage, self.workspace, &silent)?;
                Box::new(HeldRanges::read_from(&mut source, info, self.workspace)?)
            }
            _ => {
                let first_byte = view.map_or(0, |view| view.offset() * (info.bits as usize / 8));
                Box::new(ShiftedRanges { storage: Box::new(SegmentRanges::new(fetcher)), first_byte })
            }
        };
        rearranged(ranges, info, dependent, chain, self.workspace)
    }

    /// Looks among the bases for the tensor that `tensor` is stored against.
    fn find(self, tensor: &ListedTensor, wanted: &BaseTensor, descent: &mut Descent) -> Result<BaseReader> {
        let (bases, header) = (self.bases, &*tensor.header);
        let dependent = (self.file, tensor.offset);
        let known = lock(&bases.findings).referents.get(&dependent).copied();
        if let Some(place) = known {
            return bases.open_within(place, header, self.workspace, descent);
        }
        ensure!(descent.entered.insert(dependent), InvalidState, "its bases refer to each other");
        let name = wanted.full_name(&header.info);
        let groups = bases.names.matches(&name, &header.info.shape);
        // With one candidate there is nothing to choose, and each segment checks its own base.
        let is_sole = groups.iter().copied().flatten().all(|place| place == &groups[0][0]);
        let (mut tried, mut refusal) = (HashSet::new(), Refusal::default());
        for group in groups {
            let fresh = group.iter().copied().filter(|&place| tried.insert(place));
            for (prospect, place) in self.ranked(fresh, tensor, wanted) {
                let unchecked = is_sole || matches!(prospect, Prospect::Right | Prospect::Passed);
                match self.try_place(place, tensor, prospect, unchecked, descent) {
                    Ok(Some(reader)) => {
                        let mut findings = lock(&bases.findings);
                        findings.referents.entry(dependent).or_insert(place);
                        findings.favourites.insert((self.file, wanted.base.clone()), place.file);
                        return Ok(reader);
                    }
                    Ok(None) => refusal.met_other |= Some(place.file) != self.file,
                    Err(error) => refusal.note(prospect, error),
                }
            }
        }
        Err(refusal.into_error(self.base_name(), wanted, &name, tensor.usage))
    }

    /// The candidates that fit, in the order in which they are worth trying.
    fn ranked(
        self,
        places: impl Iterator<Item = Place>,
        tensor: &ListedTensor,
        wanted: &BaseTensor,
    ) -> Vec<(Prospect, Place)> {
        let favourite = lock(&self.bases.findings).favourites.get(&(self.file, wanted.base.clone())).copied();
        let fitting = places.filter(|&place| fits(self.bases.info(place), &tensor.header.info));
        let mut ranked: Vec<_> = fitting.map(|place| (self.bases.prospect(place, tensor), place)).collect();
        ranked.sort_by_key(|&(prospect, place)| {
            (Some(place.file) != favourite, !self.bases.files[place.file].is_called(&wanted.base), prospect)
        });
        ranked
    }

    /// Opens the tensor at `place`, unless it turns out to be another than the one that `tensor` needs.
    fn try_place(
        self,
        place: Place,
        tensor: &ListedTensor,
        prospect: Prospect,
        unchecked: bool,
        descent: &mut Descent,
    ) -> Result<Option<BaseReader>> {
        if prospect == Prospect::Wrong {
            return Ok(None);
        }
        // Without its key, as in an archive that was cut right after it, any candidate may be the one.
        if let Some(usage) = tensor.usage.filter(|_| !unchecked)
            && self.bases.key(place, &tensor.header, self.workspace, descent)? != usage.base_key
        {
            return Ok(None);
        }
        self.bases.open_within(place, &tensor.header, self.workspace, descent).map(Some)
    }
}

impl Bases {
    /// Opens the tensor at `place`, which [`fits`] `dependent`, for that to be stored against.
    pub(super) fn open(&self, place: Place, dependent: &TensorHeader, workspace: &Workspace) -> Result<BaseReader> {
        self.open_within(place, dependent, workspace, &mut Descent::default())
    }

    /// For each file, whether it is an archive whose chain leads through the tensors of `file`.
    pub(crate) fn dependents_of(&self, file: usize) -> Vec<bool> {
        let stocks = || (0..self.files.len()).map(|other| self.stock(other));
        let is_direct: Vec<bool> = stocks().map(|stock| stock.is_some_and(|stock| stock.draws_on(file))).collect();
        let is_indirect = |stock: Stock<'_>| stock.links().is_ok_and(|links| links.iter().any(|&link| is_direct[link]));
        stocks().zip(&is_direct).map(|(stock, &is_direct)| is_direct || stock.is_some_and(is_indirect)).collect()
    }

    /// One of the files, if it is an archive.
    pub(super) fn stock(&self, file: usize) -> Option<Stock<'_>> {
        let Content::Archive { source, catalog, workspace } = &self.files[file].content else { return None };
        Some(Stock { source, catalog, workspace, bases: self, file: Some(file) })
    }

    fn open_within(
        &self,
        place: Place,
        dependent: &TensorHeader,
        workspace: &Workspace,
        descent: &mut Descent,
    ) -> Result<BaseReader> {
        let mut reader = match &self.files[place.file].content {
            // The buffers are the reader's, so that each of a thousand bases does not keep some of its own.
            Content::Archive { source, catalog, workspace: own } => {
                let workspace = &Workspace { pieces: workspace.pieces.clone(), ..own.clone() };
                let stock = Stock { source, catalog, workspace, bases: self, file: Some(place.file) };
                stock.by_index(&catalog.tensors[place.tensor], dependent, descent)?
            }
            Content::Foreign(file) => {
                rearranged(file.ranges(place.tensor)?, self.info(place), dependent, Chain::default(), workspace)?
            }
        };
        reader.chain.files.push(place.file);
        Ok(reader)
    }

    fn prospect(&self, place: Place, dependent: &ListedTensor) -> Prospect {
        let Some(stock) = self.stock(place.file) else { return Prospect::Unread };
        let candidate = &stock.catalog.tensors[place.tensor];
        let (header, wanted) = (&candidate.header, &dependent.header);
        let comparable = header.info.dtype == wanted.info.dtype
            && header.grid == wanted.grid
            && in_same_order(&header.info, &wanted.info);
        match candidate.usage.zip(dependent.usage).filter(|_| comparable) {
            Some((own, wanted)) if own.key != wanted.base_key => Prospect::Wrong,
            Some((own, _)) if own.key == own.base_key => Prospect::Passed,
            Some(_) => Prospect::Right,
            None if stock.catalog.needs_base(candidate) => Prospect::Far,
            None => Prospect::Unread,
        }
    }

    /// Reads the tensor at `place` as `dependent` would, and gives its key.
    fn key(&self, place: Place, dependent: &TensorHeader, workspace: &Workspace, descent: &mut Descent) -> Result<u64> {
        let seen_as = (place, dependent.info.dtype, dependent.info.axes.clone(), dependent.grid.clone());
        if let Some(&key) = lock(&self.findings).keys.get(&seen_as) {
            return Ok(key);
        }
        let mut reader = self.open_within(place, dependent, workspace, descent)?;
        let (mut key, count) = (Key::default(), dependent.grid.len());
        workspace.runtime.pipeline(
            dependent.info.byte_len as u64,
            |hash: Result<u128>| hash.map(|hash| key.add(hash)),
            |queue| {
                (0..count).try_for_each(|index| {
                    let segment = reader.fetch(index)?;
                    queue.push(dependent.info.byte_len / count, move || Ok(hash128(&segment.elements()?)))
                })
            },
        )?;
        lock(&self.findings).keys.insert(seen_as, key.finish());
        Ok(key.finish())
    }
}
