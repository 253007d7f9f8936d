//! The stack machine that turns a pickle's opcodes into nodes.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read};

use super::opcode::*;
use super::tree::{Node, Object, Pickle, Value};
use crate::error::{Error, Result, ensure, error};
use crate::io::{Cursor, Source};
use crate::limits::{MAX_NAME_BYTES, MAX_PICKLE_BYTES};
use crate::memory::vec_with_room;
use crate::tensor::ListingBudget;

const HIGHEST_PROTOCOL: u8 = 5;
/// What an opcode may add to the stack, the memo or a container, with room for those to grow.
const OPCODE_COST: usize = 2 * size_of::<Value>();

/// What to do with text and bytes that are too long to be a name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Payloads {
    Keep,
    Skip,
}

/// Reads the pickle that starts at `start`, and returns it with where it ends. `source` is no pipe.
pub(crate) fn read(source: &Source, start: u64, payloads: Payloads, budget: &ListingBudget) -> Result<(Pickle, u64)> {
    let mut machine = Machine {
        input: BufReader::new(source.cursor(start)?),
        position: start,
        end: source.len().unwrap_or(u64::MAX),
        payloads,
        budget,
        structure: 0,
        pickle: Pickle { nodes: Vec::new(), root: Value::None },
        stack: Vec::new(),
        marks: Vec::new(),
        memo: HashMap::new(),
    };
    loop {
        let [opcode] = machine.array()?;
        if opcode == STOP {
            machine.pickle.root = machine.pop()?;
            return Ok((machine.pickle, machine.position));
        }
        machine.charge(OPCODE_COST)?;
        machine.step(opcode)?;
    }
}

struct Machine<'a> {
    input: BufReader<Cursor>,
    position: u64,
    end: u64,
    payloads: Payloads,
    budget: &'a ListingBudget,
    /// The memory taken so far, but for long payloads.
    structure: usize,
    pickle: Pickle,
    stack: Vec<Value>,
    /// The height of the stack at each open mark.
    marks: Vec<usize>,
    memo: HashMap<u64, Value>,
}

impl Machine<'_> {
    fn step(&mut self, opcode: u8) -> Result<()> {
        match opcode {
            PROTO => {
                let [protocol] = self.array()?;
                ensure!(protocol <= HIGHEST_PROTOCOL, Unsupported, "the pickle has the unknown protocol {protocol}");
            }
            FRAME => _ = self.array::<8>()?,
            MARK => self.marks.push(self.stack.len()),
            POP if self.marks.last() == Some(&self.stack.len()) => _ = self.marks.pop(),
            POP => _ = self.pop()?,
            POP_MARK => _ = self.pop_marked()?,
            BINPUT | LONG_BINPUT | MEMOIZE => {
                let key = if opcode == MEMOIZE { self.memo.len() as u64 } else { self.unsigned_after(opcode)? };
                self.memo.insert(key, self.top()?);
            }
            APPEND | APPENDS | ADDITEMS => {
                let items = if opcode == APPEND { self.pop_many(1)? } else { self.pop_marked()? };
                self.append(items)?;
            }
            SETITEM | SETITEMS => {
                let items = if opcode == SETITEM { self.pop_many(2)? } else { self.pop_marked()? };
                self.set_items(&items)?;
            }
            BUILD => {
                let state = self.pop()?;
                // A call that `reduce` replaced by its value has no place for a state.
                if let Some(Node::Object(object)) = self.top_node()? {
                    object.state = state;
                }
            }
            _ => {
                let value = self.value(opcode)?;
                self.stack.push(value);
            }
        }
        Ok(())
    }

    /// What an opcode pushes.
    fn value(&mut self, opcode: u8) -> Result<Value> {
        Ok(match opcode {
            NONE => Value::None,
            NEWTRUE | NEWFALSE => Value::Bool(opcode == NEWTRUE),
            BININT => Value::Int(i32::from_le_bytes(self.array()?).into()),
            BININT1 | BININT2 => Value::Int(self.unsigned_after(opcode)? as i64),
            BINFLOAT => Value::Float(f64::from_be_bytes(self.array()?)),
            INT | LONG => self.decimal()?,
            LONG1 | LONG4 => self.long(opcode)?,
            DUP => self.top()?,
            BINGET | LONG_BINGET => {
                let key = self.unsigned_after(opcode)?;
                *self.memo.get(&key).ok_or_else(|| self.damaged("it refers to an object that it never stored"))?
            }
            REDUCE => {
                let arguments = self.pop()?;
                let callee = self.pop()?;
                self.reduce(callee, arguments)?
            }
            _ => {
                let node = self.node(opcode)?;
                self.add(node)?
            }
        })
    }

    fn node(&mut self, opcode: u8) -> Result<Node> {
        Ok(match opcode {
            SHORT_BINUNICODE | BINUNICODE | BINUNICODE8 => self.payload(opcode, |bytes| {
                // Python lets lone surrogates through.
                Node::Text(
                    String::from_utf8(bytes).unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into()),
                )
            })?,
            // Python 2 had one type for text and bytes.
            SHORT_BINSTRING | BINSTRING => self.payload(opcode, |bytes| {
                String::from_utf8(bytes).map_or_else(|bad| Node::Bytes(bad.into_bytes()), Node::Text)
            })?,
            SHORT_BINBYTES | BINBYTES | BINBYTES8 => self.payload(opcode, Node::Bytes)?,
            BYTEARRAY8 => self.payload(opcode, Node::ByteArray)?,
            EMPTY_TUPLE => Node::Tuple(Vec::new()),
            TUPLE1..=TUPLE3 => Node::Tuple(self.pop_many(usize::from(opcode - TUPLE1) + 1)?),
            TUPLE => Node::Tuple(self.pop_marked()?),
            EMPTY_LIST => Node::List(Vec::new()),
            LIST => Node::List(self.pop_marked()?),
            EMPTY_SET => Node::Set(Vec::new()),
            FROZENSET => Node::FrozenSet(self.pop_marked()?),
            EMPTY_DICT => Node::Dict(Vec::new()),
            DICT => {
                let items = self.pop_marked()?;
                Node::Dict(self.pairs(&items)?.to_vec())
            }
            GLOBAL | STACK_GLOBAL => self.global(opcode)?,
            EXT1 | EXT2 | EXT4 => Node::Global(format!("copyreg.extension_{}", self.unsigned_after(opcode)?)),
            BINPERSID => Node::Persistent(self.pop()?),
            NEWOBJ | NEWOBJ_EX => {
                let keywords = if opcode == NEWOBJ_EX { self.pop()? } else { Value::None };
                let arguments = self.pop()?;
                Node::Object(Box::new(Object { keywords, ..Object::new(self.pop()?, arguments) }))
            }
            INST | OBJ => self.old_instance(opcode)?,
            _ if TEXTUAL.contains(&opcode) && self.memo.is_empty() => {
                return Err(error!(Unsupported, "the pickle has protocol 0, but ndpress reads protocols 1 to 5"));
            }
            _ => return Err(self.damaged(&format!("it has the unknown opcode {opcode:#04x}"))),
        })
    }

    /// A call. Those that only spell a container, where a protocol has no opcode for it, become that container.
    fn reduce(&mut self, callee: Value, arguments: Value) -> Result<Value> {
        let pickle = &self.pickle;
        let mut object = Object::new(callee, arguments);
        match (pickle.global(callee).unwrap_or_default(), pickle.items(arguments).unwrap_or_default()) {
            (class @ ("builtins.set" | "builtins.frozenset"), &[list]) => {
                let set = if class == "builtins.set" { Node::Set } else { Node::FrozenSet };
                if let Some(items) = pickle.items(list).map(<[Value]>::to_vec) {
                    self.charge(size_of_val(&items[..]))?;
                    return self.add(set(items));
                }
            }
            ("collections.OrderedDict" | "collections.Counter", &[content]) => {
                let pair = |&pair: &Value| pickle.items(pair)?.try_into().ok();
                let listed = pickle.items(content).and_then(|pairs| pairs.iter().map(pair).collect());
                let copied = pickle.items(content).map_or(0, <[Value]>::len);
                if let Some(entries) = listed.or_else(|| pickle.entries(content).map(<[_]>::to_vec)) {
                    object.entries = entries;
                    object.arguments = self.add(Node::Tuple(Vec::new()))?;
                }
                self.charge(copied.max(object.entries.len()) * size_of::<[Value; 2]>())?;
            }
            // TorchScript marks the types of its lists and dicts so.
            (name, &[content, ..]) if name.starts_with("torch.jit._pickle.") && content.id().is_some() => {
                return Ok(content);
            }
            _ => {}
        }
        self.add(Node::Object(Box::new(object)))
    }

    /// An instance of one of Python 2's old classes.
    fn old_instance(&mut self, opcode: u8) -> Result<Node> {
        let mut arguments = self.pop_marked()?;
        let class = if opcode == INST {
            let class = self.global(GLOBAL)?;
            self.add(class)?
        } else if arguments.is_empty() {
            return Err(self.damaged("an instance has no class"));
        } else {
            arguments.remove(0)
        };
        Ok(Node::Object(Box::new(Object::new(class, self.add(Node::Tuple(arguments))?))))
    }

    fn global(&mut self, opcode: u8) -> Result<Node> {
        let (module, name) = if opcode == GLOBAL {
            (self.line()?, self.line()?)
        } else {
            let texts = self.pop_many(2)?;
            let text = |at: usize| self.pickle.text(texts[at]).map(str::to_owned);
            text(0).zip(text(1)).ok_or_else(|| self.damaged("a class's name is not text"))?
        };
        self.charge(module.len() + name.len())?;
        let module = match module.as_str() {
            "__builtin__" => "builtins",
            "copy_reg" => "copyreg",
            module => module,
        };
        Ok(Node::Global(format!("{module}.{name}")))
    }

    fn append(&mut self, more: Vec<Value>) -> Result<()> {
        match self.top_node()? {
            Some(Node::List(items) | Node::Set(items)) => items.extend(more),
            Some(Node::Object(object)) => object.items.extend(more),
            _ => return Err(self.damaged("it appends to what is no list")),
        }
        Ok(())
    }

    fn set_items(&mut self, items: &[Value]) -> Result<()> {
        let pairs = self.pairs(items)?;
        match self.top_node()? {
            Some(Node::Dict(entries)) => entries.extend(pairs),
            Some(Node::Object(object)) => object.entries.extend(pairs),
            _ => return Err(self.damaged("it sets an item of what is no dict")),
        }
        Ok(())
    }

    fn pairs<'v>(&self, items: &'v [Value]) -> Result<&'v [[Value; 2]]> {
        let (pairs, []) = items.as_chunks() else { return Err(self.damaged("a key has no value")) };
        Ok(pairs)
    }

    fn add(&mut self, node: Node) -> Result<Value> {
        let boxed = if matches!(node, Node::Object(_)) { size_of::<Object>() } else { 0 };
        self.charge(size_of::<Node>() + boxed)?;
        self.pickle.nodes.push(node);
        Ok(Value::Node(self.pickle.nodes.len() - 1))
    }

    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.structure += bytes;
        ensure!(
            self.structure <= MAX_PICKLE_BYTES,
            Limit,
            "the pickle's objects take more than the {MAX_PICKLE_BYTES} bytes that are supported"
        );
        self.budget.admit_description(bytes)
    }

    fn damaged(&self, why: &str) -> Error {
        error!(Corrupt, "the pickle is damaged at byte {}: {why}", self.position)
    }
}

/// The stack.
impl Machine<'_> {
    /// The height that is left after taking `count` values, which must lie above the last mark.
    fn below(&self, count: usize) -> Result<usize> {
        let floor = self.marks.last().copied().unwrap_or(0);
        let height = self.stack.len().checked_sub(count).filter(|&height| height >= floor);
        height.ok_or_else(|| self.damaged("an opcode lacks its operands"))
    }

    fn top(&self) -> Result<Value> {
        Ok(self.stack[self.below(1)?])
    }

    fn top_node(&mut self) -> Result<Option<&mut Node>> {
        Ok(self.top()?.id().map(|id| &mut self.pickle.nodes[id]))
    }

    fn pop(&mut self) -> Result<Value> {
        let top = self.top()?;
        self.stack.pop();
        Ok(top)
    }

    fn pop_many(&mut self, count: usize) -> Result<Vec<Value>> {
        let height = self.below(count)?;
        Ok(self.stack.drain(height..).collect())
    }

    fn pop_marked(&mut self) -> Result<Vec<Value>> {
        let mark = self.marks.pop().ok_or_else(|| self.damaged("an opcode lacks its mark"))?;
        Ok(self.stack.drain(mark..).collect())
    }
}

/// The operands that follow an opcode.
impl Machine<'_> {
    fn advance(&mut self, len: u64) -> Result<()> {
        ensure!(
            len <= self.end.saturating_sub(self.position),
            Corrupt,
            "the pickle is damaged or cut short: it needs {} bytes, but has {}",
            u128::from(self.position) + u128::from(len),
            self.end
        );
        self.position += len;
        Ok(())
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.advance(N as u64)?;
        let mut bytes = [0; N];
        self.input.read_exact(&mut bytes)?;
        Ok(bytes)
    }

    /// The number or the length that follows `opcode`.
    fn unsigned_after(&mut self, opcode: u8) -> Result<u64> {
        Ok(match opcode {
            BININT1 | BINGET | BINPUT | EXT1 | LONG1 | SHORT_BINBYTES | SHORT_BINSTRING | SHORT_BINUNICODE => {
                u8::from_le_bytes(self.array()?).into()
            }
            BININT2 | EXT2 => u16::from_le_bytes(self.array()?).into(),
            BINBYTES8 | BINUNICODE8 | BYTEARRAY8 => u64::from_le_bytes(self.array()?),
            _ => u32::from_le_bytes(self.array()?).into(),
        })
    }

    /// The node of the bytes that follow their length.
    fn payload(&mut self, opcode: u8, node: impl FnOnce(Vec<u8>) -> Node) -> Result<Node> {
        let len = self.unsigned_after(opcode)?;
        self.advance(len)?;
        if len <= MAX_NAME_BYTES as u64 {
            self.charge(len as usize)?;
        } else if self.payloads == Payloads::Keep {
            self.budget.admit_bytes(len)?;
        } else {
            self.input.seek_relative(len as i64)?;
            return Ok(Node::Skipped);
        }
        let mut bytes = vec_with_room(len as usize)?;
        bytes.resize(len as usize, 0);
        self.input.read_exact(&mut bytes)?;
        Ok(node(bytes))
    }

    fn long(&mut self, opcode: u8) -> Result<Value> {
        match self.payload(opcode, Node::BigInt)? {
            Node::BigInt(bytes) if bytes.len() <= size_of::<i64>() => {
                let is_negative = bytes.last().is_some_and(|&top| top >= 0x80);
                let mut widened = if is_negative { [0xff; 8] } else { [0; 8] };
                widened[..bytes.len()].copy_from_slice(&bytes);
                Ok(Value::Int(i64::from_le_bytes(widened)))
            }
            node => self.add(node),
        }
    }

    /// An integer in digits. Python 2 wrote those beyond 32 bits so, and protocol 1 its bools.
    fn decimal(&mut self) -> Result<Value> {
        let line = self.line()?;
        if line == "00" || line == "01" {
            return Ok(Value::Bool(line == "01"));
        }
        let number: i128 = line.trim_end_matches('L').parse().map_err(|_| self.damaged("a number is unreadable"))?;
        match i64::try_from(number) {
            Ok(number) => Ok(Value::Int(number)),
            Err(_) => self.add(Node::BigInt(number.to_le_bytes().to_vec())),
        }
    }

    fn line(&mut self) -> Result<String> {
        let mut line = Vec::new();
        self.input.by_ref().take(MAX_NAME_BYTES as u64).read_until(b'\n', &mut line)?;
        self.advance(line.len() as u64)?;
        self.charge(line.len())?;
        let text = line.strip_suffix(b"\n").ok_or_else(|| self.damaged("a line is cut short"))?;
        Ok(String::from_utf8_lossy(text).into())
    }
}
