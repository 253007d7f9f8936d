//! SameDiff graphs: the mapper, the model, and graph files as files of tensors.

mod corpus;
mod support;
