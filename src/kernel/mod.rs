//! Inner loops. Each takes a [`Level`], has a scalar reference, and gives the same bytes at every level.
#![allow(unsafe_code)]

pub(crate) mod bitround;
pub(crate) mod bmi2;
pub(crate) mod bounded;
pub(crate) mod cast;
pub(crate) mod deflate;
pub(crate) mod delta;
pub(crate) mod exact;
pub(crate) mod float_mode;
mod lanes;
mod level;
pub(crate) mod loss;
pub(crate) mod quant;
pub(crate) mod stream;
pub(crate) mod swap;
pub(crate) mod threshold;
pub(crate) mod transpose;
mod word;

pub(crate) use level::{Isa, Level};
