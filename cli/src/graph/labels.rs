//! How an op and a shape are written.

use ndpress::graph::{Node, Variable};

/// The op's name, or else what the 2018 schema has in its place.
pub fn op_label(node: &Node) -> String {
    node.op_name.clone().unwrap_or_else(|| format!("{} {}", node.op_type, node.op_num))
}

/// The shape of the stored array, or the declared one with `?` for unknown sizes.
pub fn shape_label(variable: &Variable) -> String {
    let size = |&size: &i64| if size < 0 { "?".to_owned() } else { size.to_string() };
    match (&variable.array, &variable.shape) {
        (Some(array), _) => format!("{:?}", array.shape()),
        (None, Some(sizes)) => format!("[{}]", sizes.iter().map(size).collect::<Vec<_>>().join(", ")),
        (None, None) => String::new(),
    }
}
