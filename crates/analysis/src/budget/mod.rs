//! Limits on what a run may cost, and whether runs keep them.

mod causes;
mod evidence;
mod measure;
mod parse;
mod rule;
mod verdict;

pub use causes::Cause;
pub use parse::parse_budget;
pub use rule::{Limit, Measure, Rule};
pub use verdict::{Comparison, MOST_EXPLAINED, Outcome, Readings};
