//! Copies an archive record by record, and stores anew only what depends on a base.

use std::collections::HashMap;
use std::sync::Arc;

use super::assemble::SegmentRanges;
use super::base::{HEAD_COUNT, Sample, Stock};
use super::catalog::{Catalog, ListedTensor};
use super::encode::SegmentEncoder;
use super::header::{Form, TensorHeader, is_exact};
use super::pack::Packer;
use super::reader::Archive;
use super::record::{FIRST_RECORD, RecordHeader, kind};
use super::recorder::{Ready, Start};
use super::sink::ArchiveSink;
use super::storage::{Referent, Storage};
use super::walk::{Event, Walker};
use crate::array::CodecKind;
use crate::error::{Result, error};
use crate::io::Checksummed;
use crate::tensor::{Coding, Meter, Ranges, Written};

impl ArchiveSink {
    /// Fills an empty archive with all that `input` has, which lists `catalog`. Every tensor keeps the values that it
    /// decodes to, and needs no base but this archive's own.
    pub(crate) fn pack_rebased(&mut self, input: &Archive, catalog: &Catalog, meter: &Meter) -> Result<Vec<Written>> {
        input.check_bases()?;
        let stock = input.stock(catalog);
        let refers_back = catalog.tensors.iter().any(|tensor| tensor.header.storage.earlier().is_some());
        if refers_back || has_repeats(stock)? {
            self.announce_references();
        }
        self.pack_files(stock.workspace, u64::MAX, meter, |packer| {
            let walker = Walker::new(stock.source, FIRST_RECORD, stock.workspace)?;
            Rebaser { packer, stock, walker, bytes_at: HashMap::new() }.run()
        })
    }
}

/// Whether the archive has a REPEAT record. Only the records' headers are read.
fn has_repeats(stock: Stock<'_>) -> Result<bool> {
    let mut cursor = stock.source.cursor(FIRST_RECORD)?;
    loop {
        let header = RecordHeader::read(&mut cursor)?;
        if matches!(header.kind, kind::REPEAT | kind::INDEX) {
            return Ok(header.kind == kind::REPEAT);
        }
        cursor.move_to(header.end())?;
    }
}

struct Rebaser<'a, 'packer, 'queue, 'env> {
    packer: &'a mut Packer<'packer, 'queue, 'env>,
    stock: Stock<'env>,
    walker: Walker,
    /// The position in the output of each BYTES record of the input, by its offset there.
    bytes_at: HashMap<u64, usize>,
}

impl Rebaser<'_, '_, '_, '_> {
    fn run(&mut self) -> Result<()> {
        let catalog = self.stock.catalog;
        let (mut members, mut tensors) = (catalog.members.iter(), catalog.tensors.iter());
        let mismatch = || error!(Corrupt, "the archive's index does not match the records");
        loop {
            self.walker.skip_segments()?;
            let offset = self.walker.position();
            match self.walker.next()? {
                None => return Ok(()),
                Some(Event::Member(member)) => {
                    self.packer.member(member)?;
                    self.packer.metadata(&members.next().ok_or_else(mismatch)?.metadata)?;
                }
                Some(Event::Entry(entry)) => self.packer.entry(entry)?,
                Some(Event::Bytes(body)) => {
                    self.bytes_at.insert(offset, self.packer.position().bytes);
                    self.packer.copied_bytes(Checksummed::new(body))?;
                }
                Some(Event::Repeat(repeat)) => {
                    let missing = || error!(Corrupt, "the record at byte {offset} repeats no earlier one");
                    self.packer.same_bytes(*self.bytes_at.get(&repeat.offset).ok_or_else(missing)?)?;
                }
                Some(Event::Tensor(header)) => {
                    let tensor = tensors.next().filter(|listed| listed.header == header).ok_or_else(mismatch)?;
                    self.tensor(tensor)?;
                    self.packer.passed(header.info.byte_len)?;
                }
                Some(Event::Close) => self.packer.close()?,
                Some(Event::Other) => {}
            }
        }
    }

    /// Tensors keep their numbers.
    fn tensor(&mut self, tensor: &ListedTensor) -> Result<()> {
        let (header, catalog) = (&*tensor.header, self.stock.catalog);
        let blame = |error| header.info.blame(error);
        header.check_known().map_err(blame)?;
        let number_of = |offset| {
            catalog.referred_to(offset, tensor).map_err(blame)?;
            catalog.number_at(offset).ok_or_else(|| error!(Internal, "a tensor has no number"))
        };
        let own = TensorHeader { storage: Storage::Own, ..header.clone() };
        match (&header.storage, tensor.referent()) {
            (Storage::Same { earlier, view }, _) => {
                catalog.stored(tensor).map_err(blame)?;
                self.packer.tensor(own, Start::Same { earlier: number_of(*earlier)?, view: view.clone() })
            }
            (_, Some(&Referent::Earlier(offset))) => {
                self.copy(own, Start::CopiedDifference { earlier: number_of(offset)? })?;
                tensor.usage.map_or(Ok(()), |usage| self.packer.put(Ready::Usage(usage)))
            }
            (_, Some(Referent::InBase(_))) => self.recode(tensor),
            _ if is_exact(&header.info) && header.form != Form::Payload && self.packer.considers(&header.info) => {
                self.recode(tensor)
            }
            _ => self.copy(own, Start::Own),
        }
    }

    fn copy(&mut self, header: TensorHeader, start: Start) -> Result<()> {
        let info = header.info.clone();
        self.packer.tensor(header, start)?;
        while self.walker.segments_left() > 0 {
            let payload = self.walker.segment().and_then(|segment| segment.into_checksummed());
            self.packer.copied_segment(payload.map_err(|error| info.blame(error))?)?;
        }
        Ok(())
    }

    /// Stores the decoded elements exactly: a lossy codec would round them once more.
    fn recode(&mut self, tensor: &ListedTensor) -> Result<()> {
        let (header, stock) = (&tensor.header, self.stock);
        let blame = |error| header.info.blame(error);
        let coding = Coding { codec: None, tile: None, measure: false };
        let mut encoder = SegmentEncoder::new(&header.info, header.form, coding, stock.workspace).map_err(blame)?;
        encoder.header.grid = header.grid.clone();
        if let Some(codec) = encoder.header.info.codec.as_mut().filter(|_| header.info.is_lossy()) {
            // They are still not the values that were first written.
            codec.kind = CodecKind::Lossy;
        }
        let encoder = Arc::new(encoder);
        let sample = || {
            let mut head = vec![0; header.info.byte_len.min(HEAD_COUNT * encoder.width)];
            SegmentRanges::new(stock.fetcher(tensor)?).read(0, &mut head)?;
            Sample::of(header.info.coded().0, &head)
        };
        let mut base = self.packer.begin(&encoder, || sample().map_err(blame))?;
        let mut fetcher = stock.fetcher(tensor).map_err(blame)?;
        (0..header.grid.len()).try_for_each(|index| {
            self.packer.recoded_segment(&encoder, index, fetcher.fetch(index).map_err(blame)?, &mut base)
        })
    }
}
