//! The two ways of profiling.

mod catalog;
mod flags;
mod hierarchical;
mod sampled;

pub use flags::Flags;
pub use hierarchical::Hierarchical;
pub use sampled::Sampled;
