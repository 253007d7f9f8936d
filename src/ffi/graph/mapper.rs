//! The rest of ND4J's `FlatBuffersMapper`: codes, op numbers, and single tables.

use std::ffi::{c_char, c_void};

use super::item::{ndpress_item, node_of, op_of};
use super::model::ndpress_graph;
use super::value::{ndpress_value, value_of};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::ffi::arg;
use crate::ffi::array::{array_of, ndpress_array};
use crate::ffi::bytes::ndpress_bytes;
use crate::ffi::context::{ndpress_context, resolve};
use crate::ffi::error::{ndpress_error, ndpress_status};
use crate::ffi::guard::{answer, create};
use crate::graph::{ByteOrder, Coded, FlatArray, Item, OpType, Property, VariableType, op_number};

/// One of SameDiff's enumerations: `NDPRESS_FLAT_DTYPE` and so on.
pub type ndpress_flat_enum = i32;

/// `ndpress_flat_enum`: names such as "float32", "REDUCE_SAME", "PLACEHOLDER" and "BE".
pub const NDPRESS_FLAT_DTYPE: ndpress_flat_enum = 1;
pub const NDPRESS_FLAT_OP_TYPE: ndpress_flat_enum = 2;
pub const NDPRESS_FLAT_VARIABLE_TYPE: ndpress_flat_enum = 3;
pub const NDPRESS_FLAT_BYTE_ORDER: ndpress_flat_enum = 4;

/// An enumeration's two directions: from a name to its code, and back.
struct Mapping(fn(&str) -> Result<i8>, fn(i8) -> Result<&'static str>);

fn mapping(enumeration: ndpress_flat_enum) -> Result<Mapping> {
    fn of<T: Coded>() -> Result<Mapping> {
        Ok(Mapping(|name| T::from_flat_name(name)?.to_flat(), |code| T::from_flat(code).map(T::flat_name)))
    }
    match enumeration {
        NDPRESS_FLAT_DTYPE => of::<DType>(),
        NDPRESS_FLAT_OP_TYPE => of::<OpType>(),
        NDPRESS_FLAT_VARIABLE_TYPE => of::<VariableType>(),
        NDPRESS_FLAT_BYTE_ORDER => of::<ByteOrder>(),
        _ => Err(error!(InvalidArgument, "`enumeration` is {enumeration}, which is no ndpress_flat_enum")),
    }
}

/// ==== SameDiff's FlatBuffers mapping ====
///
/// Gives the byte that a graph file stores for the value of that name, in any case.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_flat_code(
    enumeration: ndpress_flat_enum,
    name: *const c_char,
    code: *mut i8,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { answer((code, "code"), err, || mapping(enumeration)?.0(arg::c_str(name, "name")?)) }
}

/// Gives the name of the value that a byte stands for, as text.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_flat_name(
    enumeration: ndpress_flat_enum,
    code: i8,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || ndpress_bytes::text(mapping(enumeration)?.1(code)?)) }
}

/// Gives the number of an op, whose type is given as for `ndpress_item_new_node`. A custom op's is the hash of its
/// name, or of the name that it is an alias of. An unknown logic or legacy name is an error.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_flat_op_number(
    op_name: *const c_char,
    op_type: *const c_char,
    number: *mut i64,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        answer((number, "number"), err, || {
            let (op_name, op_type) = op_of(op_name, op_type)?;
            op_number(op_name, op_type)
        })
    }
}

/// Gives a FlatBuffer whose root is `node` as a FlatNode. Its inputs must be variables of `graph` that have ids, as
/// they do after loading or `ndpress_graph_complete`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_node_to_flat(
    graph: *const ndpress_graph,
    node: *const ndpress_item,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || arg::handle(graph, "graph")?.0.node_to_bytes(node_of(node)?)) }
}

/// Reads a FlatNode, and looks its inputs up by id among the graph's variables.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_node_from_flat(
    context: *const ndpress_context,
    graph: *const ndpress_graph,
    src: *const c_void,
    src_len: usize,
    out: *mut *mut ndpress_item,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            arg::handle(graph, "graph")?
                .0
                .node_from_bytes(resolve(context), arg::bytes(src, src_len, "src")?)
                .map(Item::Node)
        })
    }
}

/// ND4J's `cloneViaSerialize`: writes `node` as a FlatNode and reads it back. The clone equals `node`, shares no array
/// with it, and has the id 0 and the frame id 1. On the way the graph's variables are numbered: by position if `names`
/// and `numbers` are NULL, or else by those lists of strings and of as many ints, which must have every input.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_clone_node(
    graph: *const ndpress_graph,
    node: *const ndpress_item,
    names: *const ndpress_value,
    numbers: *const ndpress_value,
    out: *mut *mut ndpress_item,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            let given = !names.is_null();
            let (names, numbers) = (value_of(names).to_vec::<String>()?, value_of(numbers).to_vec::<i32>()?);
            ensure!(
                names.len() == numbers.len(),
                InvalidArgument,
                "there are {} names, but {} numbers",
                names.len(),
                numbers.len()
            );
            let numbering = given.then(|| names.into_iter().zip(numbers).collect());
            arg::handle(graph, "graph")?.0.clone_node(node_of(node)?, numbering.as_ref()).map(Item::Node)
        })
    }
}

/// Gives a FlatBuffer whose root is FlatProperties: one property of that name. A NULL `value` is the null value.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_property_to_flat(
    name: *const c_char,
    name_len: usize,
    value: *const ndpress_value,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            Property { name: arg::text(name, name_len, "name")?.to_owned(), value: value_of(value).clone() }.to_bytes()
        })
    }
}

/// Reads FlatProperties. Unless `name` is NULL, `*name` receives the property's name as text, under the rules of `out`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_property_from_flat(
    context: *const ndpress_context,
    src: *const c_void,
    src_len: usize,
    name: *mut *mut ndpress_bytes,
    out: *mut *mut ndpress_value,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        arg::put(name, std::ptr::null_mut());
        create(out, err, || {
            let property = Property::from_bytes(resolve(context), arg::bytes(src, src_len, "src")?)?;
            if !name.is_null() {
                name.write(Box::into_raw(Box::new(ndpress_bytes::text(&property.name)?)));
            }
            Ok(property.value)
        })
    }
}

/// Gives a FlatBuffer whose root is `array` as a FlatArray. A compressed array is stored plain.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_to_flat(
    array: *const ndpress_array,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || FlatArray::from(array_of(array, "array")?.clone()).to_bytes()) }
}

/// Reads a FlatArray.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_array_from_flat(
    context: *const ndpress_context,
    src: *const c_void,
    src_len: usize,
    out: *mut *mut ndpress_array,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        create(out, err, || {
            Ok(FlatArray::from_bytes(resolve(context), arg::bytes(src, src_len, "src")?)?.array().clone())
        })
    }
}
