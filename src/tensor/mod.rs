//! What the archive and the foreign formats have in common: listings, progress, and one way each to read and to
//! write a tensor.

mod budget;
mod dependency;
mod grid;
mod info;
mod jobs;
mod member;
mod open;
mod optimizer;
mod progress;
mod ranges;
mod sink;
mod slice;
mod source;
mod state;
mod statistics;
mod view;
mod workspace;

pub(crate) use budget::ListingBudget;
pub use dependency::{BaseUse, Dependency};
pub(crate) use grid::{Grid, Region};
pub(crate) use info::check_name;
pub use info::{CodecInfo, TensorInfo};
pub(crate) use jobs::FillJobs;
pub(crate) use member::last_values;
pub use member::{Damage, MemberInfo};
pub(crate) use open::OpenTensor;
pub(crate) use optimizer::is_named_as_optimizer_state;
pub use progress::Progress;
pub(crate) use progress::{Meter, Observer};
pub(crate) use ranges::{HeldRanges, Ranges, ShiftedRanges};
pub(crate) use sink::{Coding, TensorSink, Written, not_begun};
pub use slice::Slice;
pub(crate) use slice::{SliceCache, Slicer};
pub(crate) use source::{ArraySource, OwnSegments, TensorSource};
pub use state::{Placement, State, StateTensor};
pub use statistics::Statistics;
pub(crate) use view::{ViewSource, check_view};
pub(crate) use workspace::Workspace;
