//! The graph handle.

use std::ffi::{c_char, c_void};

use super::item::{kind_from, ndpress_item, ndpress_item_kind};
use super::value::{key_list, ndpress_value, value_of};
use crate::ffi::arg;
use crate::ffi::bytes::ndpress_bytes;
use crate::ffi::context::{ndpress_context, resolve};
use crate::ffi::error::{ndpress_error, ndpress_status};
use crate::ffi::guard::{answer, create, free, guard, peek};
use crate::ffi::reader::{ndpress_reader, reader_of};
use crate::graph::{Fields, Graph};

/// A SameDiff graph, which ndpress loads, edits and saves but does not execute. A call that takes it without
/// `const` must not run beside other calls on it.
pub struct ndpress_graph(pub(super) Graph);

impl From<Graph> for ndpress_graph {
    fn from(graph: Graph) -> Self {
        Self(graph)
    }
}

/// ==== Graphs ====
///
/// Makes an empty graph.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_new(
    out: *mut *mut ndpress_graph,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || Ok(Graph::new())) }
}

/// Loads a graph file, in the current or the 2018 schema, or the archive that one was compressed to.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_load(
    context: *const ndpress_context,
    path: *const c_char,
    out: *mut *mut ndpress_graph,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || Graph::load(resolve(context), arg::path(path)?)) }
}

/// Loads a graph from the bytes of its file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_from_bytes(
    context: *const ndpress_context,
    src: *const c_void,
    src_len: usize,
    out: *mut *mut ndpress_graph,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || Graph::from_bytes(resolve(context), arg::bytes(src, src_len, "src")?)) }
}

/// Loads the graph that an open reader's input is, or was compressed from. This is the way from a stream or from
/// callbacks. Any other input is `NDPRESS_ERR_UNSUPPORTED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_from_reader(
    reader: *const ndpress_reader,
    out: *mut *mut ndpress_graph,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || reader_of(reader)?.graph()) }
}

/// Saves the graph, with what `ndpress_graph_complete` fills in. The file appears whole or not at all, and replaces
/// any other. It is refused for a graph in the 2018 schema, while the field `dropped` is set, and from 2 GiB on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_save(
    graph: *const ndpress_graph,
    path: *const c_char,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || arg::handle(graph, "graph")?.0.save(arg::path(path)?)) }
}

/// Gives the bytes that `ndpress_graph_save` writes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_to_bytes(
    graph: *const ndpress_graph,
    out: *mut *mut ndpress_bytes,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || arg::handle(graph, "graph")?.0.to_bytes()) }
}

/// Checks that the names in the graph refer to something, and fills in what saving would. Ids are kept, unless they
/// are 0 or taken. A node that gets an id also gets its `output_types` from its output variables, or missing variables
/// from its `output_types`; an `enter` gets the id of the frame that its property `frameName` names; and a legacy
/// reduction gets its `bool_args` from the property `keepDims`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_complete(
    graph: *mut ndpress_graph,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || arg::handle_mut(graph, "graph")?.0.complete()) }
}

/// Gives a list of strings, with one for each op that ND4J does not know: a misspelling, or an op of your own. Such a
/// graph is saved all the same.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_warnings(
    graph: *const ndpress_graph,
    out: *mut *mut ndpress_value,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || Ok(crate::graph::Value::from(arg::handle(graph, "graph")?.0.warnings()))) }
}

/// Gives the keys of the graph's fields, as a list of strings.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_keys(
    graph: *const ndpress_graph,
    out: *mut *mut ndpress_value,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || Ok(key_list(arg::handle(graph, "graph")?.0.keys()))) }
}

/// Gives the value of one field, marked as for `ndpress_item_get`.
///
/// long    id, configuration.id, configuration.footprint_forward, configuration.footprint_backward
/// bool    configuration.timestats
/// string  loss_variables[], outputs[], training_config? (JSON), configuration.execution_mode,
///         configuration.profiling_mode, configuration.output_mode, configuration.direction
///         dropped?: what the loaded file held that the graph does not; clear it to save without that
///         schema ("current" or "2018") and placeholders[], which can only be read
///
/// If the loaded file had no configuration, its fields are null until one is set. They cannot be set to null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_get(
    graph: *const ndpress_graph,
    key: *const c_char,
    out: *mut *mut ndpress_value,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || arg::handle(graph, "graph")?.0.get(arg::c_str(key, "key")?)) }
}

/// Changes one field, as `ndpress_item_set` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_set(
    graph: *mut ndpress_graph,
    key: *const c_char,
    value: *const ndpress_value,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || arg::handle_mut(graph, "graph")?.0.set(arg::c_str(key, "key")?, value_of(value))) }
}

/// The number of items of that kind.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_item_count(graph: *const ndpress_graph, kind: ndpress_item_kind) -> usize {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(graph, |graph| kind_from(kind).map_or(0, |kind| graph.0.count(kind))) }
}

/// Gives a copy of item `index` of that kind, in the order of the file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_item(
    graph: *const ndpress_graph,
    kind: ndpress_item_kind,
    index: usize,
    out: *mut *mut ndpress_item,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { create(out, err, || arg::handle(graph, "graph")?.0.item(kind_from(kind)?, index)) }
}

/// Gives the index of the item of that kind and name, in constant time. None is `NDPRESS_ERR_NOT_FOUND`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_find(
    graph: *const ndpress_graph,
    kind: ndpress_item_kind,
    name: *const c_char,
    name_len: usize,
    index: *mut usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        answer((index, "index"), err, || {
            arg::handle(graph, "graph")?.0.position(kind_from(kind)?, arg::text(name, name_len, "name")?)
        })
    }
}

/// Appends a copy of `item`, whose name must be new among its kind. It may refer to items that are added later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_add(
    graph: *mut ndpress_graph,
    item: *const ndpress_item,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { guard(err, || arg::handle_mut(graph, "graph")?.0.add(arg::handle(item, "item")?.0.clone())) }
}

/// Puts a copy of `item` in the place of the one of its kind that is called `name`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_replace(
    graph: *mut ndpress_graph,
    name: *const c_char,
    name_len: usize,
    item: *const ndpress_item,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            arg::handle_mut(graph, "graph")?
                .0
                .replace(arg::text(name, name_len, "name")?, arg::handle(item, "item")?.0.clone())
                .map(drop)
        })
    }
}

/// Removes an item. Those after it move up.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_remove(
    graph: *mut ndpress_graph,
    kind: ndpress_item_kind,
    name: *const c_char,
    name_len: usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            arg::handle_mut(graph, "graph")?.0.remove(kind_from(kind)?, arg::text(name, name_len, "name")?).map(drop)
        })
    }
}

/// Renames a variable, also wherever the graph refers to it, except in `training_config`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_rename_variable(
    graph: *mut ndpress_graph,
    name: *const c_char,
    name_len: usize,
    new_name: *const c_char,
    new_name_len: usize,
    err: *mut *mut ndpress_error,
) -> ndpress_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe {
        guard(err, || {
            arg::handle_mut(graph, "graph")?
                .0
                .rename_variable(arg::text(name, name_len, "name")?, arg::text(new_name, new_name_len, "new_name")?)
        })
    }
}

/// Whether the fields, items and ids are equal. A graph that was built equals its loaded copy once it is complete.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_equals(x: *const ndpress_graph, y: *const ndpress_graph) -> bool {
    // SAFETY: the caller keeps the header's rules.
    unsafe { peek(x, |x| peek(y, |y| x.0 == y.0)) }
}

/// Releases a graph. Its items, values and arrays do not need it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ndpress_graph_free(graph: *mut ndpress_graph) {
    // SAFETY: the caller keeps the header's rules.
    unsafe { free(graph) }
}
