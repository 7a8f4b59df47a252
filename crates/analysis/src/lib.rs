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
mod noise;
mod pattern;
pub mod ranking;
mod reach;
pub mod route;
pub mod selection;
mod sum;
mod totals;
pub mod traffic;
pub mod units;
mod widths;

pub use application::{knows_files, only_application};
pub use bounds::Bounds;
pub use call_graph::{Call, CallGraph, Neighbours, neighbours};
pub use call_tree::CallTree;
pub use commands::RunCount;
pub use diff::{Diff, FunctionChange, Tally};
pub use figures::{Figures, FunctionFigures, GroupFigures};
pub use findings::Findings;
pub use flaws::repair;
pub use merge::{Merger, MixedModes};
pub use noise::{Change, Verdict};
pub use pattern::Pattern;
pub use sum::{Sum, Summer};
pub use totals::{CommandTotals, Totals};
pub use widths::{spans, widths};

#[cfg(test)]
mod tests;
