//! Judges a rule by what it measured in every run.

use serde::Serialize;
use xhprof_profile::{Metric, Profile};

use super::{
    evidence, measure,
    rule::{Limit, Measure, Rule},
};
use crate::{Bounds, commands::Commands, totals::Span};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "result", rename_all = "snake_case")]
pub enum Outcome {
    Kept(Comparison),
    Breached(Comparison),
    /// No function of that name ran, which may be the rule's aim or a typing error.
    Unmatched {
        nearest: Option<String>,
    },
    Unanswerable {
        cause: String,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Comparison {
    pub value: f64,
    /// The true value may be higher.
    pub is_lower_bound: bool,
    pub limit: f64,
    pub baseline: Option<f64>,
    /// For an absolute limit: how many runs have a process that exceeds it, and the worst one's file.
    pub runs_over: usize,
    pub worst_file: Option<String>,
}

/// What one rule measured in the runs of one side.
#[derive(Clone, Debug, Default)]
pub struct Readings {
    runs: Vec<Command>,
    unfinished: Commands<Command>,
    /// The highest value of any process, and its file.
    worst: Option<(i64, String)>,
    /// Of the processes with a doubt, the one that may be highest, and that doubt.
    doubt: Option<(i64, String)>,
    excuse: Option<String>,
    matched: bool,
    nearest: Option<String>,
    /// Why some run could not answer.
    obstacle: Option<String>,
}

#[derive(Clone, Copy, Debug)]
struct Command {
    highest_process: Bounds,
    together: Bounds,
    span: Span,
}

impl Readings {
    pub fn add(&mut self, rule: &Rule, file: &str, profile: &Profile) {
        let measure::Reading { bounds, doubt, matched } = match measure::read(rule, profile) {
            Ok(reading) => reading,
            Err(cause) => return self.add_unreadable(format!("{file}: {cause}")),
        };
        self.matched |= matched;
        if let Some(excuse) = evidence::excuse(rule, profile) {
            self.excuse.get_or_insert_with(|| format!("{file}: {excuse}"));
        }
        if !self.matched && self.worst.is_none() {
            let functions = profile.functions.as_slice().iter();
            self.nearest = rule.subject.as_ref().and_then(|subject| subject.nearest(functions));
        }
        keep_highest(&mut self.worst, bounds.at_least, || file.to_owned());
        if let Some(doubt) = doubt {
            keep_highest(&mut self.doubt, highest(bounds), || format!("{file}: {doubt}"));
        }
        let span = Span::new(&profile.run, bounds.at_least);
        let process = Command { highest_process: bounds, together: bounds, span };
        let join = |command: &mut Command, process| command.add(process, rule);
        self.runs.extend(self.unfinished.add(&profile.run, process, join));
    }

    /// A run that may have broken any rule.
    pub fn add_unreadable(&mut self, cause: String) {
        self.obstacle.get_or_insert(cause);
    }

    /// The medians of the lower and of the upper bounds.
    fn medians(&self) -> [f64; 2] {
        [|bounds: Bounds| bounds.at_least, highest].map(|side| {
            let mut values: Vec<i64> = self.runs.iter().map(|run| side(run.together)).collect();
            values.sort_unstable();
            f64::midpoint(values[(values.len() - 1) / 2] as f64, values[values.len() / 2] as f64)
        })
    }
}

impl Command {
    fn add(&mut self, process: Self, rule: &Rule) {
        self.highest_process = self.highest_process.combine(process.highest_process, i64::max);
        self.span = self.span.join(process.span);
        let sum = self.together.combine(process.together, i64::saturating_add);
        self.together = match rule.measure {
            Measure::Memory | Measure::Heap(Metric::Live | Metric::PeakLive) => {
                self.highest_process
            }
            Measure::Wall if rule.subject.is_none() => Bounds {
                at_least: self.span.length(),
                at_most: sum.at_most.map(|_| self.span.length()),
            },
            _ => sum,
        };
    }
}

fn highest(bounds: Bounds) -> i64 {
    bounds.at_most.unwrap_or(i64::MAX)
}

fn keep_highest(kept: &mut Option<(i64, String)>, value: i64, text: impl FnOnce() -> String) {
    if kept.as_ref().is_none_or(|(highest, _)| value > *highest) {
        *kept = Some((value, text()));
    }
}

impl Rule {
    /// It is broken only if the lowest possible value is over, and kept only if the highest is not.
    pub fn judge(&self, mut runs: Readings, mut baseline: Readings) -> Outcome {
        if let Some(cause) = runs.obstacle.take().or(baseline.obstacle.take()) {
            return Outcome::Unanswerable { cause };
        }
        for side in [&mut runs, &mut baseline] {
            side.runs.extend(side.unfinished.finish());
        }
        if !runs.matched && runs.doubt.is_none() {
            return Outcome::Unmatched { nearest: runs.nearest };
        }
        let (comparison, at_most, highest_limit) = match self.limit {
            Limit::Absolute(limit) => {
                let processes = || runs.runs.iter().map(|run| run.highest_process);
                let (value, worst_file) = runs.worst.clone().unzip();
                let (value, at_most) =
                    (value.unwrap_or(0) as f64, processes().map(highest).max().unwrap_or(0) as f64);
                let runs_over = processes()
                    .filter(|bounds| self.is_over(bounds.at_least as f64, limit))
                    .count();
                let is_lower_bound = at_most > value;
                (
                    Comparison {
                        value,
                        is_lower_bound,
                        limit,
                        baseline: None,
                        runs_over,
                        worst_file,
                    },
                    at_most,
                    limit,
                )
            }
            Limit::Baseline { .. } if baseline.runs.is_empty() => {
                return Outcome::Unanswerable { cause: "it needs a --baseline".into() };
            }
            Limit::Baseline { percent, amount } => {
                let ([value, at_most], bases) = (runs.medians(), baseline.medians());
                let [limit, highest_limit] =
                    bases.map(|base| base + base.abs() * percent / 100.0 + amount);
                let (is_lower_bound, baseline) = (at_most > value, Some(bases[0]));
                let comparison = Comparison {
                    value,
                    is_lower_bound,
                    limit,
                    baseline,
                    runs_over: 0,
                    worst_file: None,
                };
                (comparison, at_most, highest_limit)
            }
        };
        // A median can hide one run that lacks its evidence, and a budget must not.
        let is_unbounded = runs.doubt.as_ref().is_some_and(|&(at_most, _)| at_most == i64::MAX);
        if self.is_over(comparison.value, highest_limit) {
            runs.excuse
                .map_or(Outcome::Breached(comparison), |cause| Outcome::Unanswerable { cause })
        } else if is_unbounded || self.is_over(at_most, comparison.limit) {
            let (_, cause) = runs.doubt.or(baseline.doubt).unwrap_or_default();
            Outcome::Unanswerable { cause }
        } else {
            // Nearly every function's memory has a little room for doubt, and it has not mattered.
            let is_lower_bound = comparison.is_lower_bound && self.subject.is_none();
            Outcome::Kept(Comparison { is_lower_bound, ..comparison })
        }
    }
}
