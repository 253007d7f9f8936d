//! The layout since PyTorch 1.6: a zip file with a pickle, and an entry for each storage, all in one folder.

use std::collections::HashMap;

use super::extras::extras;
use super::names::Names;
use super::place::Placer;
use super::rebuild::damaged;
use super::storages::storages;
use crate::error::{Error, Result, ensure, error};
use crate::foreign::contents::Contents;
use crate::foreign::pickle::{self, Payloads, Pickle};
use crate::foreign::probe::Probe;
use crate::io::Source;
use crate::io::zip::{self, MAX_ALIGNMENT, ZipListing};

const DATA_PICKLE: &str = "data.pkl";
/// Of a file that has no entry `.storage_alignment`.
const DEFAULT_ALIGNMENT: u32 = 64;
/// More than a byte order or an alignment takes.
const SETTING_LEN: usize = 32;

/// Each pickle, the folder of its storages, and what its tensors' names start with. Only TorchScript has constants.
const PICKLES: [(&str, &str, Option<&str>); 2] =
    [(DATA_PICKLE, "data", None), ("constants.pkl", "constants", Some("constants"))];

/// The folder, with its slash, if the entry of that name is a checkpoint's pickle.
pub(super) fn folder_of_pickle(name: &str) -> Option<&str> {
    name.strip_suffix(DATA_PICKLE).filter(|folder| folder.find('/').is_some_and(|slash| slash + 1 == folder.len()))
}

/// The folder that holds the checkpoint. Anyone may zip a `data.pkl`, but PyTorch adds a version.
pub(super) fn folder(zip: &ZipListing) -> Option<&str> {
    let folder = zip.entries.iter().find_map(|listed| folder_of_pickle(&listed.entry.name))?;
    zip.has(|name| matches!(name.strip_prefix(folder), Some("version" | ".data/version"))).then_some(folder)
}

fn no_checkpoint() -> Error {
    error!(Corrupt, "the zip file is no PyTorch file: it has no {DATA_PICKLE}")
}

/// The pickle of the saved object, whole.
pub(super) fn object(probe: &Probe<'_>) -> Result<Pickle> {
    let zip = probe.zip()?;
    let name = format!("{}{DATA_PICKLE}", folder(zip).ok_or_else(no_checkpoint)?);
    let listed = zip.entries.iter().find(|listed| listed.entry.name == name).ok_or_else(no_checkpoint)?;
    let content = listed.without_crc.as_ref().unwrap_or(&listed.content);
    Ok(pickle::read(content, 0, Payloads::Keep, &probe.budget)?.0)
}

/// Where the pickle starts that a file starts with, if it does.
pub(super) fn leading_pickle(source: &Source) -> Result<Option<u64>> {
    if folder_of_pickle(&zip::first_name(source)?).is_some() { zip::first_stored_start(source) } else { Ok(None) }
}

/// An archive takes a file's state from its leading pickle, so that must be the one which names the tensors.
fn check_leading_pickle(source: &Source, zip: &ZipListing, folder: &str) -> Result<()> {
    let Some(start) = leading_pickle(source)? else { return Ok(()) };
    let name = format!("{folder}{DATA_PICKLE}");
    ensure!(
        zip.entries.iter().any(|listed| listed.start == start && listed.entry.name == name),
        Unsupported,
        "the PyTorch file has two pickles: it starts with another {DATA_PICKLE} than the one that it lists"
    );
    Ok(())
}

pub(super) fn scan(probe: &Probe<'_>) -> Result<Contents> {
    let zip = probe.zip()?;
    let folder = folder(zip).ok_or_else(no_checkpoint)?;
    check_leading_pickle(probe.source, zip, folder)?;
    let in_folder =
        zip.entries.iter().enumerate().filter_map(|(at, listed)| Some((listed.entry.name.strip_prefix(folder)?, at)));
    let places: HashMap<&str, usize> = in_folder.collect();
    let mut contents = Contents::of_zip(zip);
    for (part, listed) in contents.parts.iter_mut().zip(&zip.entries) {
        if let Some(unchecked) = &listed.without_crc {
            part.source = unchecked.clone();
            contents.lacks_checksums = true;
        }
    }
    let setting = |name| places.get(name).map(|&at| contents.parts[at].source.head(SETTING_LEN)).transpose();
    let big_endian = match setting("byteorder")?.as_deref() {
        None | Some(b"little") => false,
        Some(b"big") => true,
        Some(_) => return Err(damaged("its byte order is neither little nor big")),
    };
    let alignment = setting(".storage_alignment")?.and_then(|text| str::from_utf8(&text).ok()?.trim().parse().ok());
    let alignment = alignment.filter(|alignment| (1..=MAX_ALIGNMENT).contains(alignment));
    contents.zip_alignment = Some(alignment.unwrap_or(DEFAULT_ALIGNMENT));
    let mut names = Names::default();
    for (pickle_name, storage_folder, prefix) in PICKLES {
        let Some(&at) = places.get(pickle_name) else { continue };
        let budget = &probe.budget.clone();
        let (pickle, _) = pickle::read(&contents.parts[at].source, 0, Payloads::Skip, budget)?;
        let mut placed = Vec::new();
        for (key, (storage, tensors)) in storages(&pickle, prefix, &mut names, budget)? {
            placed.push((places.get(format!("{storage_folder}/{key}").as_str()).copied(), storage, tensors));
        }
        placed.sort_by_key(|(at, storage, _)| (*at, storage.key));
        for (at, storage, tensors) in placed {
            let key = storage.key;
            let part = &mut contents.parts[at.ok_or_else(|| damaged(&format!("it lacks the storage {key:?}")))?];
            let have = part.source.len().unwrap_or(0);
            ensure!(
                have >= storage.byte_len as u64,
                Corrupt,
                "the PyTorch file is damaged: the storage {key:?} has {have} bytes, but needs {}",
                storage.byte_len
            );
            Placer { probe, pickle: &pickle, names: &mut names, part, storage: &storage, offset: 0, big_endian }
                .place(tensors)?;
        }
        if prefix.is_none() {
            contents.extras.extend(extras(&pickle));
        }
    }
    Ok(contents)
}
