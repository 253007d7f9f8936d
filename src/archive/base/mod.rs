//! Bases: the files that a caller supplies, finding in them what a tensor needs, and choosing what to store one
//! against.

mod bases;
mod choose;
mod earlier;
mod names;
mod pairing;
mod refusal;
mod sample;
mod stock;

pub(crate) use bases::{BaseFile, Bases, Content, ForeignBase, Role};
pub(super) use choose::{Candidate, Chooser};
pub(super) use earlier::{Earlier, Likeness};
pub(crate) use earlier::{MIN_DUPLICATE_BYTES, MIN_RELATED_BYTES, key_within_step, relation_key};
pub(crate) use names::natural_order;
pub(crate) use sample::{HEAD_COUNT, Sample};
pub(super) use stock::Stock;
