//! How long runs take until their response: in all, by route and over time.
//!
//! Only typical runs count. Those picked for being slow, or by a person, would skew every figure.

use std::cmp::Reverse;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};
use xhprof_profile::{End, Run};

use crate::{
    Summary, Totals,
    io::{Part, Split},
    selection::{commoner_mode, count_modes, is_typical},
};

const PLOT_STEPS: u64 = 60;
const SPARKLINE_STEPS: u64 = 24;
const SLOWEST_SHARE: f64 = 0.05;

/// One run in a list.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub id: &'a str,
    pub route: &'a str,
    pub run: &'a Run,
    pub summary: &'a Summary,
    /// With those of its child processes.
    pub totals: &'a Totals,
}

impl Request<'_> {
    fn timing(&self) -> Timing {
        let (started, duration) = (self.run.started_us / 1000, self.totals.latency.unwrap_or(0));
        Timing { started, duration, weight: 1.0 / self.run.rate }
    }
}

#[derive(Clone, Copy)]
struct Timing {
    started: u64,
    duration: i64,
    /// How many requests the run stands for.
    weight: f64,
}

fn by_route<'a>(requests: impl IntoIterator<Item = Request<'a>>) -> Vec<Vec<Request<'a>>> {
    let mut routes = HashMap::<&str, Vec<_>>::new();
    requests.into_iter().for_each(|request| routes.entry(request.route).or_default().push(request));
    routes.into_values().collect()
}

/// Those whose times can be set side by side, the fastest first. Timing every call slows a run, so
/// only the commoner mode counts.
fn comparable<'a>(requests: &[Request<'a>], counts: fn(&Run) -> bool) -> Vec<Request<'a>> {
    let timed = || requests.iter().filter(|one| counts(one.run) && one.totals.latency.is_some());
    let mode = commoner_mode(count_modes(timed().map(|one| one.summary.mode)));
    let mut kept: Vec<_> = timed().filter(|one| one.summary.mode == mode).copied().collect();
    kept.sort_by_key(|one| one.totals.latency);
    kept
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Band {
    /// From the 25th to the 75th percentile.
    Middle,
    /// The slowest 5%.
    Slowest,
}

impl Band {
    pub fn pick<'a>(self, requests: &[Request<'a>]) -> Vec<Request<'a>> {
        self.pick_from(comparable(requests, is_typical), requests)
    }

    /// `sorted` are the typical ones that are comparable.
    fn pick_from<'a>(
        self,
        mut sorted: Vec<Request<'a>>,
        requests: &[Request<'a>],
    ) -> Vec<Request<'a>> {
        if sorted.is_empty() {
            sorted = comparable(requests, |run| run.part == 0);
        }
        let total: f64 = sorted.iter().map(|one| one.timing().weight).sum();
        let (from, to) = match self {
            Self::Middle => (0.25, 0.75),
            Self::Slowest => (1.0 - SLOWEST_SHARE, 1.0),
        };
        let mut below = 0.0;
        sorted.retain(|one| {
            let start = below;
            below += one.timing().weight / total;
            below > from + 1e-9 && start < to - 1e-9
        });
        sorted
    }
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Spread {
    pub count: usize,
    pub median: Option<i64>,
    pub p95: Option<i64>,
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
    pub overall: Spread,
    #[serde(flatten)]
    steps: Steps,
    spreads: Vec<Spread>,
}

impl Trend {
    pub fn new<'a>(requests: impl IntoIterator<Item = Request<'a>>) -> Self {
        let routes =
            by_route(requests).into_iter().flat_map(|route| comparable(&route, is_typical));
        let mut timings: Vec<_> = routes.map(|request| request.timing()).collect();
        let steps = Steps::covering(&timings, PLOT_STEPS);
        Self::over(steps, &mut timings)
    }

    fn over(steps: Steps, timings: &mut [Timing]) -> Self {
        Self { overall: Spread::new(timings), steps, spreads: steps.spreads(timings) }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Route<'a> {
    pub name: &'a str,
    /// With those that were not drawn.
    pub requests: f64,
    /// Runs that are in none of the times.
    pub others: usize,
    pub killed: usize,
    /// Its part of the time that all requests took.
    pub share: f64,
    pub trend: Trend,
    /// The median time after the response, of the runs that go on.
    pub after_response: Option<i64>,
    pub slowest_run: Option<&'a str>,
    /// Where the time of its slowest runs went, the largest first.
    pub causes: Vec<Cause<'a>>,
}

#[derive(Serialize)]
pub struct Cause<'a> {
    pub kind: Part,
    pub title: &'static str,
    pub percent: u32,
    /// The query, URL or call that took most of that.
    pub what: Option<&'a str>,
}

fn causes<'a>(slowest: &[Request<'a>]) -> Vec<Cause<'a>> {
    const LEAST_PERCENT: u32 = 3;
    const LEAST_NAMED_PERCENT: u32 = 20;
    let splits = slowest.iter().filter_map(|one| one.summary.split);
    let Some(split) = splits.reduce(Split::plus) else { return Vec::new() };
    let mut waits = HashMap::<_, i64>::new();
    for (kind, name, time) in slowest.iter().flat_map(|one| &one.summary.waits) {
        let sum = waits.entry((*kind, name.as_str())).or_default();
        *sum = sum.saturating_add(*time);
    }
    let cause = |(part, percent): (Part, u32)| {
        let of_kind = waits.iter().filter(|((kind, _), _)| Some(*kind) == part.io());
        let what = (of_kind.max_by_key(|&(&(_, name), &time)| (time, name)))
            .filter(|&(_, &time)| percent >= LEAST_NAMED_PERCENT && time >= split.time(part) / 2);
        Cause { kind: part, title: part.title(), percent, what: what.map(|(&(_, name), _)| name) }
    };
    let parts = Part::ALL.into_iter().zip(split.percents());
    let mut causes: Vec<_> = parts.filter(|part| part.1 >= LEAST_PERCENT).map(cause).collect();
    causes.sort_by_key(|cause| Reverse(cause.percent));
    causes
}

/// The route that took the most time first.
pub fn routes<'a>(requests: impl IntoIterator<Item = Request<'a>>) -> Vec<Route<'a>> {
    let groups = by_route(requests);
    let counted: Vec<_> = groups.iter().map(|all| comparable(all, is_typical)).collect();
    let timings = |requests: &[Request]| Vec::from_iter(requests.iter().map(Request::timing));
    let time = |timings: &[Timing]| {
        timings.iter().fold(0.0, |sum, timing| sum + timing.duration as f64 * timing.weight)
    };
    let everything = timings(&counted.concat());
    let (steps, total) =
        (Steps::covering(&everything, SPARKLINE_STEPS), time(&everything).max(1.0));
    let route = |(all, counted): (&Vec<Request<'a>>, &Vec<Request<'a>>)| {
        let (mut timings, slowest) =
            (timings(counted), Band::Slowest.pick_from(counted.clone(), all));
        let later =
            |one: &Request| Some(Timing { duration: one.totals.after_response()?, ..one.timing() });
        let typical = all.iter().map(|one| one.run).filter(|run| is_typical(run));
        Route {
            name: all[0].route,
            requests: typical.fold(0.0, |sum, run| sum + run.weight()).round(),
            others: all.len() - counted.len(),
            killed: all.iter().filter(|one| one.run.end == End::Killed).count(),
            share: time(&timings) / total,
            trend: Trend::over(steps, &mut timings),
            after_response: Spread::new(&mut Vec::from_iter(counted.iter().filter_map(later)))
                .median,
            slowest_run: slowest.last().map(|one| one.id),
            causes: causes(&slowest),
        }
    };
    let mut routes: Vec<_> = groups.iter().zip(&counted).map(route).collect();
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
