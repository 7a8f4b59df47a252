use std::ops::{AddAssign, Index, IndexMut, SubAssign};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Metric {
    Calls,
    Wall,
    Cpu,
    Memory,
    Peak,
}

impl Metric {
    /// In the order of the classic array.
    pub const ALL: [Self; 5] = [Self::Calls, Self::Wall, Self::Cpu, Self::Memory, Self::Peak];

    pub fn classic_key(self) -> &'static str {
        ["ct", "wt", "cpu", "mu", "pmu"][self as usize]
    }
}

/// The metrics that a profile measured. Every other one is zero in its costs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Metrics([bool; 5]);

impl Metrics {
    pub fn contains(self, metric: Metric) -> bool {
        self.0[metric as usize]
    }

    /// What to rank by unless told otherwise. Only some imported profiles lack wall time.
    pub fn primary(self) -> Metric {
        [Metric::Wall, Metric::Cpu]
            .into_iter()
            .find(|&metric| self.contains(metric))
            .unwrap_or(Metric::Calls)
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

/// Times are nanoseconds. `memory` and `peak` are changes in bytes and may be negative.
///
/// Sums saturate, because the numbers may come from a damaged file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    pub calls: i64,
    pub wall: i64,
    pub cpu: i64,
    pub memory: i64,
    pub peak: i64,
}

impl Cost {
    /// What a callee adds to its caller's inclusive cost: everything but its calls.
    pub fn without_calls(self) -> Self {
        Self { calls: 0, ..self }
    }
}

impl Index<Metric> for Cost {
    type Output = i64;

    fn index(&self, metric: Metric) -> &i64 {
        [&self.calls, &self.wall, &self.cpu, &self.memory, &self.peak][metric as usize]
    }
}

impl IndexMut<Metric> for Cost {
    fn index_mut(&mut self, metric: Metric) -> &mut i64 {
        match metric {
            Metric::Calls => &mut self.calls,
            Metric::Wall => &mut self.wall,
            Metric::Cpu => &mut self.cpu,
            Metric::Memory => &mut self.memory,
            Metric::Peak => &mut self.peak,
        }
    }
}

impl AddAssign for Cost {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        for metric in Metric::ALL {
            self[metric] = self[metric].saturating_add(other[metric]);
        }
    }
}

impl SubAssign for Cost {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        for metric in Metric::ALL {
            self[metric] = self[metric].saturating_sub(other[metric]);
        }
    }
}

/// Rounds a series of costs to whole microseconds and carries the remainders along, so that a
/// million paths of 300 ns each still add up to 300 ms.
#[derive(Debug, Default)]
pub(crate) struct MicrosecondRounding {
    wall_carry: i64,
    cpu_carry: i64,
}

impl MicrosecondRounding {
    /// The result is still in nanoseconds. Times that are whole already stay as they are.
    pub(crate) fn round(&mut self, cost: Cost) -> Cost {
        let wall = round_down(cost.wall, &mut self.wall_carry, i64::MAX);
        // Rounding alone must not lift CPU time above wall time.
        let ceiling = if cost.cpu <= cost.wall { wall } else { i64::MAX };
        let cpu = round_down(cost.cpu, &mut self.cpu_carry, ceiling);
        Cost { wall, cpu, ..cost }
    }
}

fn round_down(nanoseconds: i64, carry: &mut i64, ceiling: i64) -> i64 {
    if nanoseconds % 1000 == 0 {
        return nanoseconds;
    }
    let owed = nanoseconds.saturating_add(*carry);
    let whole = (owed / 1000 * 1000).min(ceiling);
    *carry = owed.saturating_sub(whole);
    whole
}
