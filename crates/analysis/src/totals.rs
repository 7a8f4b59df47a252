//! What a run cost in all. Every heading, list, budget and diff takes it from here.

use serde::{Deserialize, Serialize};
use xhprof_profile::{Cost, IoKind, Metric, Mode, Profile, Run};

use crate::{
    Bounds, figures,
    io::{self, Split},
};

/// `None` was not measured.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    /// By the clock, from start to end. A hierarchical `wall` leaves the folding of its tree out.
    pub length: Option<i64>,
    /// The part of that until the response, which is what a visitor waits for.
    pub latency: Option<i64>,
    pub wall: Option<i64>,
    pub cpu: Option<i64>,
    pub calls: Option<i64>,
    /// How many queries, cache commands, requests and waits there were, as in [`IoKind::ALL`].
    pub io: Option<[i64; IoKind::ALL.len()]>,
    pub split: Option<Split>,
    pub net_memory: Option<i64>,
    pub peak_growth: Option<i64>,
    /// Only its metrics of the heap count.
    heap: Option<Cost>,
    /// The most memory in use at once, above that at the start.
    pub peak_memory: Option<Bounds>,
}

pub(crate) fn nanoseconds(microseconds: u64) -> i64 {
    i64::try_from(microseconds).unwrap_or(i64::MAX).saturating_mul(1000)
}

fn length(profile: &Profile) -> Option<i64> {
    match profile.run.duration_us {
        0 => profile.metrics.contains(Metric::Wall).then(|| profile.total()[Metric::Wall]),
        measured => Some(nanoseconds(measured)),
    }
}

pub fn latency(profile: &Profile) -> Option<i64> {
    let length = length(profile)?;
    Some(profile.run.response_us.map_or(length, nanoseconds).min(length))
}

impl Totals {
    /// `None` where the run ended with its response.
    pub fn after_response(&self) -> Option<i64> {
        Some(self.length? - self.latency?).filter(|&time| time > 0)
    }

    pub fn new(profile: &Profile) -> Self {
        let total = figures::total(profile);
        let Profile { run, metrics, capture, .. } = profile;
        let in_tree = |metric| metrics.contains(metric).then(|| total[metric]);
        let length = length(profile);
        // Samples only estimate the time, in steps of their interval.
        let wall = if profile.mode == Mode::Sampled { length } else { in_tree(Metric::Wall) };
        // It includes the start of the profile, which a tree's wall time does not.
        let cpu = run.cpu_us.map(|cpu| nanoseconds(cpu).min(wall.unwrap_or(i64::MAX)));
        let counts_io =
            capture.io || metrics.contains(Metric::Calls) && capture.builtins != Some(false);
        let count = |kind| {
            profile.io.calls.iter().map(|calls| io::count(calls, kind)).fold(0, i64::saturating_add)
        };
        Self {
            length,
            latency: latency(profile),
            wall,
            cpu: match profile.mode {
                Mode::Sampled => cpu.or(in_tree(Metric::Cpu)),
                Mode::Hierarchical => in_tree(Metric::Cpu).or(cpu),
            },
            calls: in_tree(Metric::Calls),
            io: counts_io.then(|| IoKind::ALL.map(count)),
            split: wall.and_then(|wall| Split::new(profile, wall)),
            net_memory: in_tree(Metric::Memory),
            peak_growth: in_tree(Metric::Peak),
            heap: metrics.contains(Metric::Live).then_some(total),
            peak_memory: run
                .peak
                .map(|peak| Bounds { at_least: peak.bytes, at_most: peak.at_most }),
        }
    }

    pub fn of(&self, metric: Metric) -> Option<i64> {
        match metric {
            Metric::Calls => self.calls,
            Metric::Wall => self.wall,
            Metric::Cpu => self.cpu,
            Metric::Memory => self.net_memory,
            Metric::Peak => self.peak_growth,
            Metric::Allocated | Metric::Live | Metric::PeakLive => {
                self.heap.map(|heap| heap[metric])
            }
        }
    }

    pub fn count(&self, kind: IoKind) -> Option<i64> {
        self.io.map(|counts| counts[kind as usize])
    }

    /// A figure that either lacks is unknown.
    pub(crate) fn plus(self, other: Self) -> Self {
        let sum = |a: Option<i64>, b: Option<i64>| Some(a?.saturating_add(b?));
        let peaks = self.peak_memory.zip(other.peak_memory);
        Self {
            length: sum(self.length, other.length),
            latency: sum(self.latency, other.latency),
            wall: sum(self.wall, other.wall),
            cpu: sum(self.cpu, other.cpu),
            calls: sum(self.calls, other.calls),
            io: self
                .io
                .zip(other.io)
                .map(|(a, b)| std::array::from_fn(|kind| a[kind].saturating_add(b[kind]))),
            split: self.split.zip(other.split).map(|(a, b)| a.plus(b)),
            net_memory: sum(self.net_memory, other.net_memory),
            peak_growth: sum(self.peak_growth, other.peak_growth),
            heap: self.heap.zip(other.heap).map(|(mut a, b)| {
                a += b;
                a
            }),
            peak_memory: peaks.map(|(a, b)| a.combine(b, i64::saturating_add)),
        }
    }
}

/// When a command's processes ran. They overlap, so their lengths do not add up.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Span {
    start: i64,
    end: i64,
}

impl Span {
    pub(crate) fn new(run: &Run, length: i64) -> Self {
        let start = nanoseconds(run.started_us);
        Self { start, end: start.saturating_add(length) }
    }

    pub(crate) fn join(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    pub(crate) fn length(self) -> i64 {
        self.end.saturating_sub(self.start)
    }
}

/// The totals of one command: it lasts from its first process to its last, and its peak memory is
/// that of the largest. All else adds up.
#[derive(Clone, Copy, Debug)]
pub struct CommandTotals {
    pub totals: Totals,
    span: Span,
}

impl CommandTotals {
    pub fn new(run: &Run, totals: Totals) -> Self {
        Self { totals, span: Span::new(run, totals.wall.unwrap_or(0)) }
    }

    pub fn add(&mut self, process: Self) {
        let peaks = self.totals.peak_memory.zip(process.totals.peak_memory);
        let sum = self.totals.plus(process.totals);
        self.span = self.span.join(process.span);
        self.totals = Totals {
            length: sum.length.map(|_| self.span.length()),
            latency: sum.length.map(|_| self.span.length()),
            wall: sum.wall.map(|_| self.span.length()),
            peak_memory: peaks.map(|(a, b)| a.combine(b, i64::max)),
            ..sum
        };
    }
}
