//! What `torch.save` writes, in both layouts, and TorchScript. The pickle is read as data, and no code is run.

mod children;
mod extras;
mod legacy;
mod names;
mod place;
mod rebuild;
mod state;
mod storages;
mod zipped;

use super::contents::Contents;
use super::handler::Handler;
use super::pickle::{self, Payloads};
use super::probe::Probe;
use crate::error::Result;
use crate::io::{Source, zip};
use crate::tensor::{State, is_named_as_optimizer_state};

pub(crate) const HANDLER: Handler = Handler {
    extensions: &["pt", "pth", "ckpt"],
    // Python's site folders hold `.pth` files of text, and other trainers write `.ckpt`.
    vague_extensions: &["pth", "ckpt"],
    sniff: |head| zip::sniff(head) || legacy::sniff(head),
    confirm,
    checksummed: true,
    describes_model: true,
    secondary: true,
    is_optimizer_state: is_named_as_optimizer_state,
    ..Handler::new("pytorch", scan)
};

fn is_legacy(probe: &Probe<'_>) -> Result<bool> {
    Ok(!zip::sniff(&probe.source.head(4)?))
}

fn confirm(probe: &Probe<'_>) -> Result<bool> {
    if is_legacy(probe)? {
        return Ok(true);
    }
    let is_pickle = |name: &str| zipped::folder_of_pickle(name).is_some();
    Ok(!is_distributed(probe.source)? && probe.is_zip_with(|zip| Ok(zipped::folder(zip).is_some()), is_pickle)?)
}

/// Whether it is a `.distcp` file of `torch.distributed.checkpoint`: many checkpoints end to end.
pub(super) fn is_distributed(source: &Source) -> Result<bool> {
    Ok(zip::ends_with_another(source)? && zipped::folder_of_pickle(&zip::first_name(source)?).is_some())
}

fn scan(probe: &Probe<'_>) -> Result<Contents> {
    if is_legacy(probe)? { legacy::scan(probe) } else { zipped::scan(probe) }
}

/// The nested state in a whole file.
pub(crate) fn state(probe: &Probe<'_>, member: &str) -> Result<State> {
    let pickle = if is_legacy(probe)? {
        legacy::object(probe.source, Payloads::Keep, &probe.budget)?.0
    } else {
        zipped::object(probe)?
    };
    state::state_of(&pickle, member, &probe.budget)
}

/// The same from the bytes before the first tensor, if the pickle starts there, as it does after `torch.save`. They are
/// the file's, or those of its first `entry`.
pub(crate) fn state_in_head(probe: &Probe<'_>, entry: Option<&str>, member: &str) -> Result<Option<State>> {
    let start = match entry {
        Some(name) => zipped::folder_of_pickle(name).map(|_| 0),
        None if is_legacy(probe)? => return state(probe, member).map(Some),
        None => zipped::leading_pickle(probe.source)?,
    };
    let Some(start) = start else { return Ok(None) };
    let (pickle, _) = pickle::read(probe.source, start, Payloads::Keep, &probe.budget)?;
    state::state_of(&pickle, member, &probe.budget).map(Some)
}
