//! What a pickle holds. Nodes refer to each other by number, so they can be shared and can form cycles.

/// A node's place in its [`Pickle`].
pub(crate) type NodeId = usize;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Value {
    None,
    Bool(bool),
    Int(i64),
    Float(f64),
    Node(NodeId),
}

pub(crate) enum Node {
    /// An integer beyond 64 bits, in little-endian two's complement.
    BigInt(Vec<u8>),
    Text(String),
    Bytes(Vec<u8>),
    ByteArray(Vec<u8>),
    /// Long text or bytes that were passed over.
    Skipped,
    Tuple(Vec<Value>),
    List(Vec<Value>),
    Set(Vec<Value>),
    FrozenSet(Vec<Value>),
    Dict(Vec<[Value; 2]>),
    /// The name of a class, a function or a constant, as `module.name`.
    Global(String),
    Object(Box<Object>),
    /// What the application stores outside the pickle, by the id that it gave it.
    Persistent(Value),
}

/// What Python would get from calling a class or a function, and then from filling the result.
pub(crate) struct Object {
    pub callee: Value,
    /// A tuple.
    pub arguments: Value,
    /// A dict, or `None`.
    pub keywords: Value,
    /// For `__setstate__`; mostly a dict of attributes.
    pub state: Value,
    /// What was appended to it, as to a list.
    pub items: Vec<Value>,
    /// The keys and values that were set in it, as in a dict.
    pub entries: Vec<[Value; 2]>,
}

impl Object {
    pub(super) fn new(callee: Value, arguments: Value) -> Self {
        Self { callee, arguments, keywords: Value::None, state: Value::None, items: Vec::new(), entries: Vec::new() }
    }
}

pub(crate) struct Pickle {
    pub nodes: Vec<Node>,
    pub root: Value,
}

impl Value {
    pub(crate) fn id(self) -> Option<NodeId> {
        if let Self::Node(id) = self { Some(id) } else { None }
    }

    /// A whole number that is not negative.
    pub(crate) fn size(self) -> Option<usize> {
        if let Self::Int(number) = self { usize::try_from(number).ok() } else { None }
    }
}

impl Pickle {
    pub(crate) fn node(&self, value: Value) -> Option<&Node> {
        value.id().map(|id| &self.nodes[id])
    }

    pub(crate) fn text(&self, value: Value) -> Option<&str> {
        if let Node::Text(text) = self.node(value)? { Some(text) } else { None }
    }

    pub(crate) fn global(&self, value: Value) -> Option<&str> {
        if let Node::Global(name) = self.node(value)? { Some(name) } else { None }
    }

    pub(crate) fn object(&self, value: Value) -> Option<&Object> {
        if let Node::Object(object) = self.node(value)? { Some(object) } else { None }
    }

    /// The items of a tuple or a list.
    pub(crate) fn items(&self, value: Value) -> Option<&[Value]> {
        if let Node::Tuple(items) | Node::List(items) = self.node(value)? { Some(items) } else { None }
    }

    /// The keys and values of a dict, or of an object that was filled as one.
    pub(crate) fn entries(&self, value: Value) -> Option<&[[Value; 2]]> {
        match self.node(value)? {
            Node::Dict(entries) => Some(entries),
            Node::Object(object) => Some(&object.entries),
            _ => None,
        }
    }

    /// The name of an object's callee, and its arguments.
    pub(crate) fn call(&self, value: Value) -> Option<(&str, &[Value])> {
        let object = self.object(value)?;
        Some((self.global(object.callee)?, self.items(object.arguments)?))
    }
}
