//! Saving a graph.

use std::collections::HashSet;

use flatbuffers::{FlatBufferBuilder, ForwardsUOffset, Push, Vector, WIPOffset};

use super::complete::place;
use super::room::Room;
use super::{Coded, Configuration, FlatArray, Graph, Id, Kind, Node, Property, UpdaterState, Variable};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::generated::samediff::samediff as fb;
use crate::limits::MAX_GRAPH_BYTES;
use crate::memory::vec_with_room;

impl Graph {
    /// The bytes of the graph's file, in the current schema, with what [`complete`](Self::complete) fills in.
    /// Compressed arrays are stored plain.
    ///
    /// It is refused for a graph in the 2018 schema, while [`dropped`](Self::dropped) is set, and past
    /// [`MAX_GRAPH_BYTES`].
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let graph = self.completed()?;
        if let Some(dropped) = &graph.dropped {
            return Err(error!(Unsupported, "saving the graph would lose {dropped}"));
        }
        build(graph.room()?, |writer| writer.graph(&graph))
    }
}

/// Refuses a graph that may take more than a FlatBuffer holds.
pub(crate) fn check_size(room: usize) -> Result<()> {
    ensure!(
        room <= MAX_GRAPH_BYTES,
        Limit,
        "the graph needs up to {room} bytes, but a FlatBuffer holds at most {MAX_GRAPH_BYTES}; \
         store its arrays in an .ndp archive instead"
    );
    Ok(())
}

/// Builds a FlatBuffer of at most `room` bytes.
pub(super) fn build<'b, T>(room: usize, root: impl FnOnce(&mut Writer<'b>) -> Result<WIPOffset<T>>) -> Result<Vec<u8>> {
    check_size(room)?;
    // The builder would abort where it failed to grow.
    let mut space = vec_with_room(room)?;
    space.resize(room, 0);
    let mut writer = Writer(FlatBufferBuilder::from_vec(space));
    let root = root(&mut writer)?;
    writer.0.finish_minimal(root);
    let (mut bytes, start) = writer.0.collapse();
    debug_assert_eq!(bytes.len(), room, "the estimate was too low");
    bytes.drain(..start);
    bytes.shrink_to_fit();
    Ok(bytes)
}

type Offset<'b, T> = Option<WIPOffset<Vector<'b, T>>>;

pub(super) struct Writer<'b>(pub FlatBufferBuilder<'b>);

impl<'b> Writer<'b> {
    fn graph(&mut self, graph: &Graph) -> Result<WIPOffset<fb::FlatGraph<'b>>> {
        let outputs = ids(&graph.outputs, |name| graph.id_of(name))?;
        let args = fb::FlatGraphArgs {
            id: graph.id,
            variables: self.tables(&graph.variables, |writer, variable| {
                writer.variable(variable).map_err(|error| error.within(format_args!("variable {:?}", variable.name)))
            })?,
            nodes: self.tables(&graph.nodes, |writer, node| writer.node(node, graph, |name| graph.id_of(name)))?,
            outputs: self.tables(&outputs, |writer, &id| Ok(writer.pair(id)))?,
            configuration: graph.configuration.as_ref().map(|settings| self.configuration(settings)).transpose()?,
            placeholders: self.strings(&graph.placeholders()),
            lossVariables: self.strings(&graph.loss_variables),
            trainingConfig: self.optional_string(&graph.training_config),
            updaterState: self.tables(&graph.updater_states, |writer, state| {
                writer
                    .updater_state(state)
                    .map_err(|error| error.within(format_args!("updater state {:?}", state.name)))
            })?,
        };
        Ok(fb::FlatGraph::create(&mut self.0, &args))
    }

    fn variable(&mut self, variable: &Variable) -> Result<WIPOffset<fb::FlatVariable<'b>>> {
        let args = fb::FlatVariableArgs {
            id: Some(self.pair(variable.id)),
            name: Some(self.0.create_string(&variable.name)),
            dtype: fb::DType(variable.dtype.to_flat()?),
            shape: variable.shape.as_ref().and_then(|sizes| self.numbers(sizes)),
            ndarray: variable.array.as_ref().map(|array| self.array(array)).transpose()?,
            device: variable.device,
            variabletype: fb::VarType(variable.variable_type.to_flat()?),
            controlDeps: self.strings_if_any(&variable.control_deps),
            controlDepForOp: self.strings_if_any(&variable.control_deps_for_op),
            controlDepsForVar: self.strings_if_any(&variable.control_deps_for_var),
        };
        Ok(fb::FlatVariable::create(&mut self.0, &args))
    }

    /// `graph` gives the positions of the outputs, and `id_of` the ids of the inputs.
    pub(super) fn node(
        &mut self,
        node: &Node,
        graph: &Graph,
        id_of: impl Fn(&str) -> Option<Id>,
    ) -> Result<WIPOffset<fb::FlatNode<'b>>> {
        let args =
            ids(&node.inputs, id_of).and_then(|inputs| self.node_args(node, inputs, positions(graph, &node.outputs)));
        Ok(fb::FlatNode::create(&mut self.0, &args.map_err(|error| error.within(place(node)))?))
    }

    fn node_args(&mut self, node: &Node, mut inputs: Vec<Id>, positions: Vec<i32>) -> Result<fb::FlatNodeArgs<'b>> {
        check_unique("properties", node.properties.iter().map(|property| &property.name))?;
        let (mut plain_inputs, mut positions) = (&[][..], &positions);
        if let Some(unusual) = &node.unusual {
            let (plain, were_alone) = &unusual.plain_inputs;
            if *were_alone && plain.iter().map(|&number| Id { number, index: 0 }).eq(inputs.iter().copied()) {
                (plain_inputs, inputs) = (plain, Vec::new());
            } else if !were_alone && !inputs.is_empty() {
                plain_inputs = plain;
            }
            if *positions == unusual.positions.1 {
                positions = &unusual.positions.0;
            }
        }
        Ok(fb::FlatNodeArgs {
            id: node.id,
            name: Some(self.0.create_string(&node.name)),
            opType: fb::OpType(node.op_type.to_flat()?),
            opNum: node.op_num,
            properties: self.tables(&node.properties, Self::property)?,
            input: self.numbers(plain_inputs),
            inputPaired: self.tables(&inputs, |writer, &id| Ok(writer.pair(id)))?,
            output: self.numbers(positions),
            extraParams: self.numbers(&node.float_args),
            extraInteger: self.numbers(&node.int_args),
            extraBools: self.numbers(&node.bool_args),
            dimensions: self.numbers(&node.dimensions),
            device: node.device,
            scope_id: node.scope_id,
            scope_name: self.optional_string(&node.scope_name),
            outputNames: self.strings(&node.outputs),
            opName: self.optional_string(&node.op_name),
            outputTypes: self.dtypes(&node.output_types)?,
            scalar: node.scalar.as_ref().map(|array| self.array(array)).transpose()?,
            controlDeps: self.strings_if_any(&node.control_deps),
            varControlDeps: self.strings_if_any(&node.var_control_deps),
            controlDepFor: self.strings_if_any(&node.control_dep_for),
            extraTypes: self.dtypes(&node.type_args)?,
            extraStrings: self.strings(&node.string_args),
        })
    }

    pub(super) fn property(&mut self, property: &Property) -> Result<WIPOffset<fb::FlatProperties<'b>>> {
        let Property { name, value } = property;
        let shape: Vec<i32> = value.shape().iter().map(|&size| size as i32).collect();
        // Like ND4J, this writes every vector, with the unused ones empty.
        let data = value.data();
        let args = fb::FlatPropertiesArgs {
            name: Some(self.0.create_string(name)),
            i: self.numbers(i32::of_kind(data)),
            l: self.numbers(i64::of_kind(data)),
            d: self.numbers(f64::of_kind(data)),
            a: (self.tables(FlatArray::of_kind(data), Self::array))
                .map_err(|error| error.within(format_args!("property {name:?}")))?,
            b: self.numbers(bool::of_kind(data)),
            s: self.strings(String::of_kind(data)),
            shape: self.numbers(&shape),
        };
        Ok(fb::FlatProperties::create(&mut self.0, &args))
    }

    fn updater_state(&mut self, state: &UpdaterState) -> Result<WIPOffset<fb::UpdaterState<'b>>> {
        check_keys(&state.keys, state.arrays.len())?;
        let args = fb::UpdaterStateArgs {
            paramName: Some(self.0.create_string(&state.name)),
            updaterStateKeys: self.strings(&state.keys),
            updaterStateValues: self.tables(&state.arrays, Self::array)?,
        };
        Ok(fb::UpdaterState::create(&mut self.0, &args))
    }

    fn configuration(&mut self, settings: &Configuration) -> Result<WIPOffset<fb::FlatConfiguration<'b>>> {
        let args = fb::FlatConfigurationArgs {
            id: settings.id,
            executionMode: fb::ExecutionMode(settings.execution_mode.to_flat()?),
            profilingMode: fb::ProfilingMode(settings.profiling_mode.to_flat()?),
            outputMode: fb::OutputMode(settings.output_mode.to_flat()?),
            timestats: settings.timestats,
            footprintForward: settings.footprint_forward,
            footprintBackward: settings.footprint_backward,
            direction: fb::Direction(settings.direction.to_flat()?),
        };
        Ok(fb::FlatConfiguration::create(&mut self.0, &args))
    }

    pub(super) fn array(&mut self, array: &FlatArray) -> Result<WIPOffset<fb::FlatArray<'b>>> {
        array.write(&mut self.0)
    }

    fn pair(&mut self, id: Id) -> WIPOffset<fb::IntPair<'b>> {
        fb::IntPair::create(&mut self.0, &fb::IntPairArgs { first: id.number, second: id.index })
    }

    fn tables<T, U: 'b>(
        &mut self,
        items: &[T],
        mut write: impl FnMut(&mut Self, &T) -> Result<WIPOffset<U>>,
    ) -> Result<Offset<'b, ForwardsUOffset<U>>> {
        let offsets = items.iter().map(|item| write(self, item)).collect::<Result<Vec<_>>>()?;
        Ok(self.numbers(&offsets))
    }

    fn numbers<T: Push>(&mut self, values: &[T]) -> Offset<'b, T::Output> {
        Some(self.0.create_vector(values))
    }

    fn dtypes(&mut self, dtypes: &[DType]) -> Result<Offset<'b, fb::DType>> {
        let codes = dtypes.iter().map(|dtype| dtype.to_flat().map(fb::DType)).collect::<Result<Vec<_>>>()?;
        Ok(self.numbers(&codes))
    }

    fn strings(&mut self, strings: &[impl AsRef<str>]) -> Offset<'b, ForwardsUOffset<&'b str>> {
        let offsets: Vec<_> = strings.iter().map(|string| self.0.create_string(string.as_ref())).collect();
        self.numbers(&offsets)
    }

    fn strings_if_any(&mut self, strings: &[String]) -> Offset<'b, ForwardsUOffset<&'b str>> {
        if strings.is_empty() { None } else { self.strings(strings) }
    }

    fn optional_string(&mut self, text: &Option<String>) -> Option<WIPOffset<&'b str>> {
        text.as_ref().map(|text| self.0.create_string(text))
    }
}

fn ids(names: &[String], id_of: impl Fn(&str) -> Option<Id>) -> Result<Vec<Id>> {
    names
        .iter()
        .map(|name| id_of(name).ok_or_else(|| error!(NotFound, "the input {name:?} names no variable")))
        .collect()
}

/// Where the outputs are among the variables. ND4J writes none unless it has them all.
pub(super) fn positions(graph: &Graph, outputs: &[String]) -> Vec<i32> {
    let position = |name: &String| graph.variables.position(name).map(|position| position as i32);
    outputs.iter().map(position).collect::<Option<_>>().unwrap_or_default()
}

pub(super) fn check_unique<'n>(what: &str, mut names: impl Iterator<Item = &'n String>) -> Result<()> {
    let mut seen = HashSet::with_capacity(names.size_hint().0);
    names
        .find(|name| !seen.insert(*name))
        .map_or(Ok(()), |name| Err(error!(InvalidArgument, "two {what} are called {name:?}")))
}

pub(super) fn check_keys(keys: &[String], arrays: usize) -> Result<()> {
    ensure!(keys.len() == arrays, InvalidArgument, "there are {} keys, but {arrays} arrays", keys.len());
    check_unique("keys", keys.iter())
}
