//! The model of a profile, its file format, the sanitiser and the store.

#![forbid(unsafe_code)]

pub mod calls;
mod capture;
pub mod classic;
mod cost;
mod edges;
pub mod file;
mod flags;
mod function;
pub mod guess;
mod heap;
mod io;
mod kind;
mod lines;
mod metric;
mod origin;
mod profile;
mod prune;
pub mod quantity;
mod run;
mod samples;
pub mod sanitize;
mod stack;
pub mod store;
mod text;
mod timeline;
pub mod token;
mod tree;

pub use capture::{Capture, Hooks};
pub use cost::{Cost, MicrosecondRounding};
pub use edges::{Edge, EdgeTable, Frame, visit_tree_edges};
pub use flags::Flags;
pub use function::{Function, FunctionId, Functions};
pub use heap::{ClassCount, Heap, Holder};
pub use io::{Io, IoBuilder, IoCalls, IoKey, Loop, Role, Verb};
pub use kind::{Detail, DetailKind, Dialect, IoKind, Kind};
pub use lines::{Line, LineTable, Position};
pub use metric::{Metric, Metrics, Unit};
pub use origin::is_application;
pub use profile::{Mode, Profile};
pub use run::{Collections, End, Fatal, Peak, Reason, Run};
pub use samples::{SampleRun, Samples, SamplesBuilder};
pub use stack::{StackBuilder, StackFrame};
pub use text::Text;
pub use timeline::{LastSeen, Rows, Span, SpanMerger, Subject, Timeline};
pub use tree::{Node, NodeId, Step, TreeBuilder, inclusive_costs, walk};
