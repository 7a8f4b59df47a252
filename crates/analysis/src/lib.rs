//! Every figure, finding and verdict. Commands, exports and the viewer only present these.

#![forbid(unsafe_code)]

mod application;
mod bounds;
pub mod branches;
pub mod budget;
mod calibrate;
mod call_graph;
mod call_tree;
mod commands;
mod diff;
mod estimate;
mod figures;
mod findings;
mod flaws;
pub mod groups;
mod identity;
pub mod io;
pub mod labels;
pub mod lines;
pub mod memory;
mod merge;
mod pattern;
mod presence;
pub mod ranking;
mod reach;
pub mod route;
pub mod selection;
mod sum;
mod summary;
pub mod timeline;
mod totals;
pub mod traffic;
pub mod units;
mod widths;

pub use application::{knows_files, only_application};
pub use bounds::Bounds;
pub use call_graph::{Call, CallGraph, Neighbours, neighbours, overlapping};
pub use call_tree::CallTree;
pub use commands::RunCount;
pub use diff::{Change, Diff, FunctionChange, IoChange, Notable, PartChange, Tally, Verdict};
pub use figures::{Figures, FunctionFigures, GroupFigures};
pub use findings::{Finding, findings};
pub use flaws::repair;
pub use merge::{Merger, MixedModes};
pub use pattern::Pattern;
pub use presence::Presence;
pub use sum::{Sum, Summer};
pub use summary::Summary;
pub use totals::{CommandTotals, Totals, latency};
pub use widths::{spans, widths};

#[cfg(test)]
mod tests;
