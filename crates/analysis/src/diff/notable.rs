//! Which changes of a diff are worth a look.

use xhprof_profile::Metric;

use super::{Diff, FunctionChange, Verdict};

type Changes<'a> = Vec<&'a FunctionChange<'a>>;

/// The changes that are neither tiny nor noise, the largest first.
pub struct Notable<'a> {
    pub worse: Changes<'a>,
    pub better: Changes<'a>,
    pub calls: Changes<'a>,
    /// How many were large enough, but may be noise.
    pub within_noise: usize,
}

impl<'a> Notable<'a> {
    pub fn new(diff: &'a Diff) -> Self {
        let large = diff.functions.iter().take_while(|row| row.own.delta().abs() > diff.smallest);
        let (real, noise): (Changes, Changes) = large.partition(|row| is_real(row));
        let (worse, better) = real.into_iter().partition(|row| row.own.delta() > 0.0);

        let has_calls = diff.metrics.contains(Metric::Calls) && diff.metric != Metric::Calls;
        let mut calls: Changes = (diff.functions.iter())
            .filter(|row| {
                has_calls && row.calls.delta() != 0.0 && row.calls.verdict != Verdict::Noise
            })
            .collect();
        calls.sort_by(|a, b| b.calls.delta().abs().total_cmp(&a.calls.delta().abs()));
        Self { worse, better, calls, within_noise: noise.len() }
    }
}

/// A function that is surely new or gone counts even if its cost is too uneven to prove it.
fn is_real(row: &FunctionChange) -> bool {
    let is_on_one_side = row.earlier.is_none() || row.is_gone;
    row.own.verdict != Verdict::Noise || (is_on_one_side && row.calls.verdict == Verdict::Real)
}
