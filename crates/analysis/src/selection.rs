//! Which runs count.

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
    pub outcome: Option<Outcome>,
    pub class: Option<Class>,
    /// Of the start, in milliseconds since the Unix epoch, both inclusive.
    pub from: Option<u64>,
    pub to: Option<u64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Ok,
    Failed,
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
    pub fn admits(&self, run: &Run, mode: Option<Mode>) -> bool {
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
        (self.from.unwrap_or(0)..=self.to.unwrap_or(u64::MAX)).contains(&(run.started_us / 1000))
            && self.mode.is_none_or(|wanted| mode == Some(wanted))
            && self.outcome.is_none_or(|outcome| failed == (outcome == Outcome::Failed))
            && self.class.is_none_or(is_of)
            && self.subject.iter().all(has_text)
            && self.labels.iter().all(has_label)
    }
}

pub fn has_failed(run: &Run) -> bool {
    let first_failure = if run.url.is_some() { 400 } else { 1 };
    matches!(run.end, End::Fatal { .. })
        || run.status.is_some_and(|status| !(0..first_failure).contains(&status))
}

/// Whether its length says something of the traffic as a whole.
pub fn is_typical(run: &Run) -> bool {
    !matches!(run.reason, Reason::Slow | Reason::Triggered) && !run.end.is_cut_short()
}
