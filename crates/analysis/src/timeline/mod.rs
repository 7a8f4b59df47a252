//! One run along its time: tracks of bars for the viewer and the export, and a waterfall to print.

mod from_samples;
mod waterfall;

use std::collections::BTreeMap;

use hashbrown::HashMap;
use serde::Serialize;
pub use waterfall::{Step, Waterfall};
use xhprof_profile::{FunctionId, Kind, Metric, NodeId, Profile, Role, Rows, Span, Subject};

use crate::{
    Sum,
    io::{self, Part, Sites},
    labels::{self, ShortPaths},
    totals::nanoseconds,
    units,
};

/// What the bars of one subject have in common.
#[derive(Clone, Debug, PartialEq)]
pub struct Label {
    pub text: String,
    pub kind: Kind,
    /// The application's line behind it or, for a call, where its function is.
    pub site: Option<String>,
    pub function: Option<FunctionId>,
    /// Its stack among the profile's I/O frames. That of a call is the calls around it.
    pub frame: Option<NodeId>,
    /// Of I/O.
    role: Option<Role>,
}

#[derive(Clone, Copy, Debug)]
pub struct Bar {
    pub span: Span,
    /// An index into the labels.
    pub label: usize,
    pub row: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    /// I/O, spans and collections.
    Exact,
    Transfers,
    /// A bar's callees are in the rows below it.
    Calls,
}

pub struct Track {
    pub title: String,
    pub content: Content,
    /// By their starts.
    pub bars: Vec<Bar>,
}

/// Times are nanoseconds since the run's start.
pub struct Chart<'a> {
    pub length: i64,
    pub response: Option<i64>,
    pub labels: Vec<Label>,
    pub tracks: Vec<Track>,
    pub memory: &'a [(i64, i64)],
    /// What the chart leaves out, or only estimates.
    pub caveat: String,
}

/// Why there is no timeline, if there is none.
pub fn lack(sum: &Sum) -> Option<&'static str> {
    match &sum.profile {
        _ if sum.processes > 1 => Some("a timeline is that of one process; name one file or id"),
        Profile { timeline: None, samples: None, .. } => {
            Some("the profile has no timeline, as an imported or an older one has none")
        }
        _ => None,
    }
}

impl<'a> Chart<'a> {
    pub fn new(sum: &'a Sum) -> Result<Self, &'static str> {
        lack(sum).map_or(Ok(()), Err)?;
        let profile = &sum.profile;
        let length = sum.totals.length.unwrap_or(profile.total()[Metric::Wall]).max(1);
        let recorded = profile.timeline.as_ref();
        let (sampled, shortest_sampled) = from_samples::calls(profile, length);
        let mut namer = Namer::new(profile);
        let mut tracks = BTreeMap::<_, (Rows, Vec<Bar>)>::new();
        for &span in recorded.iter().flat_map(|timeline| &timeline.spans).chain(&sampled) {
            let label = namer.label(span.subject);
            let content = match span.subject {
                Subject::Call(_) => Content::Calls,
                _ if namer.labels[label].role == Some(Role::Transfer) => Content::Transfers,
                _ => Content::Exact,
            };
            let lane = if content == Content::Transfers { 0 } else { span.lane };
            let (rows, bars) = tracks.entry((lane, content)).or_default();
            bars.push(Bar { span, label, row: rows.place(span.start, span.end) });
        }
        let shortest = recorded.map_or(0, |timeline| timeline.shortest_call).max(shortest_sampled);
        let track =
            |((lane, content), (_, bars))| Track { title: title(lane, content), content, bars };
        Ok(Self {
            length,
            response: sum.totals.latency.filter(|_| profile.run.response_us.is_some()),
            labels: namer.labels,
            tracks: tracks.into_iter().map(track).collect(),
            memory: recorded.map_or(&[], |timeline| &timeline.memory),
            caveat: caveat(profile, shortest),
        })
    }

    /// `300× GET price:{id}` for spans that were merged.
    pub fn name(&self, label: usize, count: u32) -> String {
        let text = &self.labels[label].text;
        match count {
            0 => format!("more of {text}"),
            1 => text.clone(),
            _ => format!("{}× {text}", units::count(count.into())),
        }
    }
}

fn title(lane: u64, content: Content) -> String {
    let what = match content {
        Content::Exact => "I/O and spans",
        Content::Transfers => "parallel HTTP",
        Content::Calls => "calls",
    };
    match lane {
        0 => what[..1].to_uppercase() + &what[1..],
        _ => format!("Fiber {lane}: {what}"),
    }
}

fn caveat(profile: &Profile, shortest: i64) -> String {
    let time = |nanoseconds: i64| units::duration(nanoseconds as f64);
    let interval = profile.samples.as_ref().map(|samples| nanoseconds(samples.interval_us));
    let sentences = [
        interval
            .map(|interval| format!("Calls are estimated from samples {} apart.", time(interval))),
        (shortest > 0).then(|| format!("Calls under {} are left out.", time(shortest))),
        (profile.samples.as_ref().filter(|samples| samples.dropped > 0))
            .map(|_| "Only the first million samples have a time.".into()),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

struct Namer<'a> {
    profile: &'a Profile,
    paths: ShortPaths<'a>,
    sites: Sites<'a>,
    known: HashMap<Subject, usize>,
    labels: Vec<Label>,
}

impl<'a> Namer<'a> {
    fn new(profile: &'a Profile) -> Self {
        let (paths, sites) = (ShortPaths::new(&profile.functions), Sites::new(profile));
        Self { profile, paths, sites, known: HashMap::new(), labels: Vec::new() }
    }

    fn label(&mut self, subject: Subject) -> usize {
        self.known.get(&subject).copied().unwrap_or_else(|| {
            self.labels.push(self.describe(subject));
            self.known.insert(subject, self.labels.len() - 1);
            self.labels.len() - 1
        })
    }

    fn describe(&self, subject: Subject) -> Label {
        let Self { profile, paths, sites, .. } = self;
        let of_function = |id: FunctionId, frame: Option<NodeId>| {
            let (function, behind) =
                (&profile.functions[id], frame.map(|frame| sites.behind(frame)));
            let (at, line) = behind.map_or((function, function.line), |site| {
                (&profile.functions[site.function], site.line)
            });
            let site = at
                .file
                .as_ref()
                .filter(|_| line > 0 || frame.is_some())
                .map(|_| paths.site(at, line));
            let text = labels::name(function);
            Label { text, kind: function.kind, site, function: Some(id), frame, role: None }
        };
        match subject {
            Subject::Call(id) => of_function(id, None),
            Subject::Section(frame) => {
                of_function(profile.io.frames[frame.index()].function, Some(frame))
            }
            Subject::Io(row) => {
                let calls = &profile.io.calls[row as usize];
                let status = Some(calls.key.status).filter(|&status| status > 0);
                let status = status.map(|status| format!(" → {status}")).unwrap_or_default();
                Label {
                    text: format!("{}{status}", io::label(profile, calls)),
                    kind: calls.key.kind.into(),
                    role: Some(calls.key.role),
                    ..of_function(io::builtin_of(profile, calls), Some(calls.key.frame))
                }
            }
            Subject::Various(kind) => {
                let part = Part::ALL
                    .into_iter()
                    .find(|part| part.io().is_some() && part.io() == kind.io());
                let text = format!("various {}", part.map_or("spans and collections", Part::title));
                Label { text, kind, site: None, function: None, frame: None, role: None }
            }
        }
    }
}
