//! The C ABI. Each export checks its arguments and calls safe Rust.
//!
//! cbindgen turns this module into `include/ndpress.h`, in the order of the `mod` lines, so the comments on `pub`
//! items are written for C programmers. The rules that every caller must keep stand at the top of that header, and
//! come from `cbindgen.toml`.
#![allow(unsafe_code, non_camel_case_types)]
// Many constants are there only for the header.
#![allow(dead_code)]

mod arg;
mod guard;
mod kept;

mod version;

mod error;

mod bytes;

mod dtype;

mod context;

mod codec;

mod delta;

mod release;

mod array;

mod view;

mod element;

mod elementwise;

mod planner;

mod buffer;

mod compress;

mod descriptor;

mod frame;

mod hdf5;

mod user_codec;

mod gradient;

mod io;

mod listing;

mod formats;

mod reader;

mod reading;

mod members;

mod writer;

mod many;

mod bases;

mod inspect;

mod endpoint;

mod task;

mod report;

mod diff;

mod dlpack;

mod graph;
