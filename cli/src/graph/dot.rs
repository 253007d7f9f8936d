//! A graph in Graphviz's language.
//!
//! Ops are rounded boxes, and the variables between them are the arrows. Inputs, stored arrays and results have a
//! shape and a colour for each kind. A loop is framed, and the arrows that close it are red.

use std::collections::{BTreeMap, HashMap, HashSet};

use ndpress::graph::{Graph, Id, Node, OpType, Variable, VariableType, op_number};

use super::labels::{op_label, shape_label};
use crate::console::printable;

/// A longer line of a label loses its start, since the end of a name tells more.
const LONGEST_LINE: usize = 60;

pub fn drawing(graph: &Graph) -> String {
    let wires = Wires::of(graph);
    let mut lines = vec![
        "digraph samediff {".to_owned(),
        r#"  graph [fontname="Helvetica", fontsize=11, labeljust=l, ranksep=0.35]"#.to_owned(),
        r#"  node [fontname="Helvetica", fontsize=11, shape=box, style="rounded,filled", fillcolor=white]"#.to_owned(),
        r##"  edge [fontname="Helvetica", fontsize=9, color="#555555"]"##.to_owned(),
    ];
    let read: HashSet<&String> = graph.nodes.iter().flat_map(|node| &node.inputs).collect();
    for (position, variable) in graph.variables.iter().enumerate() {
        let producer = wires.producer(&variable.name);
        if producer.is_none() || !read.contains(&variable.name) {
            lines.push(format!("  v{position} [{}]", variable_attributes(variable)));
            lines.extend(producer.map(|producer| format!("  n{producer} -> v{position}")));
        }
    }

    let mut frames: BTreeMap<Option<i64>, Vec<usize>> = BTreeMap::new();
    wires
        .frames()
        .into_iter()
        .enumerate()
        .for_each(|(position, frame)| frames.entry(frame).or_default().push(position));
    for (cluster, (frame, members)) in frames.iter().enumerate() {
        let nodes = || members.iter().map(|&position| (position, &graph.nodes[position]));
        if let Some(id) = frame {
            let name = nodes().find_map(|(_, node)| node.frame_id().and(node.property("frameName")?.to_one().ok()));
            let title = label(&[&format!("loop {}", name.unwrap_or_else(|| id.to_string()))]);
            lines.push(format!("  subgraph cluster_{cluster} {{"));
            lines.push(format!(r##"  graph [{title}, style="rounded,filled", color="#c0392b", fillcolor="#fdf3f2"]"##));
        }
        for (position, node) in nodes() {
            let fill = if node.op_type == OpType::Logic { r##", fillcolor="#f6d5d1""## } else { "" };
            let op = LOGIC.into_iter().find(|op| is(node, op)).map_or_else(|| op_label(node), str::to_owned);
            lines.push(format!("  n{position} [{}{fill}]", label(&[&op, &node.name])));
        }
        lines.extend(frame.map(|_| "  }".to_owned()));
    }

    for (position, node) in graph.nodes.iter().enumerate() {
        lines.extend(node.inputs.iter().filter_map(|input| wires.arrow(input, position)));
        let after = node.control_deps.iter().chain(&node.var_control_deps).filter_map(|name| {
            graph.nodes.position(name).map(|before| format!("n{before}")).or_else(|| wires.source(name))
        });
        lines.extend(after.map(|before| format!("  {before} -> n{position} [style=dotted, arrowhead=empty]")));
    }
    lines.push("}".to_owned());
    lines.join("\n")
}

const LOGIC: [&str; 6] = ["enter", "merge", "loop_cond", "switch", "next_iteration", "exit"];

/// Goes by the number, since the 2018 schema has no op names.
fn is(node: &Node, logic_op: &str) -> bool {
    node.op_type == OpType::Logic && op_number(logic_op, OpType::Logic).is_ok_and(|number| number == node.op_num)
}

fn variable_attributes(variable: &Variable) -> String {
    let (kind, shape, fill) = match variable.variable_type {
        VariableType::Placeholder => ("placeholder", "ellipse", "#bcd9f5"),
        VariableType::Variable => ("variable", "box3d", "#fbd9a0"),
        VariableType::Constant => ("constant", "note", "#e4e4e4"),
        VariableType::Array => ("output", "ellipse", "#c5e8c0"),
        _ => ("sequence", "folder", "#e2d3f0"),
    };
    let detail = format!("{kind} {} {}", variable.dtype, shape_label(variable));
    format!(r#"{}, shape={shape}, style=filled, fillcolor="{fill}""#, label(&[&variable.name, detail.trim_end()]))
}

/// The attribute that shows these lines as they are. Graphviz would interpret backslashes and entities.
fn label(lines: &[&str]) -> String {
    let line = |text: &&str| {
        let cut = text.char_indices().nth_back(LONGEST_LINE).map(|(start, _)| format!("...{}", &text[start..]));
        printable(cut.as_deref().unwrap_or(text)).replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;")
    };
    format!("label=\"{}\"", lines.iter().map(line).collect::<Vec<_>>().join(r"\n"))
}

/// Which node computes what.
struct Wires<'g> {
    graph: &'g Graph,
    by_output: HashMap<&'g str, usize>,
    by_id: HashMap<i32, usize>,
}

impl<'g> Wires<'g> {
    fn of(graph: &'g Graph) -> Self {
        let nodes = || graph.nodes.iter().enumerate();
        let outputs =
            nodes().flat_map(|(position, node)| node.outputs.iter().map(move |name| (name.as_str(), position)));
        Self {
            graph,
            by_output: outputs.collect(),
            by_id: nodes().map(|(position, node)| (node.id, position)).collect(),
        }
    }

    fn producer(&self, name: &str) -> Option<usize> {
        let unlisted = || self.graph.id_of(name).filter(|_| self.graph.variables.find(name).is_none());
        self.by_output.get(name).or_else(|| self.by_id.get(&unlisted()?.number)).copied()
    }

    /// What an arrow from that variable starts at.
    fn source(&self, name: &str) -> Option<String> {
        let variable = || self.graph.variables.position(name).map(|position| format!("v{position}"));
        self.producer(name).map(|position| format!("n{position}")).or_else(variable)
    }

    fn arrow(&self, input: &str, to: usize) -> Option<String> {
        let Id { index, .. } = self.graph.id_of(input)?;
        let attributes = match self.producer(input).map(|position| &self.graph.nodes[position]) {
            Some(from) if is(from, "next_iteration") => r##"color="#c0392b", penwidth=2, constraint=false"##.to_owned(),
            Some(from) if is(from, "switch") => label(&[if index == 0 { " false" } else { " true" }]),
            Some(from) if from.outputs.len() > 1 || index > 0 => label(&[&format!(" {index}")]),
            _ => String::new(),
        };
        Some(format!("  {} -> n{to} [{attributes}]", self.source(input)?))
    }

    /// The innermost loop frame of each node: what an `enter` reaches before an `exit`.
    fn frames(&self) -> Vec<Option<i64>> {
        let nodes = &self.graph.nodes;
        let mut readers = vec![Vec::new(); nodes.len()];
        for (position, node) in nodes.iter().enumerate() {
            node.inputs.iter().filter_map(|input| self.producer(input)).for_each(|from| readers[from].push(position));
        }
        let mut frames: Vec<Option<i64>> = nodes.iter().map(Node::frame_id).collect();
        let mut pending: Vec<usize> = (0..nodes.len()).filter(|&position| frames[position].is_some()).collect();
        // What follows an exit lies in the frame around its own, so the exit waits until that is known.
        let (mut outer, mut waiting) = (HashMap::new(), HashMap::<i64, Vec<usize>>::new());
        while let Some(position) = pending.pop() {
            let Some(mut frame) = frames[position] else { continue };
            if is(&nodes[position], "exit") {
                let Some(&around) = outer.get(&frame) else {
                    waiting.entry(frame).or_default().push(position);
                    continue;
                };
                frame = around;
            }
            for &reader in &readers[position] {
                if let Some(inner) = nodes[reader].frame_id() {
                    outer.entry(inner).or_insert(frame);
                    pending.extend(waiting.remove(&inner).into_iter().flatten());
                } else if frames[reader].is_none() {
                    frames[reader] = Some(frame);
                    pending.push(reader);
                }
            }
        }
        frames
    }
}
