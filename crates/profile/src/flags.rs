use crate::{Metric, Metrics};

/// What the `XHPROF_FLAGS_*` constants ask for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    pub no_builtins: bool,
    pub cpu: bool,
    pub memory: bool,
    pub heap: bool,
}

impl Flags {
    pub const NO_BUILTINS: i64 = 1;
    pub const CPU: i64 = 2;
    pub const MEMORY: i64 = 4;
    pub const HEAP: i64 = 8;

    /// `None` unless it is a sum of the constants.
    pub fn from_bits(bits: i64) -> Option<Self> {
        let [no_builtins, cpu, memory, heap] =
            [Self::NO_BUILTINS, Self::CPU, Self::MEMORY, Self::HEAP].map(|bit| bits & bit != 0);
        Some(Self { no_builtins, cpu, memory, heap }).filter(|flags| flags.bits() == bits)
    }

    pub fn bits(self) -> i64 {
        i64::from(self.no_builtins) * Self::NO_BUILTINS
            + i64::from(self.cpu) * Self::CPU
            + i64::from(self.memory) * Self::MEMORY
            + i64::from(self.heap) * Self::HEAP
    }

    /// Those of a hierarchical tree. The heap adds its own, if it can be recorded.
    pub fn metrics(self) -> Metrics {
        let is_measured = |metric: &Metric| match metric {
            Metric::Calls | Metric::Wall => true,
            Metric::Cpu => self.cpu,
            Metric::Memory | Metric::Peak => self.memory,
            Metric::Allocated | Metric::Live | Metric::PeakLive => false,
        };
        Metric::ALL.into_iter().filter(is_measured).collect()
    }
}
