use xhprof_profile::{Metric, Metrics};

/// A sum of the `XHPROF_FLAGS_*` constants.
#[derive(Clone, Copy, Default)]
pub struct Flags(i64);

impl Flags {
    pub const NO_BUILTINS: i64 = 1;
    pub const CPU: i64 = 2;
    pub const MEMORY: i64 = 4;

    pub fn new(bits: i64) -> Option<Self> {
        (bits & !(Self::NO_BUILTINS | Self::CPU | Self::MEMORY) == 0).then_some(Self(bits))
    }

    #[inline(always)]
    pub fn has(self, flag: i64) -> bool {
        self.0 & flag != 0
    }

    pub fn metrics(self) -> Metrics {
        let is_measured = |metric: &Metric| match metric {
            Metric::Calls | Metric::Wall => true,
            Metric::Cpu => self.has(Self::CPU),
            Metric::Memory | Metric::Peak => self.has(Self::MEMORY),
        };
        Metric::ALL.into_iter().filter(is_measured).collect()
    }
}
