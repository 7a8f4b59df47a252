//! What a run's queries, requests, cache commands and waits come to.

mod operations;
mod repeats;
mod sites;
mod split;
mod within;

pub use operations::{Operation, operations};
pub use repeats::Repeats;
pub use sites::{Issuer, Site};
pub use split::{Part, Split};
pub(crate) use within::{count, within};
