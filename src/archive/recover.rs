//! Finds what is sound in an archive that is unfinished, cut or damaged.

use super::catalog::{Catalog, ListedTensor};
use super::index::read_index;
use super::record::{FIRST_RECORD, HEADER_LEN, MARKER, RecordHeader, check_file_header, kind};
use super::segments::Segments;
use super::storage::Usage;
use super::walk::{Event, Walker};
use crate::error::{Error, ErrorKind, Result};
use crate::io::Source;
use crate::tensor::{Damage, Workspace};

/// The bytes that are searched for a record at a time.
const BLOCK: usize = 64 << 10;

/// Returns the catalog, whose tensors are all sound, and what is lost.
pub(super) fn recover(source: &Source, workspace: &Workspace) -> Result<(Catalog, Vec<Damage>)> {
    let mut damage = Vec::new();
    if let Err(error) = check_file_header(source) {
        damage.push(Damage { tensor: None, error: only_damage(error)? });
    }
    let mut catalog = match read_index(source, workspace) {
        Ok((catalog, _)) => catalog,
        Err(error) => {
            only_damage(error)?;
            let mut catalog = survey(source, workspace, &mut damage)?;
            keep_sound(&mut catalog, &mut damage, |_| Ok(()))?;
            return Ok((catalog, damage));
        }
    };
    keep_sound(&mut catalog, &mut damage, |tensor| {
        let mut segments = Segments::listed(source, tensor, workspace)?;
        (0..tensor.segments.len()).try_for_each(|index| segments.get(index)?.checked().map(drop))
    })?;
    Ok((catalog, damage))
}

/// Drops the tensors that fail `check`, and those that refer to one that is lost.
fn keep_sound(
    catalog: &mut Catalog,
    damage: &mut Vec<Damage>,
    check: impl Fn(&ListedTensor) -> Result<()>,
) -> Result<()> {
    for tensor in std::mem::take(&mut catalog.tensors) {
        let (info, storage) = (&tensor.header.info, &tensor.header.storage);
        let needed = storage.earlier().filter(|_| tensor.usage.is_none_or(Usage::needs_referent));
        let referent = needed.map_or(Ok(()), |earlier| catalog.referred_to(earlier, &tensor).map(drop));
        match referent.and_then(|()| check(&tensor)) {
            Ok(()) => catalog.tensors.push(tensor),
            Err(error) => {
                damage.push(Damage { tensor: Some(info.full_name()), error: info.blame(only_damage(error)?) })
            }
        }
    }
    Ok(())
}

/// Walks the archive, stepping over damage, and returns what it has found.
fn survey(source: &Source, workspace: &Workspace, damage: &mut Vec<Damage>) -> Result<Catalog> {
    let mut walker = Walker::new(source, FIRST_RECORD, workspace)?;
    loop {
        let start = walker.position();
        let (tensor, error) = match walker.next() {
            Ok(None) => break,
            Ok(Some(Event::Tensor(tensor))) => (Some(tensor.info.full_name()), walker.skip_segments().err()),
            Ok(Some(_)) => (None, None),
            Err(error) => (None, Some(error)),
        };
        let Some(error) = error else { continue };
        let error = only_damage(error)?;
        // A sound header tells where its record ends. Searching inside would read the same bytes again and again.
        let end = header_at(source, start)?.map_or(start + 1, RecordHeader::end);
        let next = find_record(source, end)?;
        walker.resume(next.unwrap_or(start), tensor.is_some())?;
        damage.push(Damage { tensor, error });
        if next.is_none() {
            break;
        }
    }
    Ok(walker.into_catalog())
}

/// Passes damage, and fails on what another try, a higher limit or another build might read.
pub(super) fn only_damage(error: Error) -> Result<Error> {
    if error.kind() == ErrorKind::Corrupt { Ok(error) } else { Err(error) }
}

/// The header at `offset`, if a sound one is there.
pub(super) fn header_at(source: &Source, offset: u64) -> Result<Option<RecordHeader>> {
    RecordHeader::read(&mut source.cursor(offset)?).map(Some).or_else(|error| only_damage(error).map(|_| None))
}

/// The first record from `offset` on that is not a segment, which is of no use without its tensor.
fn find_record(source: &Source, mut offset: u64) -> Result<Option<u64>> {
    loop {
        match find_header(source, offset)? {
            Some(header) if header.kind == kind::SEGMENT => offset = header.end(),
            found => return Ok(found.map(|header| header.offset)),
        }
    }
}

/// The first sound header from `offset` on.
pub(super) fn find_header(source: &Source, mut offset: u64) -> Result<Option<RecordHeader>> {
    let mut block = vec![0; BLOCK];
    loop {
        let len = source.cursor(offset)?.fill_some(&mut block)?;
        let parse =
            |at: usize| block[at..len].first_chunk().and_then(|bytes| RecordHeader::parse(offset + at as u64, bytes));
        let found = (0..len).filter(|&at| block[at] == MARKER).find_map(parse);
        if found.is_some() || len < BLOCK {
            return Ok(found);
        }
        offset += (BLOCK - HEADER_LEN + 1) as u64;
    }
}
