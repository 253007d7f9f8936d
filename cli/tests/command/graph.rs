//! `ndpress graph`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use ndpress::DType;
use ndpress::graph::{Graph, Node, Variable};
use serde_json::Value;

fn graph(file: &Path, flags: &[&str]) -> String {
    let output = Command::new(env!("CARGO_BIN_EXE_ndpress")).arg("graph").arg(file).args(flags).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

/// Says so past the test harness, which hides what a passing test prints.
fn skip(reason: &str) {
    writeln!(std::io::stderr().lock(), "SKIPPED {}: {reason}", std::thread::current().name().unwrap_or_default())
        .unwrap();
}

/// Where two documents differ. `0` equals `0.0`, and integers are compared in all their bits.
fn difference(found: &Value, expected: &Value) -> Option<String> {
    match (found, expected) {
        (Value::Object(a), Value::Object(b)) if a.len() == b.len() && b.keys().all(|key| a.contains_key(key)) => {
            b.iter().find_map(|(key, b)| Some(format!(".{key}{}", difference(&a[key], b)?)))
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            a.iter().zip(b).enumerate().find_map(|(index, (a, b))| Some(format!("[{index}]{}", difference(a, b)?)))
        }
        (Value::Number(a), Value::Number(b)) if (a.is_f64() || b.is_f64()) && a.as_f64() == b.as_f64() => None,
        _ => (found != expected).then(|| format!(" is {found}, not {expected}")),
    }
}

#[test]
fn real_graphs_give_the_expected_json() {
    let Some(folder) = env::var_os("NDPRESS_CORPUS").map(PathBuf::from) else {
        return skip("NDPRESS_CORPUS is not set");
    };
    let expected: Value = serde_json::from_slice(&fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let graphs: Vec<_> =
        expected["files"].as_object().unwrap().iter().filter(|(_, entry)| entry["kind"] == "samediff").collect();
    assert!(!graphs.is_empty());
    for (name, entry) in graphs {
        let found = serde_json::from_str(&graph(&folder.join(name), &["--json"])).unwrap();
        assert_eq!(difference(&found, &entry["graph"]), None, "{name}");
    }
}

const HOSTILE: &str = "a\"];\n\\N &lt; \x1b[2J\u{9b}\0\u{202e}../\\";

/// A loop whose names are all hostile.
fn saved_loop(folder: &Path) -> PathBuf {
    let mut graph = Graph::new();
    graph.variables.add(Variable::placeholder(HOSTILE, DType::Float32, Some(&[-1, 2]))).unwrap();
    let name = |op: &str| format!("{HOSTILE}{op}");
    let steps = [
        ("enter", &[""][..]),
        ("merge", &["enter", "next_iteration"]),
        ("next_iteration", &["merge"]),
        ("exit", &["merge"]),
        ("tanh", &["exit"]),
    ];
    for (op, inputs) in steps {
        let mut node =
            Node::new(name(op), op).with_inputs(inputs.iter().map(|input| name(input))).with_outputs([name(op)]);
        (node.output_types, node.float_args) = (vec![DType::Float32], vec![f64::NAN, f64::NEG_INFINITY]);
        graph.nodes.add(node.with_property("frameName", HOSTILE)).unwrap();
    }
    graph.save(folder.join("loop.fb")).unwrap();
    folder.join("loop.fb")
}

#[test]
fn names_do_no_harm_in_any_form() {
    let folder = tempfile::tempdir().unwrap();
    let file = saved_loop(folder.path());
    let [summary, json, dot] = [&[][..], &["--json"], &["--dot"]].map(|flags| graph(&file, flags));
    for text in [&summary, &json, &dot] {
        assert!(
            !text.contains(|character: char| character != '\n' && (character.is_control() || character == '\u{202e}'))
        );
    }
    assert!(summary.contains("6 variables, 5 nodes") && summary.contains("PLACEHOLDER  float32  [?, 2]"), "{summary}");
    let json: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json["placeholders"][0], HOSTILE);
    assert_eq!(json["nodes"][0]["float_args"], serde_json::json!(["nan", "-inf"]));
}

#[test]
fn graphviz_sees_the_loop() {
    let folder = tempfile::tempdir().unwrap();
    let drawing = folder.path().join("loop.dot");
    fs::write(&drawing, graph(&saved_loop(folder.path()), &["--dot"])).unwrap();
    let Ok(output) = Command::new("dot").arg("-Tjson0").arg(drawing).output() else {
        return skip("dot is not on the PATH");
    };
    assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
    let layout: Value = serde_json::from_slice(&output.stdout).unwrap();
    let count = |list: &Value| list.as_array().unwrap().len();
    // One frame around four of the five nodes, and the input and the result.
    assert_eq!((count(&layout["objects"]), count(&layout["objects"][0]["nodes"]), count(&layout["edges"])), (8, 4, 7));
    assert_eq!(layout["edges"].as_array().unwrap().iter().filter(|edge| edge["constraint"] == "false").count(), 1);
}
