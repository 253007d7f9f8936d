//! SameDiff graphs.
