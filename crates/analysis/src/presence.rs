//! What a process was doing at its last checkpoint.

use serde::Serialize;
use xhprof_profile::{Function, Kind, Profile};

use crate::{
    labels::{self, ShortPaths},
    totals::nanoseconds,
    units,
};

/// Times are nanoseconds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Presence {
    pub id: String,
    pub host: Option<String>,
    pub pid: Option<u32>,
    /// Its job, its route, or else its URL or script.
    pub task: String,
    pub age_ns: i64,
    pub cpu_share: f64,
    /// `CPU`, `waiting` or `40% CPU`.
    pub state: String,
    /// `App\Export::handle → flock`: the application's own innermost call, and the innermost of all.
    pub call: String,
    pub place: Option<String>,
    /// How long it has been in that call.
    pub for_ns: i64,
    /// Innermost first, each with its place.
    pub stack: Vec<(String, Option<String>)>,
}

impl Presence {
    pub fn new(profile: &Profile) -> Option<Self> {
        let (seen, run) = (profile.last_seen.as_ref()?, &profile.run);
        let frames = || seen.stack.iter().rev().map(|&(id, line)| (&profile.functions[id], line));
        let paths = ShortPaths::new(&profile.functions);
        let place = |(function, line): (&Function, u32)| {
            function.file.as_ref().map(|_| paths.site(function, line))
        };
        let own = (frames().find(|(function, _)| function.is_application()))
            .or_else(|| frames().find(|(function, _)| function.file.is_some()));
        let mut calls: Vec<_> = own
            .into_iter()
            .chain(frames().next())
            .map(|(function, _)| labels::name(function))
            .collect();
        calls.dedup();
        let job = frames().find(|(function, _)| function.kind == Kind::Job);
        let named = job.map(|(job, _)| &job.name).or(run.label(b"route"));
        Some(Self {
            id: run.id.clone(),
            host: run.host.as_ref().map(ToString::to_string),
            pid: run.pid,
            task: named
                .map(ToString::to_string)
                .or_else(|| labels::subject(run))
                .unwrap_or_default(),
            age_ns: nanoseconds(seen.age_us),
            cpu_share: seen.cpu_share,
            state: match seen.cpu_share {
                ..0.1 => "waiting".into(),
                0.9.. => "CPU".into(),
                share => format!("{:.0}% CPU", 100.0 * share),
            },
            call: if calls.is_empty() { "main()".into() } else { calls.join(" → ") },
            place: own.and_then(place),
            for_ns: nanoseconds(seen.for_us),
            stack: frames().map(|frame| (labels::name(frame.0), place(frame))).collect(),
        })
    }

    /// `App\Export::handle → flock, 41.0 s`. A call that has only just begun gets no time.
    pub fn describe(&self) -> String {
        match self.for_ns {
            ..500_000_000 => self.call.clone(),
            time => format!("{}, {}", self.call, units::duration(time as f64)),
        }
    }

    pub fn sentence(&self) -> String {
        let place = self.place.as_ref().map(|place| format!(", at {place}")).unwrap_or_default();
        format!("Last seen in {}{place} ({}).", self.describe(), self.state)
    }
}
