//! GGUF, versions 2 and 3: keys and values, a list of tensors, and their data.
//!
//! A tensor in blocks is located, and archived, as opaque bytes. Only a reader turns Q8_0 and Q4_0 into values.

mod fields;
mod metadata;
mod types;
mod values;

use super::contents::{Body, Contents, Located};
use super::handler::Handler;
use super::probe::Probe;
use crate::array::Order;
use crate::error::{Result, ensure};
use crate::limits::MAX_RANK;
use crate::tensor::{ListingBudget, TensorInfo};
use fields::{Fields, damaged};
use types::{TYPE_PREFIX, Type};
pub(crate) use values::Quantized;

pub(crate) const HANDLER: Handler = Handler {
    extensions: &["gguf"],
    // A text may start with the same four letters.
    sniff: |head| head.starts_with(&MAGIC) && matches!(head[MAGIC.len()..], [_, 0, 0, 0, ..] | [0, 0, 0, _, ..]),
    secondary: true,
    ..Handler::new("gguf", scan)
};

const MAGIC: [u8; 4] = *b"GGUF";
const ALIGNMENT_KEY: &str = "general.alignment";
const DEFAULT_ALIGNMENT: u32 = 32;
/// A name's length, a rank, a type and an offset.
const LEAST_TENSOR_LEN: u64 = 24;
/// A name's length, a type and a byte.
const LEAST_KEY_LEN: u64 = 13;

/// A tensor as the header lists it.
struct Listed {
    name: String,
    /// Slowest dimension first.
    shape: Vec<usize>,
    type_number: u32,
    /// From the start of the data.
    offset: u64,
}

fn scan(probe: &Probe<'_>) -> Result<Contents> {
    let (source, budget) = (probe.source, &probe.budget);
    let mut fields = Fields::new(source)?;
    ensure!(fields.number()? == MAGIC, Corrupt, "this is not a GGUF file: it lacks the magic number");
    // Nothing but an absurd version tells a big-endian file.
    let version = fields.u32()?;
    fields.big_endian = version.swap_bytes() < version;
    let version = version.min(version.swap_bytes());
    ensure!(matches!(version, 2 | 3), Unsupported, "this GGUF file has version {version}, but ndpress reads 2 and 3");
    let tensor_count = fields.count("tensors", LEAST_TENSOR_LEN)?;
    let key_count = fields.count("keys", LEAST_KEY_LEN)?;
    let metadata = metadata::read(&mut fields, key_count, &budget.clone())?;
    let while_listing = &budget.clone();
    let mut listed = (0..tensor_count).map(|_| Listed::read(&mut fields, while_listing)).collect::<Result<Vec<_>>>()?;
    listed.sort_by_key(|tensor| (tensor.offset, !tensor.shape.contains(&0)));

    let data_start = fields.position().next_multiple_of(alignment(&metadata.pairs)?.into());
    let data_len = source.len().unwrap_or(0).saturating_sub(data_start);
    let mut tensors = Vec::new();
    for (index, tensor) in listed.iter().enumerate() {
        let next = listed.get(index + 1);
        let room = next.map_or(data_len, |next| next.offset).saturating_sub(tensor.offset);
        let info = tensor.describe(room, fields.big_endian);
        let info = info.map_err(|error| error.within(format_args!("tensor {:?}", tensor.name)))?;
        if let Some(next) = next.filter(|_| info.stored_len > room) {
            return Err(damaged(&format!("the tensors {:?} and {:?} overlap", tensor.name, next.name)));
        }
        let big_endian = fields.big_endian && info.dtype.size().is_some();
        let body = Body::Elements { offset: data_start.saturating_add(tensor.offset), big_endian };
        tensors.push(Located { info, body }.within(budget)?);
    }
    let extras = metadata.shortened.iter().map(|key| format!("the long value of {key:?}")).collect();
    Ok(Contents { metadata: metadata.pairs, extras, ..Contents::of(source, tensors) })
}

fn alignment(metadata: &[(String, String)]) -> Result<u32> {
    let Some((_, text)) = metadata.iter().find(|(key, _)| key == ALIGNMENT_KEY) else { return Ok(DEFAULT_ALIGNMENT) };
    let alignment = text.parse().ok().filter(|alignment: &u32| alignment.is_power_of_two());
    alignment.ok_or_else(|| damaged("its alignment is no power of two"))
}

impl Listed {
    fn read(fields: &mut Fields, budget: &ListingBudget) -> Result<Self> {
        let name = fields.name()?;
        let rank = fields.u32()? as usize;
        ensure!(rank <= MAX_RANK, Limit, "tensor {name:?} has the rank {rank}, but at most {MAX_RANK} is supported");
        let mut shape = vec![0; rank];
        for size in shape.iter_mut().rev() {
            *size = usize::try_from(fields.u64()?).unwrap_or(usize::MAX);
        }
        budget.admit_description(size_of::<Self>() + name.len() + size_of_val(&shape[..]))?;
        Ok(Self { name, shape, type_number: fields.u32()?, offset: fields.u64()? })
    }

    /// One of an unknown type takes all the `room` that there is before the next.
    fn describe(&self, room: u64, big_endian: bool) -> Result<TensorInfo> {
        let Self { name, shape, type_number, .. } = self;
        let order_text = if big_endian { ", big-endian" } else { "" };
        let in_blocks = |type_name: &str, byte_len| {
            TensorInfo::in_blocks(name, format!("{TYPE_PREFIX}{type_name}{order_text}"), shape, byte_len)
        };
        match Type::numbered(*type_number) {
            Type::Plain(dtype) => TensorInfo::new(name, dtype, shape, Order::C),
            Type::Unknown => in_blocks(&type_number.to_string(), room),
            Type::Blocks(block) => {
                let row = shape.last().copied().unwrap_or(1);
                if !row.is_multiple_of(block.elements) {
                    return Err(damaged(&format!("a row of {row} elements is no whole blocks of {}", block.name)));
                }
                let count = shape.iter().fold(1, |count: usize, &size| count.saturating_mul(size));
                in_blocks(block.name, ((count / block.elements) as u64).saturating_mul(block.bytes as u64))
            }
        }
    }
}
