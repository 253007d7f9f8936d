//! SameDiff graphs.

pub(crate) mod shape_info;
