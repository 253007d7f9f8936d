//! Nested state around tensors, such as a training checkpoint.

/// A value as Python has it, but as plain data: nothing in it is ever run.
///
/// It is nested at most [`MAX_STATE_DEPTH`](crate::limits::MAX_STATE_DEPTH) deep.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum State {
    /// No value.
    None,
    /// True or false.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// An integer of any size, in two's complement with the lowest byte first.
    BigInt(Vec<u8>),
    /// A float, which is kept bit for bit.
    Float(f64),
    /// A string.
    Text(String),
    /// A few bytes. Many are better stored as a tensor.
    Bytes(Vec<u8>),
    /// A list.
    List(Vec<State>),
    /// A tuple.
    Tuple(Vec<State>),
    /// Keys of any type with their values, in order.
    Dict(Vec<(State, State)>),
    /// One of the file's tensors.
    Tensor(StateTensor),
    /// Anything else, as a pickle describes it.
    Object {
        /// The module and the name, as in `collections.OrderedDict`.
        class: String,
        /// What the class is called with. A constant, such as `torch.float32`, has none.
        arguments: Vec<State>,
        /// What the object is given afterwards: mostly a dict of its attributes.
        state: Option<Box<State>>,
    },
}

/// A tensor's place in a [`State`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct StateTensor {
    /// The name by which the reader finds it.
    pub name: String,
    /// What it was: `torch.Tensor`, `torch.nn.Parameter`, `numpy.ndarray`, `numpy.generic` or `builtins.bytes`.
    pub class: String,
    /// Whether PyTorch recorded gradients for it.
    pub requires_grad: bool,
    /// Where it lay in memory that other tensors may share.
    pub placement: Option<Placement>,
}

impl StateTensor {
    /// From its fields.
    pub fn new(name: &str, class: &str, requires_grad: bool, placement: Option<Placement>) -> Self {
        Self { name: name.to_owned(), class: class.to_owned(), requires_grad, placement }
    }
}

/// Where a tensor's elements lay. Tensors of one storage are tied: a change to one shows in the others.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// Any number that tells the storages of one state apart.
    pub storage: u64,
    /// The bytes in the storage before the element whose indices are all zero.
    pub offset: u64,
    /// The strides, in bytes.
    pub strides: Vec<i64>,
}

impl Placement {
    /// From its fields.
    pub fn new(storage: u64, offset: u64, strides: &[i64]) -> Self {
        Self { storage, offset, strides: strides.to_vec() }
    }
}
