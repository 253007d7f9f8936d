//! Every field of a graph and its parts, addressed by a text key and carried as a [`Value`].

use super::sealed::Sealed;
use super::{Coded, Configuration, Data, FlatArray, Graph, Id, Node, UpdaterState, Value, Variable};
use super::{Direction, ExecutionMode, OpType, OutputMode, ProfilingMode, VariableType};
use crate::dtype::DType;
use crate::error::{Error, Result, ensure, error};

/// Access to fields by key, for bindings to other languages.
///
/// A key is the field's Rust name. A list is a value of rank 1, and an absent field is null. An enumeration is
/// read as its [name](Coded::flat_name), and set by name or by code. An [`Id`] is a list of two ints.
///
/// A node also has the key `properties.NAME` for each property, and lists their names under `properties`; setting
/// that list removes the properties that it leaves out. A graph has `configuration.KEY` for each field of its
/// [`Configuration`], and `schema` and `placeholders`, which can only be read.
pub trait Fields: Sealed {
    /// The keys, without those of a node's properties.
    fn keys(&self) -> Vec<&'static str>;

    /// The value of a field. An unknown key is an error that lists the known ones.
    fn get(&self, key: &str) -> Result<Value>;

    /// Changes one field. After a failure nothing has changed.
    fn set(&mut self, key: &str, value: &Value) -> Result<()>;
}

/// The type of a field.
trait Field: Sized {
    fn to_value(&self) -> Value;
    fn from_value(value: &Value) -> Result<Self>;
}

/// Implements [`Field`] for single values and lists of them, given the conversion of lists in both directions.
macro_rules! field_types {
    ($($type:ty),+: $store:expr, $load:expr) => {$(
        impl Field for Vec<$type> {
            fn to_value(&self) -> Value {
                self.iter().map($store).collect::<Vec<_>>().into()
            }

            fn from_value(value: &Value) -> Result<Self> {
                let rank = value.shape().len();
                ensure!(rank <= 1, InvalidArgument, "a list is needed, but the value has rank {rank}");
                $load(value)
            }
        }

        impl Field for $type {
            fn to_value(&self) -> Value {
                $store(self).into()
            }

            fn from_value(value: &Value) -> Result<Self> {
                let one: Result<[Self; 1], _> = Vec::from_value(value)?.try_into();
                let [one] = one.map_err(|all| error!(InvalidArgument, "one value is needed, but there are {}", all.len()))?;
                Ok(one)
            }
        }
    )+};
}

field_types!(bool, i32, i64, f64, String, FlatArray: Clone::clone, Value::to_vec);
field_types!(DType, OpType, VariableType, ExecutionMode, ProfilingMode, OutputMode, Direction: name_of, coded_list);

fn name_of(value: &impl Coded) -> String {
    value.flat_name().to_owned()
}

fn coded_list<T: Coded>(value: &Value) -> Result<Vec<T>> {
    let by_code = |code: i64| match i8::try_from(code) {
        Ok(code) => T::from_flat(code),
        Err(_) => Err(error!(InvalidArgument, "the {} {code} does not fit in a byte", T::NOUN)),
    };
    match value.data() {
        Data::String(names) => names.iter().map(|name| T::from_flat_name(name)).collect(),
        _ => value.to_vec()?.into_iter().map(by_code).collect(),
    }
}

impl Field for Id {
    fn to_value(&self) -> Value {
        vec![self.number, self.index].into()
    }

    fn from_value(value: &Value) -> Result<Self> {
        match value.to_vec()?[..] {
            [number, index] => Ok(Self { number, index }),
            _ => Err(error!(InvalidArgument, "an id is two ints: a number and an output index")),
        }
    }
}

impl<T: Field> Field for Option<T> {
    fn to_value(&self) -> Value {
        self.as_ref().map_or(Value::NULL, T::to_value)
    }

    fn from_value(value: &Value) -> Result<Self> {
        (!value.is_null()).then(|| T::from_value(value)).transpose()
    }
}

/// A key, and how its field is read and written.
struct Entry<T> {
    key: &'static str,
    get: fn(&T) -> Value,
    set: fn(&mut T, &Value) -> Result<()>,
}

macro_rules! entries {
    ($($field:ident),+ $(; $($more:expr),+)?) => {
        &[$(Entry {
            key: stringify!($field),
            get: |owner| owner.$field.to_value(),
            set: |owner, value| Field::from_value(value).map(|value| owner.$field = value),
        },)+ $($($more),+)?]
    };
}

macro_rules! setting {
    ($field:ident) => {
        Entry {
            key: concat!("configuration.", stringify!($field)),
            get: |graph| graph.configuration.as_ref().map_or(Value::NULL, |settings| settings.$field.to_value()),
            set: |graph, value| {
                let value = Field::from_value(value)?;
                graph.configuration.get_or_insert_with(Configuration::default).$field = value;
                Ok(())
            },
        }
    };
}

const GRAPH: &[Entry<Graph>] = entries!(id, outputs, loss_variables, training_config, dropped;
    Entry { key: "schema", get: |graph| graph.schema().name().into(), set: read_only },
    Entry { key: "placeholders", get: |graph| names(graph.placeholders()), set: read_only },
    setting!(id), setting!(execution_mode), setting!(profiling_mode), setting!(output_mode), setting!(timestats),
    setting!(footprint_forward), setting!(footprint_backward), setting!(direction));

const VARIABLE: &[Entry<Variable>] = entries!(
    name,
    id,
    variable_type,
    dtype,
    shape,
    array,
    device,
    control_deps,
    control_deps_for_op,
    control_deps_for_var
);

const NODE: &[Entry<Node>] = entries!(
name, id, op_name, op_type, op_num, inputs, outputs, output_types, float_args, int_args, bool_args, type_args,
string_args, dimensions, scalar, control_deps, var_control_deps, control_dep_for, device, scope_id, scope_name;
Entry {
    key: "properties",
    get: |node| names(node.properties.iter().map(|property| property.name.as_str())),
    set: keep_properties,
});

const UPDATER_STATE: &[Entry<UpdaterState>] = entries!(name, keys, arrays);

fn names<'n>(names: impl IntoIterator<Item = &'n str>) -> Value {
    names.into_iter().map(str::to_owned).collect::<Vec<_>>().into()
}

fn read_only<T>(_: &mut T, _: &Value) -> Result<()> {
    Err(error!(InvalidState, "the field can only be read"))
}

fn keep_properties(node: &mut Node, value: &Value) -> Result<()> {
    let names = Vec::<String>::from_value(value)?;
    if let Some(name) = names.iter().find(|name| node.property(name).is_none()) {
        return Err(no_property(node, name));
    }
    node.properties.retain(|property| names.contains(&property.name));
    Ok(())
}

fn no_property(node: &Node, name: &str) -> Error {
    error!(NotFound, "the node {:?} has no property {name:?}", node.name)
}

fn find<'e, T>(entries: &'e [Entry<T>], noun: &str, key: &str) -> Result<&'e Entry<T>> {
    entries.iter().find(|entry| entry.key == key).ok_or_else(|| {
        let known: Vec<_> = entries.iter().map(|entry| entry.key).collect();
        error!(NotFound, "{noun} has no field {key:?}; its fields are {}", known.join(", "))
    })
}

macro_rules! fields {
    ($type:ty, $noun:literal, $entries:ident $(, $prefix:literal => $get:ident, $set:ident)?) => {
        impl Sealed for $type {}

        impl Fields for $type {
            fn keys(&self) -> Vec<&'static str> {
                $entries.iter().map(|entry| entry.key).collect()
            }

            fn get(&self, key: &str) -> Result<Value> {
                $(if let Some(name) = key.strip_prefix($prefix) {
                    return self.$get(name).cloned().ok_or_else(|| no_property(self, name));
                })?
                Ok((find($entries, $noun, key)?.get)(self))
            }

            fn set(&mut self, key: &str, value: &Value) -> Result<()> {
                $(if let Some(name) = key.strip_prefix($prefix) {
                    self.$set(name, value.clone());
                    return Ok(());
                })?
                (find($entries, $noun, key)?.set)(self, value).map_err(|error| error.within(key))
            }
        }
    };
}

fields!(Graph, "a graph", GRAPH);
fields!(Variable, "a variable", VARIABLE);
fields!(Node, "a node", NODE, "properties." => property, set_property);
fields!(UpdaterState, "an updater state", UPDATER_STATE);
