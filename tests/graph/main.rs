//! SameDiff graphs: the mapper, the model, and graph files as files of tensors.

mod bad_input;
mod corpus;
mod files;
mod mapper;
mod model;
mod support;
