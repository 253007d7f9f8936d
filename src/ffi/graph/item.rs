//! The item handle: a variable, a node or an updater state.

use std::ffi::c_char;

use super::value::{key_list, ndpress_value, value_of};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::ffi::arg;
use crate::ffi::array::ndpress_array;
use crate::ffi::dtype::ndpress_dtype;
use crate::ffi::error::{ndpress_error, ndpress_status};
use crate::ffi::guard::{create, free, guard, peek};
use crate::graph::{Coded, Fields, Item, ItemKind, Node, OpType, UpdaterState, Variable, VariableType, op_type_of};

/// One of a graph's three lists: `NDPRESS_ITEM_VARIABLE` and so on.
pub type ndpress_item_kind = i32;

/// `ndpress_item_kind`: an input, a stored array or a node's output; an op; an optimizer's arrays for one variable.
pub const NDPRESS_ITEM_VARIABLE: ndpress_item_kind = 1;
pub const NDPRESS_ITEM_NODE: ndpress_item_kind = 2;
pub const NDPRESS_ITEM_UPDATER_STATE: ndpress_item_kind = 3;

/// A variable, a node or an updater state of a SameDiff graph. It is a copy: a graph changes only when the item is
/// added to it, or replaces one of its own. Only arrays' elements are shared. `ndpress_item_set` must not run
/// beside other calls on the same item.
pub struct ndpress_item(pub(super) Item);

impl From<Item> for ndpress_item {
    fn from(item: Item) -> Self {
        Self(item)
    }
}

pub(super) fn kind_from(kind: ndpress_item_kind) -> Result<ItemKind> {
    match kind {
        NDPRESS_ITEM_VARIABLE => Ok(ItemKind::Variable),
        NDPRESS_ITEM_NODE => Ok(ItemKind::Node),
        NDPRESS_ITEM_UPDATER_STATE => Ok(ItemKind::UpdaterState),
        _ => Err(error!(InvalidArgument, "`kind` is {kind}, which is no kind of item")),
    }
}

/// The node behind the argument `node`.
pub(super) unsafe fn node_of<'a>(node: *const ndpress_item) -> Result<&'a Node> {
    // SAFETY: the caller passes on NULL or a live handle.
    match &unsafe { arg::handle(node, "node") }?.0 {
        Item::Node(node) => Ok(node),
        other => Err(error!(InvalidArgument, "the item {:?} is no node", other.name())),
    }
}

/// The arguments `op_name` and `op_type`, of which the second may be NULL.
pub(super) unsafe fn op_of<'a>(op_name: *const c_char, op_type: *const c_char) -> Result<(&'a str, OpType)> {
    // SAFETY: the caller passes on NULL or C strings.
    unsafe {
        let name = arg::c_str(op_name, "op_name")?;
        Ok((
            name,
            if op_type.is_null() { op_type_of(name) } else { OpType::from_flat_name(arg::c_str(op_type, "op_type")?)? },
        ))
    }
}

/// ==== Graph items ====
///
/// Makes a variable. `variable_type` is "VARIABLE" (trainable), "CONSTANT", "ARRAY" (a node's output) or
/// "PLACEHOLDER". `array` is its stored value, which has the type `dtype` and shares its elements, or NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_item_new_variable(
    name: *const c_char,
    name_len: usize,
    variable_type: *const c_char,
    dtype: ndpress_dtype,
    array: *const ndpress_array,
    out: *mut *mut ndpress_item,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let variable_type = VariableType::from_flat_name(arg::c_str(variable_type, "variable_type")?)?;
            let mut variable =
                Variable::new(arg::text(name, name_len, "name")?, variable_type, DType::from_code(dtype)?);
            if let Some(ndpress_array { array, .. }) = array.as_ref() {
                let (have, need) = (array.dtype(), variable.dtype);
                ensure!(have == need, InvalidArgument, "`array` is {have}, but `dtype` is {need}");
                variable.array = Some(array.clone().into());
            }
            Ok(Item::Variable(variable))
        })
    }
}

/// Makes a node of the op called `op_name`, with that op's number. `op_type` is a name such as "CUSTOM", or NULL for
/// the type that ND4J's logic or legacy op of that name has, and "CUSTOM" if there is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_item_new_node(
    name: *const c_char,
    name_len: usize,
    op_name: *const c_char,
    op_type: *const c_char,
    out: *mut *mut ndpress_item,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let (op_name, op_type) = op_of(op_name, op_type)?;
            Node::of_type(arg::text(name, name_len, "name")?, op_name, op_type).map(Item::Node)
        })
    }
}

/// Makes an updater state without arrays, for the variable of that name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_item_new_updater_state(
    name: *const c_char,
    name_len: usize,
    out: *mut *mut ndpress_item,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || Ok(Item::UpdaterState(UpdaterState::new(arg::text(name, name_len, "name")?)))) }
}

/// The list that the item belongs in.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_item_kind_of(item: *const ndpress_item) -> ndpress_item_kind {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        peek(item, |item| match item.0.kind() {
            ItemKind::Variable => NDPRESS_ITEM_VARIABLE,
            ItemKind::Node => NDPRESS_ITEM_NODE,
            ItemKind::UpdaterState => NDPRESS_ITEM_UPDATER_STATE,
        })
    }
}

/// Gives the keys of the item's fields, as a list of strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_item_keys(
    item: *const ndpress_item,
    out: *mut *mut ndpress_value,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || Ok(key_list(arg::handle(item, "item")?.0.keys()))) }
}

/// Gives the value of one field. [] marks a list, and ? a field that may be null. Element types and other
/// enumerations are read as names, and set by name or by number.
///
/// variable       string: name, variable_type, dtype, control_deps[], control_deps_for_op[], control_deps_for_var[]
///                int: id[] (a number and an output index), device      long: shape[]?      array: array?
/// node           string: name, op_name?, op_type, inputs[], outputs[], output_types[], type_args[], string_args[],
///                        control_deps[], var_control_deps[], control_dep_for[], scope_name?, properties[]
///                int: id, dimensions[], device, scope_id      long: op_num, int_args[]      double: float_args[]
///                bool: bool_args[]      array: scalar?      any: properties.NAME
/// updater state  string: name, keys[]      array: arrays[]
///
/// Inputs and outputs are names of variables. `properties` lists the names of the properties, and setting it removes
/// those that it leaves out. Setting `properties.NAME` adds or replaces one. A property with a NUL in its name is
/// listed and kept, but no key reaches it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_item_get(
    item: *const ndpress_item,
    key: *const c_char,
    out: *mut *mut ndpress_value,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || arg::handle(item, "item")?.0.get(arg::c_str(key, "key")?)) }
}

/// Changes one field. A NULL `value` is the null value, which clears a list or an optional field. Integers convert
/// to the other width and to doubles where that keeps their value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_item_set(
    item: *mut ndpress_item,
    key: *const c_char,
    value: *const ndpress_value,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || arg::handle_mut(item, "item")?.0.set(arg::c_str(key, "key")?, value_of(value))) }
}

/// Whether all fields are equal, except for a node's id, its frame's id and the order of its properties.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_item_equals(x: *const ndpress_item, y: *const ndpress_item) -> bool {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(x, |x| peek(y, |y| x.0 == y.0)) }
}

/// Releases an item.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_item_free(item: *mut ndpress_item) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { free(item) }
}
