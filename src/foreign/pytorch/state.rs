//! A checkpoint's pickle as nested state. Its tensors have the names under which the scan lists them.

use std::collections::HashMap;

use super::children::{is_wrapper, subclass};
use super::names::{Named, Names, named_tensors};
use super::rebuild::{QUANTIZED_REBUILD, damaged, inner_call};
use crate::error::{Result, ensure};
use crate::foreign::pickle::{Node, NodeId, Object, Pickle, Value};
use crate::limits::MAX_STATE_DEPTH;
use crate::tensor::{ListingBudget, Placement, State, StateTensor};

const TENSOR: &str = "torch.Tensor";
const PARAMETER: &str = "torch.nn.Parameter";
/// Each has one argument in a [`State`]: the dict of its items.
const MAPPINGS: [&str; 3] = ["collections.OrderedDict", "collections.Counter", "collections.defaultdict"];
/// Stands for a class that is itself the result of a call.
const UNNAMED_CLASS: &str = "builtins.object";
/// Where the calls that rebuild a tensor have `requires_grad`.
const REQUIRES_GRAD_ARGUMENT: usize = 4;

/// `member` is the file's path in its folder, if it is in one.
pub(super) fn state_of(pickle: &Pickle, member: &str, budget: &ListingBudget) -> Result<State> {
    let mut tensors = HashMap::new();
    for mut named in named_tensors(pickle, None, &mut Names::default(), budget)? {
        if !member.is_empty() {
            named.name = format!("{member}/{}", named.name);
        }
        tensors.entry(named.node).or_insert(named);
    }
    Builder { pickle, tensors, storages: HashMap::new(), budget }.state(pickle.root, 0)
}

struct Builder<'a, 'p> {
    pickle: &'p Pickle,
    tensors: HashMap<NodeId, Named<'p>>,
    /// A number for each key.
    storages: HashMap<&'p str, u64>,
    /// Bounds the copies of what the pickle shares.
    budget: &'a ListingBudget,
}

impl<'p> Builder<'_, 'p> {
    /// `depth` is the number of values around it.
    fn state(&mut self, value: Value, depth: usize) -> Result<State> {
        ensure!(depth <= MAX_STATE_DEPTH, Limit, "the state holds itself, or is nested deeper than {MAX_STATE_DEPTH}");
        self.budget.admit_description(size_of::<State>())?;
        let id = match value {
            Value::None => return Ok(State::None),
            Value::Bool(truth) => return Ok(State::Bool(truth)),
            Value::Int(number) => return Ok(State::Int(number)),
            Value::Float(number) => return Ok(State::Float(number)),
            Value::Node(id) => id,
        };
        Ok(match &self.pickle.nodes[id] {
            Node::BigInt(bytes) => State::BigInt(self.copy_of(bytes)?),
            Node::Bytes(bytes) => State::Bytes(self.copy_of(bytes)?),
            Node::ByteArray(bytes) => instance("builtins.bytearray", State::Bytes(self.copy_of(bytes)?)),
            Node::Text(text) => State::Text(self.copy_of(text)?),
            Node::Global(name) => State::Object { class: self.copy_of(name)?, arguments: Vec::new(), state: None },
            Node::Tuple(items) => State::Tuple(self.items(items, depth)?),
            Node::List(items) => State::List(self.items(items, depth)?),
            Node::Set(items) => instance("builtins.set", State::List(self.items(items, depth + 1)?)),
            Node::FrozenSet(items) => instance("builtins.frozenset", State::List(self.items(items, depth + 1)?)),
            Node::Dict(entries) => self.dict(entries, depth)?,
            Node::Object(object) => self.object(id, object, depth)?,
            &Node::Persistent(key) => match self.tensor(id)? {
                Some(tensor) => instance("torch.Storage", State::Tensor(tensor)),
                None => instance("pickle.persistent_id", self.state(key, depth + 1)?),
            },
            Node::Skipped => return Err(damaged("its pickle was not read whole")),
        })
    }

    fn items(&mut self, items: &[Value], depth: usize) -> Result<Vec<State>> {
        items.iter().map(|&item| self.state(item, depth + 1)).collect()
    }

    fn dict(&mut self, entries: &[[Value; 2]], depth: usize) -> Result<State> {
        let pair = |&[key, value]: &[Value; 2]| Ok((self.state(key, depth + 1)?, self.state(value, depth + 1)?));
        entries.iter().map(pair).collect::<Result<_>>().map(State::Dict)
    }

    fn object(&mut self, id: NodeId, object: &Object, depth: usize) -> Result<State> {
        let pickle = self.pickle;
        let (class, arguments) = pickle.call(Value::Node(id)).unwrap_or((UNNAMED_CLASS, &[]));
        if let Some(tensor) = self.tensor(id)? {
            // Its values alone are not what these are.
            let special = subclass(pickle, Value::Node(id)).filter(|&class| class != TENSOR);
            let special = special.or(Some(class).filter(|&class| class == QUANTIZED_REBUILD));
            let tensor = State::Tensor(tensor);
            return Ok(if let Some(class) = special { instance(class, tensor) } else { tensor });
        }
        match (class, arguments) {
            (_, &[inner, ref rest @ ..]) if is_wrapper(class) => {
                let mut wrapped = self.state(inner, depth + 1)?;
                if let (State::Tensor(tensor), &[Value::Bool(requires_grad), ..]) = (&mut wrapped, rest) {
                    (tensor.class, tensor.requires_grad) = (PARAMETER.to_owned(), requires_grad);
                }
                return Ok(wrapped);
            }
            // Protocol 2 has no opcode for bytes.
            ("builtins.bytes", []) => return Ok(State::Bytes(Vec::new())),
            ("builtins.bytearray", []) => return Ok(instance(class, State::Bytes(Vec::new()))),
            ("_codecs.encode", &[text, encoding]) if pickle.text(encoding) == Some("latin1") => {
                let latin_1 = |text: &str| text.chars().map(|code| u8::try_from(code).ok()).collect::<Option<Vec<_>>>();
                if let Some(bytes) = pickle.text(text).and_then(latin_1) {
                    return self.budget.admit_description(bytes.len()).map(|()| State::Bytes(bytes));
                }
            }
            _ => {}
        }
        let is_mapping = MAPPINGS.contains(&class);
        let mut arguments = self.items(if is_mapping { &[] } else { arguments }, depth)?;
        if !object.items.is_empty() {
            arguments.push(State::List(self.items(&object.items, depth + 1)?));
        }
        if is_mapping || !object.entries.is_empty() {
            arguments.push(self.dict(&object.entries, depth + 1)?);
        }
        if object.keywords != Value::None {
            arguments.push(self.state(object.keywords, depth + 1)?);
        }
        let state = if object.state == Value::None { None } else { Some(self.state(object.state, depth + 1)?.into()) };
        Ok(State::Object { class: self.copy_of(class)?, arguments, state })
    }

    /// `None` if the node is no tensor.
    fn tensor(&mut self, id: NodeId) -> Result<Option<StateTensor>> {
        let Some(Named { name, tensor, .. }) = self.tensors.get(&id) else { return Ok(None) };
        let next_number = self.storages.len() as u64;
        let width = tensor.element.width;
        let placement = Placement {
            storage: *self.storages.entry(tensor.storage).or_insert(next_number),
            offset: (tensor.layout.offset() as u64).saturating_mul(width as u64),
            strides: tensor
                .layout
                .strides()
                .iter()
                .map(|&stride| (stride as i64).saturating_mul(width as i64))
                .collect(),
        };
        self.budget.admit_description(TENSOR.len() + size_of_val(&placement.strides[..]))?;
        let (_, arguments) = inner_call(self.pickle, Value::Node(id)).unwrap_or_default();
        Ok(Some(StateTensor {
            name: self.copy_of(name)?,
            class: TENSOR.to_owned(),
            requires_grad: arguments.get(REQUIRES_GRAD_ARGUMENT) == Some(&Value::Bool(true)),
            // The reader gives other signs than the storage has.
            placement: (!tensor.conjugated && !tensor.negated).then_some(placement),
        }))
    }

    fn copy_of<T: AsRef<[u8]> + ToOwned + ?Sized>(&self, content: &T) -> Result<T::Owned> {
        self.budget.admit_description(content.as_ref().len())?;
        Ok(content.to_owned())
    }
}

fn instance(class: &str, argument: State) -> State {
    State::Object { class: class.to_owned(), arguments: vec![argument], state: None }
}
