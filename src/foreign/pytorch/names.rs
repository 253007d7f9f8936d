//! Finds the tensors in a pickle, and names each by the keys and positions that lead to it.

use std::collections::HashMap;

use super::children::{Child, Label, children};
use super::rebuild::{Tensor, is_rebuild};
use crate::error::{Result, ensure};
use crate::foreign::pickle::{Node, NodeId, Pickle, Value};
use crate::limits::{MAX_PICKLE_BYTES, MAX_PICKLE_SHARING};
use crate::tensor::{ListingBudget, check_name};

/// The name of a tensor that nothing holds.
const BARE_NAME: &str = "array";
/// The steps that a walk may take however small the pickle is.
const FREE_STEPS: usize = 1 << 16;

pub(super) struct Named<'p> {
    pub name: String,
    pub node: NodeId,
    pub tensor: Tensor<'p>,
    pub is_optimizer_state: bool,
}

/// The names that a file has given out.
#[derive(Default)]
pub(super) struct Names {
    /// With how many tensors wanted each.
    wanted: HashMap<String, usize>,
}

impl Names {
    /// `name` itself the first time, and then `name#2` and so on: the keys `"a.b"` and `"a"`, `"b"` join alike.
    pub(super) fn unique(&mut self, name: &str) -> String {
        loop {
            let count = self.wanted.entry(name.to_owned()).or_default();
            *count += 1;
            if *count == 1 {
                return name.to_owned();
            }
            let numbered = format!("{name}#{count}");
            if !self.wanted.contains_key(&numbered) {
                self.wanted.insert(numbered.clone(), 1);
                return numbered;
            }
        }
    }
}

/// The tensors in the order of the pickle. Names start with `prefix`, if there is one.
///
/// A container that is reached in several ways gives its tensors a name for each. If that would take too many
/// steps, as it does when sharing is nested, each container is entered only the first time.
pub(super) fn named_tensors<'p>(
    pickle: &'p Pickle,
    prefix: Option<&'static str>,
    names: &mut Names,
    budget: &ListingBudget,
) -> Result<Vec<Named<'p>>> {
    let ways = ways_to_tensors(pickle);
    let root =
        Child { label: prefix.map_or(Label::Nothing, Label::Word), value: pickle.root, is_optimizer_state: false };
    let most_steps = FREE_STEPS + MAX_PICKLE_SHARING * ways.values().map(Vec::len).sum::<usize>();
    let mut steps = 0;
    let mut is_bounded = |_: &[Visit]| {
        steps += 1;
        Ok(steps <= most_steps)
    };
    let reenter = walk(&ways, root, true, &mut is_bounded)?;

    let mut found = Vec::<Named<'p>>::new();
    let mut path = PathText::default();
    let mut first_of_name = HashMap::new();
    let mut text_bytes = 0;
    walk(&ways, root, reenter, &mut |visits| {
        let Some(visit) = visits.last() else { return Ok(true) };
        text_bytes += path.enter(visits.len() - 1, visit.label.text(pickle))?;
        let name = path.name();
        let tensor = Tensor::of(pickle, Value::Node(visit.node));
        let tensor = tensor.map_err(|error| error.within(format_args!("tensor {name:?}")))?;
        if let Some(tensor) = tensor {
            let bytes = size_of::<Named<'_>>() + 3 * name.len() + size_of_val(tensor.layout.shape()) * 2;
            budget.admit_description(bytes)?;
            text_bytes += bytes;
            // A dict that mirrors its items as attributes leads to each twice, by one name.
            if first_of_name.insert(name.to_owned(), visit.node) != Some(visit.node) {
                let is_optimizer_state = visit.in_optimizer_state;
                found.push(Named { name: names.unique(name), node: visit.node, tensor, is_optimizer_state });
            }
        }
        ensure!(text_bytes <= MAX_PICKLE_BYTES, Limit, "the tensors' names take more than {MAX_PICKLE_BYTES} bytes");
        Ok(true)
    })?;
    Ok(found)
}

/// The nodes that are or lead to a tensor, each with those of its children that do.
type Ways = HashMap<NodeId, Vec<Child>>;

fn ways_to_tensors(pickle: &Pickle) -> Ways {
    let ids = 0..pickle.nodes.len();
    let mut child_and_parent: Vec<(NodeId, NodeId)> = Vec::new();
    for parent in ids.clone() {
        let inside = children(pickle, Value::Node(parent));
        child_and_parent.extend(inside.iter().filter_map(|child| Some((child.value.id()?, parent))));
    }
    child_and_parent.sort_unstable();

    let is_tensor =
        |&id: &NodeId| matches!(pickle.nodes[id], Node::Persistent(_)) || is_rebuild(pickle, Value::Node(id));
    let mut waiting: Vec<NodeId> = ids.clone().filter(is_tensor).collect();
    let mut leads = vec![false; pickle.nodes.len()];
    while let Some(id) = waiting.pop() {
        if !std::mem::replace(&mut leads[id], true) {
            let first = child_and_parent.partition_point(|&(child, _)| child < id);
            let edges = child_and_parent[first..].iter().take_while(|&&(child, _)| child == id);
            waiting.extend(edges.map(|&(_, parent)| parent));
        }
    }
    let leading_children = |id| {
        let inside = children(pickle, Value::Node(id));
        inside.iter().copied().filter(|child| child.value.id().is_some_and(|id| leads[id])).collect()
    };
    ids.filter(|&id| leads[id]).map(|id| (id, leading_children(id))).collect()
}

/// One node on the way from the root.
struct Visit {
    node: NodeId,
    label: Label,
    in_optimizer_state: bool,
    next_child: usize,
}

/// Shows `visit` the way to each node that it meets, depth first, until that says `false`. Returns whether it came
/// to the end. It never follows a cycle, and only with `reenter` does it enter a container again.
fn walk(ways: &Ways, root: Child, reenter: bool, visit: &mut dyn FnMut(&[Visit]) -> Result<bool>) -> Result<bool> {
    let mut entered = std::collections::HashSet::new();
    let mut visits = Vec::<Visit>::new();
    let mut next = Some(root);
    loop {
        if let Some(child) = next
            && let Some(node) = child.value.id()
            && let Some(inside) = ways.get(&node)
        {
            let is_closed = !inside.is_empty() && !entered.insert(node);
            let in_optimizer_state =
                child.is_optimizer_state || visits.last().is_some_and(|parent| parent.in_optimizer_state);
            // A step that leads nowhere takes time too, so `visit` hears of it.
            if !is_closed {
                visits.push(Visit { node, label: child.label, in_optimizer_state, next_child: 0 });
            }
            if !visit(if is_closed { &[] } else { &visits })? {
                return Ok(false);
            }
        }
        let Some(current) = visits.last_mut() else { return Ok(true) };
        next = ways[&current.node].get(current.next_child).copied();
        current.next_child += 1;
        if next.is_none() {
            if reenter {
                entered.remove(&current.node);
            }
            visits.pop();
        }
    }
}

/// The name of the node that a walk is at.
#[derive(Default)]
struct PathText {
    /// Each label, after a dot.
    text: String,
    /// The length of `text` at each depth.
    ends: Vec<usize>,
}

impl PathText {
    /// Goes to a child of the node that was last entered at `depth - 1`, and returns the bytes that this added.
    fn enter(&mut self, depth: usize, label: Option<String>) -> Result<usize> {
        self.ends.truncate(depth);
        let start = self.ends.last().copied().unwrap_or(0);
        self.text.truncate(start);
        if let Some(label) = label {
            self.text.push('.');
            self.text.push_str(&label);
        }
        self.ends.push(self.text.len());
        check_name(self.name())?;
        Ok(self.text.len() - start)
    }

    fn name(&self) -> &str {
        self.text.strip_prefix('.').unwrap_or(BARE_NAME)
    }
}
