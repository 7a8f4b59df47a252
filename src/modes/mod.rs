//! The two ways of profiling.

mod catalog;
mod hierarchical;
mod sampled;

pub use hierarchical::Hierarchical;
pub use sampled::Sampled;
