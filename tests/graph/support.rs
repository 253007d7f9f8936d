//! What the graph tests share: files in memory, and flatc as an independent reader and writer.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use ndpress::format::{self, Choice};
use ndpress::graph::{FlatArray, Graph, Node, UpdaterState, Variable};
use ndpress::{
    Array, Context, DType, ErrorKind, Input, Memory, Output, ReadOptions, Reader, Result, WriteOptions, Writer,
};
use serde_json::Value as Json;

pub fn load(file: &[u8]) -> Result<Graph> {
    Graph::from_bytes(Context::global(), file)
}

pub fn open(file: &[u8]) -> Result<Reader> {
    Reader::with_options(Input::memory(Memory::copy_of(file)?), &ReadOptions::default())
}

pub fn writer(format: &str) -> Writer {
    Writer::with_options(Output::memory(), &WriteOptions::default().with("format", format).unwrap()).unwrap()
}

pub fn converted(file: &[u8], format: &str) -> Result<Vec<u8>> {
    Ok(format::convert(&open(file)?, writer(format), |_| Choice::Keep)?.output.unwrap().to_vec())
}

/// The file after a trip through an archive, and the names of the tensors there.
pub fn packed_and_restored(file: &[u8]) -> (Vec<u8>, Vec<String>) {
    let archive = format::compress(&open(file).unwrap(), writer("ndp"), |_| Choice::Keep).unwrap().output.unwrap();
    let archive = open(&archive).unwrap();
    let restored = format::decompress(&archive, Output::memory(), &WriteOptions::default()).unwrap();
    (restored.output.unwrap().to_vec(), archive.tensors().iter().map(|tensor| tensor.name.clone()).collect())
}

/// Says so past the test harness, which hides what a passing test prints.
pub fn skip(reason: &str) {
    writeln!(std::io::stderr().lock(), "SKIPPED {}: {reason}", std::thread::current().name().unwrap_or_default())
        .unwrap();
}

pub struct Flatc(PathBuf);

impl Flatc {
    pub fn find() -> Option<Self> {
        let program = PathBuf::from(env::var_os("FLATC").unwrap_or("flatc".into()));
        let runs = Command::new(&program).arg("--version").output().is_ok();
        if !runs {
            skip("flatc is not on the PATH, and FLATC does not name it");
        }
        runs.then_some(Self(program))
    }

    pub fn decode(&self, file: &[u8]) -> Json {
        let text =
            self.run(&["--json", "--strict-json", "--defaults-json", "--raw-binary"], "", "in.fb", file, "in.json");
        // flatc prints these floats bare, which JSON does not allow.
        let quoted = |line: &str| match line.trim().trim_end_matches(',') {
            word @ ("nan" | "inf" | "-inf") => line.replace(word, &format!("{word:?}")),
            _ => line.to_owned(),
        };
        serde_json::from_str(&String::from_utf8(text).unwrap().lines().map(quoted).collect::<String>()).unwrap()
    }

    pub fn encode(&self, schema_suffix: &str, graph: &Json) -> Vec<u8> {
        self.run(&["--binary"], schema_suffix, "in.json", graph.to_string().as_bytes(), "in.bin")
    }

    fn run(&self, flags: &[&str], schema_suffix: &str, input: &str, content: &[u8], output: &str) -> Vec<u8> {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join(input), content).unwrap();
        let schema = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("schemas/samediff{schema_suffix}.fbs"));
        let mut command = Command::new(&self.0);
        command.current_dir(folder.path()).arg("--no-warnings").args(flags).arg(schema);
        let result = command.args(input.ends_with(".fb").then_some("--")).arg(input).output().unwrap();
        assert!(result.status.success(), "{result:?}");
        fs::read(folder.path().join(output)).unwrap()
    }
}

/// What flatc decoded, without empty lists, and with the offsets of strings in their usual form.
pub fn content(decoded: Json) -> Json {
    match decoded {
        Json::Array(items) => items.into_iter().map(content).collect(),
        Json::Object(mut fields) => {
            if let (true, Some(Json::Array(bytes))) =
                (fields.get("dtype").is_some_and(|dtype| dtype == "UTF8"), fields.get_mut("buffer"))
                && bytes[7] != 0
            {
                let count = bytes.drain(..8).next_back().unwrap().as_u64().unwrap() as usize;
                bytes.chunks_mut(8).take(count + 1).for_each(<[Json]>::reverse);
            }
            let kept = fields.into_iter().filter(|(_, value)| value.as_array().is_none_or(|list| !list.is_empty()));
            Json::Object(kept.map(|(key, value)| (key, content(value))).collect())
        }
        other => other,
    }
}

pub fn floats(values: &[f32]) -> Array {
    Array::from_slice(values, &[values.len()]).unwrap()
}

/// A node with one float32 output of its own name.
pub fn node(name: &str, op_name: &str, inputs: &[&str]) -> Node {
    let mut node = Node::new(name, op_name).with_inputs(inputs.iter().copied()).with_outputs([name]);
    node.output_types = vec![DType::Float32];
    node
}

/// `while (x < limit) x = x + x`, with a little of everything that a graph can hold.
pub fn doubling() -> Graph {
    let mut graph = Graph::new();
    let mut switch = node("switch", "switch", &["merge", "less"]).with_outputs(["done", "going"]);
    switch.output_types.push(DType::Float32);
    let mut twice =
        node("twice", "add", &["going", "going"]).with_property("arrays", vec![FlatArray::from(floats(&[1.]))]);
    (twice.float_args, twice.type_args, twice.control_deps) = (vec![0.5], vec![DType::Utf8], vec!["less".into()]);
    graph.variables.add(Variable::placeholder("x", DType::Float32, Some(&[-1]))).unwrap();
    graph.variables.add(Variable::trainable("limit", floats(&[100.]))).unwrap();
    graph.variables.add(Variable::constant("text", Array::from_strings(&["a", "", "é"], &[3]).unwrap())).unwrap();
    let nodes = [
        node("x_in", "enter", &["x"]).with_property("frameName", "loop"),
        node("limit_in", "enter", &["limit"]).with_property("frameName", "loop"),
        node("merge", "merge", &["x_in", "next"]),
        node("less", "less", &["merge", "limit_in"]),
        switch,
        twice,
        node("next", "next_iteration", &["twice"]),
        node("y", "exit", &["done"]),
    ];
    nodes.into_iter().for_each(|node| graph.nodes.add(node).unwrap());
    graph.updater_states.add(UpdaterState::new("limit").with("M", floats(&[0.25]))).unwrap();
    (graph.loss_variables, graph.training_config) = (vec!["y".into()], Some("{}".into()));
    graph
}

#[track_caller]
pub fn assert_fails<T>(outcome: Result<T>, kind: ErrorKind, words: &str) {
    let error = outcome.err().expect("the call succeeded");
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}
