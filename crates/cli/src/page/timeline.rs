//! What the page gets of a run's timeline.

use serde::Serialize;
use xhprof_analysis::{
    Sum,
    labels::ShortPaths,
    timeline::{Chart, Content, Track},
};
use xhprof_profile::Kind;

/// Times are nanoseconds since the run's start.
#[derive(Serialize)]
pub struct TimelineView {
    length: i64,
    response: Option<i64>,
    caveat: String,
    memory: Vec<(i64, i64)>,
    labels: Vec<LabelRow>,
    tracks: Vec<TrackColumns>,
    /// Each one's parent, function and place.
    frames: Vec<(u32, u32, Option<String>)>,
}

#[derive(Serialize)]
struct LabelRow {
    text: String,
    kind: Kind,
    site: Option<String>,
    function: Option<u32>,
    frame: Option<u32>,
}

#[derive(Serialize)]
struct TrackColumns {
    title: String,
    content: Content,
    label: Vec<usize>,
    row: Vec<usize>,
    start: Vec<i64>,
    length: Vec<i64>,
    busy: Vec<i64>,
    count: Vec<u32>,
}

impl From<Track> for TrackColumns {
    fn from(Track { title, content, bars }: Track) -> Self {
        Self {
            title,
            content,
            label: bars.iter().map(|bar| bar.label).collect(),
            row: bars.iter().map(|bar| bar.row).collect(),
            start: bars.iter().map(|bar| bar.span.start).collect(),
            length: bars.iter().map(|bar| bar.span.length()).collect(),
            busy: bars.iter().map(|bar| bar.span.busy).collect(),
            count: bars.iter().map(|bar| bar.span.count).collect(),
        }
    }
}

impl TimelineView {
    /// The error says why there is none.
    pub fn new(sum: &Sum) -> Result<Self, &'static str> {
        let Chart { length, response, labels, tracks, memory, caveat } = Chart::new(sum)?;
        let (functions, paths) = (&sum.profile.functions, ShortPaths::new(&sum.profile.functions));
        let labels = labels.into_iter().map(|label| LabelRow {
            text: label.text,
            kind: label.kind,
            site: label.site,
            function: label.function.map(|id| id.0),
            frame: label.frame.map(|id| id.0),
        });
        let frames = sum.profile.io.frames.iter().map(|frame| {
            let place =
                (frame.line > 0).then(|| paths.site(&functions[frame.function], frame.line));
            (frame.parent.0, frame.function.0, place)
        });
        Ok(Self {
            length,
            response,
            caveat,
            memory: memory.to_vec(),
            labels: labels.collect(),
            tracks: tracks.into_iter().map(Into::into).collect(),
            frames: frames.collect(),
        })
    }
}
