//! Loading a graph in the 2018 schema.

use std::collections::HashMap;

use super::read::{Loader, Names, configuration, id, ids, list_placeholders, place};
use super::{Coded, Graph, Id, Node, OpType, Schema, Variable};
use crate::array::Array;
use crate::dtype::DType;
use crate::error::{Error, ErrorKind, Result, error};
use crate::generated::samediff_2018::samediff_2018 as fb;

impl Loader<'_, '_> {
    pub(super) fn graph_2018(&mut self) -> Result<Graph> {
        let table = self.surveyed.root::<fb::FlatGraph>()?;
        let mut graph = Graph { id: table.id(), schema: Schema::Of2018, ..Graph::new() };
        let mut names = Names::new();
        for entry in table.variables().iter().flatten() {
            let variable = self.variable_2018(entry).map_err(|error| error.within(place("variable", entry.name())))?;
            names.entry(variable.id).or_insert_with(|| variable.name.clone());
            graph.variables.add(variable)?;
        }
        let producers: HashMap<i32, fb::FlatNode> =
            table.nodes().iter().flatten().map(|node| (node.id(), node)).collect();
        let mut resolve = |loader: &mut Self, graph: &mut Graph, ids: &[Id], role| {
            for &id in ids {
                if let (None, Some(&producer)) = (names.get(&id), producers.get(&id.number)) {
                    let name = loader.name(Some(&output_name(graph, producer, id)))?;
                    graph.unlisted.insert(name.clone(), id);
                    names.insert(id, name);
                }
            }
            loader.resolve(ids, &names, role)
        };
        for entry in table.nodes().iter().flatten() {
            let inputs = resolve(self, &mut graph, &ids(entry.inputPaired(), entry.input()), "input");
            let node = inputs.and_then(|inputs| self.node_2018(entry, inputs));
            graph.nodes.push(node.map_err(|error| error.within(place("node", entry.name())))?);
        }
        graph.outputs = resolve(self, &mut graph, &ids(table.outputs(), None), "output")?;
        graph.configuration = table.configuration().map(configuration).transpose()?;
        list_placeholders(&mut graph, Vec::new());
        Ok(graph)
    }

    fn variable_2018(&mut self, table: fb::FlatVariable) -> Result<Variable> {
        self.spend(size_of::<Variable>())?;
        let name = self.name(table.name())?;
        let variable = match table.ndarray() {
            Some(array) => Variable::trainable(name.as_str(), self.large_array(array, &name, None)?),
            None => Variable::placeholder(name, DType::Float32, None),
        };
        let shape = table.shape().map(|sizes| self.numbers(Some(sizes))).transpose()?;
        Ok(Variable { id: table.id().map(id).unwrap_or_default(), shape, device: table.device(), ..variable })
    }

    fn node_2018(&mut self, table: fb::FlatNode, inputs: Vec<String>) -> Result<Node> {
        self.spend(2 * size_of::<Node>())?;
        let code = table.opType();
        let type_name = code.variant_name().ok_or_else(|| error!(Unsupported, "no op type has the code {}", code.0))?;
        Ok(Node {
            id: table.id(),
            op_name: self.optional_string(table.opName())?,
            inputs,
            outputs: self.strings(table.outputNames())?,
            float_args: self.numbers(table.extraParams())?,
            int_args: self.numbers(table.extraInteger())?,
            dimensions: self.numbers(table.dimensions())?,
            scalar: Some(Array::from_slice(&[table.scalar()], &[])?.into()),
            properties: self.properties(table.properties())?,
            device: table.device(),
            scope_id: table.scope_id(),
            scope_name: self.optional_string(table.scope_name())?,
            ..Node::blank(self.name(table.name())?, OpType::from_flat_name(type_name)?, table.opNum())
        })
    }
}

/// A name for an output that has no variable: the stored one, or else one made from the node's.
fn output_name(graph: &Graph, producer: fb::FlatNode, id: Id) -> String {
    let stored = producer.outputNames().filter(|names| (id.index as usize) < names.len());
    let mut name = match (stored, producer.name().unwrap_or_default()) {
        (Some(names), _) => names.get(id.index as usize).to_owned(),
        (None, node) if id.index == 0 => node.to_owned(),
        (None, node) => format!("{node}:{}", id.index),
    };
    while graph.id_of(&name).is_some() {
        name = format!("{name}{id}");
    }
    name
}

/// Nothing marks the layouts that came before this schema. They show as damage, or as an absurd rank.
pub(super) fn perhaps_older(error: Error) -> Error {
    let message = error.to_string();
    match error.kind() {
        ErrorKind::Corrupt | ErrorKind::Limit if !message.contains("max_bytes") => error!(
            Unsupported,
            "the graph has a layout from before May 2018, which is not supported, or is a damaged one of 2018: {message}"
        ),
        _ => error,
    }
}
