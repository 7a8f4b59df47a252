//! Which runs count.

use std::{ops::RangeInclusive, str::FromStr};

use bstr::ByteSlice;
use serde::Deserialize;
use xhprof_profile::{End, Mode, Reason, Run};

use crate::labels;

/// Every condition that is given must hold.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    pub mode: Option<Mode>,
    /// Occurs in the method and URL, or in the script.
    pub subject: Option<String>,
    pub labels: Vec<(String, String)>,
    /// One of them, if there are any.
    pub statuses: Vec<Status>,
    pub class: Option<Class>,
    pub period: Period,
    /// In nanoseconds until the response.
    pub slower_than: Option<i64>,
}

/// Of the runs' starts, in milliseconds since the Unix epoch, both inclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Period {
    pub from: Option<u64>,
    pub to: Option<u64>,
}

impl Period {
    pub fn microseconds(self) -> RangeInclusive<u64> {
        let last = self.to.map_or(u64::MAX, |to| to.saturating_mul(1000).saturating_add(999));
        self.from.unwrap_or(0).saturating_mul(1000)..=last
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Status {
    Ok,
    Failed,
    Killed,
    Codes(RangeInclusive<i32>),
}

impl FromStr for Status {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_ascii_lowercase();
        let hundred =
            text.strip_suffix("xx").and_then(|digit| digit.parse::<u8>().ok()).map(i32::from);
        Ok(match (text.as_str(), hundred, text.parse()) {
            ("ok", ..) => Self::Ok,
            ("failed", ..) => Self::Failed,
            ("killed", ..) => Self::Killed,
            (_, Some(digit @ 1..=5), _) => Self::Codes(100 * digit..=100 * digit + 99),
            (.., Ok(code)) => Self::Codes(code..=code),
            _ => return Err("a status is ok, failed, killed, or a code such as 500 or 5xx"),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Typical,
    Slow,
    Triggered,
}

impl Selection {
    /// A run that cannot be read has no mode, and counts as failed.
    pub fn admits(&self, run: &Run, mode: Option<Mode>, latency: Option<i64>) -> bool {
        let has_label = |(name, value): &(String, String)| {
            run.label(name.as_bytes()).is_some_and(|known| known.as_bstr() == value)
        };
        let has_text =
            |text: &String| labels::subject(run).is_some_and(|subject| subject.contains(text));
        let is_of = |class| match class {
            Class::Typical => is_typical(run),
            Class::Slow => run.reason == Reason::Slow,
            Class::Triggered => run.reason == Reason::Triggered,
        };
        let failed = mode.is_none() || has_failed(run);
        let has_status = |status: &Status| match status {
            Status::Ok => !failed,
            Status::Failed => failed,
            Status::Killed => run.end == End::Killed,
            Status::Codes(codes) => run.status.is_some_and(|code| codes.contains(&code)),
        };
        self.period.microseconds().contains(&run.started_us)
            && self.mode.is_none_or(|wanted| mode == Some(wanted))
            && self.slower_than.is_none_or(|least| latency.is_some_and(|time| time > least))
            && (self.statuses.is_empty() || self.statuses.iter().any(has_status))
            && self.class.is_none_or(is_of)
            && self.subject.iter().all(has_text)
            && self.labels.iter().all(has_label)
    }
}

pub fn has_failed(run: &Run) -> bool {
    let first_failure = if run.url.is_some() { 400 } else { 1 };
    matches!(run.end, End::Fatal { .. } | End::Killed)
        || run.status.is_some_and(|status| !(0..first_failure).contains(&status))
}

/// Whether its length says something of the traffic as a whole. That of a killed run is too short,
/// but leaving it out would hide the worst requests.
pub fn is_typical(run: &Run) -> bool {
    !matches!(run.reason, Reason::Slow | Reason::Triggered)
        && (!run.end.is_cut_short() || run.end == End::Killed)
        && run.part == 0
}

/// Of two counts of runs, in the order of [`Mode::ALL`]. Sampling disturbs a run less, so it wins a tie.
pub fn commoner_mode([hierarchical, sampled]: [usize; 2]) -> Mode {
    if hierarchical > sampled { Mode::Hierarchical } else { Mode::Sampled }
}

pub fn count_modes(modes: impl IntoIterator<Item = Mode>) -> [usize; 2] {
    let mut counts = [0; 2];
    modes.into_iter().for_each(|mode| counts[mode as usize] += 1);
    counts
}

/// The mode of which the two sides have the most pairs. `None` where they share none.
pub fn shared_mode([before, after]: [[usize; 2]; 2]) -> Option<Mode> {
    let pairs = [0, 1].map(|mode| before[mode].min(after[mode]));
    (pairs != [0; 2]).then(|| commoner_mode(pairs))
}
