//! Picks, among the bases that a writer was given, the tensor to store another against.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use super::bases::{Bases, Content, Place, Role};
use super::names::natural_order;
use super::pairing::{fits, in_same_order};
use super::sample::Sample;
use super::stock::Stock;
use crate::archive::fetch::BaseReader;
use crate::archive::header::TensorHeader;
use crate::archive::storage::{BaseTensor, Referent};
use crate::error::Result;
use crate::io::PIECE;
use crate::tensor::{Grid, TensorInfo, Workspace};

/// A base that has its elements in another order is held in memory whole, so a larger one is not used.
const MOST_REARRANGED_BYTES: usize = 64 * PIECE;
/// The most candidates that are sampled for one tensor.
const MOST_SAMPLED: usize = 256;
/// A file that this many others have beaten is no longer sampled.
const MOST_CONTENDERS: usize = 3;

/// The tensor of a base that suits best.
pub(in crate::archive) struct Candidate {
    place: Place,
    /// `None` if there was no other to weigh it against.
    distance: Option<u64>,
}

pub(in crate::archive) struct Chooser {
    bases: Arc<Bases>,
    /// For each file, its place in the order of preference, or `None` if it only serves to read others.
    ranks: Vec<Option<usize>>,
    /// The file that was chosen last. It stays until another is clearly better, so that an archive needs few bases.
    favourite: Option<usize>,
    beaten: HashSet<usize>,
    used: BTreeSet<usize>,
}

impl Chooser {
    /// Refuses a base that was given without the one that it needs.
    pub(in crate::archive) fn new(bases: Arc<Bases>) -> Result<Self> {
        let files = bases.files();
        let mut offered: Vec<bool> = files.iter().map(|file| file.role > Role::Link).collect();
        let mut links = HashSet::new();
        for (file, listed) in files.iter().enumerate().filter(|(_, file)| file.role > Role::Link) {
            match bases.stock(file).map_or(Ok(Vec::new()), Stock::links) {
                Ok(beneath) if listed.role == Role::Given => {
                    for link in beneath {
                        offered[link] = false;
                    }
                }
                Ok(beneath) => links.extend(beneath),
                Err(error) if listed.role == Role::Given => return Err(error),
                // A folder may hold archives of any family.
                Err(_) => offered[file] = false,
            }
        }
        // The end of a chain comes before its links, and the last of a series before the others.
        let mut order: Vec<usize> = (0..files.len()).filter(|&file| offered[file]).collect();
        order.sort_by_cached_key(|file| {
            let listed = &files[*file];
            std::cmp::Reverse((
                !links.contains(file),
                listed.role,
                natural_order(&listed.member),
                natural_order(&listed.file_name),
            ))
        });
        let mut ranks = vec![None; files.len()];
        for (rank, file) in order.into_iter().enumerate() {
            ranks[file] = Some(rank);
        }
        Ok(Self { bases, ranks, favourite: None, beaten: HashSet::new(), used: BTreeSet::new() })
    }

    pub(in crate::archive) fn bases(&self) -> &Arc<Bases> {
        &self.bases
    }

    pub(in crate::archive) fn choose(
        &mut self,
        header: &TensorHeader,
        sample: &Sample,
        workspace: &Workspace,
    ) -> Result<Option<Candidate>> {
        let places = self.contenders(&header.info);
        if places.len() < 2 {
            return Ok(places.first().map(|&place| Candidate { place, distance: None }));
        }
        let mut weighed = Vec::new();
        for place in places {
            if let Some(base) = self.unless_unreadable(place, self.sample(place, header, workspace))? {
                weighed.push((place, sample.distance(&base), sample.is_related_to(&base)));
            }
        }
        let Some(&(mut place, mut distance, _)) = weighed.first() else { return Ok(None) };
        for &(rival, rival_distance, is_related) in &weighed {
            if is_related && sample.prefers(rival_distance, distance) {
                place = rival;
                distance = rival_distance;
            }
        }
        self.favourite = Some(place.file);
        let mut distances: Vec<u64> = weighed.iter().map(|&(_, distance, _)| distance).collect();
        distances.sort_unstable();
        if let Some(&last_contender) = distances.get(MOST_CONTENDERS - 1) {
            let behind =
                weighed.iter().filter(|(other, distance, _)| *distance > last_contender && other.file != place.file);
            self.beaten.extend(behind.map(|(other, ..)| other.file));
        }
        Ok(Some(Candidate { place, distance: Some(distance) }))
    }

    pub(in crate::archive) fn distance(
        &self,
        candidate: &Candidate,
        header: &TensorHeader,
        sample: &Sample,
        workspace: &Workspace,
    ) -> Result<u64> {
        let measure = || {
            let base = self.unless_unreadable(candidate.place, self.sample(candidate.place, header, workspace))?;
            Ok(base.map_or(u64::MAX, |base| sample.distance(&base)))
        };
        candidate.distance.map_or_else(measure, Ok)
    }

    pub(in crate::archive) fn check_used(&self) -> Result<()> {
        self.used.iter().try_for_each(|&file| match &self.bases.files()[file].content {
            Content::Foreign(file) => file.check_unchanged(),
            // Its checksums would have shown a change.
            Content::Archive { .. } => Ok(()),
        })
    }

    pub(in crate::archive) fn open(
        &mut self,
        candidate: &Candidate,
        header: &TensorHeader,
        workspace: &Workspace,
    ) -> Result<Option<(Referent, BaseReader)>> {
        let name = self.bases.info(candidate.place).full_name();
        let wanted = BaseTensor {
            base: self.bases.files()[candidate.place.file].name.clone(),
            name: (name != header.info.full_name()).then_some(name),
        };
        let opened = self.bases.open(candidate.place, header, workspace);
        let Some(reader) = self.unless_unreadable(candidate.place, opened)? else { return Ok(None) };
        self.used.extend(&reader.chain.files);
        Ok(Some((Referent::InBase(wanted), reader)))
    }

    /// A base that was named must be readable. One that only lies in a folder is passed over if it is not.
    fn unless_unreadable<T>(&self, place: Place, outcome: Result<T>) -> Result<Option<T>> {
        if self.bases.files()[place.file].role == Role::Given { outcome.map(Some) } else { Ok(outcome.ok()) }
    }

    /// The closest matches by name that could be used, in the order of preference.
    fn contenders(&self, info: &TensorInfo) -> Vec<Place> {
        let usable = |place: &Place| {
            let base = self.bases.info(*place);
            let in_one_run =
                || in_same_order(base, info) && base.layout().is_ok_and(|dense| dense.strides() == base.strides);
            self.ranks[place.file].is_some()
                && fits(base, info)
                && (base.byte_len <= MOST_REARRANGED_BYTES || in_one_run())
        };
        let groups = self.bases.names.matches(&info.full_name(), &info.shape);
        let mut usable = groups.into_iter().map(|group| group.iter().copied().filter(usable).collect::<Vec<_>>());
        let mut places = usable.find(|places| !places.is_empty()).unwrap_or_default();
        if places.iter().any(|place| !self.beaten.contains(&place.file)) {
            places.retain(|place| !self.beaten.contains(&place.file));
        }
        places.sort_by_key(|place| (Some(place.file) != self.favourite, self.ranks[place.file]));
        places.truncate(MOST_SAMPLED);
        places
    }

    fn sample(&self, place: Place, header: &TensorHeader, workspace: &Workspace) -> Result<Sample> {
        let (dtype, shape) = header.info.coded();
        let in_runs = TensorHeader { grid: Grid::runs(shape, dtype.width()?)?, ..header.clone() };
        Sample::of(dtype, &self.bases.open(place, &in_runs, workspace)?.fetch(0)?.elements()?)
    }
}
