//! Fetches a segment together with all that it is stored against. The calling thread reads, and any thread decodes.

use std::sync::Arc;

use super::decode::SegmentDecoder;
use super::record::Record;
use super::segments::Segments;
use crate::array::{Layout, Order, copy};
use crate::codec::delta::convert_base;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::io::{Announcement, PIECE, Piece};
use crate::limits::MAX_CHAIN_DEPTH;
use crate::tensor::{Grid, Ranges, Workspace};

/// The most bytes that wait for one job. A chain that has more is decoded while it is fetched.
const MOST_HELD: usize = (MAX_CHAIN_DEPTH + 1) * PIECE;

/// All that it takes to get one segment's elements.
pub(super) enum Fetched {
    Elements(Piece),
    Segment { decoder: Arc<SegmentDecoder>, index: usize, record: Record, base: Option<Box<Self>> },
    Converted { conversion: Arc<Conversion>, source: Box<Self> },
}

/// Brings a base to the float type of what is stored against it.
pub(super) struct Conversion {
    from: DType,
    to: DType,
    workspace: Workspace,
}

impl Fetched {
    pub(super) fn elements(self) -> Result<Piece> {
        match self {
            Self::Elements(piece) => Ok(piece),
            Self::Segment { decoder, index, record, base } => {
                let base = base.map(|base| base.elements()).transpose()?;
                let mut decoded = decoder.room_for(index)?;
                decoder.decode_record(index, &record, base.as_deref(), decoded.bytes_mut()?)?;
                Ok(decoded)
            }
            Self::Converted { conversion, source } => conversion.apply(&source.elements()?),
        }
    }

    /// [`elements`](Self::elements), into a place of exactly their size.
    pub(super) fn fill(self, dst: &mut [u8]) -> Result<()> {
        let Self::Segment { decoder, index, record, base } = self else {
            dst.copy_from_slice(&self.elements()?);
            return Ok(());
        };
        let base = base.map(|base| base.elements()).transpose()?;
        decoder.decode_record(index, &record, base.as_deref(), dst)
    }

    fn held_len(&self) -> usize {
        match self {
            Self::Elements(piece) => piece.len(),
            Self::Segment { record, base, .. } => record.len() + base.as_ref().map_or(0, |base| base.held_len()),
            Self::Converted { source, .. } => source.held_len(),
        }
    }
}

impl Conversion {
    fn apply(&self, elements: &[u8]) -> Result<Piece> {
        let Workspace { runtime, pieces, .. } = &self.workspace;
        let len = elements.len() / self.from.width()? * self.to.width()?;
        let mut converted = pieces.take(runtime.admit(len as u64)?)?;
        convert_base(&runtime.serial(), self.from, elements, self.to, converted.bytes_mut()?)?;
        Ok(converted)
    }
}

/// The segments of a tensor that has some.
pub(super) struct Fetcher<'a> {
    pub decoder: Arc<SegmentDecoder>,
    pub segments: Segments<'a>,
    pub base: Option<BaseReader>,
}

impl Fetcher<'_> {
    pub(super) fn grid(&self) -> &Grid {
        &self.decoder.header.grid
    }

    pub(super) fn fetch(&mut self, index: usize) -> Result<Fetched> {
        let record = self.segments.get(index).map_err(|error| self.decoder.place(error))?;
        let mut base = None;
        if self.decoder.is_delta(&record).map_err(|error| self.decoder.place(error))? {
            let unannounced = || error!(Corrupt, "segment {index} is a delta, but the archive says that none is");
            base = Some(Box::new(self.base.as_mut().ok_or_else(unannounced)?.fetch(index)?));
        }
        Ok(Fetched::Segment { decoder: Arc::clone(&self.decoder), index, record, base })
    }

    /// Tells the sources of the whole chain which segments are about to be fetched.
    pub(super) fn announce(&self, indices: impl Iterator<Item = usize> + Clone) -> Vec<Announcement> {
        let mut announced = match &self.base {
            Some(BaseReader { cut: Cut::Alike(base), .. }) => base.announce(indices.clone()),
            _ => Vec::new(),
        };
        announced.extend(self.segments.announce(indices));
        announced
    }

    /// What a read of this tensor passes through.
    pub(super) fn chain(&self) -> Chain {
        self.base
            .as_ref()
            .map_or_else(Chain::default, |base| Chain { depth: base.chain.depth + 1, ..base.chain.clone() })
    }
}

/// What lies beneath a tensor.
#[derive(Clone, Default)]
pub(super) struct Chain {
    /// The differences that are applied one after another. 0 for a tensor that is stored by itself.
    pub depth: usize,
    /// The files of bases that are read, by their numbers.
    pub files: Vec<usize>,
}

/// Reads a tensor in the segments, and as the type, of another that is stored against it.
pub(super) struct BaseReader {
    cut: Cut,
    conversion: Option<Arc<Conversion>>,
    pub chain: Chain,
}

/// Where the elements of each segment come from.
pub(super) enum Cut {
    /// From a segment of the same elements.
    Alike(Box<Fetcher<'static>>),
    Anew(Box<Recut>),
}

impl BaseReader {
    pub(super) fn new(cut: Cut, from: DType, to: DType, chain: Chain, workspace: &Workspace) -> Self {
        let conversion = (from != to).then(|| Arc::new(Conversion { from, to, workspace: workspace.clone() }));
        Self { cut, conversion, chain }
    }

    pub(super) fn fetch(&mut self, index: usize) -> Result<Fetched> {
        let mut fetched = match &mut self.cut {
            Cut::Alike(fetcher) => fetcher.fetch(index)?,
            Cut::Anew(recut) => Fetched::Elements(recut.segment(index)?),
        };
        if fetched.held_len() > MOST_HELD {
            fetched = Fetched::Elements(fetched.elements()?);
        }
        Ok(match &self.conversion {
            Some(conversion) => Fetched::Converted { conversion: Arc::clone(conversion), source: Box::new(fetched) },
            None => fetched,
        })
    }
}

/// Cuts a run of elements into the segments of a grid.
pub(super) struct Recut {
    ranges: Box<dyn Ranges>,
    grid: Grid,
    width: usize,
    workspace: Workspace,
    /// The band that the last tile lay in, by its first segment.
    band: Option<(usize, Piece)>,
}

impl Recut {
    pub(super) fn new(ranges: Box<dyn Ranges>, grid: &Grid, width: usize, workspace: &Workspace) -> Self {
        Self { ranges, grid: grid.clone(), width, workspace: workspace.clone(), band: None }
    }

    fn segment(&mut self, index: usize) -> Result<Piece> {
        if self.grid.band_len() == 1 {
            return self.read_band(index);
        }
        let first = index - index % self.grid.band_len();
        let band = match self.band.take() {
            Some((held, band)) if held == first => band,
            _ => self.read_band(first)?,
        };
        let from = self.grid.place_in_band(index)?;
        let mut tile = self.workspace.pieces.take(from.len() * self.width)?;
        let to = Layout::dense(from.shape(), Order::C)?;
        copy::copy(self.workspace.runtime.level(), self.width, &from, &band, &to, tile.bytes_mut()?);
        self.band = Some((first, band));
        Ok(tile)
    }

    fn read_band(&mut self, first: usize) -> Result<Piece> {
        let len = self.workspace.runtime.admit((self.grid.band(first).count() * self.width) as u64)?;
        let mut band = self.workspace.pieces.take(len)?;
        self.ranges.read(self.grid.first_element(first) * self.width, band.bytes_mut()?)?;
        Ok(band)
    }
}
