//! Variables, and the state that an optimizer keeps for them.

use std::fmt;

use super::{FlatArray, Named, VariableType};
use crate::dtype::DType;
use crate::error::{Result, ensure};

/// What a file calls a variable: a number, and an index. The outputs of a node share the node's number.
///
/// The default, `(0, 0)`, means that none has been assigned.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Id {
    /// The number, counted from 1.
    pub number: i32,
    /// The position among the node's outputs, or 0.
    pub index: i32,
}

impl fmt::Display for Id {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "({}, {})", self.number, self.index)
    }
}

/// An input of the graph, a stored array, or the output of a node.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Variable {
    /// Unique among the variables.
    pub name: String,
    /// Kept from the file, or assigned on saving.
    pub id: Id,
    /// Where the value comes from.
    pub variable_type: VariableType,
    /// The element type.
    pub dtype: DType,
    /// A placeholder's sizes, with -1 for one that is unknown, or `None` if even the rank is unknown.
    pub shape: Option<Vec<i64>>,
    /// The stored value. A graph is not saved if this has another type than `dtype`, unless it was loaded so.
    pub array: Option<FlatArray>,
    /// The device; -1 is any.
    pub device: i32,
    /// The nodes that must run before the variable is available.
    pub control_deps: Vec<String>,
    /// The nodes that wait for the variable.
    pub control_deps_for_op: Vec<String>,
    /// The variables that wait for the variable.
    pub control_deps_for_var: Vec<String>,
}

impl Variable {
    /// A variable without a shape or an array.
    pub fn new(name: impl Into<String>, variable_type: VariableType, dtype: DType) -> Self {
        Self {
            name: name.into(),
            id: Id::default(),
            variable_type,
            dtype,
            shape: None,
            array: None,
            device: -1,
            control_deps: Vec::new(),
            control_deps_for_op: Vec::new(),
            control_deps_for_var: Vec::new(),
        }
    }

    /// An array that training changes.
    pub fn trainable(name: impl Into<String>, array: impl Into<FlatArray>) -> Self {
        let array = array.into();
        Self { array: Some(array.clone()), ..Self::new(name, VariableType::Variable, array.dtype()) }
    }

    /// An array that stays as it is.
    pub fn constant(name: impl Into<String>, array: impl Into<FlatArray>) -> Self {
        Self { variable_type: VariableType::Constant, ..Self::trainable(name, array) }
    }

    /// An input of the graph.
    pub fn placeholder(name: impl Into<String>, dtype: DType, shape: Option<&[i64]>) -> Self {
        Self { shape: shape.map(<[i64]>::to_vec), ..Self::new(name, VariableType::Placeholder, dtype) }
    }

    /// The output of a node.
    pub fn output(name: impl Into<String>, dtype: DType) -> Self {
        Self::new(name, VariableType::Array, dtype)
    }

    /// Refuses an array of another type, unless a file had it so: ND4J has saved such graphs, and they must survive.
    pub(super) fn check_type(&self) -> Result<()> {
        let Self { name, dtype, array: Some(array), .. } = self else { return Ok(()) };
        let found = array.dtype();
        ensure!(
            found == *dtype || array.loaded_for == Some(*dtype),
            InvalidArgument,
            "the variable {name:?} has the type {dtype}, but its array holds {found}; convert the array, or set dtype"
        );
        Ok(())
    }
}

impl Named for Variable {
    const NOUN: &'static str = "variable";

    fn name(&self) -> &str {
        &self.name
    }
}

/// What an optimizer remembers about one variable, such as Adam's `M` and `V`.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct UpdaterState {
    /// The variable's name.
    pub name: String,
    /// One for each array.
    pub keys: Vec<String>,
    /// One for each key.
    pub arrays: Vec<FlatArray>,
}

impl UpdaterState {
    /// A state without arrays, for the variable of that name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), keys: Vec::new(), arrays: Vec::new() }
    }

    /// Adds an array.
    #[must_use]
    pub fn with(mut self, key: impl Into<String>, array: impl Into<FlatArray>) -> Self {
        self.keys.push(key.into());
        self.arrays.push(array.into());
        self
    }
}

impl Named for UpdaterState {
    const NOUN: &'static str = "updater state";

    fn name(&self) -> &str {
        &self.name
    }
}
