//! A graph as tables for people.

use ndpress::graph::{Graph, Schema, VariableType};

use super::labels::{op_label, shape_label};
use crate::console::{counted, printable, size};
use crate::table::Table;

pub fn listing(label: &str, graph: &Graph) -> String {
    let bytes = |array: &ndpress::Array| array.byte_len().unwrap_or(0) as u64;
    let arrays = || graph.variables.iter().filter_map(|variable| variable.array.as_deref());
    let mut head = vec![format!(
        "{label}: SameDiff graph{}; {}, {}; {} of {}",
        if graph.schema() == Schema::Current { String::new() } else { format!(" ({} schema)", graph.schema().name()) },
        counted(graph.variables.len(), "variable"),
        counted(graph.nodes.len(), "node"),
        counted(arrays().count(), "array"),
        size(arrays().map(bytes).sum()),
    )];
    let mut note = |title: &str, text: String| head.extend((!text.is_empty()).then(|| format!("{title}: {text}")));
    note("placeholders", graph.placeholders().join(", "));
    note("loss variables", graph.loss_variables.join(", "));
    note("training configuration", graph.training_config.iter().map(|json| size(json.len() as u64)).collect());
    if !graph.updater_states.is_empty() {
        let state = graph.updater_states.iter().flat_map(|state| &state.arrays).map(|array| bytes(array)).sum();
        note("updater state", format!("{} for {}", size(state), counted(graph.updater_states.len(), "variable")));
    }
    let mut sections = vec![head.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")];

    // The outputs of nodes are listed with the nodes.
    let mut sources =
        graph.variables.iter().filter(|variable| variable.variable_type != VariableType::Array).peekable();
    if sources.peek().is_some() {
        let mut table = Table::new(&["variable", "kind", "type", "shape"]);
        for variable in sources {
            let kind = variable.variable_type.to_string();
            table.row([variable.name.clone(), kind, variable.dtype.to_string(), shape_label(variable)]);
        }
        sections.push(table.to_string());
    }
    if !graph.nodes.is_empty() {
        let mut table = Table::new(&["node", "op", "inputs", "outputs"]);
        for node in &graph.nodes {
            table.row([node.name.clone(), op_label(node), node.inputs.join(", "), node.outputs.join(", ")]);
        }
        sections.push(table.to_string());
    }
    sections.join("\n\n")
}
