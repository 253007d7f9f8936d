//! Shows how the time to save and load a graph grows: `cargo run --release --example graph_scaling`.

use std::time::{Duration, Instant};

use ndpress::graph::{Graph, Node, Value, Variable};
use ndpress::{Context, DType, Result};

const ROUNDS: usize = 5;

/// A chain of additions, each with the two properties that ND4J gives one.
fn chain(nodes: usize) -> Result<Graph> {
    let name = |index: usize| format!("layer_{index}/add");
    let mut graph = Graph::new();
    graph.variables.add(Variable::placeholder(name(0), DType::Float32, None))?;
    for index in 1..=nodes {
        let node = Node::new(name(index), "add").with_inputs([name(index - 1), name(0)]).with_outputs([name(index)]);
        graph.variables.add(Variable::output(name(index), DType::Float32))?;
        graph.nodes.add(node.with_property("axis", Value::NULL).with_property("inplaceCall", false))?;
    }
    Ok(graph)
}

fn main() -> Result<()> {
    let mut totals = Vec::new();
    for nodes in [20_000, 200_000] {
        let (graph, mut save, mut load) = (chain(nodes)?, Duration::MAX, Duration::MAX);
        for _ in 0..ROUNDS {
            let start = Instant::now();
            let file = graph.to_bytes()?;
            save = save.min(start.elapsed());
            let start = Instant::now();
            let loaded = Graph::from_bytes(Context::global(), &file)?;
            load = load.min(start.elapsed());
            assert_eq!(loaded.nodes.len(), nodes);
        }
        println!("{nodes:>7} nodes: save {save:.0?}, load {load:.0?} (best of {ROUNDS})");
        totals.push(save + load);
    }
    println!("ten times the nodes take {:.1} times as long", totals[1].div_duration_f64(totals[0]));
    Ok(())
}
