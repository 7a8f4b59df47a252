//! What can be measured. A new metric is one variant and one row.

use serde::{Deserialize, Serialize};

/// In the order of the classic array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Calls,
    Wall,
    Cpu,
    /// What was taken less what was freed, so it may be negative.
    Memory,
    /// How far PHP's own peak moved.
    Peak,
    /// This and the next two are estimated from samples of the heap.
    Allocated,
    /// What was still there at the end.
    Live,
    /// What was there when there was most.
    PeakLive,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Count,
    Nanoseconds,
    Bytes,
}

pub struct Definition {
    pub metric: Metric,
    pub unit: Unit,
    /// In files, options and pprof.
    pub name: &'static str,
    pub json_key: &'static str,
    pub classic_key: &'static str,
    /// In every report, page and export.
    pub title: &'static str,
}

const fn define(metric: Metric, unit: Unit, names: [&'static str; 4]) -> Definition {
    let [name, json_key, classic_key, title] = names;
    Definition { metric, unit, name, json_key, classic_key, title }
}

const TABLE: &[Definition] = &[
    define(Metric::Calls, Unit::Count, ["calls", "calls", "ct", "calls"]),
    define(Metric::Wall, Unit::Nanoseconds, ["wall", "wall_ns", "wt", "wall time"]),
    define(Metric::Cpu, Unit::Nanoseconds, ["cpu", "cpu_ns", "cpu", "CPU time"]),
    define(Metric::Memory, Unit::Bytes, ["memory", "memory_bytes", "mu", "net memory"]),
    define(Metric::Peak, Unit::Bytes, ["peak", "peak_bytes", "pmu", "peak growth"]),
    define(
        Metric::Allocated,
        Unit::Bytes,
        ["allocated", "allocated_bytes", "allocated", "allocated memory"],
    ),
    define(Metric::Live, Unit::Bytes, ["live", "live_bytes", "live", "live memory"]),
    define(
        Metric::PeakLive,
        Unit::Bytes,
        ["peak_live", "peak_live_bytes", "peak_live", "live memory at the peak"],
    ),
];

impl Metric {
    pub const COUNT: usize = TABLE.len();

    pub const ALL: [Self; Self::COUNT] = {
        let mut all = [Self::Calls; Self::COUNT];
        let mut index = 0;
        while index < Self::COUNT {
            all[index] = TABLE[index].metric;
            assert!(all[index] as usize == index, "the table must be in the order of the variants");
            index += 1;
        }
        all
    };

    pub fn definition(self) -> &'static Definition {
        &TABLE[self as usize]
    }

    pub fn unit(self) -> Unit {
        self.definition().unit
    }

    pub fn title(self) -> &'static str {
        self.definition().title
    }

    pub fn is_of_heap(self) -> bool {
        matches!(self, Self::Allocated | Self::Live | Self::PeakLive)
    }

    pub fn is_time(self) -> bool {
        self.unit() == Unit::Nanoseconds
    }
}

/// The metrics that a profile measured. Every other one is zero in its costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Metrics([bool; Metric::COUNT]);

impl Metrics {
    #[inline]
    pub fn contains(self, metric: Metric) -> bool {
        self.0[metric as usize]
    }

    /// What to rank by unless told otherwise. Only some imported profiles lack wall time.
    pub fn primary(self) -> Metric {
        self.iter().find(|metric| metric.is_time()).unwrap_or(Metric::Calls)
    }

    pub fn iter(self) -> impl Iterator<Item = Metric> {
        Metric::ALL.into_iter().filter(move |&metric| self.contains(metric))
    }
}

impl FromIterator<Metric> for Metrics {
    fn from_iter<I: IntoIterator<Item = Metric>>(metrics: I) -> Self {
        let mut set = Self::default();
        for metric in metrics {
            set.0[metric as usize] = true;
        }
        set
    }
}
