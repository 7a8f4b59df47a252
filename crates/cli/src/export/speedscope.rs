//! speedscope's evented format, whose size does not grow with the depth of the stacks.

use std::io::{self, Write};

use serde::{Serialize, Serializer};
use xhprof_analysis::{labels, spans, widths};
use xhprof_profile::{Metric, Step, Unit, walk};

use super::Stacks;

#[derive(Serialize)]
struct Document<'a> {
    #[serde(rename = "$schema")]
    schema: &'a str,
    exporter: &'a str,
    name: &'a str,
    shared: Shared,
    profiles: [Evented<'a>; 1],
}

#[derive(Serialize)]
struct Shared {
    frames: Vec<Frame>,
}

#[derive(Serialize)]
struct Frame {
    name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    line: Option<u32>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "evented", rename_all = "camelCase")]
struct Evented<'a> {
    name: &'a str,
    unit: &'a str,
    start_value: i64,
    end_value: i64,
    events: Events<'a>,
}

#[derive(Serialize)]
struct Event {
    #[serde(rename = "type")]
    kind: &'static str,
    frame: u32,
    at: i64,
}

struct Events<'a> {
    stacks: &'a Stacks<'a>,
    widths: &'a [i64],
    spans: &'a [i64],
}

impl Serialize for Events<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let nodes = self.stacks.nodes();
        let mut at = 0i64;
        serializer.collect_seq(walk(nodes).filter_map(|step| {
            let (kind, id, width) = match step {
                Step::Enter(id) => ("O", id, 0),
                Step::Leave(id) => ("C", id, self.widths[id.index()]),
            };
            at = at.saturating_add(width);
            let frame = nodes[id.index()].function.0;
            (self.spans[id.index()] > 0).then_some(Event { kind, frame, at })
        }))
    }
}

pub(super) fn write(stacks: &Stacks, metric: Metric, out: &mut impl Write) -> io::Result<()> {
    let frames = stacks.profile.functions.as_slice().iter().map(|function| Frame {
        name: labels::distinct_name(function),
        file: function.file.as_ref().map(ToString::to_string),
        line: Some(function.line).filter(|&line| line > 0),
    });
    let widths = &widths(stacks.nodes(), metric);
    let spans = &spans(stacks.nodes(), widths);
    let name = &stacks.title();
    let unit = match metric.unit() {
        Unit::Count => "none",
        Unit::Nanoseconds => "nanoseconds",
        Unit::Bytes => "bytes",
    };
    let events = Events { stacks, widths, spans };
    let document = Document {
        schema: "https://www.speedscope.app/file-format-schema.json",
        exporter: concat!("xhprof ", env!("CARGO_PKG_VERSION")),
        name,
        shared: Shared { frames: frames.collect() },
        profiles: [Evented { name, unit, start_value: 0, end_value: spans[0], events }],
    };
    serde_json::to_writer(&mut *out, &document)?;
    out.write_all(b"\n")
}
