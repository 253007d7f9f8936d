//! SameDiff graphs.

mod value;

mod item;

mod model;

mod mapper;
