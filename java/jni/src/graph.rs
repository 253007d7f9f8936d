//! SameDiff graphs. Fields cross by key, as values whose kind is JNI's letter, or `T` for text and `L` for arrays.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use ndpress::graph::{
    ByteOrder, Coded, Data, Fields as _, FlatArray, Graph, Item, ItemKind, Node, OpType, Property, UpdaterState, Value,
    Variable, VariableType, op_number, op_type_of,
};
use ndpress::{Array, Context, DType, Memory};

use crate::array::share;
use crate::call::{Result, failure, natives};
use crate::convert::{from_java, to_java};
use crate::handle::Handle;
use crate::reader::SharedReader;
use crate::wire::{Fields, Record, record};

pub struct SharedGraph(RwLock<Graph>);

impl SharedGraph {
    fn get(&self) -> RwLockReadGuard<'_, Graph> {
        self.0.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn get_mut(&self) -> RwLockWriteGuard<'_, Graph> {
        self.0.write().unwrap_or_else(PoisonError::into_inner)
    }
}

fn describe(value: &Value) -> Result<Record> {
    let (letter, elements) = match value.data() {
        Data::Null => (b'V', Record::default()),
        Data::Bool(values) => (b'Z', record![values]),
        Data::Int(values) => (b'I', record![values]),
        Data::Long(values) => (b'J', record![values]),
        Data::Double(values) => (b'D', record![values]),
        Data::String(values) => (b'T', record![values]),
        Data::Array(values) => (b'L', record![values.iter().map(|it| share(it.array().clone())).collect::<Vec<_>>()]),
        other => return Err(failure!(Unsupported, "Java has no form for {} values", other.kind())),
    };
    Ok(record![i32::from(letter), value.shape(), elements])
}

fn value(mut fields: Fields) -> Result<Value> {
    let (letter, shape) = (fields.long() as u8, fields.list(|it| it.size("shape"))?);
    let data = match letter {
        b'Z' => Data::Bool(fields.list(|it| Ok(it.flag()))?),
        b'I' => Data::Int(fields.list(|it| Ok(it.long() as i32))?),
        b'J' => Data::Long(fields.list(|it| Ok(it.long()))?),
        b'D' => Data::Double(fields.list(|it| Ok(it.double()))?),
        b'T' => Data::String(fields.list(Fields::text)?),
        b'L' => Data::Array(fields.list(|it| Ok(Array::clone(&*it.handle("array")?).into()))?),
        _ => Data::Null,
    };
    Ok(Value::new(data, &shape)?)
}

fn as_node(item: &Item) -> Result<&Node> {
    if let Item::Node(node) = item { Ok(node) } else { Err(failure!(Internal, "{:?} is not a node", item.name())) }
}

/// The two directions of one of Java's `FlatMapper.Table`s.
struct Table {
    code: fn(&str) -> ndpress::Result<i8>,
    name: fn(i8) -> ndpress::Result<&'static str>,
}

fn table<T: Coded>() -> Table {
    Table { code: |name| T::from_flat_name(name)?.to_flat(), name: |code| T::from_flat(code).map(T::flat_name) }
}

from_java! {
    Table: i32, "I", |_, ordinal, _| {
        let tables: [fn() -> Table; 4] = [table::<DType>, table::<OpType>, table::<VariableType>, table::<ByteOrder>];
        Ok(tables[ordinal as usize]())
    };
    ItemKind: i32, "I",
        |_, ordinal, _| Ok([ItemKind::Variable, ItemKind::Node, ItemKind::UpdaterState][ordinal as usize]);
    Value: jni::objects::JObject<'a>, "Lio/ndpress/Wire$Out;",
        |env, raw, name| value(Fields::from_java(env, raw, name)?);
}

to_java! {
    Graph: i64, "J", |_, graph| Ok(Handle::new(SharedGraph(RwLock::new(graph))).into_id());
    Item: i64, "J", |_, item| Ok(Handle::new(item).into_id());
}

natives! {
    fn graph_new(_) -> Graph {
        Ok(Graph::new())
    }

    fn graph_read(_, reader: Handle<SharedReader>) -> Graph {
        Ok(reader.get()?.graph()?)
    }

    fn graph_from_bytes(_, context: Handle<Context>, bytes: Memory) -> Graph {
        Ok(Graph::from_bytes(&context, &bytes)?)
    }

    fn graph_to_bytes(_, graph: Handle<SharedGraph>) -> Vec<u8> {
        Ok(graph.get().to_bytes()?)
    }

    fn graph_save(_, graph: Handle<SharedGraph>, path: PathBuf) -> () {
        Ok(graph.get().save(path)?)
    }

    fn graph_complete(_, graph: Handle<SharedGraph>) -> () {
        Ok(graph.get_mut().complete()?)
    }

    fn graph_warnings(_, graph: Handle<SharedGraph>) -> Record {
        Ok(record![graph.get().warnings()])
    }

    fn dtype_named(_, name: String) -> i64 {
        Ok(DType::from_flat_name(&name)?.code().into())
    }

    fn graph_keys(_, graph: Handle<SharedGraph>) -> Record {
        Ok(record![graph.get().keys()])
    }

    fn graph_get(_, graph: Handle<SharedGraph>, key: String) -> Record {
        describe(&graph.get().get(&key)?)
    }

    fn graph_set(_, graph: Handle<SharedGraph>, key: String, value: Value) -> () {
        Ok(graph.get_mut().set(&key, &value)?)
    }

    fn graph_items(_, graph: Handle<SharedGraph>, kind: ItemKind) -> Record {
        let graph = graph.get();
        let items: ndpress::Result<Vec<_>> = (0..graph.count(kind)).map(|at| graph.item(kind, at)).collect();
        Ok(record![items?.into_iter().map(|item| Handle::new(item).into_id()).collect::<Vec<_>>()])
    }

    fn graph_item(_, graph: Handle<SharedGraph>, kind: ItemKind, name: String) -> Item {
        let graph = graph.get();
        Ok(graph.item(kind, graph.position(kind, &name)?)?)
    }

    fn graph_add(_, graph: Handle<SharedGraph>, item: Handle<Item>) -> () {
        Ok(graph.get_mut().add(Item::clone(&item))?)
    }

    fn graph_replace(_, graph: Handle<SharedGraph>, name: String, item: Handle<Item>) -> () {
        Ok(graph.get_mut().replace(&name, Item::clone(&item)).map(drop)?)
    }

    fn graph_remove(_, graph: Handle<SharedGraph>, item: Handle<Item>) -> () {
        Ok(graph.get_mut().remove(item.kind(), item.name()).map(drop)?)
    }

    fn graph_rename_variable(_, graph: Handle<SharedGraph>, name: String, new_name: String) -> () {
        Ok(graph.get_mut().rename_variable(&name, &new_name)?)
    }

    fn graph_equals(_, graph: Handle<SharedGraph>, operand: Handle<SharedGraph>) -> bool {
        // Two locks are never held at once, so no order of calls can deadlock.
        let copy = operand.get().clone();
        Ok(*graph.get() == copy)
    }

    fn variable_new(_, name: String, variable_type: String, dtype: DType) -> Item {
        Ok(Item::Variable(Variable::new(name, VariableType::from_flat_name(&variable_type)?, dtype)))
    }

    fn node_new(_, name: String, op_name: String, op_type: String) -> Item {
        Ok(Item::Node(Node::of_type(name, &op_name, OpType::from_flat_name(&op_type)?)?))
    }

    fn updater_state_new(_, name: String) -> Item {
        Ok(Item::UpdaterState(UpdaterState::new(name)))
    }

    fn item_keys(_, item: Handle<Item>) -> Record {
        Ok(record![item.keys()])
    }

    fn item_get(_, item: Handle<Item>, key: String) -> Record {
        describe(&item.get(&key)?)
    }

    fn item_with(_, item: Handle<Item>, key: String, value: Value) -> Item {
        let mut item = Item::clone(&item);
        item.set(&key, &value)?;
        Ok(item)
    }

    fn item_equals(_, item: Handle<Item>, operand: Handle<Item>) -> bool {
        Ok(*item == *operand)
    }

    fn flat_code(_, table: Table, name: String) -> i64 {
        Ok((table.code)(&name)?.into())
    }

    fn flat_name(_, table: Table, code: i32) -> String {
        Ok((table.name)(code as i8)?.to_ascii_uppercase())
    }

    fn flat_op_type(_, op_name: String) -> String {
        Ok(op_type_of(&op_name).flat_name().to_owned())
    }

    fn flat_op_number(_, op_name: String, op_type: String) -> i64 {
        Ok(op_number(&op_name, OpType::from_flat_name(&op_type)?)?)
    }

    fn flat_node_to_bytes(_, graph: Handle<SharedGraph>, node: Handle<Item>) -> Vec<u8> {
        Ok(graph.get().node_to_bytes(as_node(&node)?)?)
    }

    fn flat_node_from_bytes(_, graph: Handle<SharedGraph>, bytes: Memory) -> Item {
        Ok(Item::Node(graph.get().node_from_bytes(Context::global(), &bytes)?))
    }

    fn flat_clone_node(_, graph: Handle<SharedGraph>, node: Handle<Item>, numbering: Fields) -> Item {
        let numbering = { numbering }.option(|it| it.list(|pair| Ok((pair.text()?, pair.long() as i32))))?;
        Ok(Item::Node(graph.get().clone_node(as_node(&node)?, numbering.map(HashMap::from_iter).as_ref())?))
    }

    fn flat_property_to_bytes(_, name: String, value: Value) -> Vec<u8> {
        Ok(Property { name, value }.to_bytes()?)
    }

    fn flat_property_from_bytes(_, bytes: Memory) -> Record {
        let property = Property::from_bytes(Context::global(), &bytes)?;
        Ok(record![property.name, describe(&property.value)?])
    }

    fn flat_array_to_bytes(_, array: Handle<Array>) -> Vec<u8> {
        Ok(FlatArray::from(Array::clone(&array)).to_bytes()?)
    }

    fn flat_array_from_bytes(_, bytes: Memory) -> Array {
        Ok(FlatArray::from_bytes(Context::global(), &bytes)?.array().clone())
    }
}
