//! Samples allocations by bytes, and adds up who holds them.

mod blocks;
mod owners;
mod sampler;

pub use blocks::{LARGEST_SMALL, Site, rounded_size};
pub use owners::{Held, Owner, Owners};
pub use sampler::{HeapSampler, SiteBytes};
