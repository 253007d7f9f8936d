//! Finds what is sound in an archive that is unfinished, cut or damaged.

use super::catalog::{Catalog, ListedTensor};
use super::index::read_index;
use super::record::{FIRST_RECORD, HEADER_LEN, MARKER, RecordHeader, check_file_header, kind};
use super::segments::Segments;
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
    let Ok((mut catalog, _)) = read_index(source, workspace) else {
        let survey = survey(source, workspace)?;
        damage.extend(survey.damage);
        return Ok((survey.catalog, damage));
    };
    let check = |tensor: &ListedTensor| {
        let mut segments = Segments::listed(source, tensor, workspace)?;
        (0..tensor.segments.len()).try_for_each(|index| segments.get(index)?.checked().map(drop))
    };
    for tensor in std::mem::take(&mut catalog.tensors) {
        let info = &tensor.header.info;
        match check(&tensor) {
            Ok(()) => catalog.tensors.push(tensor),
            Err(error) => {
                damage.push(Damage { tensor: Some(info.full_name()), error: info.blame(only_damage(error)?) })
            }
        }
    }
    Ok((catalog, damage))
}

/// What a walk that steps over damage has found.
pub(super) struct Survey {
    pub catalog: Catalog,
    pub damage: Vec<Damage>,
    /// The catalog at the first damage. A power cut can leave later records behind a hole.
    pub sound: Catalog,
    /// Where the first damage or the index begins. `None` if that is inside a source file.
    pub sound_len: Option<u64>,
    /// Whether something that had been made durable lies beyond that.
    pub flushed_later: bool,
}

pub(super) fn survey(source: &Source, workspace: &Workspace) -> Result<Survey> {
    let mut walker = Walker::new(source, FIRST_RECORD, workspace)?;
    let (mut damage, mut sound_len, mut flushed_later) = (Vec::new(), None, false);
    let mut sound = None;
    loop {
        let start = walker.position();
        if damage.is_empty() && walker.index_start().is_none() {
            sound_len = (!walker.is_in_file()).then_some(start);
        }
        let (tensor, error) = match walker.next() {
            Ok(None) => break,
            Ok(Some(Event::Tensor(tensor))) => (Some(tensor.info.full_name()), walker.skip_segments().err()),
            Ok(Some(_)) => (None, None),
            Err(error) => (None, Some(error)),
        };
        flushed_later |= !damage.is_empty() && marks_durable(source, start)?;
        let Some(error) = error else { continue };
        // A sound header tells where its record ends. Searching inside would read the same bytes again and again.
        let end = RecordHeader::read(&mut source.cursor(start)?).map_or(start + 1, RecordHeader::end);
        let next = find_record(source, end)?;
        walker.resume(next.unwrap_or(start), tensor.is_some())?;
        sound.get_or_insert_with(|| walker.catalog().clone());
        damage.push(Damage { tensor, error: only_damage(error)? });
        if next.is_none() {
            break;
        }
    }
    let sound = sound.unwrap_or_else(|| walker.catalog().clone());
    Ok(Survey { catalog: walker.into_catalog(), sound, damage, sound_len, flushed_later })
}

/// Passes damage, and fails on what another try or another build might read.
fn only_damage(error: Error) -> Result<Error> {
    if error.kind() == ErrorKind::Corrupt { Ok(error) } else { Err(error) }
}

fn marks_durable(source: &Source, offset: u64) -> Result<bool> {
    Ok(RecordHeader::read(&mut source.cursor(offset)?)
        .is_ok_and(|header| matches!(header.kind, kind::FLUSH | kind::END)))
}

/// The first record from `offset` on that is not a segment, which is of no use without its tensor.
fn find_record(source: &Source, mut offset: u64) -> Result<Option<u64>> {
    let mut block = vec![0; BLOCK];
    loop {
        let len = source.cursor(offset)?.fill_some(&mut block)?;
        let parse =
            |at: usize| block[at..len].first_chunk().and_then(|bytes| RecordHeader::parse(offset + at as u64, bytes));
        offset = match (0..len).filter(|&at| block[at] == MARKER).find_map(parse) {
            Some(header) if header.kind == kind::SEGMENT => header.end(),
            Some(header) => return Ok(Some(header.offset)),
            None if len < BLOCK => return Ok(None),
            None => offset + (BLOCK - HEADER_LEN + 1) as u64,
        };
    }
}
