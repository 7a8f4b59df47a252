//! What the page says of a run, or of the runs that it sums.

use serde::Serialize;
use xhprof_analysis::{Sum, Totals, io::Part, labels, selection::has_failed, traffic::Band};
use xhprof_profile::{End, IoKind, Mode, Reason, Run};

/// Times are nanoseconds, but for `started`.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    /// Milliseconds since the Unix epoch; zero where unknown.
    started: u64,
    method: Option<String>,
    /// The URL or the script.
    target: Option<String>,
    status: Option<i32>,
    failed: bool,
    host: Option<String>,
    php_version: Option<String>,
    labels: Vec<(String, String)>,
    mode: Option<Mode>,
    reason: Reason,
    cut_short: bool,
    died: bool,
    killed: bool,
    part: u32,
    early_end: Option<String>,
    /// Until the response.
    duration: Option<i64>,
    after_response: Option<i64>,
    wall: Option<i64>,
    cpu: Option<i64>,
    peak: Option<i64>,
    peak_is_lower_bound: bool,
    calls: Option<i64>,
    queries: Option<i64>,
    split: Option<Vec<Share>>,
}

#[derive(Clone, Debug, Serialize)]
struct Share {
    kind: Part,
    title: &'static str,
    time: i64,
    percent: u32,
}

impl Facts {
    /// A run that cannot be read has no mode.
    pub fn new(run: &Run, mode: Option<Mode>, totals: &Totals) -> Self {
        Self {
            started: run.started_us / 1000,
            method: run.method.as_ref().map(ToString::to_string),
            target: run.url.as_ref().or(run.script.as_ref()).map(ToString::to_string),
            status: run.status,
            failed: mode.is_none() || has_failed(run),
            host: run.host.as_ref().map(ToString::to_string),
            php_version: run.php_version.clone(),
            labels: (run.labels.iter())
                .map(|(name, value)| (name.to_string(), value.to_string()))
                .collect(),
            mode,
            reason: run.reason,
            cut_short: run.end.is_cut_short(),
            died: matches!(run.end, End::Fatal { .. }),
            killed: run.end == End::Killed,
            part: run.part,
            early_end: labels::early_end(run),
            duration: totals.latency,
            after_response: totals.after_response(),
            wall: totals.wall,
            cpu: totals.cpu,
            peak: totals.peak_memory.map(|peak| peak.at_least),
            peak_is_lower_bound: totals.peak_memory.is_some_and(|peak| !peak.is_exact()),
            calls: totals.calls,
            queries: totals.count(IoKind::Sql),
            split: totals.split.map(|split| {
                let share = |(kind, percent): (Part, u32)| Share {
                    kind,
                    title: kind.title(),
                    time: split.time(kind),
                    percent,
                };
                Part::ALL.into_iter().zip(split.percents()).map(share).collect()
            }),
        }
    }

    pub fn of(sum: &Sum) -> Self {
        Self::new(&sum.profile.run, Some(sum.profile.mode), &sum.totals)
    }
}

/// Which runs a profile stands for.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub runs: usize,
    pub processes: usize,
    pub matched: usize,
    /// Runs that match too, and are left out for their mode.
    pub other_mode: usize,
    pub band: Option<Band>,
    pub is_partial: bool,
    /// What all of the runs share.
    pub id: Option<String>,
    pub route: Option<String>,
    pub file: Option<String>,
    /// The route has other typical runs of this mode to compare with.
    pub has_peers: bool,
    /// The starts of the oldest and the newest run.
    pub first: u64,
    pub last: u64,
}

impl Source {
    pub fn unlisted(&Sum { ref profile, runs, processes, .. }: &Sum) -> Self {
        let (first, last) = (profile.run.started_us / 1000, profile.run.started_us / 1000);
        let route = profile.run.label(b"route").map(ToString::to_string);
        Self { runs, processes, matched: runs, route, first, last, ..Self::default() }
    }
}
