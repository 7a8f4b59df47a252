//! Judges a rule by what it measured in every run.

use std::{cmp::Reverse, collections::BTreeMap, rc::Rc};

use serde::Serialize;
use xhprof_profile::{FunctionId, Metric, Profile};

use super::{
    causes::{Cause, causes},
    evidence,
    measure::{self, Reading},
    rule::{Limit, Measure, Rule},
};
use crate::{Bounds, commands::Commands, labels, totals::Span};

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

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Comparison {
    pub value: f64,
    /// The true value may be higher.
    pub is_lower_bound: bool,
    pub limit: f64,
    pub baseline: Option<f64>,
    /// For an absolute limit: how many runs have a process that exceeds it, and the worst one's file.
    pub runs_over: usize,
    pub worst_file: Option<String>,
    /// Of an `each` rule: the match that these figures are of.
    pub function: Option<String>,
    pub causes: Vec<Cause>,
    /// Its other matches that are over, the worst first.
    pub others: Vec<Comparison>,
    /// Its matches that the baseline lacks, and that so have no limit.
    pub new_matches: Vec<String>,
}

/// Of an `each` rule, only so many broken matches get their causes.
pub const MOST_EXPLAINED: usize = 10;

/// What one rule measured in the runs of one side.
#[derive(Clone, Debug, Default)]
pub struct Readings {
    /// By the match's name, where the rule limits each.
    subjects: BTreeMap<Option<String>, Series>,
    nearest: Option<String>,
    /// Why some run could not answer.
    obstacle: Option<String>,
    /// The matches that keep their worst run, with their figures in that.
    explained: Vec<(i64, Option<String>)>,
}

#[derive(Clone, Debug, Default)]
struct Series {
    runs: Vec<Command>,
    unfinished: Commands<Command>,
    /// The highest value of any process, and its file.
    worst: Option<(i64, String)>,
    /// Of the processes with a doubt, the one that may be highest, and that doubt.
    doubt: Option<(i64, String)>,
    excuse: Option<String>,
    matched: bool,
    /// The worst run, for its causes.
    evidence: Option<(Rc<Profile>, Option<FunctionId>)>,
}

#[derive(Clone, Copy, Debug)]
struct Command {
    highest_process: Bounds,
    together: Bounds,
    span: Span,
}

impl Readings {
    /// The baseline's runs come first, and have no `baseline` themselves.
    pub fn add(&mut self, rule: &Rule, file: &str, profile: &Rc<Profile>, baseline: &Self) {
        let readings = match measure::read(rule, profile) {
            Ok(readings) => readings,
            Err(cause) => return self.add_unreadable(format!("{file}: {cause}")),
        };
        if self.subjects.is_empty() && !readings[0].matched {
            let functions = profile.functions.as_slice().iter();
            self.nearest = rule.subject.as_ref().and_then(|subject| subject.nearest(functions));
        }
        for reading in readings {
            let (function, value) = (reading.function, reading.bounds.at_least);
            let name = function.map(|id| labels::distinct_name(&profile.functions[id]));
            let series = self.subjects.entry(name.clone()).or_default();
            let is_worst = series.worst.as_ref().is_none_or(|(worst, _)| value > *worst);
            series.add(rule, file, profile, reading);
            let earlier = baseline.subjects.get(&name).filter(|series| !series.runs.is_empty());
            let limit = rule.limit_over(earlier.map(|series| series.medians()[0]));
            if is_worst
                && (name.is_none() || limit.is_some_and(|limit| rule.is_over(value as f64, limit)))
            {
                series.evidence = Some((Rc::clone(profile), function));
                self.explain_only_the_worst(value, name);
            }
        }
    }

    fn explain_only_the_worst(&mut self, value: i64, name: Option<String>) {
        self.explained.retain(|(_, known)| *known != name);
        self.explained.push((value, name));
        self.explained.sort_by_key(|&(value, _)| Reverse(value));
        for (_, name) in self.explained.split_off(MOST_EXPLAINED.min(self.explained.len())) {
            self.subjects.entry(name).or_default().evidence = None;
        }
    }

    /// A run that may have broken any rule.
    pub fn add_unreadable(&mut self, cause: String) {
        self.obstacle.get_or_insert(cause);
    }

    /// Once its last run has been added.
    pub fn finish(&mut self) {
        self.subjects
            .values_mut()
            .for_each(|series| series.runs.extend(series.unfinished.finish()));
    }
}

impl Series {
    fn add(&mut self, rule: &Rule, file: &str, profile: &Profile, reading: Reading) {
        let Reading { bounds, doubt, matched, .. } = reading;
        self.matched |= matched;
        if let Some(excuse) = evidence::excuse(rule, profile) {
            self.excuse.get_or_insert_with(|| format!("{file}: {excuse}"));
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
    /// `None` where it needs a baseline, and has none.
    fn limit_over(&self, baseline: Option<f64>) -> Option<f64> {
        match self.limit {
            Limit::Absolute(limit) => Some(limit),
            Limit::Baseline { percent, amount } => {
                baseline.map(|base| base + base.abs() * percent / 100.0 + amount)
            }
        }
    }

    /// Both sides must be finished. A match that is new since the baseline has no limit.
    pub fn judge(&self, runs: Readings, mut baseline: Readings) -> Outcome {
        if let Some(cause) = runs.obstacle.or(baseline.obstacle) {
            return Outcome::Unanswerable { cause };
        }
        let (mut broken, mut kept, mut unanswerable) = (Vec::new(), Vec::new(), None);
        let has_baseline = !baseline.subjects.is_empty();
        let mut new_matches = Vec::new();
        for (function, series) in runs.subjects {
            let earlier = baseline.subjects.remove(&function);
            if earlier.is_none() && has_baseline && self.is_each && series.doubt.is_none() {
                new_matches.extend(function);
                continue;
            }
            let (earlier, evidence) = (earlier.unwrap_or_default(), series.evidence.clone());
            let before =
                earlier.evidence.clone().map(|(profile, _)| profile).filter(|_| !self.is_each);
            match self.judge_one(series, earlier) {
                Outcome::Breached(figures) => {
                    let causes = evidence
                        .map(|(profile, only)| causes(self, &profile, only, before.as_deref()));
                    broken.push(Comparison {
                        function,
                        causes: causes.unwrap_or_default(),
                        ..figures
                    });
                }
                Outcome::Kept(figures) => kept.push(Comparison { function, ..figures }),
                Outcome::Unmatched { .. } => {}
                outcome => unanswerable = unanswerable.or(Some(outcome)),
            }
        }
        let excess = |figures: &Comparison| figures.value - figures.limit;
        broken.sort_by(|a, b| excess(b).total_cmp(&excess(a)));
        let mut broken = broken.into_iter();
        let nearest_to_limit = || kept.into_iter().max_by(|a, b| excess(a).total_cmp(&excess(b)));
        match (broken.next(), unanswerable) {
            (Some(worst), _) => {
                Outcome::Breached(Comparison { others: broken.collect(), new_matches, ..worst })
            }
            (None, Some(outcome)) => outcome,
            (None, None) => match nearest_to_limit() {
                Some(figures) => Outcome::Kept(Comparison { new_matches, ..figures }),
                None if new_matches.is_empty() => Outcome::Unmatched { nearest: runs.nearest },
                None => {
                    Outcome::Unanswerable { cause: "none of its matches is in the baseline".into() }
                }
            },
        }
    }

    /// It is broken only if the lowest possible value is over, and kept only if the highest is not.
    fn judge_one(&self, runs: Series, baseline: Series) -> Outcome {
        if !runs.matched && runs.doubt.is_none() {
            return Outcome::Unmatched { nearest: None };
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
                        runs_over,
                        worst_file,
                        ..Comparison::default()
                    },
                    at_most,
                    limit,
                )
            }
            Limit::Baseline { .. } if baseline.runs.is_empty() => {
                return Outcome::Unanswerable { cause: "it needs a --baseline".into() };
            }
            Limit::Baseline { .. } => {
                let ([value, at_most], bases) = (runs.medians(), baseline.medians());
                let [limit, highest_limit] =
                    bases.map(|base| self.limit_over(Some(base)).unwrap_or(base));
                let (is_lower_bound, baseline) = (at_most > value, Some(bases[0]));
                let comparison =
                    Comparison { value, is_lower_bound, limit, baseline, ..Comparison::default() };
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
