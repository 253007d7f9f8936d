//! Globs, for the names of tensors and the paths of files.

use crate::tensor::TensorInfo;

/// `*` matches any text, also `/` and `.`. Text that is no glob, such as `layers[`, still matches itself.
#[derive(Debug, Clone)]
pub(crate) struct Pattern {
    text: String,
    glob: Option<glob::Pattern>,
}

impl Pattern {
    pub(crate) fn new(text: &str) -> Self {
        Self { text: text.to_owned(), glob: glob::Pattern::new(text).ok() }
    }

    /// For a path, which people also write with `./` before it or `/` after it.
    pub(crate) fn for_paths(text: &str) -> Self {
        Self::new(text.trim_start_matches("./").trim_end_matches('/'))
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn matches(&self, name: &str) -> bool {
        name == self.text || self.glob.as_ref().is_some_and(|glob| glob.matches(name))
    }

    /// Whether it matches the tensor's name or its full name.
    pub(crate) fn matches_tensor(&self, tensor: &TensorInfo) -> bool {
        self.matches(&tensor.name) || self.matches(&tensor.full_name())
    }

    /// Whether it matches a path in a folder, or the last part of that.
    pub(crate) fn matches_path(&self, path: &str) -> bool {
        self.matches(path) || path.rsplit_once('/').is_some_and(|(_, name)| self.matches(name))
    }
}
