//! Nested state, stored as JSON in one entry of a file's metadata. `docs/format-state.md` gives the form.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::reader::Reader;
use super::writer::Writer;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::foreign::{PYTORCH, Probe, pytorch_state, pytorch_state_in_head};
use crate::io::{Source, Watched};
use crate::limits::MAX_STATE_DEPTH;
use crate::memory::Memory;
use crate::tensor::{MemberInfo, Meter, Placement, State, StateTensor};

/// The key of the metadata that holds a file's [`State`].
pub const STATE_KEY: &str = "ndpress.state";

/// The most memory that one byte of JSON takes, as a parsed value and then as state.
const MOST_EXPANSION: u64 = 96;

impl State {
    /// The text that a file stores, which `docs/format-state.md` describes.
    pub fn to_json(&self) -> Result<String> {
        Ok(to_json(self, 0)?.to_string())
    }

    /// Reads that text.
    pub fn from_json(text: &str) -> Result<Self> {
        let json = serde_json::from_str(text).map_err(|cause| error!(Corrupt, "it is not valid JSON: {cause}"));
        json.and_then(|json| from_json(&json, 0)).map_err(|error| error.within("the nested state"))
    }
}

impl Writer {
    /// Stores nested state, as the metadata [`STATE_KEY`]. The tensors that it names are written like any other.
    pub fn set_state(&mut self, state: &State) -> Result<()> {
        self.set_metadata(STATE_KEY, &state.to_json()?)
    }
}

impl Reader {
    /// The nested state around the tensors, if the file has any. That of a PyTorch file is its pickle, read as data. A
    /// folder must not have several.
    pub fn state(&self) -> Result<Option<State>> {
        let mut stored = self.members().iter().filter_map(|member| {
            let (_, text) = member.metadata.iter().rfind(|(key, _)| key == STATE_KEY)?;
            Some((member, text))
        });
        let Some((member, text)) = stored.next() else { return self.pytorch_state() };
        if let Some((other, _)) = stored.next() {
            return Err(several(member, other));
        }
        self.workspace().runtime.admit(text.len() as u64 * MOST_EXPANSION)?;
        State::from_json(text).map(Some)
    }

    /// In a folder, only a file that has primary tensors counts.
    fn pytorch_state(&self) -> Result<Option<State>> {
        let paths: HashSet<_> = self.primary_tensors().into_iter().map(|index| &self.tensors()[index].member).collect();
        let mut members = self.members().iter().filter(|member| {
            member.format.as_deref() == Some(PYTORCH.name) && (member.path.is_empty() || paths.contains(&member.path))
        });
        let Some(member) = members.next() else { return Ok(None) };
        if let Some(other) = members.next() {
            return Err(several(member, other));
        }
        let (path, context) = (&member.path, &self.workspace().context);
        if let Some(state) = self.state_in_archived_head(path)? {
            return Ok(Some(state));
        }
        let on_disk = self.files().and_then(|files| files.all().iter().find(|file| file.path == *path));
        let source = match on_disk.and_then(|file| file.scanned.as_ref()) {
            Some(file) => file.source.clone(),
            None => Source::from_memory(self.member_bytes(path, |_| Meter::silent())?),
        };
        let state = pytorch_state(&Probe::new(&source, context), path);
        self.on_disk().filter(|_| on_disk.is_some()).try_for_each(Watched::check_content).and(state).map(Some)
    }

    /// Spares an archive the decoding of all the file, where its pickle comes first.
    fn state_in_archived_head(&self, path: &str) -> Result<Option<State>> {
        let Some(archive) = self.archive() else { return Ok(None) };
        let mut files = archive.catalog().into_iter().flat_map(|catalog| &catalog.members);
        let Some(file) = files.find(|file| file.member.has_content() && file.member.path == path) else {
            return Ok(None);
        };
        let head = Source::from_memory(Memory::from_vec(archive.bytes_before_tensors(file)?));
        let entry = archive.first_entry(file)?.map(|entry| entry.name);
        match pytorch_state_in_head(&Probe::new(&head, &self.workspace().context), entry.as_deref(), path) {
            // The head may end before the pickle does.
            Err(error) if error.kind() == ErrorKind::Corrupt => Ok(None),
            outcome => outcome,
        }
    }
}

fn several(first: &MemberInfo, second: &MemberInfo) -> Error {
    error!(InvalidArgument, "both {:?} and {:?} hold nested state", first.path, second.path)
}

fn check_depth(depth: usize) -> Result<()> {
    ensure!(depth <= MAX_STATE_DEPTH, Limit, "state may be nested at most {MAX_STATE_DEPTH} deep");
    Ok(())
}

fn to_json(state: &State, depth: usize) -> Result<Value> {
    check_depth(depth)?;
    let tagged = |mut head: Vec<Value>, items: &mut dyn Iterator<Item = &State>| {
        for item in items {
            head.push(to_json(item, depth + 1)?);
        }
        Ok::<_, Error>(Value::Array(head))
    };
    Ok(match state {
        State::None => Value::Null,
        State::Bool(value) => json!(value),
        State::Int(value) => json!(value),
        State::Text(value) => json!(value),
        State::BigInt(bytes) => json!(["int", to_hex(bytes)]),
        State::Bytes(bytes) => json!(["bytes", to_hex(bytes)]),
        // JSON's own numbers have no infinities or NaNs, and not every parser rounds them rightly.
        State::Float(value) => json!(["float", to_hex(&value.to_le_bytes())]),
        State::List(items) => tagged(vec![json!("list")], &mut items.iter())?,
        State::Tuple(items) => tagged(vec![json!("tuple")], &mut items.iter())?,
        State::Dict(pairs) => tagged(vec![json!("dict")], &mut pairs.iter().flat_map(|(key, value)| [key, value]))?,
        State::Object { class, arguments, state } => {
            let state = state.as_deref().unwrap_or(&State::None);
            tagged(vec![json!("object"), json!(class)], &mut [state].into_iter().chain(arguments))?
        }
        State::Tensor(StateTensor { name, class, requires_grad, placement }) => match placement {
            None => json!(["tensor", name, class, requires_grad]),
            Some(Placement { storage, offset, strides }) => {
                json!(["tensor", name, class, requires_grad, storage, offset, strides])
            }
        },
    })
}

fn from_json(json: &Value, depth: usize) -> Result<State> {
    check_depth(depth)?;
    match json {
        Value::Null => Ok(State::None),
        Value::Bool(value) => Ok(State::Bool(*value)),
        Value::Number(value) => value.as_i64().map(State::Int).ok_or_else(|| malformed("number")),
        Value::String(value) => Ok(State::Text(value.clone())),
        Value::Array(fields) => match fields.split_first() {
            Some((Value::String(tag), fields)) => from_tagged(tag, fields, depth),
            _ => Err(malformed("array")),
        },
        Value::Object(_) => Err(malformed("value")),
    }
}

fn from_tagged(tag: &str, fields: &[Value], depth: usize) -> Result<State> {
    let item = |json: &Value| from_json(json, depth + 1);
    let items = |fields: &[Value]| fields.iter().map(item).collect::<Result<Vec<_>>>();
    let bytes = || if let [Value::String(hex)] = fields { from_hex(hex) } else { None };
    let state = match (tag, fields) {
        ("int", _) => bytes().map(State::BigInt),
        ("bytes", _) => bytes().map(State::Bytes),
        ("float", _) => bytes().and_then(|bytes| bytes.try_into().ok()).map(f64::from_le_bytes).map(State::Float),
        ("list", _) => Some(State::List(items(fields)?)),
        ("tuple", _) => Some(State::Tuple(items(fields)?)),
        ("dict", _) if fields.len().is_multiple_of(2) => {
            let pairs = fields.chunks(2).map(|pair| Ok((item(&pair[0])?, item(&pair[1])?)));
            Some(State::Dict(pairs.collect::<Result<_>>()?))
        }
        ("object", [Value::String(class), state, arguments @ ..]) => Some(State::Object {
            class: class.clone(),
            arguments: items(arguments)?,
            state: if state.is_null() { None } else { Some(Box::new(item(state)?)) },
        }),
        ("tensor", _) => tensor_from_json(fields).map(State::Tensor),
        ("dict" | "object", _) => None,
        _ => return Err(error!(Unsupported, "it has a value of the kind {tag:?}, and needs a newer ndpress")),
    };
    state.ok_or_else(|| malformed(tag))
}

fn tensor_from_json(fields: &[Value]) -> Option<StateTensor> {
    let [Value::String(name), Value::String(class), Value::Bool(requires_grad), placement @ ..] = fields else {
        return None;
    };
    let placement = match placement {
        [] => None,
        [storage, offset, Value::Array(strides)] => Some(Placement {
            storage: storage.as_u64()?,
            offset: offset.as_u64()?,
            strides: strides.iter().map(Value::as_i64).collect::<Option<_>>()?,
        }),
        _ => return None,
    };
    Some(StateTensor { name: name.clone(), class: class.clone(), requires_grad: *requires_grad, placement })
}

fn malformed(what: &str) -> Error {
    error!(Corrupt, "it has a malformed {what}")
}

fn to_hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

fn from_hex(hex: &str) -> Option<Vec<u8>> {
    let (pairs, []) = hex.as_bytes().as_chunks::<2>() else { return None };
    let digit = |character: u8| char::from(character).to_digit(16);
    pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
}
