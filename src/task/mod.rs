//! Whole-file tasks: what the command does.

mod choice;
mod compress;
mod convert;
mod decompress;
mod report;
mod restore;
mod salvage;
mod verify;

pub use choice::Choice;
pub use compress::compress;
pub use convert::convert;
pub use decompress::decompress;
pub use report::{Report, TensorReport};
pub use verify::verify;
