//! Whole-file tasks: what the command does.

mod choice;
mod compare;
mod compress;
mod convert;
mod decompress;
mod diff;
mod distance;
mod extract;
mod file_plan;
mod guard;
mod incomplete;
mod inherit;
mod loss;
mod names;
mod remove;
mod report;
mod restore;
mod retype;
mod rules;
mod run;
mod salvage;
mod save;
mod settings;
mod verify;
mod wording;

pub use choice::Choice;
pub use compress::compress;
pub use convert::convert;
pub use decompress::decompress;
pub use diff::{Change, Diff, TensorDiff, diff};
pub use names::{archive_path, restored_path};
pub use report::{Report, TensorReport};
pub use rules::Rules;
pub use save::save;
pub use settings::Task;
pub use verify::verify;
