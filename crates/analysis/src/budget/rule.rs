use xhprof_profile::{IoKind, Metric};

use crate::{Pattern, io::Part};

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// The rule as it was typed, with its section's name.
    pub text: String,
    /// The file and line.
    pub origin: String,
    /// The functions that it limits together. `None` is the whole run.
    pub subject: Option<Pattern>,
    /// It limits each of those by itself instead.
    pub is_each: bool,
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
    /// Queries, requests or cache commands.
    Count(IoKind),
    Time(Part),
    Wall,
    Cpu,
    Memory,
    /// One of the metrics that are estimated from samples of the heap.
    Heap(Metric),
}

impl Measure {
    /// The kind of I/O that it counts or times.
    pub(super) fn io(self) -> Option<IoKind> {
        match self {
            Self::Count(kind) => Some(kind),
            Self::Time(part) => part.io(),
            _ => None,
        }
    }

    /// The metric whose unit it has.
    pub fn metric(self) -> Metric {
        match self {
            Self::Calls | Self::Count(_) => Metric::Calls,
            Self::Wall | Self::Time(_) => Metric::Wall,
            Self::Cpu => Metric::Cpu,
            Self::Memory => Metric::Memory,
            Self::Heap(metric) => metric,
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
