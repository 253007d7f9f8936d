//! SameDiff graphs as files of tensors: the arrays of the variables, and then those of the updater state.

use std::collections::HashSet;

use super::contents::{Body, Contents, Located};
use super::encoder::{Encoder, EncoderOptions};
use super::handler::Handler;
use super::probe::{Probe, false_unless_io};
use crate::array::Array;
use crate::context::Context;
use crate::error::{Result, ensure};
use crate::graph::{self, ByteOrder, Coded, Graph, Variable};
use crate::io::{Sink, Source};
use crate::limits::MAX_GRAPH_BYTES;
use crate::memory::{Memory, vec_with_room};
use crate::runtime::Runtime;
use crate::tensor::{TensorInfo, not_begun};

pub(crate) const HANDLER: Handler = Handler {
    extensions: &["fb"],
    sniff,
    confirm,
    has_signature: false,
    describes_model: true,
    is_optimizer_state: |tensor| tensor.name.starts_with(UPDATER_STATE),
    encoder: Some(encoder),
    ..Handler::new("samediff", scan)
};

/// Starts the names of the updater's arrays.
const UPDATER_STATE: &str = "updaterState/";

/// A FlatBuffer has no magic number: it starts with the aligned offset of its root table. Those of TFLite, ONNX
/// Runtime and ExecuTorch go on with a file identifier, which SameDiff's lack.
fn sniff(head: &[u8]) -> bool {
    let root = head.first_chunk().map_or(0, |&bytes| u32::from_le_bytes(bytes) as usize);
    let has_identifier = head.get(4..8).is_some_and(|bytes| bytes.iter().all(u8::is_ascii_alphanumeric));
    !has_identifier && root != 0 && root.is_multiple_of(4) && root < MAX_GRAPH_BYTES
}

/// Whether the root is a table with about a graph's number of slots, whose variables or nodes lie inside it.
fn confirm(probe: &Probe<'_>) -> Result<bool> {
    let source = probe.source;
    let word = |offset: u64| source.cursor(offset)?.array().map(u32::from_le_bytes);
    let is_graph = || -> Result<bool> {
        let root = u64::from(word(0)?);
        let Some(vtable) = root.checked_add_signed(-i64::from(word(root)? as i32)) else { return Ok(false) };
        let entries: [u16; 5] = bytemuck::cast(source.cursor(vtable)?.array::<10>()?);
        let [vtable_len, table_len, _, variables, nodes] = entries;
        let is_field = |offset: u16| offset.is_multiple_of(4) && (4..table_len).contains(&offset);
        let has_list = is_field(variables) || (vtable_len >= 10 && is_field(nodes));
        Ok(vtable_len.is_multiple_of(2) && (8..=64).contains(&vtable_len) && table_len <= 256 && has_list)
    };
    false_unless_io(is_graph())
}

fn whole(source: &Source, runtime: &Runtime) -> Result<Memory> {
    let len = source.len().unwrap_or(0);
    ensure!(
        len <= MAX_GRAPH_BYTES as u64,
        Limit,
        "the file has {len} bytes, but a graph has at most {MAX_GRAPH_BYTES}"
    );
    source.load(0, len, runtime)
}

fn scan(probe: &Probe<'_>) -> Result<Contents> {
    let &Probe { source, context, .. } = probe;
    let runtime = context.runtime();
    let file = whole(source, &runtime)?;
    let (graph, arrays) = graph::read::locate(&runtime, &file)?;
    let (mut names, mut tensors) = (HashSet::new(), Vec::new());
    for graph::read::Located { variable, key, offset, stored } in arrays {
        let mut name = key.map_or(variable.clone(), |key| format!("{UPDATER_STATE}{variable}/{key}"));
        while !names.insert(name.clone()) {
            name = format!("{name}#{}", tensors.len());
        }
        let layout = stored.info.layout();
        let located = if stored.dtype.size().is_some() && layout.dense_axes().is_some() {
            let body = Body::Elements { offset: offset as u64, big_endian: stored.byte_order == ByteOrder::Big };
            Located { info: TensorInfo::laid_out(&name, stored.dtype, layout)?, body }
        } else {
            let array = stored.load(&runtime)?.array().clone();
            Located { info: TensorInfo::of_array(&name, &array)?, body: Body::Loaded(array) }
        };
        tensors.push(located.within(&probe.budget)?);
    }
    let mut contents = Contents::of(source, tensors);
    let has_more = !graph.nodes.is_empty() || graph.variables.iter().any(|variable| variable.array.is_none());
    contents.extras.extend(has_more.then(|| "the graph's structure".to_owned()));
    contents.extras.extend(graph.training_config.map(|_| "the training configuration".to_owned()));
    contents.extras.extend(graph.dropped);
    Ok(contents)
}

fn encoder(sink: Sink, options: &EncoderOptions) -> Result<Box<dyn Encoder>> {
    Ok(Box::new(GraphEncoder { sink, context: options.context.clone(), graph: Graph::new(), bytes: 0, open: None }))
}

/// Gathers a graph of variables. A FlatBuffer is built from its end, so it is written only when it is whole.
struct GraphEncoder {
    sink: Sink,
    context: Context,
    graph: Graph,
    /// Of the arrays so far.
    bytes: usize,
    open: Option<(TensorInfo, Vec<u8>)>,
}

impl GraphEncoder {
    fn add(&mut self, tensor: &TensorInfo, array: Array) -> Result<()> {
        self.bytes += tensor.byte_len;
        // ND4J trains only floats.
        let variable = if tensor.dtype.is_float() { Variable::trainable } else { Variable::constant };
        self.graph.variables.add(variable(tensor.name.as_str(), array))
    }
}

impl Encoder for GraphEncoder {
    fn check(&self, tensor: &TensorInfo) -> Result<()> {
        tensor.dtype.to_flat()?;
        graph::check_size(self.bytes.saturating_add(tensor.byte_len))
    }

    fn gathers(&self) -> bool {
        true
    }

    fn axes(&self, tensor: &TensorInfo) -> Vec<usize> {
        tensor.axes.clone()
    }

    fn plan(&mut self, tensors: &[TensorInfo]) -> Result<Vec<usize>> {
        graph::check_size(tensors.iter().fold(0, |total, tensor| total.saturating_add(tensor.byte_len)))?;
        Ok((0..tensors.len()).collect())
    }

    fn begin(&mut self, tensor: &TensorInfo) -> Result<()> {
        self.open = Some((tensor.clone(), vec_with_room(tensor.byte_len)?));
        Ok(())
    }

    fn elements(&mut self, bytes: &[u8]) -> Result<()> {
        let (_, elements) = self.open.as_mut().ok_or_else(not_begun)?;
        elements.extend_from_slice(bytes);
        Ok(())
    }

    fn end(&mut self) -> Result<()> {
        let (tensor, elements) = self.open.take().ok_or_else(not_begun)?;
        self.add(&tensor, tensor.array(Memory::from_vec(elements))?)
    }

    fn strings(&mut self, tensor: &TensorInfo, array: &Array) -> Result<()> {
        self.add(tensor, array.clone())
    }

    fn rewrite(&mut self, source: &Source) -> Result<bool> {
        self.graph = Graph::from_bytes(&self.context, &whole(source, &self.context.runtime())?)?;
        Ok(true)
    }

    fn finish(mut self: Box<Self>) -> Result<Sink> {
        let bytes = self.graph.to_bytes()?;
        self.sink.expect(bytes.len())?;
        self.sink.put(&bytes)?;
        Ok(self.sink)
    }
}
