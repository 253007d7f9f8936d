//! A GGUF file's keys and values, as text: a string as it is, and all else as JSON.

use std::collections::HashSet;

use super::fields::{Fields, damaged};
use crate::error::{Result, ensure};
use crate::limits::{MAX_GGUF_NESTING, MAX_GGUF_VALUE_BYTES};
use crate::tensor::ListingBudget;

const STRING: u32 = 8;
const ARRAY: u32 = 9;
/// The name of each type of value, by its number, and the least bytes that a value takes.
const TYPES: [(&str, u64); 13] = [
    ("uint8", 1),
    ("int8", 1),
    ("uint16", 2),
    ("int16", 2),
    ("uint32", 4),
    ("int32", 4),
    ("float32", 4),
    ("bool", 1),
    ("string", 8),
    ("array", 12),
    ("uint64", 8),
    ("int64", 8),
    ("float64", 8),
];

#[derive(Default)]
pub(super) struct Metadata {
    pub pairs: Vec<(String, String)>,
    /// The keys whose values are too long, and are only described.
    pub shortened: Vec<String>,
}

pub(super) fn read(fields: &mut Fields, count: u64, budget: &ListingBudget) -> Result<Metadata> {
    let mut metadata = Metadata::default();
    let mut keys = HashSet::new();
    for _ in 0..count {
        let key = fields.name()?;
        if !keys.insert(key.clone()) {
            return Err(damaged(&format!("it has the key {key:?} twice")));
        }
        let (text, is_whole) = value(fields).map_err(|error| error.within(format_args!("the key {key:?}")))?;
        budget.admit_description(3 * size_of::<String>() + 2 * key.len() + text.len())?;
        metadata.shortened.extend((!is_whole).then(|| key.clone()));
        metadata.pairs.push((key, text));
    }
    Ok(metadata)
}

/// A value's text, and whether that is more than a description. An archive would hold a tokenizer's vocabulary
/// three times if it were metadata: among the file's bytes, in a record and in the index.
fn value(fields: &mut Fields) -> Result<(String, bool)> {
    let kind = fields.u32()?;
    if kind == STRING {
        let len = fields.string_len()?;
        if len <= MAX_GGUF_VALUE_BYTES as u64 {
            return Ok((fields.string_of(len)?, true));
        }
        return fields.skip(len).map(|()| (format!("<string of {len} bytes>"), false));
    }
    if kind != ARRAY {
        return Ok((scalar(fields, kind)?, true));
    }
    let mut json = Json { fields, text: Some(String::new()) };
    let (item_type, count) = json.array(0)?;
    Ok(json.text.map_or_else(|| (format!("<array of {count} {item_type}>"), false), |text| (text, true)))
}

/// Reads an array into JSON.
struct Json<'a> {
    fields: &'a mut Fields,
    /// `None` once it has grown too long. The rest of the array is then passed over.
    text: Option<String>,
}

impl Json<'_> {
    /// Returns the name of the items' type, and their count. `depth` is the number of arrays around it.
    fn array(&mut self, depth: usize) -> Result<(&'static str, u64)> {
        ensure!(depth < MAX_GGUF_NESTING, Limit, "its arrays nest deeper than {MAX_GGUF_NESTING} levels");
        let kind = self.fields.u32()?;
        let &(name, least_len) = TYPES.get(kind as usize).ok_or_else(|| unknown_type(kind))?;
        let count = self.fields.count("items in an array", least_len)?;
        self.push("[");
        for index in 0..count {
            self.push(if index == 0 { "" } else { ", " });
            match kind {
                ARRAY => _ = self.array(depth + 1)?,
                STRING => self.string()?,
                _ if self.text.is_none() => {
                    self.fields.skip((count - index) * least_len)?;
                    break;
                }
                _ => {
                    let item = scalar(self.fields, kind)?;
                    self.push(&item);
                }
            }
        }
        self.push("]");
        Ok((name, count))
    }

    fn string(&mut self) -> Result<()> {
        let len = self.fields.string_len()?;
        if self.text.is_none() || len > MAX_GGUF_VALUE_BYTES as u64 {
            self.text = None;
            return self.fields.skip(len);
        }
        let quoted = serde_json::Value::from(self.fields.string_of(len)?).to_string();
        self.push(&quoted);
        Ok(())
    }

    fn push(&mut self, more: &str) {
        self.text.take_if(|text| text.len() + more.len() > MAX_GGUF_VALUE_BYTES);
        if let Some(text) = &mut self.text {
            text.push_str(more);
        }
    }
}

fn scalar(fields: &mut Fields, kind: u32) -> Result<String> {
    Ok(match TYPES.get(kind as usize).map_or("", |(name, _)| name) {
        "uint8" => u8::from_le_bytes(fields.number()?).to_string(),
        "int8" => i8::from_le_bytes(fields.number()?).to_string(),
        "uint16" => u16::from_le_bytes(fields.number()?).to_string(),
        "int16" => i16::from_le_bytes(fields.number()?).to_string(),
        "uint32" => fields.u32()?.to_string(),
        "int32" => i32::from_le_bytes(fields.number()?).to_string(),
        "uint64" => fields.u64()?.to_string(),
        "int64" => i64::from_le_bytes(fields.number()?).to_string(),
        "float32" => float_text(f32::from_le_bytes(fields.number()?)),
        "float64" => float_text(f64::from_le_bytes(fields.number()?)),
        "bool" => (fields.number()? != [0]).to_string(),
        _ => return Err(unknown_type(kind)),
    })
}

/// The shortest digits that give the float back. JSON lacks NaN and infinity, so they are spelled as Python's has them.
fn float_text(value: impl std::fmt::Debug) -> String {
    format!("{value:?}").replace("inf", "Infinity")
}

fn unknown_type(kind: u32) -> crate::Error {
    damaged(&format!("a value has the unknown type {kind}"))
}
