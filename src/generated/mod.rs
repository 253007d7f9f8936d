//! flatc's output for `schemas/`. `scripts/generate` writes it.
#![allow(unsafe_code, unused, missing_docs, mismatched_lifetime_syntaxes, unsafe_op_in_unsafe_fn)]
#![allow(clippy::all, clippy::undocumented_unsafe_blocks)]

#[rustfmt::skip]
#[path = "archive_generated.rs"]
pub(crate) mod archive;
#[rustfmt::skip]
#[allow(non_snake_case)]
#[path = "samediff_generated.rs"]
pub(crate) mod samediff;
#[rustfmt::skip]
#[allow(non_snake_case)]
#[path = "samediff_2018_generated.rs"]
pub(crate) mod samediff_2018;
