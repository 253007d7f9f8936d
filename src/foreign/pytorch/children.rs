//! What lies directly inside a node of a checkpoint, and what each step there adds to a name.

use super::rebuild::{QUANTIZED_REBUILD, inner_call, is_rebuild};
use crate::foreign::pickle::{Node, Object, Pickle, Value};

/// A module keeps its attributes in these dicts. Without them in its names, those are its `state_dict`'s.
const MODULE_DICTS: [&str; 3] = ["_parameters", "_buffers", "_modules"];
/// A longer tuple that is a key is named by its position.
const MOST_KEY_ITEMS: usize = 8;

/// One part of a name.
#[derive(Clone, Copy)]
pub(super) enum Label {
    /// The child stands in for its parent, as a tensor does for its parameter.
    Nothing,
    Word(&'static str),
    Position(usize),
    /// A dict's key, with its position for keys that have no text.
    Key(Value, usize),
}

impl Label {
    pub(super) fn text(self, pickle: &Pickle) -> Option<String> {
        match self {
            Self::Nothing => None,
            Self::Word(word) => Some(word.to_owned()),
            Self::Position(position) => Some(position.to_string()),
            Self::Key(key, position) => Some(key_text(pickle, key).unwrap_or_else(|| position.to_string())),
        }
    }
}

/// A key as Python's `str` gives it.
fn key_text(pickle: &Pickle, key: Value) -> Option<String> {
    match pickle.node(key) {
        None => scalar_text(key),
        Some(Node::Text(text)) => Some(text.clone()),
        Some(Node::Bytes(bytes)) => Some(String::from_utf8_lossy(bytes).into()),
        Some(Node::Tuple(items)) if items.len() <= MOST_KEY_ITEMS => {
            let item_text = |&item: &Value| pickle.text(item).map(|text| format!("'{text}'")).or(scalar_text(item));
            let texts: Vec<String> = items.iter().map(item_text).collect::<Option<_>>()?;
            Some(format!("({}{})", texts.join(", "), if texts.len() == 1 { "," } else { "" }))
        }
        Some(_) => None,
    }
}

fn scalar_text(value: Value) -> Option<String> {
    match value {
        Value::None => Some("None".to_owned()),
        Value::Bool(truth) => Some(if truth { "True" } else { "False" }.to_owned()),
        Value::Int(number) => Some(number.to_string()),
        Value::Float(number) => Some(format!("{number:?}")),
        Value::Node(_) => None,
    }
}

#[derive(Clone, Copy)]
pub(super) struct Child {
    pub label: Label,
    pub value: Value,
    /// Whether it is the `state` beside an optimizer's `param_groups`.
    pub is_optimizer_state: bool,
}

/// All that may lead from `value` to a tensor. Their number is at most what `value` itself takes in the pickle.
pub(super) fn children(pickle: &Pickle, value: Value) -> Vec<Child> {
    let mut found = Children { pickle, children: Vec::new() };
    match pickle.node(value) {
        Some(Node::Tuple(items) | Node::List(items) | Node::Set(items) | Node::FrozenSet(items)) => found.items(items),
        Some(Node::Dict(entries)) => found.entries(entries),
        Some(Node::Object(object)) => found.object(value, object),
        _ => {}
    }
    found.children
}

struct Children<'p> {
    pickle: &'p Pickle,
    children: Vec<Child>,
}

impl Children<'_> {
    fn add(&mut self, label: Label, value: Value) {
        self.children.push(Child { label, value, is_optimizer_state: false });
    }

    fn items(&mut self, items: &[Value]) {
        for (position, &item) in items.iter().enumerate() {
            self.add(Label::Position(position), item);
        }
    }

    fn entries(&mut self, entries: &[[Value; 2]]) {
        let pickle = self.pickle;
        let has = |name| entries.iter().any(|&[key, _]| pickle.text(key) == Some(name));
        let is_module = MODULE_DICTS.into_iter().all(has);
        let is_optimizer = has("param_groups");
        for (position, &[key, value]) in entries.iter().enumerate() {
            let name = pickle.text(key).unwrap_or_default();
            let is_hidden = is_module && MODULE_DICTS.contains(&name);
            let label = if is_hidden { Label::Nothing } else { Label::Key(key, position) };
            self.children.push(Child { label, value, is_optimizer_state: is_optimizer && name == "state" });
        }
    }

    fn object(&mut self, value: Value, object: &Object) {
        let pickle = self.pickle;
        match inner_call(pickle, value).unwrap_or_default() {
            (QUANTIZED_REBUILD, &[_, _, _, _, quantizer, ..]) => {
                if let Some(&[_, scales, zero_points, _]) = pickle.items(quantizer) {
                    self.words(&["scales", "zero_points"], &[scales, zero_points]);
                }
            }
            _ if is_rebuild(pickle, value) => {}
            ("torch._utils._rebuild_sparse_tensor", &[layout, parts]) => {
                self.words(sparse_parts(pickle, layout), pickle.items(parts).unwrap_or_default());
            }
            (name, &[tensor, ref rest @ ..]) if is_wrapper(name) => {
                self.add(Label::Nothing, tensor);
                if let [_, _, state] = *rest {
                    self.state(state);
                }
            }
            _ if class_and_state(pickle, value).is_some() => {}
            _ => self.add(Label::Nothing, object.arguments),
        }
        self.add(Label::Nothing, object.keywords);
        self.items(&object.items);
        self.entries(&object.entries);
        self.state(class_and_state(pickle, value).map_or(object.state, |(_, state)| state));
    }

    /// A class with `__slots__` has two dicts of attributes.
    fn state(&mut self, state: Value) {
        let is_dict = |value| matches!(self.pickle.node(value), Some(Node::Dict(_)));
        match self.pickle.items(state) {
            Some(&[attributes, slots]) if is_dict(slots) && (attributes == Value::None || is_dict(attributes)) => {
                self.add(Label::Nothing, attributes);
                self.add(Label::Nothing, slots);
            }
            _ => self.add(Label::Nothing, state),
        }
    }

    fn words(&mut self, words: &[&'static str], values: &[Value]) {
        for (word, &value) in words.iter().zip(values) {
            self.add(Label::Word(word), value);
        }
    }
}

/// Whether a call gives its first argument, a tensor, as a parameter or on another device.
pub(super) fn is_wrapper(callee: &str) -> bool {
    matches!(
        callee,
        "torch._utils._rebuild_parameter"
            | "torch._utils._rebuild_parameter_with_state"
            | "torch._utils._rebuild_device_tensor_from_cpu_tensor"
            | "torch.nn.parameter.Parameter"
    )
}

/// The class and the attributes of a tensor that has attributes, or is of a subclass.
fn class_and_state(pickle: &Pickle, value: Value) -> Option<(Value, Value)> {
    match pickle.call(value)? {
        (name, &[_, class, _, state]) if name.starts_with("torch._tensor._rebuild_from_type") => Some((class, state)),
        _ => None,
    }
}

pub(super) fn subclass(pickle: &Pickle, value: Value) -> Option<&str> {
    pickle.global(class_and_state(pickle, value)?.0)
}

/// The methods that give the parts of a sparse tensor, in the order in which those are saved.
fn sparse_parts(pickle: &Pickle, layout: Value) -> &'static [&'static str] {
    match pickle.call(layout).and_then(|(_, arguments)| pickle.text(*arguments.first()?)) {
        Some("torch.sparse_csr" | "torch.sparse_bsr") => &["crow_indices", "col_indices", "values"],
        Some("torch.sparse_csc" | "torch.sparse_bsc") => &["ccol_indices", "row_indices", "values"],
        _ => &["indices", "values"],
    }
}
