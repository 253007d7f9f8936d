//! Inner loops. Each takes a [`Level`], has a scalar reference, and gives the same bytes at every level.
#![allow(unsafe_code)]

pub(crate) mod float_mode;
mod level;

pub(crate) use level::{Isa, Level};
