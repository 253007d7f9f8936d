//! Filling in what a file needs and a builder need not give: ids above all.

use std::collections::{HashMap, HashSet};

use super::{Data, Graph, Id, Node, OpType, Schema, Value, Variable};
use crate::error::{Result, ensure, error};

impl Graph {
    /// Checks the graph, and fills in what saving would. After a failure the graph is unchanged.
    ///
    /// Ids are kept, unless they are 0 or taken. Others are assigned as ND4J does: in the order of the variables,
    /// the outputs of a node sharing its id, and then to nodes without outputs and to loop frames. A node that
    /// gets an id is new. For those:
    ///
    /// - `output_types` are taken from the output variables, and missing variables are made from `output_types`;
    /// - an `enter` gets the id of the frame that its property `frameName` names;
    /// - a legacy reduction without `bool_args` gets `[keepDims, true]`, from its property `keepDims`.
    pub fn complete(&mut self) -> Result<()> {
        *self = self.completed()?;
        Ok(())
    }

    pub(super) fn completed(&self) -> Result<Self> {
        ensure!(
            self.schema == Schema::Current,
            Unsupported,
            "a graph in the 2018 schema cannot be saved, because today's ops have other numbers; \
             its arrays can be converted to another format"
        );
        self.variables.iter().try_for_each(Variable::check_type)?;
        let mut graph = self.clone();
        let mut seen = HashSet::new();
        let is_new = |node: &Node| (node.id == 0 && !self.zero_is_an_id) || !seen.insert(node.id);
        let new: Vec<bool> = self.nodes.iter().map(is_new).collect();
        for position in (0..new.len()).filter(|&position| new[position]) {
            graph.fill_in_node(position).map_err(|error| error.within(place(&self.nodes[position])))?;
        }
        graph.check_names(&new)?;
        graph.assign_ids(&new)?;
        Ok(graph)
    }

    fn fill_in_node(&mut self, position: usize) -> Result<()> {
        use OpType::{IndexReduce, ReduceBool, ReduceFloat, ReduceLong, ReduceSame, Scalar, ScalarBool};

        let node = &mut self.nodes.entries_mut()[position];
        let (outputs, types) = (node.outputs.len(), node.output_types.len());
        ensure!(types == 0 || types == outputs, InvalidArgument, "it has {outputs} outputs, but {types} output types");
        for (index, name) in node.outputs.iter().enumerate() {
            match (self.variables.find(name), node.output_types.get(index)) {
                (Some(_), Some(_)) => {}
                (Some(variable), None) => node.output_types.push(variable.dtype),
                (None, Some(&dtype)) => self.variables.push(Variable::output(name, dtype)),
                (None, None) => {
                    return Err(error!(
                        NotFound,
                        "the output {name:?} names no variable; add one, or set output_types"
                    ));
                }
            }
        }
        match node.op_type {
            ReduceFloat | ReduceSame | ReduceLong | ReduceBool | IndexReduce if node.bool_args.is_empty() => {
                let keep_dims = node.property("keepDims").filter(|value| !value.is_null()).map(Value::to_one);
                node.bool_args = vec![keep_dims.unwrap_or(Ok(false)).map_err(|error| error.within("keepDims"))?, true];
            }
            Scalar | ScalarBool => {
                ensure!(node.scalar.is_some(), InvalidArgument, "a scalar op needs its scalar");
            }
            _ => {}
        }
        let has_frame = !node.is_enter() || frame_name(node).is_some() || node.frame_id().is_some();
        ensure!(has_frame, InvalidArgument, "an enter op needs the string property frameName");
        Ok(())
    }

    fn check_names(&self, new: &[bool]) -> Result<()> {
        let check = |names: &[String], role: &str| match names.iter().find(|name| self.variables.find(name).is_none()) {
            Some(name) => Err(error!(NotFound, "the {role} {name:?} names no variable")),
            None => Ok(()),
        };
        for (node, &new) in self.nodes.iter().zip(new) {
            check(&node.inputs, "input").map_err(|error| error.within(place(node)))?;
            let is_added = |variable: &Variable| variable.id.number == 0 && !self.zero_is_an_id;
            if self.variables.find(&node.name).is_some_and(|namesake| new || is_added(namesake)) {
                node.check_namesake(&node.name)?;
            }
        }
        check(&self.outputs, "output")?;
        check(&self.loss_variables, "loss variable")
    }

    /// `new` tells for each node whether it needs an id.
    fn assign_ids(&mut self, new: &[bool]) -> Result<()> {
        let mut producers: Vec<Option<(usize, i32)>> = vec![None; self.variables.len()];
        for (position, node) in self.nodes.iter().enumerate() {
            for (name, index) in node.outputs.iter().zip(0..) {
                let Some(variable) = self.variables.position(name) else { continue };
                if let Some((other, _)) = producers[variable].replace((position, index)) {
                    let (first, second) = (&self.nodes[other].name, &node.name);
                    let as_loaded = !new[other] && !new[position];
                    ensure!(as_loaded, InvalidArgument, "the nodes {first:?} and {second:?} both compute {name:?}");
                }
            }
        }

        // Every id that stays is known before any is handed out, so a reference may point forward.
        let mut taken = HashSet::new();
        let keeps_id = |(variable, producer): (&Variable, &Option<(usize, i32)>)| {
            let assigned = variable.id.number != 0 || self.zero_is_an_id;
            assigned && producer.is_none_or(|(node, _)| !new[node]) && taken.insert(variable.id)
        };
        let kept: Vec<bool> = self.variables.iter().zip(&producers).map(keeps_id).collect();
        let old_nodes = || self.nodes.iter().zip(new).filter(|(_, new)| !**new).map(|(node, _)| node);
        let mut frames: HashMap<String, i64> =
            old_nodes().filter_map(|node| Some((frame_name(node)?.to_owned(), node.frame_id()?))).collect();
        let numbers = taken.iter().map(|id| id.number).chain(old_nodes().map(|node| node.id)).map(i64::from);
        let mut counter = Counter(numbers.chain(old_nodes().filter_map(Node::frame_id)).fold(0, i64::max));

        let mut ids: Vec<Option<i32>> =
            self.nodes.iter().zip(new).map(|(node, new)| (!new).then_some(node.id)).collect();
        let variables = self.variables.entries_mut().iter_mut().zip(producers).zip(kept);
        for ((variable, producer), _) in variables.filter(|(_, kept)| !kept) {
            let shared = match producer {
                Some((node, index)) => Some(Id { number: counter.fill(&mut ids[node])?, index }),
                None => None,
            };
            variable.id = match shared.filter(|&id| taken.insert(id)) {
                Some(id) => id,
                None => Id { number: counter.fill(&mut None)?, index: 0 },
            };
        }
        for ((node, id), &new) in self.nodes.entries_mut().iter_mut().zip(&mut ids).zip(new) {
            if let Some(name) = frame_name(node).filter(|_| new) {
                let frame = frames.get(name).copied().map_or_else(|| counter.fill(&mut None).map(i64::from), Ok)?;
                frames.insert(name.to_owned(), frame);
                set_frame_id(node, frame);
            }
            node.id = counter.fill(id)?;
        }
        Ok(())
    }
}

/// The highest id so far.
struct Counter(i64);

impl Counter {
    /// The id in `slot`, which gets the next one if it has none.
    fn fill(&mut self, slot: &mut Option<i32>) -> Result<i32> {
        if let Some(id) = *slot {
            return Ok(id);
        }
        self.0 = self.0.saturating_add(1);
        let next = i32::try_from(self.0).map_err(|_| error!(Limit, "no id is left after {}", self.0 - 1))?;
        Ok(*slot.insert(next))
    }
}

/// The name of the frame that an `enter` node opens.
pub(super) fn frame_name(node: &Node) -> Option<&str> {
    match node.is_enter().then(|| node.property("frameName"))??.data() {
        Data::String(names) => names.first().map(String::as_str),
        _ => None,
    }
}

pub(super) fn set_frame_id(node: &mut Node, frame: i64) {
    node.int_args.splice(..node.int_args.len().min(1), [frame]);
}

/// How a message points at a node.
pub(super) fn place(node: &Node) -> String {
    format!("node {:?}", node.name)
}
