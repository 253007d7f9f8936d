//! A graph as JSON. docs/graphs.md lists the keys.

use ndpress::graph::{Data, FlatArray, Graph, Id, Node, Property, Schema, Variable};
use ndpress::{DType, Order, Result, Scalar};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::console::printable_json;

/// The number of an array's values that are shown.
const SHOWN: usize = 6;

pub fn text(graph: &Graph) -> Result<String> {
    let object = json!({
        "schema": graph.schema().name(),
        "id": graph.id,
        "variable_count": graph.variables.len(),
        "node_count": graph.nodes.len(),
        "property_count": graph.nodes.iter().map(|node| node.properties.len()).sum::<usize>(),
        "placeholders": graph.placeholders(),
        "loss_variables": graph.loss_variables,
        "training_config": graph.training_config,
        "variables": graph.variables.iter().map(|entry| variable(graph, entry)).collect::<Value>(),
        "nodes": graph.nodes.iter().map(|entry| node(graph, entry)).collect::<Result<Value>>()?,
    });
    // JSON may hold the controls from DEL on as they are, but a terminal would act on them.
    Ok(printable_json(&object))
}

fn variable(graph: &Graph, variable: &Variable) -> Value {
    let common = json!({
        "id": pair(variable.id),
        "name": variable.name,
        "shape": variable.shape,
        "has_array": variable.array.is_some(),
    });
    let current = json!({
        "type": variable.variable_type.to_string(),
        "dtype": variable.dtype.name(),
        "control_deps": variable.control_deps,
        "control_deps_for_op": variable.control_deps_for_op,
        "control_deps_for_var": variable.control_deps_for_var,
    });
    joined(graph, common, current)
}

fn node(graph: &Graph, node: &Node) -> Result<Value> {
    let scalar = match &node.scalar {
        Some(scalar) if graph.schema() == Schema::Of2018 => number(scalar.get(&[])?),
        scalar => scalar.as_ref().map(tensor).transpose()?.into(),
    };
    let common = json!({
        "id": node.id,
        "name": node.name,
        "op_name": node.op_name,
        "op_type": node.op_type.to_string(),
        "op_num": node.op_num,
        "inputs": node.inputs.iter().map(|input| graph.id_of(input).map(pair)).collect::<Value>(),
        "output_names": node.outputs,
        "float_args": floats(&node.float_args),
        "int_args": node.int_args,
        "dimensions": node.dimensions,
        "scalar": scalar,
        "property_count": node.properties.len(),
        "properties": node.properties.iter().map(property).collect::<Result<Value>>()?,
    });
    let names = |dtypes: &[DType]| dtypes.iter().map(|dtype| dtype.name()).collect::<Value>();
    let current = json!({
        "bool_args": node.bool_args,
        "type_args": names(&node.type_args),
        "string_args": node.string_args,
        "output_types": names(&node.output_types),
        "control_deps": node.control_deps,
        "var_control_deps": node.var_control_deps,
        "control_dep_for": node.control_dep_for,
    });
    Ok(joined(graph, common, current))
}

/// The keys of `common`, and those of `current` if the graph's schema has them.
fn joined(graph: &Graph, mut common: Value, current: Value) -> Value {
    if let (Value::Object(keys), Value::Object(more), Schema::Current) = (&mut common, current, graph.schema()) {
        keys.extend(more);
    }
    common
}

fn property(Property { name, value }: &Property) -> Result<Value> {
    let values = match value.data() {
        Data::Bool(values) => json!(values),
        Data::Int(values) => json!(values),
        Data::Long(values) => json!(values),
        Data::Double(values) => floats(values),
        Data::String(values) => json!(values),
        Data::Array(arrays) => arrays.iter().map(tensor).collect::<Result<_>>()?,
        _ => json!([]),
    };
    Ok(json!({"name": name, "kind": value.data().kind(), "shape": value.shape(), "values": values}))
}

fn tensor(array: &FlatArray) -> Result<Value> {
    let flat = array.duplicate(Order::C)?.reshape(&[array.len()])?;
    let (mut hash, mut first) = (Sha256::new(), Vec::new());
    if array.dtype() == DType::Utf8 {
        for index in 0..array.len() {
            let bytes = flat.get_string(&[index])?;
            hash.update([&(bytes.len() as u64).to_le_bytes(), &bytes[..]].concat());
            first.extend((index < SHOWN).then(|| json!(String::from_utf8_lossy(&bytes))));
        }
    } else {
        flat.with_bytes(Order::C, |bytes| hash.update(bytes))?;
        first = (0..array.len().min(SHOWN)).map(|index| flat.get(&[index]).map(number)).collect::<Result<_>>()?;
    }
    Ok(json!({
        "dtype": array.dtype().name(),
        "shape": array.shape(),
        "order": array.order().to_string(),
        "strides": if array.is_rankless() { &[] } else { array.strides() },
        "sha256": hash.finalize().iter().map(|byte| format!("{byte:02x}")).collect::<String>(),
        "first": first,
    }))
}

fn pair(id: Id) -> Value {
    json!([id.number, id.index])
}

fn floats(values: &[f64]) -> Value {
    values.iter().map(|&value| number(Scalar::Float(value))).collect()
}

/// JSON has no number for NaN and the infinities.
fn number(value: Scalar) -> Value {
    match value {
        Scalar::Bool(value) => value.into(),
        Scalar::Int(value) => value.into(),
        Scalar::UInt(value) => value.into(),
        float if float.to_f64().is_finite() => float.to_f64().into(),
        float => float.to_f64().to_string().to_lowercase().into(),
    }
}
