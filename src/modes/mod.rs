//! The two ways of profiling.

mod hierarchical;
mod sampled;

pub use hierarchical::Hierarchical;
pub use sampled::Sampled;
