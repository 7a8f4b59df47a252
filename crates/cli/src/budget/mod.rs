//! Limits on what a run may cost, and whether runs keep them.

mod measure;
mod parse;

pub use parse::{parse_budget, parse_duration};
use xhprof_profile::{Metric, Profile};

use crate::pattern::Pattern;

#[derive(Clone, Debug, PartialEq)]
pub struct Rule {
    /// The rule as it was typed, with its section's name.
    pub text: String,
    /// The file and line.
    pub origin: String,
    /// The functions that it limits together. `None` is the whole run.
    pub subject: Option<Pattern>,
    pub measure: Measure,
    /// Without the cost of callees.
    pub is_self: bool,
    pub limit: Limit,
    /// `<`, not `<=`.
    pub is_strict: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    Calls,
    Queries,
    Wall,
    Cpu,
    Memory,
}

impl Measure {
    /// The metric that it needs, and whose unit it has.
    pub fn metric(self) -> Metric {
        match self {
            Self::Calls | Self::Queries => Metric::Calls,
            Self::Wall => Metric::Wall,
            Self::Cpu => Metric::Cpu,
            Self::Memory => Metric::Memory,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    /// No run may exceed it.
    Absolute(f64),
    /// The median run may exceed the baseline's median by this percentage and this amount.
    Baseline { percent: f64, amount: f64 },
}

/// What one rule measured in the runs of one side.
#[derive(Clone, Debug, Default)]
pub struct Readings {
    values: Vec<f64>,
    /// The highest value, and its run's file.
    worst: Option<(f64, String)>,
    matched: bool,
    nearest: Option<String>,
    /// Why some run could not answer.
    obstacle: Option<String>,
}

impl Readings {
    pub fn add(&mut self, rule: &Rule, file: &str, profile: &Profile) {
        let reading = match measure::read(rule, profile) {
            Ok(reading) => reading,
            Err(cause) => {
                self.obstacle.get_or_insert_with(|| format!("{file}: {cause}"));
                return;
            }
        };
        self.matched |= reading.is_some();
        if !self.matched && self.values.is_empty() {
            let functions = profile.functions.as_slice().iter();
            self.nearest = rule.subject.as_ref().and_then(|subject| subject.nearest(functions));
        }
        let value = reading.unwrap_or(0) as f64;
        self.values.push(value);
        if self.worst.as_ref().is_none_or(|(worst, _)| value > *worst) {
            self.worst = Some((value, file.to_owned()));
        }
    }

    fn median(&self) -> f64 {
        let mut values = self.values.clone();
        values.sort_by(f64::total_cmp);
        f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
    }
}

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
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

#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Comparison {
    pub value: f64,
    pub limit: f64,
    pub baseline: Option<f64>,
    /// For an absolute limit: how many runs exceed it, and the worst one's file.
    pub runs_over: usize,
    pub worst_file: Option<String>,
}

impl Rule {
    pub fn needs_baseline(&self) -> bool {
        matches!(self.limit, Limit::Baseline { .. })
    }

    pub fn judge(&self, runs: &Readings, baseline: &Readings) -> Outcome {
        let exceeds = |value: f64, limit: f64| value > limit || (self.is_strict && value == limit);
        let unanswerable = |cause: &str| Outcome::Unanswerable { cause: cause.into() };
        if let Some(cause) = runs.obstacle.as_ref().or(baseline.obstacle.as_ref()) {
            return unanswerable(cause);
        }
        if !runs.matched {
            return Outcome::Unmatched { nearest: runs.nearest.clone() };
        }
        let comparison = match self.limit {
            Limit::Absolute(limit) => {
                let (value, worst_file) = runs.worst.clone().unzip();
                let runs_over = runs.values.iter().filter(|&&value| exceeds(value, limit)).count();
                Comparison {
                    value: value.unwrap_or(0.0),
                    limit,
                    baseline: None,
                    runs_over,
                    worst_file,
                }
            }
            Limit::Baseline { .. } if baseline.values.is_empty() => {
                return unanswerable("it needs a --baseline");
            }
            Limit::Baseline { percent, amount } => {
                let base = baseline.median();
                let limit = base + base.abs() * percent / 100.0 + amount;
                Comparison {
                    value: runs.median(),
                    limit,
                    baseline: Some(base),
                    runs_over: 0,
                    worst_file: None,
                }
            }
        };
        if exceeds(comparison.value, comparison.limit) {
            Outcome::Breached(comparison)
        } else {
            Outcome::Kept(comparison)
        }
    }
}
