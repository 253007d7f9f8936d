//! The graph.

use std::collections::{HashMap, HashSet};

use super::ops::unknown_custom_op;
use super::{
    Direction, ExecutionMode, Id, NamedList, Node, OpType, OutputMode, ProfilingMode, Schema, UpdaterState, Variable,
    VariableType,
};
use crate::error::Result;

/// A SameDiff graph. Clones share the arrays' elements.
///
/// Its parts may be added in any order. That the names in them refer to something is checked on saving.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Graph {
    /// A number of the writer's choice.
    pub id: i64,
    /// The inputs, the stored arrays and the nodes' outputs.
    pub variables: NamedList<Variable>,
    /// The ops.
    pub nodes: NamedList<Node>,
    /// The optimizer's state.
    pub updater_states: NamedList<UpdaterState>,
    /// The variables that ND4J's native executor returns. ND4J's Java side leaves this empty.
    pub outputs: Vec<String>,
    /// The variables that training minimizes.
    pub loss_variables: Vec<String>,
    /// ND4J's `TrainingConfig` as JSON, which ndpress does not interpret.
    pub training_config: Option<String>,
    /// Settings for ND4J's native executor.
    pub configuration: Option<Configuration>,
    /// The first thing in the loaded file that this graph does not hold, such as a field of a later ND4J. Saving
    /// is refused until it is set to `None`, so that nothing is lost unnoticed.
    pub dropped: Option<String>,
    pub(super) schema: Schema,
    /// The file's list of placeholders, and the variables of that type then, if the two differed.
    pub(super) listed_placeholders: Option<(Vec<String>, Vec<String>)>,
    /// Whether the file used 0 as an id, which otherwise means that none has been assigned.
    pub(super) zero_is_an_id: bool,
    /// The inputs that are no variables: the 2018 schema lists none for the outputs of nodes.
    pub(super) unlisted: HashMap<String, Id>,
}

impl Graph {
    /// A graph with nothing in it but the configuration that ND4J writes.
    pub fn new() -> Self {
        Self {
            id: 0,
            variables: NamedList::default(),
            nodes: NamedList::default(),
            updater_states: NamedList::default(),
            outputs: Vec::new(),
            loss_variables: Vec::new(),
            training_config: None,
            configuration: Some(Configuration::default()),
            dropped: None,
            schema: Schema::Current,
            listed_placeholders: None,
            zero_is_an_id: false,
            unlisted: HashMap::new(),
        }
    }

    /// The generation of the file that the graph came from.
    pub fn schema(&self) -> Schema {
        self.schema
    }

    /// The names of the graph's inputs. They follow from the variables' types.
    pub fn placeholders(&self) -> Vec<&str> {
        let inputs = self.variables.iter().filter(|variable| variable.variable_type == VariableType::Placeholder);
        let names: Vec<&str> = inputs.map(|variable| variable.name.as_str()).collect();
        match &self.listed_placeholders {
            Some((listed, typed)) if *typed == names => listed.iter().map(String::as_str).collect(),
            _ => names,
        }
    }

    /// The id that a node's input stands for.
    ///
    /// That is a variable's id, except in the 2018 schema, which has no variables for the outputs of nodes. There
    /// an input may be a node's name, followed by `:index` for any output but the first.
    pub fn id_of(&self, input: &str) -> Option<Id> {
        self.variables.find(input).map(|variable| variable.id).or_else(|| self.unlisted.get(input).copied())
    }

    /// What would keep ND4J from running the graph, but is no reason to refuse it: each op that ND4J does not know,
    /// at its first node. It may be a misspelling, or an op of the user's own.
    pub fn warnings(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let custom = self.nodes.iter().filter(|node| node.op_type == OpType::Custom);
        let warning =
            |node: &Node| Some(format!("node {:?}: {}", node.name, unknown_custom_op(node.op_name.as_deref()?)?));
        custom.filter(|node| seen.insert(&node.op_name)).filter_map(warning).collect()
    }

    /// Renames a variable, also wherever the graph refers to it by name, except in `training_config`.
    pub fn rename_variable(&mut self, name: &str, new_name: &str) -> Result<()> {
        self.nodes.find(new_name).map_or(Ok(()), |node| node.check_namesake(name))?;
        let has_state = self.updater_states.find(name).is_some();
        if has_state && name != new_name {
            self.updater_states.check_free(new_name)?;
        }
        self.variables.edit(name, |variable| variable.name = new_name.to_owned())?;
        if has_state {
            self.updater_states.edit(name, |state| state.name = new_name.to_owned())?;
        }
        // The other lists of control dependencies may name either a node or a variable.
        let is_node = self.nodes.find(name).is_some();
        let mut lists = vec![&mut self.outputs, &mut self.loss_variables];
        for node in self.nodes.entries_mut() {
            lists.extend([&mut node.inputs, &mut node.outputs, &mut node.var_control_deps]);
            lists.extend([&mut node.control_deps, &mut node.control_dep_for].into_iter().filter(|_| !is_node));
        }
        for variable in self.variables.entries_mut() {
            lists.push(&mut variable.control_deps_for_var);
            lists.extend((!is_node).then_some(&mut variable.control_deps));
        }
        lists.into_iter().flatten().filter(|entry| *entry == name).for_each(|entry| *entry = new_name.to_owned());
        Ok(())
    }
}

impl Default for Graph {
    fn default() -> Self {
        Self::new()
    }
}

/// A graph that was built equals its saved and loaded self once it is [complete](Graph::complete).
impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        let numbers = |node: &Node| (node.id, node.frame_id());
        (self.id, self.schema, &self.configuration) == (other.id, other.schema, &other.configuration)
            && (&self.outputs, &self.loss_variables) == (&other.outputs, &other.loss_variables)
            && (&self.training_config, self.placeholders()) == (&other.training_config, other.placeholders())
            && (&self.variables, &self.updater_states) == (&other.variables, &other.updater_states)
            && self.nodes == other.nodes
            && self.nodes.iter().map(numbers).eq(other.nodes.iter().map(numbers))
    }
}

/// Settings for ND4J's native executor. The default is what ND4J saves.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Configuration {
    /// The configuration's id.
    pub id: i64,
    /// How nodes are scheduled.
    pub execution_mode: ExecutionMode,
    /// The values at which execution stops.
    pub profiling_mode: ProfilingMode,
    /// The variables that are returned.
    pub output_mode: OutputMode,
    /// Whether timings are gathered.
    pub timestats: bool,
    /// The bytes that a forward pass needs, if known.
    pub footprint_forward: i64,
    /// The bytes that a backward pass needs, if known.
    pub footprint_backward: i64,
    /// The passes that run.
    pub direction: Direction,
}

impl Default for Configuration {
    fn default() -> Self {
        Self {
            id: -1,
            execution_mode: ExecutionMode::Sequential,
            profiling_mode: ProfilingMode::None,
            output_mode: OutputMode::VariableSpace,
            timestats: true,
            footprint_forward: 0,
            footprint_backward: 0,
            direction: Direction::ForwardOnly,
        }
    }
}
