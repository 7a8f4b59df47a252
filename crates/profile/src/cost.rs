use std::ops::{AddAssign, Index, IndexMut, SubAssign};

use serde::{Deserialize, Serialize};

use crate::Metric;

/// A value for each metric, in that metric's unit.
///
/// Sums saturate, because the numbers may come from a damaged file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cost([i64; Metric::COUNT]);

impl Cost {
    #[inline]
    pub fn of(metric: Metric, value: i64) -> Self {
        Self::default().with(metric, value)
    }

    #[inline]
    pub fn from_fn(value: impl FnMut(Metric) -> i64) -> Self {
        Self(Metric::ALL.map(value))
    }

    #[inline]
    pub fn with(mut self, metric: Metric, value: i64) -> Self {
        self[metric] = value;
        self
    }

    /// What a callee adds to its caller's inclusive cost: everything but its calls.
    #[inline]
    pub fn without_calls(self) -> Self {
        self.with(Metric::Calls, 0)
    }
}

impl Index<Metric> for Cost {
    type Output = i64;

    #[inline]
    fn index(&self, metric: Metric) -> &i64 {
        &self.0[metric as usize]
    }
}

impl IndexMut<Metric> for Cost {
    #[inline]
    fn index_mut(&mut self, metric: Metric) -> &mut i64 {
        &mut self.0[metric as usize]
    }
}

impl AddAssign for Cost {
    #[inline]
    fn add_assign(&mut self, other: Self) {
        for (value, added) in self.0.iter_mut().zip(other.0) {
            *value = value.saturating_add(added);
        }
    }
}

impl SubAssign for Cost {
    #[inline]
    fn sub_assign(&mut self, other: Self) {
        for (value, taken) in self.0.iter_mut().zip(other.0) {
            *value = value.saturating_sub(taken);
        }
    }
}

/// Rounds a series of costs to whole microseconds and carries the remainders along, so that a
/// million paths of 300 ns each still add up to 300 ms.
#[derive(Debug, Default)]
pub struct MicrosecondRounding {
    wall_carry: i64,
    cpu_carry: i64,
}

impl MicrosecondRounding {
    /// The result is still in nanoseconds. Times that are whole already stay as they are.
    #[inline]
    pub fn round(&mut self, cost: Cost) -> Cost {
        let wall = round_down(cost[Metric::Wall], &mut self.wall_carry, i64::MAX);
        // Rounding alone must not lift CPU time above wall time.
        let ceiling = if cost[Metric::Cpu] <= cost[Metric::Wall] { wall } else { i64::MAX };
        let cpu = round_down(cost[Metric::Cpu], &mut self.cpu_carry, ceiling);
        cost.with(Metric::Wall, wall).with(Metric::Cpu, cpu)
    }
}

#[inline]
fn round_down(nanoseconds: i64, carry: &mut i64, ceiling: i64) -> i64 {
    if nanoseconds % 1000 == 0 {
        return nanoseconds;
    }
    let owed = nanoseconds.saturating_add(*carry);
    let whole = (owed / 1000 * 1000).min(ceiling);
    *carry = owed.saturating_sub(whole);
    whole
}
