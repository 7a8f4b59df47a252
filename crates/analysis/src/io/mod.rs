//! What a run's queries, requests, cache commands and waits come to.

mod operations;
mod repeats;
mod sites;
mod split;
mod within;

pub use operations::{Operation, operations};
pub(crate) use operations::{builtin_of, label, operations_where};
pub use repeats::Repeats;
pub(crate) use sites::Sites;
pub use sites::{Issuer, Site};
pub use split::{Part, Split};
pub(crate) use within::{count, frames_inside, within, within_each};
