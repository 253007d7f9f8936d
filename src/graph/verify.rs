//! Checking a FlatBuffer before it is read: its generation, its bounds, and how far it expands.

use std::borrow::Cow;

use flatbuffers::{Follow, InvalidFlatbuffer, Verifiable, Verifier, VerifierOptions};

use super::Schema;
use crate::error::{Error, Result, ensure, error};
use crate::limits::{GRAPH_ALLOWANCE_BYTES, MAX_GRAPH_BYTES, MAX_GRAPH_EXPANSION};
use crate::memory::vec_with_room;

/// What the walk must know of a table, beyond what the generated code checks.
pub(super) struct Table {
    name: &'static str,
    /// The number of slots that ndpress reads.
    slots: u16,
    parts: &'static [(u16, Part)],
}

enum Part {
    One(&'static Table),
    Many(&'static Table),
    /// A vector of 8-byte elements.
    Wide,
    /// A vector that is not kept, which loses nothing while it is empty.
    Skipped(&'static str),
}

use Part::{Many, One, Skipped, Wide};

const PAIR: Table = Table { name: "IntPair", slots: 2, parts: &[] };
const CONFIGURATION: Table = Table { name: "FlatConfiguration", slots: 8, parts: &[] };
pub(super) const ARRAY: Table = Table { name: "FlatArray", slots: 4, parts: &[(0, Wide)] };
pub(super) const PROPERTY: Table =
    Table { name: "FlatProperties", slots: 8, parts: &[(2, Wide), (3, Wide), (4, Many(&ARRAY))] };
const VARIABLE: Table =
    Table { name: "FlatVariable", slots: 10, parts: &[(0, One(&PAIR)), (3, Wide), (4, One(&ARRAY))] };
pub(super) const NODE: Table = Table {
    name: "FlatNode",
    slots: 24,
    parts: &[(4, Many(&PROPERTY)), (6, Many(&PAIR)), (8, Wide), (9, Wide), (18, One(&ARRAY))],
};
const UPDATER_STATE: Table = Table { name: "UpdaterState", slots: 3, parts: &[(2, Many(&ARRAY))] };
pub(super) const GRAPH: Table = Table {
    name: "FlatGraph",
    slots: 10,
    parts: &[
        (1, Many(&VARIABLE)),
        (2, Many(&NODE)),
        (3, Many(&PAIR)),
        (4, One(&CONFIGURATION)),
        (8, Many(&UPDATER_STATE)),
        (9, Skipped("the graph's sequence items")),
    ],
};
const VARIABLE_2018: Table = Table { name: "FlatVariable", slots: 5, parts: &[(2, Wide), (3, One(&ARRAY))] };
const NODE_2018: Table = Table { name: "FlatNode", slots: 18, parts: &[(4, Many(&PROPERTY)), (9, Wide), (10, Wide)] };
pub(super) const GRAPH_2018: Table =
    Table { name: "FlatGraph", slots: 5, parts: &[(1, Many(&VARIABLE_2018)), (2, Many(&NODE_2018))] };

/// The most bytes that may be visited in, or loaded from, a buffer of `len` bytes.
pub(super) fn allowance(len: usize) -> usize {
    len.saturating_mul(MAX_GRAPH_EXPANSION).saturating_add(GRAPH_ALLOWANCE_BYTES)
}

pub(super) fn expands_too_far() -> Error {
    error!(Limit, "the graph refers to its own parts so often that it expands over {MAX_GRAPH_EXPANSION} times")
}

fn options(bytes: &[u8]) -> VerifierOptions {
    VerifierOptions { max_tables: usize::MAX, max_apparent_size: allowance(bytes.len()), ..VerifierOptions::default() }
}

fn slot_offset(slot: u16) -> u16 {
    4 + 2 * slot
}

/// Tells the generation of a graph. It fails unless the bytes start like one.
pub(super) fn schema_of(bytes: &[u8]) -> Result<Schema> {
    let container = "ND4J's SDNB and SDZ containers are not supported; save the graph with SameDiff.asFlatFile";
    ensure!(!bytes.starts_with(b"SDNB") && !bytes.starts_with(b"PK\x03\x04"), Unsupported, "{container}");
    let options = options(bytes);
    let mut verifier = Verifier::new(&options, bytes);
    let mut tell = || {
        let root = target(&mut verifier, 0)?;
        let [variables, nodes, placeholders] = fields(&mut verifier, root, [1, 2, 5])?;
        if placeholders.is_some() {
            return Ok(Some(Schema::Current));
        }
        for entry in variables.map(|field| entries(&mut verifier, field)).transpose()?.into_iter().flatten() {
            let variable = target(&mut verifier, entry)?;
            if fields(&mut verifier, variable, [5, 6])? != [None; 2] {
                return Ok(Some(Schema::Current));
            }
        }
        Ok(variables.or(nodes).map(|_| Schema::Of2018))
    };
    tell().map_err(invalid)?.ok_or_else(|| error!(Corrupt, "not a SameDiff graph: it has neither variables nor nodes"))
}

/// A buffer that has been walked, and is ready for the generated verifier.
pub(super) struct Surveyed<'a> {
    bytes: Cow<'a, [u8]>,
    /// The first thing in it that ndpress does not read.
    pub unknown: Option<String>,
}

impl<'a> Surveyed<'a> {
    pub(super) fn new(bytes: &'a [u8], root: &Table) -> Result<Self> {
        let len = bytes.len();
        ensure!(
            len <= MAX_GRAPH_BYTES,
            Limit,
            "there are {len} bytes, but a FlatBuffer holds at most {MAX_GRAPH_BYTES}"
        );
        let options = options(bytes);
        let mut walk = Walk { bytes, verifier: Verifier::new(&options, bytes), unknown: None, misaligned: Vec::new() };
        walk.table(0, root).map_err(invalid)?;
        if walk.misaligned.is_empty() {
            return Ok(Self { bytes: bytes.into(), unknown: walk.unknown });
        }
        // The C++ builder does not align an empty vector, and the Rust verifier insists. A copy gets one that is aligned.
        let empty = len.next_multiple_of(8) + 4;
        let mut mended = vec_with_room(empty + 4)?;
        mended.extend_from_slice(bytes);
        mended.resize(empty + 4, 0);
        for field in walk.misaligned {
            mended[field..field + 4].copy_from_slice(&((empty - field) as u32).to_le_bytes());
        }
        Ok(Self { bytes: mended.into(), unknown: walk.unknown })
    }

    /// Verifies the whole buffer.
    pub(super) fn root<'s, T: Follow<'s> + Verifiable + 's>(&'s self) -> Result<T::Inner> {
        flatbuffers::root_with_opts::<T>(&options(&self.bytes), &self.bytes).map_err(invalid)
    }

    /// Where a part of the buffer starts.
    pub(super) fn offset_of(&self, part: &[u8]) -> usize {
        if part.is_empty() { 0 } else { part.as_ptr().addr() - self.bytes.as_ptr().addr() }
    }
}

type Checked<T> = Result<T, InvalidFlatbuffer>;

struct Walk<'a> {
    bytes: &'a [u8],
    verifier: Verifier<'a, 'a>,
    unknown: Option<String>,
    /// The fields that refer to an empty vector at the wrong alignment.
    misaligned: Vec<usize>,
}

impl Walk<'_> {
    /// Walks the table that the offset at `field` refers to.
    fn table(&mut self, field: usize, kind: &Table) -> Checked<()> {
        let position = target(&mut self.verifier, field)?;
        for (slot, part) in kind.parts {
            let [Some(field)] = fields(&mut self.verifier, position, [*slot])? else { continue };
            match part {
                One(kind) => self.table(field, kind)?,
                Many(kind) => entries(&mut self.verifier, field)?.try_for_each(|entry| self.table(entry, kind))?,
                Wide | Skipped(_) => {
                    let vector = target(&mut self.verifier, field)?;
                    match (part, self.verifier.get_uoffset(vector)?) {
                        (Wide, 0) if vector % 8 == 0 => self.misaligned.push(field),
                        (Skipped(what), 1..) => self.unknown = self.unknown.take().or(Some((*what).to_owned())),
                        _ => {}
                    }
                }
            }
        }
        // The visit checks the offset to the vtable, and the vtable's length.
        self.verifier.visit_table(position)?.finish();
        let vtable = position.wrapping_add_signed(-(self.verifier.get_uoffset(position)? as i32 as isize));
        let vtable = &self.bytes[vtable..][..u16::from_le_bytes([self.bytes[vtable], self.bytes[vtable + 1]]).into()];
        let used = vtable.as_chunks::<2>().0.iter().skip(2).rposition(|&offset| offset != [0; 2]);
        if let Some(slot) = used.filter(|&slot| slot >= kind.slots.into() && self.unknown.is_none()) {
            self.unknown = Some(format!("the unknown slot {slot} of a {}", kind.name));
        }
        Ok(())
    }
}

/// Follows the offset at `field`.
fn target(verifier: &mut Verifier, field: usize) -> Checked<usize> {
    Ok(field.saturating_add(verifier.get_uoffset(field)? as usize))
}

/// The positions of those slots that the table at `position` has.
fn fields<const N: usize>(verifier: &mut Verifier, position: usize, slots: [u16; N]) -> Checked<[Option<usize>; N]> {
    let (mut table, mut found) = (verifier.visit_table(position)?, [None; N]);
    for (field, slot) in found.iter_mut().zip(slots) {
        *field = table.deref(slot_offset(slot))?;
    }
    table.finish();
    Ok(found)
}

/// The positions of the offsets in the vector that `field` refers to.
fn entries(verifier: &mut Verifier, field: usize) -> Checked<impl Iterator<Item = usize> + use<>> {
    let vector = target(verifier, field)?;
    let size = (verifier.get_uoffset(vector)? as usize).saturating_mul(4);
    verifier.range_in_buffer(vector + 4, size)?;
    Ok((vector + 4..vector + 4 + size).step_by(4))
}

fn invalid(error: InvalidFlatbuffer) -> Error {
    if error == InvalidFlatbuffer::ApparentSizeTooLarge {
        return expands_too_far();
    }
    let detail = error.to_string();
    let lines: Vec<&str> =
        detail.lines().map(|line| line.trim().trim_end_matches('.')).filter(|line| !line.is_empty()).collect();
    error!(Corrupt, "the FlatBuffer is damaged, cut short or no SameDiff graph: {}", lines.join(", "))
}
