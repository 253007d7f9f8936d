//! Nodes and their properties.

use super::value::same_bits;
use super::{Coded, FlatArray, Named, OpType, Value, ops};
use crate::dtype::DType;
use crate::error::{Result, ensure};

/// A named setting of a node. ND4J copies it into the field of that name in the op's Java class.
#[derive(Debug, Clone, PartialEq)]
pub struct Property {
    /// Unique in the node.
    pub name: String,
    /// Of any kind and rank.
    pub value: Value,
}

/// One use of an op: its inputs, outputs and arguments.
///
/// Equality leaves out what depends on a graph's numbering, [`id`](Self::id) and [`frame_id`](Self::frame_id),
/// and the order of the properties. Floats are compared by their bits.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Node {
    /// Unique among the nodes. If the node has one output, no other variable may have this name.
    pub name: String,
    /// Kept from the file, or assigned on saving. 0 means that none has been assigned.
    pub id: i32,
    /// The op's name. Files in the 2018 schema lack it.
    pub op_name: Option<String>,
    /// The op's family.
    pub op_type: OpType,
    /// The op's number, which ND4J goes by. See [`op_number`](super::op_number).
    pub op_num: i64,
    /// The names of the variables that the node reads. Later nodes may compute them.
    pub inputs: Vec<String>,
    /// The names of the variables that the node computes.
    pub outputs: Vec<String>,
    /// One for each output. A new node may leave them to the output variables.
    pub output_types: Vec<DType>,
    /// Float arguments.
    pub float_args: Vec<f64>,
    /// Integer arguments. An `enter` node has its frame's id here.
    pub int_args: Vec<i64>,
    /// Bool arguments. A legacy reduction has `[keepDims, true]`.
    pub bool_args: Vec<bool>,
    /// Element type arguments.
    pub type_args: Vec<DType>,
    /// String arguments.
    pub string_args: Vec<String>,
    /// The axes of a legacy reduction; `[i32::MAX]` is all of them.
    pub dimensions: Vec<i32>,
    /// The operand of a scalar op.
    pub scalar: Option<FlatArray>,
    /// Named settings.
    pub properties: Vec<Property>,
    /// The nodes that must run before this one.
    pub control_deps: Vec<String>,
    /// The variables that must be available before this node runs.
    pub var_control_deps: Vec<String>,
    /// What waits for this node.
    pub control_dep_for: Vec<String>,
    /// The device; -1 is any.
    pub device: i32,
    /// The scope's id, which ND4J writes as 0.
    pub scope_id: i32,
    /// The scope's name, which ND4J writes as `""`.
    pub scope_name: Option<String>,
    /// What the file held where ND4J writes something that follows from the rest.
    pub(super) unusual: Option<Box<Unusual>>,
}

/// It is written back for as long as what it stands for has not changed.
#[derive(Debug, Clone, Default)]
pub(super) struct Unusual {
    /// The `input` slot, and whether `inputPaired` was empty.
    pub plain_inputs: (Vec<i32>, bool),
    /// The `output` slot, and the positions that the outputs really had.
    pub positions: (Vec<i32>, Vec<i32>),
}

impl Node {
    /// A node of the op called `op_name`, whose type is told by [`op_type_of`](super::op_type_of).
    pub fn new(name: impl Into<String>, op_name: &str) -> Self {
        let (op_type, op_num) = ops::identify(op_name);
        Self { op_name: Some(op_name.to_owned()), ..Self::blank(name.into(), op_type, op_num) }
    }

    /// A node of the op of that name and type. A type that files store as another becomes that one.
    pub fn of_type(name: impl Into<String>, op_name: &str, op_type: OpType) -> Result<Self> {
        let (op_num, op_type) = (ops::op_number(op_name, op_type)?, OpType::from_flat(op_type.to_flat()?)?);
        Ok(Self { op_name: Some(op_name.to_owned()), ..Self::blank(name.into(), op_type, op_num) })
    }

    pub(super) fn blank(name: String, op_type: OpType, op_num: i64) -> Self {
        Self {
            name,
            id: 0,
            op_name: None,
            op_type,
            op_num,
            inputs: Vec::new(),
            outputs: Vec::new(),
            output_types: Vec::new(),
            float_args: Vec::new(),
            int_args: Vec::new(),
            bool_args: Vec::new(),
            type_args: Vec::new(),
            string_args: Vec::new(),
            dimensions: Vec::new(),
            scalar: None,
            properties: Vec::new(),
            control_deps: Vec::new(),
            var_control_deps: Vec::new(),
            control_dep_for: Vec::new(),
            device: -1,
            scope_id: 0,
            scope_name: Some(String::new()),
            unusual: None,
        }
    }

    /// Sets the inputs, for chaining.
    #[must_use]
    pub fn with_inputs(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { inputs: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// Sets the outputs, for chaining.
    #[must_use]
    pub fn with_outputs(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { outputs: names.into_iter().map(Into::into).collect(), ..self }
    }

    /// [`set_property`](Self::set_property), for chaining.
    #[must_use]
    pub fn with_property(mut self, name: &str, value: impl Into<Value>) -> Self {
        self.set_property(name, value);
        self
    }

    /// The value of the property of that name.
    pub fn property(&self, name: &str) -> Option<&Value> {
        self.properties.iter().find(|property| property.name == name).map(|property| &property.value)
    }

    /// Adds a property, or replaces its value.
    pub fn set_property(&mut self, name: &str, value: impl Into<Value>) {
        match self.properties.iter_mut().find(|property| property.name == name) {
            Some(property) => property.value = value.into(),
            None => self.properties.push(Property { name: name.to_owned(), value: value.into() }),
        }
    }

    /// The id of the loop frame that an `enter` node opens. Its name is the property `frameName`.
    pub fn frame_id(&self) -> Option<i64> {
        self.int_args.first().copied().filter(|_| self.is_enter())
    }

    pub(super) fn is_enter(&self) -> bool {
        self.op_type == OpType::Logic && self.op_num == ops::ENTER
    }

    /// Checks that the variable which is now called `variable` may have the node's name. On loading a node with one
    /// output, ND4J takes the variable of the node's name for that output, whatever the file says.
    pub(super) fn check_namesake(&self, variable: &str) -> Result<()> {
        let (name, [output]) = (&self.name, &self.outputs[..]) else { return Ok(()) };
        ensure!(
            output == variable || output == name,
            InvalidArgument,
            "the node {name:?} computes {output:?}, but ND4J would store its result in a variable called {name:?}; \
             give one of them another name"
        );
        Ok(())
    }

    fn int_args_but_frame(&self) -> &[i64] {
        &self.int_args[usize::from(self.frame_id().is_some())..]
    }

    fn properties_by_name(&self) -> Vec<&Property> {
        let mut sorted: Vec<_> = self.properties.iter().collect();
        sorted.sort_by_key(|property| &property.name);
        sorted
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        macro_rules! same {
            ($($field:ident),+) => { $(self.$field == other.$field)&&+ };
        }
        same!(name, op_name, op_type, op_num, inputs, outputs, output_types, bool_args, type_args, string_args)
            && same!(dimensions, scalar, control_deps, var_control_deps, control_dep_for, device, scope_id, scope_name)
            && same_bits(&self.float_args, &other.float_args)
            && self.int_args_but_frame() == other.int_args_but_frame()
            && self.properties_by_name() == other.properties_by_name()
    }
}

impl Named for Node {
    const NOUN: &'static str = "node";

    fn name(&self) -> &str {
        &self.name
    }
}
