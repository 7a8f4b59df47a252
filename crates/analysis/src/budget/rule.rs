use xhprof_profile::Metric;

use crate::Pattern;

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// The rule as it was typed, with its section's name.
    pub text: String,
    /// The file and line.
    pub origin: String,
    /// The functions that it limits together. `None` is the whole run.
    pub subject: Option<Pattern>,
    pub measure: Measure,
    /// Without the cost of callees.
    pub is_self: bool,
    pub limit: Limit,
    /// `<`, not `<=`.
    pub is_strict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Calls,
    Queries,
    Wall,
    Cpu,
    Memory,
}

impl Measure {
    /// The metric that it needs, and whose unit it has.
    pub fn metric(self) -> Metric {
        match self {
            Self::Calls | Self::Queries => Metric::Calls,
            Self::Wall => Metric::Wall,
            Self::Cpu => Metric::Cpu,
            Self::Memory => Metric::Memory,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// No run may exceed it.
    Absolute(f64),
    /// The median run may exceed the baseline's median by this percentage and this amount.
    Baseline { percent: f64, amount: f64 },
}

impl Rule {
    pub fn needs_baseline(&self) -> bool {
        matches!(self.limit, Limit::Baseline { .. })
    }

    pub(super) fn is_over(&self, value: f64, limit: f64) -> bool {
        value > limit || (self.is_strict && value == limit)
    }
}
