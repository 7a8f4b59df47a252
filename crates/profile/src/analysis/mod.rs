//! What reports, budgets, exports and the viewer compute from a profile.

mod call_graph;
mod diff;
mod estimate;
mod figures;
mod identity;
mod merge;
mod noise;
mod queries;
mod reach;

pub use call_graph::{Call, CallGraph};
pub use diff::{Diff, FunctionChange, Tally};
pub use estimate::CallTree;
pub use figures::{Figures, FunctionFigures, GroupFigures};
pub use merge::{Merger, MixedModes};
pub use noise::{Change, Verdict};
pub use queries::{Issuer, Query, queries, queries_within};

#[cfg(test)]
mod tests;
