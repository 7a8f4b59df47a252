//! What lists and percentiles need of a run, so that its file has to be read only once.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use xhprof_profile::{IoKind, Metric, Mode, Profile, Role, Subject};

use crate::{
    Totals,
    io::{Operation, Split, operations},
    labels::ShortPaths,
};

const WAITS_KEPT: usize = 4;
const LABEL_CHARACTERS: usize = 120;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Summary {
    pub mode: Mode,
    pub totals: Totals,
    /// This and the waits cover the time until the response.
    pub split: Option<Split>,
    /// The costliest few.
    pub waits: Vec<(IoKind, String, i64)>,
}

impl Summary {
    pub fn new(mut profile: Profile) -> Self {
        let totals = Totals::new(&profile);
        let split = match totals.latency.filter(|_| totals.after_response().is_some()) {
            Some(response) => {
                leave_out_what_follows(&mut profile, response);
                Split::new(&profile, response)
            }
            None => totals.split,
        };
        let mut waits = operations(&profile);
        // One that took under a fiftieth explains nothing.
        waits.retain(|wait| wait.is_telling() && wait.wall > totals.latency.unwrap_or(0) / 50);
        waits.sort_by_key(|wait| Reverse(wait.wall));
        let paths = std::cell::LazyCell::new(|| ShortPaths::new(&profile.functions));
        let name = |wait: &Operation| match wait.issuers.first().filter(|_| !wait.has_detail) {
            Some(issuer) => {
                let function = &profile.functions[issuer.site.function];
                format!("{} at {}", wait.label, paths.site(function, issuer.site.line))
            }
            None => wait.label.to_string().chars().take(LABEL_CHARACTERS).collect(),
        };
        let waits = waits.iter().take(WAITS_KEPT).map(|wait| (wait.kind, name(wait), wait.wall));
        Self { mode: profile.mode, totals, split, waits: waits.collect() }
    }
}

/// Takes off the I/O, and in a sampled run the samples, that came after the response.
fn leave_out_what_follows(profile: &mut Profile, response: i64) {
    let Profile { io, timeline, samples, nodes, run, .. } = profile;
    let spans = timeline.iter().flat_map(|timeline| &timeline.spans);
    for span in spans.filter(|span| span.end > response) {
        let share = (span.end - response) as f64 / span.length().max(1) as f64;
        let late = (span.busy as f64 * share.min(1.0)) as i64;
        let kind = match span.subject {
            Subject::Io(row) => {
                let calls = &mut io.calls[row as usize];
                calls.wall = (calls.wall - late).max(0);
                Some(calls.key.kind).filter(|_| calls.key.role != Role::Transfer)
            }
            Subject::Various(kind) => kind.io(),
            Subject::Section(_) | Subject::Call(_) => None,
        };
        if let Some(time) = kind.map(|kind| &mut io.times[kind as usize]) {
            *time = (*time - late).max(0);
        }
    }
    if let Some(samples) = samples {
        let first_late =
            run.started_us.saturating_add(response as u64 / 1000) / samples.interval_us;
        for late in samples.runs.iter().filter(|run| run.first_tick > first_late) {
            let time =
                crate::totals::nanoseconds(samples.interval_us).saturating_mul(late.count.into());
            let own = &mut nodes[late.node.index()].cost[Metric::Wall];
            *own = own.saturating_sub(time).max(0);
        }
    }
}
