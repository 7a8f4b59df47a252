//! A profile and everything that can be done with one without PHP.

#![forbid(unsafe_code)]

pub mod analysis;
pub mod classic;

mod cost;
mod edges;
pub mod file;
mod function;
mod profile;

pub mod recorder;
pub mod route;
mod run;
pub mod sampling;
pub mod sanitize;
pub mod store;
mod text;
pub mod token;
mod tree;

pub use cost::{Cost, Metric, Metrics};
pub use edges::{Edge, EdgeTable, Frame};
pub use function::{Function, FunctionId, Functions};
pub use profile::{Mode, Profile, SampleRun, Timeline};
pub use run::{Reason, Run};
pub use text::Text;
pub use tree::{Node, NodeId, Step, TreeBuilder, inclusive_costs, walk};
