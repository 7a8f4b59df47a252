//! Chrome's trace events, which Perfetto and speedscope read.

use std::io::{self, Write};

use serde_json::{Value, json};
use xhprof_analysis::{
    Sum, labels,
    timeline::{Chart, Content},
};

/// Events of one thread must nest, so bars that overlap get a thread for each row. speedscope knows
/// no other kind of event that could overlap.
pub fn write(sum: &Sum, out: &mut impl Write) -> io::Result<()> {
    let chart =
        Chart::new(sum).map_err(|cause| io::Error::new(io::ErrorKind::InvalidInput, cause))?;
    let (pid, mut separator) =
        (sum.profile.run.pid.unwrap_or(1), "{\"displayTimeUnit\":\"ms\",\"traceEvents\":[");
    let mut event = |phase: &str, name: &str, thread: usize, mut event: Value| {
        (event["ph"], event["name"], event["pid"], event["tid"]) =
            (phase.into(), name.into(), pid.into(), thread.into());
        writeln!(out, "{}", std::mem::replace(&mut separator, ","))?;
        serde_json::to_writer(&mut *out, &event).map_err(io::Error::from)
    };
    let microseconds = |nanoseconds: i64| nanoseconds as f64 / 1000.0;
    let subject = labels::subject(&sum.profile.run).unwrap_or_else(|| "PHP".into());
    event("M", "process_name", 0, json!({ "args": { "name": subject } }))?;
    let mut first_thread = 1;
    for track in &chart.tracks {
        let thread_of = |row: usize| if track.content == Content::Calls { 0 } else { row };
        let threads = track.bars.iter().map(|bar| thread_of(bar.row) + 1).max().unwrap_or(0);
        for row in 0..threads {
            let name = if row == 0 {
                track.title.clone()
            } else {
                format!("{} ({})", track.title, row + 1)
            };
            event("M", "thread_name", first_thread + row, json!({ "args": { "name": name } }))?;
        }
        for bar in &track.bars {
            let (span, label) = (bar.span, &chart.labels[bar.label]);
            let mut fields = json!({ "cat": label.kind, "ts": microseconds(span.start), "dur": microseconds(span.length()), "args": {} });
            if let Some(site) = &label.site {
                fields["args"]["at"] = site.as_str().into();
            }
            if span.busy != span.length() {
                fields["args"]["busy_us"] = microseconds(span.busy).into();
            }
            event(
                "X",
                &chart.name(bar.label, span.count),
                first_thread + thread_of(bar.row),
                fields,
            )?;
        }
        first_thread += threads;
    }
    for &(time, bytes) in chart.memory {
        event("C", "Memory", 0, json!({ "ts": microseconds(time), "args": { "bytes": bytes } }))?;
    }
    if let Some(time) = chart.response {
        event("i", "Response sent", 1, json!({ "ts": microseconds(time), "s": "p" }))?;
    }
    writeln!(out, "\n]}}")
}
