//! What the run list knows of one profile.

use std::{
    hash::{DefaultHasher, Hash, Hasher},
    path::Path,
    sync::Arc,
    time::{Duration, SystemTime},
};

use serde::Serialize;
use xhprof_profile::{Metric, Mode, Profile, Reason, Run, analysis::Figures};

use crate::labels;

/// A run's facts as the page shows them. Times are nanoseconds, but for `started`.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    /// Milliseconds since the Unix epoch; zero where unknown.
    pub started: u64,
    pub method: Option<String>,
    /// The URL or the script.
    pub target: Option<String>,
    pub status: Option<i32>,
    pub failed: bool,
    pub host: Option<String>,
    pub php_version: Option<String>,
    pub labels: Vec<(String, String)>,
    pub mode: Option<Mode>,
    pub reason: Reason,
    pub cut_short: bool,
    pub duration: Option<i64>,
    pub cpu: Option<i64>,
    pub peak: Option<i64>,
    pub queries: Option<i64>,
}

impl Facts {
    pub fn new(profile: &Profile, figures: &Figures) -> Self {
        let run = &profile.run;
        let total = |metric| profile.metrics.contains(metric).then(|| figures.total[metric]);
        let measured = i64::try_from(run.duration_us.saturating_mul(1000)).unwrap_or(i64::MAX);
        let first_failure = if run.url.is_some() { 400 } else { 1 };
        Self {
            started: run.started_us / 1000,
            method: run.method.as_ref().map(ToString::to_string),
            target: run.url.as_ref().or(run.script.as_ref()).map(ToString::to_string),
            status: run.status,
            failed: run.status.is_some_and(|status| !(0..first_failure).contains(&status)),
            host: run.host.as_ref().map(ToString::to_string),
            php_version: run.php_version.clone(),
            labels: (run.labels.iter())
                .map(|(name, value)| (name.to_string(), value.to_string()))
                .collect(),
            mode: Some(profile.mode),
            reason: run.reason,
            cut_short: run.cut_short,
            duration: if measured > 0 { Some(measured) } else { total(Metric::Wall) },
            cpu: total(Metric::Cpu),
            peak: total(Metric::Peak),
            queries: total(Metric::Calls).map(|_| figures.query_count(profile)),
        }
    }

    /// Whether its duration says something of the traffic as a whole.
    pub fn is_typical(&self) -> bool {
        !matches!(self.reason, Reason::Slow | Reason::Triggered) && !self.cut_short
    }
}

/// Where a profile lies: JSON Lines hold several to a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    /// Relative to the folder.
    pub file: Arc<Path>,
    pub ordinal: usize,
}

impl Place {
    /// For a run that has no id of its own, or shares it with a copy.
    pub fn id(&self) -> String {
        let mut hasher = DefaultHasher::new();
        self.hash(&mut hasher);
        format!("{:016x}", hasher.finish())
    }
}

#[derive(Debug)]
pub struct Summary {
    pub place: Place,
    pub run: Run,
    pub facts: Facts,
    /// Why the file cannot be read.
    pub damage: Option<String>,
    /// Everything that a search looks through, in lower case.
    pub text: String,
}

impl Summary {
    /// `modified` stands in for a start that is missing or cannot be right.
    pub fn new(place: Place, modified: u64, profile: Result<Profile, String>) -> Self {
        let (mut facts, run, damage) = match profile {
            Ok(profile) => (Facts::new(&profile, &Figures::new(&profile)), profile.run, None),
            Err(cause) => (Facts { failed: true, ..Facts::default() }, Run::default(), Some(cause)),
        };
        // One start in the far future would squeeze all other runs into a corner of the plot.
        let tomorrow =
            SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() + Duration::from_secs(86_400);
        if facts.started == 0 || u128::from(facts.started) > tomorrow.as_millis() {
            facts.started = modified;
        }
        let subject = labels::subject(&run).unwrap_or_else(|| place.file.display().to_string());
        let mut words = vec![subject, run.id.clone()];
        words.extend(facts.host.clone());
        words.extend(facts.labels.iter().map(|(name, value)| format!("{name}={value}")));
        words.extend(facts.status.map(|status| format!("status={status}")));
        Self { place, run, facts, damage, text: words.join(" ").to_lowercase() }
    }
}

/// A summary with what depends on the folder's other runs.
#[derive(Debug)]
pub struct Row {
    pub id: String,
    pub route: String,
    pub summary: Arc<Summary>,
}

impl Row {
    pub fn facts(&self) -> &Facts {
        &self.summary.facts
    }

    pub fn is_readable(&self) -> bool {
        self.summary.damage.is_none()
    }
}
