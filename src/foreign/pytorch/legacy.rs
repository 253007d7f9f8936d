//! The layout from before PyTorch 1.6: five pickles in a row, and then the storages, each after its count.

use super::extras::extras;
use super::names::Names;
use super::place::Placer;
use super::rebuild::damaged;
use super::storages::storages;
use crate::error::{Result, ensure};
use crate::foreign::contents::Contents;
use crate::foreign::pickle::{self, Payloads, Pickle, Value};
use crate::foreign::probe::Probe;
use crate::io::Source;
use crate::tensor::ListingBudget;

/// The first pickle holds this number, after its opcode and its length.
const MAGIC: &[u8] = b"\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19";
/// The second holds this.
const VERSION: Value = Value::Int(1001);

pub(super) fn sniff(head: &[u8]) -> bool {
    match head {
        [0x80, 2..=5, 0x95, _, _, _, _, _, _, _, _, rest @ ..] | [0x80, 2..=5, rest @ ..] => rest.starts_with(MAGIC),
        _ => false,
    }
}

/// The pickle of the saved object, and where it ends.
pub(super) fn object(source: &Source, payloads: Payloads, budget: &ListingBudget) -> Result<(Pickle, u64)> {
    let (_magic, end) = pickle::read(source, 0, Payloads::Skip, budget)?;
    let (version, end) = pickle::read(source, end, Payloads::Skip, budget)?;
    ensure!(version.root == VERSION, Corrupt, "the PyTorch file is damaged: it has an unknown version");
    let (_system, end) = pickle::read(source, end, Payloads::Skip, budget)?;
    pickle::read(source, end, payloads, budget)
}

pub(super) fn scan(probe: &Probe<'_>) -> Result<Contents> {
    let source = probe.source;
    let budget = &probe.budget.clone();
    let (pickle, end) = object(source, Payloads::Skip, budget)?;
    let (keys, mut end) = pickle::read(source, end, Payloads::Skip, budget)?;
    let mut names = Names::default();
    let mut storages = storages(&pickle, None, &mut names, budget)?;
    let mut contents = Contents::of(source, Vec::new());
    for &key in keys.items(keys.root).ok_or_else(|| damaged("it has no list of storages"))? {
        let found = keys.text(key).and_then(|key| storages.remove(key));
        let (storage, tensors) = found.ok_or_else(|| damaged("it lists a storage that nothing uses, or one twice"))?;
        let count = u64::from_le_bytes(source.cursor(end)?.array()?);
        let offset = end + size_of::<u64>() as u64;
        let byte_len = storage.byte_len as u64;
        if count.checked_mul(storage.element.width as u64) != Some(byte_len) {
            return Err(damaged(&format!("the storage {:?} has {count} elements for {byte_len} bytes", storage.key)));
        }
        source.require(offset, byte_len)?;
        let part = &mut contents.parts[0];
        Placer { probe, pickle: &pickle, names: &mut names, part, storage: &storage, offset, big_endian: false }
            .place(tensors)?;
        end = offset + byte_len;
    }
    if let Some(key) = storages.keys().min() {
        return Err(damaged(&format!("it lacks the storage {key:?}")));
    }
    contents.extras.extend(extras(&pickle));
    Ok(contents)
}
