//! What a reader or a writer works with.

use crate::context::Context;
use crate::io::PiecePool;
use crate::runtime::Runtime;

/// The codecs, threads and spare buffers of one reader or writer. Clones share them.
#[derive(Clone)]
pub(crate) struct Workspace {
    pub context: Context,
    /// The context's settings when the file was opened.
    pub runtime: Runtime,
    pub pieces: PiecePool,
}

impl Workspace {
    pub(crate) fn new(context: &Context) -> Self {
        Self { context: context.clone(), runtime: context.runtime(), pieces: PiecePool::default() }
    }
}
