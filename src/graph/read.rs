//! Loading a graph.

use std::collections::{HashMap, HashSet};

use flatbuffers::{Follow, ForwardsUOffset, Vector};

use super::flat_array::Stored;
use super::node::Unusual;
use super::shape_info::as_corrupt;
use super::verify::{self, Surveyed};
use super::{Coded, Configuration, Data, FlatArray, Graph, Id, Node, Property, Schema, UpdaterState, Value, Variable};
use crate::array::Array;
use crate::context::Context;
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::generated::samediff::samediff as fb;
use crate::memory::vec_with_room;
use crate::runtime::Runtime;

impl Graph {
    /// Loads a graph from the bytes of its file, in either schema, within the context's `max_bytes`.
    ///
    /// The 2018 schema stores no variable types: a variable with an array is taken as trainable, and one without
    /// as a float32 placeholder.
    pub fn from_bytes(context: &Context, bytes: &[u8]) -> Result<Self> {
        load(&context.runtime(), bytes, false).map(|(graph, _)| graph)
    }
}

/// The array of a variable or of an updater state, left in its file.
pub(crate) struct Located<'a> {
    /// The variable's name.
    pub variable: String,
    /// The key, for an updater state.
    pub key: Option<String>,
    /// Where the bytes of `stored` start.
    pub offset: usize,
    pub stored: Stored<'a>,
}

/// Checks a graph as loading does, and finds its arrays without copying them. In the graph, those are empty.
pub(crate) fn locate<'a>(runtime: &Runtime, bytes: &'a [u8]) -> Result<(Graph, Vec<Located<'a>>)> {
    load(runtime, bytes, true)
}

fn load<'a>(runtime: &Runtime, bytes: &'a [u8], locating: bool) -> Result<(Graph, Vec<Located<'a>>)> {
    let schema = verify::schema_of(bytes)?;
    let attempt = || {
        let surveyed =
            Surveyed::new(bytes, if schema == Schema::Current { &verify::GRAPH } else { &verify::GRAPH_2018 })?;
        let mut loader = Loader::new(runtime, bytes, &surveyed);
        loader.located = locating.then(Vec::new);
        let mut graph = if schema == Schema::Current { loader.graph() } else { loader.graph_2018() }?;
        graph.dropped = loader.dropped;
        Ok((graph, loader.located.unwrap_or_default()))
    };
    let outcome = attempt().map_err(as_corrupt);
    if schema == Schema::Current { outcome } else { outcome.map_err(super::read_2018::perhaps_older) }
}

/// The names that ids stand for.
pub(super) type Names = HashMap<Id, String>;

pub(super) type List<'t, T> = Option<Vector<'t, T>>;

/// Turns verified tables into the model, and keeps count of the memory that this takes.
pub(super) struct Loader<'a, 's> {
    runtime: &'s Runtime,
    file: &'a [u8],
    pub surveyed: &'s Surveyed<'a>,
    spent: usize,
    pub dropped: Option<String>,
    /// If this is there, large arrays are noted in it instead of being loaded.
    located: Option<Vec<Located<'a>>>,
}

impl<'a, 's> Loader<'a, 's> {
    pub(super) fn new(runtime: &'s Runtime, file: &'a [u8], surveyed: &'s Surveyed<'a>) -> Self {
        Self { runtime, file, surveyed, spent: 0, dropped: surveyed.unknown.clone(), located: None }
    }

    fn graph(&mut self) -> Result<Graph> {
        let table = self.surveyed.root::<fb::FlatGraph>()?;
        let mut graph = Graph { id: table.id(), ..Graph::new() };
        let mut names = Names::new();
        for entry in table.variables().iter().flatten() {
            let variable = self.variable(entry).map_err(|error| error.within(place("variable", entry.name())))?;
            let (id, name) = (variable.id, &variable.name);
            graph.variables.check_free(name)?;
            if let Some(other) = names.insert(id, name.clone()) {
                return Err(error!(Corrupt, "the variables {other:?} and {name:?} both have the id {id}"));
            }
            graph.zero_is_an_id |= id.number == 0;
            graph.variables.push(variable);
        }
        let mut node_ids = HashSet::new();
        for entry in table.nodes().iter().flatten() {
            let node = self.node(entry, &graph, &names).map_err(|error| error.within(place("node", entry.name())))?;
            let (id, name) = (node.id, &node.name);
            graph.nodes.check_free(name)?;
            ensure!(node_ids.insert(id), Corrupt, "the node {name:?} has the id {id}, which an earlier node has too");
            graph.zero_is_an_id |= id == 0;
            graph.nodes.push(node);
        }
        for entry in table.updaterState().iter().flatten() {
            let state = self.updater_state(entry);
            graph
                .updater_states
                .add(state.map_err(|error| error.within(place("updater state", entry.paramName())))?)?;
        }
        graph.outputs = self.resolve(&ids(table.outputs(), None), &names, "output")?;
        graph.configuration = table.configuration().map(configuration).transpose()?;
        graph.loss_variables = self.strings(table.lossVariables())?;
        graph.training_config = self.optional_string(table.trainingConfig())?;
        let listed = self.strings(table.placeholders())?;
        list_placeholders(&mut graph, listed);
        Ok(graph)
    }

    fn variable(&mut self, table: fb::FlatVariable) -> Result<Variable> {
        self.spend(size_of::<Variable>())?;
        let name = self.name(table.name())?;
        let dtype = DType::from_flat(table.dtype().0)?;
        let mut array = table.ndarray().map(|array| self.large_array(array, &name, None)).transpose()?;
        if let Some(array) = &mut array {
            array.loaded_for = Some(dtype);
        }
        Ok(Variable {
            id: table.id().map(id).unwrap_or_default(),
            variable_type: Coded::from_flat(table.variabletype().0)?,
            dtype,
            shape: table.shape().map(|sizes| self.numbers(Some(sizes))).transpose()?,
            array,
            device: table.device(),
            control_deps: self.strings(table.controlDeps())?,
            control_deps_for_op: self.strings(table.controlDepForOp())?,
            control_deps_for_var: self.strings(table.controlDepsForVar())?,
            name,
        })
    }

    /// `graph` has the variables.
    pub(super) fn node(&mut self, table: fb::FlatNode, graph: &Graph, names: &Names) -> Result<Node> {
        self.spend(size_of::<Node>())?;
        let outputs = self.strings(table.outputNames())?;
        let plain_inputs = (self.numbers(table.input())?, table.inputPaired().is_none_or(|pairs| pairs.is_empty()));
        let positions = (self.numbers(table.output())?, super::write::positions(graph, &outputs));
        let is_unusual = !plain_inputs.0.is_empty() || positions.0 != positions.1;
        Ok(Node {
            name: self.name(table.name())?,
            id: table.id(),
            op_name: self.optional_string(table.opName())?,
            op_type: Coded::from_flat(table.opType().0)?,
            op_num: table.opNum(),
            inputs: self.resolve(&ids(table.inputPaired(), table.input()), names, "input")?,
            outputs,
            output_types: self.list(table.outputTypes(), |_, code| DType::from_flat(code.0))?,
            float_args: self.numbers(table.extraParams())?,
            int_args: self.numbers(table.extraInteger())?,
            bool_args: self.numbers(table.extraBools())?,
            type_args: self.list(table.extraTypes(), |_, code| DType::from_flat(code.0))?,
            string_args: self.strings(table.extraStrings())?,
            dimensions: self.numbers(table.dimensions())?,
            scalar: table
                .scalar()
                .map(|array| self.array(array))
                .transpose()
                .map_err(|error| error.within("scalar"))?,
            properties: self.properties(table.properties())?,
            control_deps: self.strings(table.controlDeps())?,
            var_control_deps: self.strings(table.varControlDeps())?,
            control_dep_for: self.strings(table.controlDepFor())?,
            device: table.device(),
            scope_id: table.scope_id(),
            scope_name: self.optional_string(table.scope_name())?,
            unusual: is_unusual.then(|| Box::new(Unusual { plain_inputs, positions })),
        })
    }

    pub(super) fn properties(&mut self, tables: List<ForwardsUOffset<fb::FlatProperties>>) -> Result<Vec<Property>> {
        let properties = self.list(tables, Self::property)?;
        super::write::check_unique("properties", properties.iter().map(|property| &property.name))?;
        Ok(properties)
    }

    pub(super) fn property(&mut self, table: fb::FlatProperties) -> Result<Property> {
        let name = self.string(table.name().unwrap_or_default())?;
        let value = self.value(table, &name).map_err(|error| error.within(format_args!("property {name:?}")))?;
        Ok(Property { name, value })
    }

    fn value(&mut self, table: fb::FlatProperties, name: &str) -> Result<Value> {
        let mut shape = self.list(table.shape(), |_, size| {
            usize::try_from(size).map_err(|_| error!(Corrupt, "the shape has the negative size {size}"))
        })?;
        // A single value is the first element alone.
        let most = if shape.is_empty() { 1 } else { usize::MAX };
        fn first<T>(mut values: Vec<T>, most: usize, stored: &mut usize) -> Vec<T> {
            *stored += values.len();
            values.truncate(most);
            values
        }
        let stored = &mut 0;
        let b = Data::Bool(first(self.numbers(table.b())?, most, stored));
        let i = Data::Int(first(self.numbers(table.i())?, most, stored));
        let l = Data::Long(first(self.numbers(table.l())?, most, stored));
        let d = Data::Double(first(self.numbers(table.d())?, most, stored));
        let s = Data::String(first(self.strings(table.s())?, most, stored));
        let a = Data::Array(first(self.list(table.a(), Self::array)?, usize::MAX, stored));
        let by_precedence = if shape.is_empty() { [b, i, l, d, s, a] } else { [i, d, l, b, s, a] };
        let data = by_precedence.into_iter().find(|data| !data.is_empty()).unwrap_or_default();
        if *stored > data.len() && self.dropped.is_none() {
            self.dropped = Some(format!("the surplus values of the property {name:?}"));
        }
        // ND4J writes a list of arrays without its shape.
        if shape.is_empty() && data.len() > 1 {
            shape.push(data.len());
        }
        Value::new(data, &shape)
    }

    fn updater_state(&mut self, table: fb::UpdaterState) -> Result<UpdaterState> {
        self.spend(size_of::<UpdaterState>())?;
        let (name, keys) = (self.name(table.paramName())?, self.strings(table.updaterStateKeys())?);
        super::write::check_keys(&keys, table.updaterStateValues().map_or(0, |arrays| arrays.len()))?;
        let mut next = keys.iter();
        let arrays =
            self.list(table.updaterStateValues(), |loader, array| loader.large_array(array, &name, next.next()))?;
        Ok(UpdaterState { name, keys, arrays })
    }

    pub(super) fn array(&mut self, table: fb::FlatArray) -> Result<FlatArray> {
        let stored = self.parse(table)?;
        self.spend(stored.bytes.len())?;
        stored.load(self.runtime)
    }

    /// The array of a variable or an updater state. While locating, an empty one stands in for it.
    pub(super) fn large_array(&mut self, table: fb::FlatArray, name: &str, key: Option<&String>) -> Result<FlatArray> {
        if self.located.is_none() {
            return self.array(table);
        }
        let Stored { info, dtype, byte_order, bytes } = self.parse(table)?;
        let offset = self.surveyed.offset_of(bytes);
        let bytes = self.file.get(offset..offset + bytes.len());
        let bytes = bytes.ok_or_else(|| error!(Corrupt, "the array runs past the end of the file"))?;
        let (variable, key) = (self.string(name)?, self.optional_string(key.map(String::as_str))?);
        let located = Located { variable, key, offset, stored: Stored { info, dtype, byte_order, bytes } };
        if dtype == DType::Utf8 {
            self.array(table)?;
        }
        self.located.get_or_insert_default().push(located);
        Ok(Array::zeros(dtype, &[0], Default::default())?.into())
    }

    fn parse<'t>(&mut self, table: fb::FlatArray<'t>) -> Result<Stored<'t>> {
        // The buffer's lock and counts, and the sizes and strides in the layouts and the shape info.
        self.spend(256 + 3 * table.shape().map_or(0, |words| words.bytes().len()))?;
        Stored::parse(table)
    }

    pub(super) fn resolve(&mut self, ids: &[Id], names: &Names, role: &str) -> Result<Vec<String>> {
        self.spend(ids.len() * size_of::<String>())?;
        let name = |id| names.get(id).ok_or_else(|| error!(Corrupt, "the {role} {id} names no variable"));
        ids.iter().map(|id| self.string(name(id)?)).collect()
    }

    fn list<'t, T: Follow<'t> + 't, U>(
        &mut self,
        stored: List<'t, T>,
        mut convert: impl FnMut(&mut Self, T::Inner) -> Result<U>,
    ) -> Result<Vec<U>> {
        let Some(stored) = stored else { return Ok(Vec::new()) };
        self.spend(stored.len().saturating_mul(size_of::<U>()))?;
        let mut items = vec_with_room(stored.len())?;
        for item in stored {
            items.push(convert(self, item)?);
        }
        Ok(items)
    }

    pub(super) fn numbers<'t, T: Follow<'t> + 't>(&mut self, stored: List<'t, T>) -> Result<Vec<T::Inner>> {
        self.list(stored, |_, number| Ok(number))
    }

    pub(super) fn strings(&mut self, stored: List<ForwardsUOffset<&str>>) -> Result<Vec<String>> {
        self.list(stored, Self::string)
    }

    /// The name of an entry, which the indexes hold too.
    pub(super) fn name(&mut self, name: Option<&str>) -> Result<String> {
        self.spend(2 * name.map_or(0, str::len))?;
        self.string(name.unwrap_or_default())
    }

    pub(super) fn optional_string(&mut self, text: Option<&str>) -> Result<Option<String>> {
        text.map(|text| self.string(text)).transpose()
    }

    pub(super) fn string(&mut self, text: &str) -> Result<String> {
        self.spend(text.len())?;
        Ok(text.to_owned())
    }

    pub(super) fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spent = self.spent.saturating_add(bytes);
        self.runtime.admit(self.spent as u64)?;
        if self.spent > verify::allowance(self.file.len()) { Err(verify::expands_too_far()) } else { Ok(()) }
    }
}

/// How a message points at an entry.
pub(super) fn place(noun: &str, name: Option<&str>) -> String {
    format!("{noun} {:?}", name.unwrap_or_default())
}

pub(super) fn id(pair: fb::IntPair) -> Id {
    Id { number: pair.first(), index: pair.second() }
}

/// Plain numbers count only where there are no pairs.
pub(super) fn ids(pairs: List<ForwardsUOffset<fb::IntPair>>, numbers: List<i32>) -> Vec<Id> {
    match pairs.filter(|pairs| !pairs.is_empty()) {
        Some(pairs) => pairs.iter().map(id).collect(),
        None => numbers.iter().flatten().map(|number| Id { number, index: 0 }).collect(),
    }
}

pub(super) fn list_placeholders(graph: &mut Graph, listed: Vec<String>) {
    let typed: Vec<String> = graph.placeholders().into_iter().map(str::to_owned).collect();
    graph.listed_placeholders = (listed != typed).then_some((listed, typed));
}

pub(super) fn configuration(table: fb::FlatConfiguration) -> Result<Configuration> {
    Ok(Configuration {
        id: table.id(),
        execution_mode: Coded::from_flat(table.executionMode().0)?,
        profiling_mode: Coded::from_flat(table.profilingMode().0)?,
        output_mode: Coded::from_flat(table.outputMode().0)?,
        timestats: table.timestats(),
        footprint_forward: table.footprintForward(),
        footprint_backward: table.footprintBackward(),
        direction: Coded::from_flat(table.direction().0)?,
    })
}
