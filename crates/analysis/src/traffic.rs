//! How long runs take: in all, by route and over time.
//!
//! Only typical runs count. Those picked for being slow, or by a person, would skew every figure.

use hashbrown::HashMap;
use serde::Serialize;

use xhprof_profile::Run;

use crate::selection::is_typical;

const PLOT_STEPS: u64 = 60;
const SPARKLINE_STEPS: u64 = 24;

#[derive(Clone, Copy)]
pub struct Timing {
    started: u64,
    duration: i64,
    /// How many requests the run stands for.
    weight: f64,
}

impl Timing {
    /// `None` for a run that does not count.
    pub fn new(run: &Run, length: Option<i64>) -> Option<Self> {
        let duration = length.filter(|_| is_typical(run))?;
        Some(Self { started: run.started_us / 1000, duration, weight: 1.0 / run.rate })
    }
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Spread {
    count: usize,
    median: Option<i64>,
    p95: Option<i64>,
}

impl Spread {
    /// By nearest rank, so each figure is the duration of a real run.
    fn new(timings: &mut [Timing]) -> Self {
        timings.sort_unstable_by_key(|timing| timing.duration);
        let total: f64 = timings.iter().map(|timing| timing.weight).sum();
        let quantile = |share: f64| {
            // The margin keeps rounding from moving a rank that is exactly whole.
            let mut wanted = total * (share - 1e-9);
            timings.iter().find_map(|timing| {
                wanted -= timing.weight;
                (wanted <= 0.0).then_some(timing.duration)
            })
        };
        Self { count: timings.len(), median: quantile(0.5), p95: quantile(0.95) }
    }
}

/// Equal steps of time that cover a set of runs, in milliseconds.
#[derive(Clone, Copy, Serialize)]
struct Steps {
    start: u64,
    step: u64,
    #[serde(skip)]
    count: usize,
}

impl Steps {
    fn covering(timings: &[Timing], most: u64) -> Self {
        let starts = || timings.iter().map(|timing| timing.started);
        let (start, end) = (starts().min().unwrap_or(0), starts().max().unwrap_or(0));
        // A step needs several runs for its percentiles to mean anything.
        let step = (end - start) / (timings.len() as u64 / 5).clamp(12, most) + 1;
        Self { start, step, count: ((end - start) / step + 1) as usize }
    }

    fn spreads(self, timings: &[Timing]) -> Vec<Spread> {
        let mut steps = vec![Vec::new(); self.count];
        for &timing in timings {
            steps[((timing.started - self.start) / self.step) as usize].push(timing);
        }
        steps.iter_mut().map(|timings| Spread::new(timings)).collect()
    }
}

#[derive(Serialize)]
pub struct Trend {
    #[serde(flatten)]
    overall: Spread,
    #[serde(flatten)]
    steps: Steps,
    spreads: Vec<Spread>,
}

impl Trend {
    pub fn new(mut timings: Vec<Timing>) -> Self {
        let steps = Steps::covering(&timings, PLOT_STEPS);
        Self::over(steps, &mut timings)
    }

    fn over(steps: Steps, timings: &mut [Timing]) -> Self {
        Self { overall: Spread::new(timings), steps, spreads: steps.spreads(timings) }
    }
}

#[derive(Serialize)]
pub struct Route<'a> {
    name: &'a str,
    /// Runs that are in none of the figures.
    others: usize,
    /// Its part of the time that all requests took.
    share: f64,
    trend: Trend,
}

/// The route that took the most time first.
pub fn routes<'a>(runs: impl Iterator<Item = (&'a str, Option<Timing>)>) -> Vec<Route<'a>> {
    let mut groups = HashMap::<&str, (Vec<Timing>, usize)>::new();
    for (route, timing) in runs {
        let (timings, others) = groups.entry(route).or_default();
        match timing {
            Some(timing) => timings.push(timing),
            None => *others += 1,
        }
    }
    let time = |timings: &[Timing]| {
        timings.iter().fold(0.0, |sum, timing| sum + timing.duration as f64 * timing.weight)
    };
    let all: Vec<_> = groups.values().flat_map(|(timings, _)| timings).copied().collect();
    let (steps, total) = (Steps::covering(&all, SPARKLINE_STEPS), time(&all).max(1.0));
    let mut routes: Vec<_> = (groups.into_iter())
        .map(|(name, (mut timings, others))| Route {
            name,
            others,
            share: time(&timings) / total,
            trend: Trend::over(steps, &mut timings),
        })
        .collect();
    routes.sort_by(|a, b| b.share.total_cmp(&a.share).then(a.name.cmp(b.name)));
    routes
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spread(runs: impl IntoIterator<Item = (i64, f64)>) -> (Option<i64>, Option<i64>) {
        let timing = |(duration, weight)| Timing { started: 0, duration, weight };
        let spread = Spread::new(&mut runs.into_iter().map(timing).collect::<Vec<_>>());
        (spread.median, spread.p95)
    }

    #[test]
    fn percentiles_are_by_nearest_rank_at_any_one_rate() {
        for weight in [1.0, 1.0 / 0.03, 1000.0] {
            assert_eq!(spread((1..=100).rev().map(|ms| (ms, weight))), (Some(50), Some(95)));
            assert_eq!(spread([(7, weight)]), (Some(7), Some(7)));
        }
        assert_eq!(spread([]), (None, None));
    }

    #[test]
    fn a_run_drawn_at_a_low_rate_stands_for_many() {
        assert_eq!(spread([(10, 100.0), (500, 1.0), (600, 1.0)]), (Some(10), Some(10)));
    }
}
