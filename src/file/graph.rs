//! Loading and saving SameDiff graphs.

use std::path::Path;

use super::options::ReadOptions;
use super::reader::Reader;
use crate::context::Context;
use crate::error::{Result, ensure};
use crate::foreign::SAMEDIFF;
use crate::graph::Graph;
use crate::io::{Input, Output, Sink, SinkOptions};

impl Graph {
    /// Loads the graph in a file, as [`Reader::graph`] does.
    pub fn load(context: &Context, path: impl AsRef<Path>) -> Result<Self> {
        Reader::with_options(Input::path(path), &ReadOptions::new(context))?.graph()
    }

    /// Saves what [`to_bytes`](Self::to_bytes) gives. The file appears whole or not at all, and replaces any other.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let bytes = self.to_bytes()?;
        let mut sink = Sink::open(Output::path(path), SinkOptions::default())?;
        sink.put(&bytes)?;
        sink.finish().map(drop)
    }
}

impl Reader {
    /// Loads the SameDiff graph that the input is, or that its archive was made from.
    pub fn graph(&self) -> Result<Graph> {
        let is_graph = match self.members() {
            [only] => only.path.is_empty() && only.format.as_deref() == Some(SAMEDIFF.name),
            _ => false,
        };
        ensure!(is_graph, Unsupported, "this {} input holds no SameDiff graph", self.format());
        Graph::from_bytes(&self.workspace().context, &self.read_member("")?)
    }
}
