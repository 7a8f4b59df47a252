//! The classic array: serialized for the old viewer, and as JSON for XHGui.

use std::io::{self, Write};

use bstr::ByteSlice;
use serde_json::json;
use xhprof_profile::{
    Cost, Metric, Profile,
    classic::{EdgeArray, SampleArray},
};

/// A single sampled run becomes the sampled array, and any other profile the hierarchical one.
pub(super) fn write_serialized(profile: &Profile, out: &mut impl Write) -> io::Result<()> {
    if let Some(samples) = SampleArray::new(profile) {
        write!(out, "a:{}:{{", samples.entries().count())?;
        for (time, node) in samples.entries() {
            write_string(time.as_bytes(), out)?;
            write_string(&samples.stack(node), out)?;
        }
        return out.write_all(b"}");
    }
    let array = EdgeArray::new(profile);
    let opening = format!("a:{}:{{", profile.metrics.iter().count());
    let keys = metric_keys(profile, |key| format!("s:{}:\"{key}\";i:", key.len()));
    write!(out, "a:{}:{{", array.key_count())?;
    try_for_each(&array, |key, cost| {
        write_string(key, out)?;
        out.write_all(opening.as_bytes())?;
        for (metric, key) in &keys {
            write_all([key, itoa::Buffer::new().format(cost[*metric]), ";"], out)?;
        }
        out.write_all(b"}")
    })?;
    out.write_all(b"}")
}

pub(super) fn write_xhgui(profile: &Profile, out: &mut impl Write) -> io::Result<()> {
    let keys = metric_keys(profile, |key| format!("\"{key}\":"));
    let mut separator = "{\"profile\":{";
    try_for_each(&EdgeArray::new(profile), |key, cost| {
        out.write_all(std::mem::replace(&mut separator, ",").as_bytes())?;
        serde_json::to_writer(&mut *out, &json_key(key))?;
        let mut separator = ":{";
        for (metric, key) in &keys {
            write_all([separator, key, itoa::Buffer::new().format(cost[*metric])], out)?;
            separator = ",";
        }
        out.write_all(if keys.is_empty() { b":{}" } else { b"}" })
    })?;

    let run = &profile.run;
    let (seconds, microseconds) = (run.started_us / 1_000_000, run.started_us % 1_000_000);
    let url = run.url.as_ref().or(run.script.as_ref()).map(ToString::to_string).unwrap_or_default();
    let mut server = json!({ "REQUEST_TIME": seconds });
    for (key, value) in [("REQUEST_METHOD", &run.method), ("SERVER_NAME", &run.host)] {
        if let Some(value) = value {
            server[key] = value.to_string().into();
        }
    }
    let meta = json!({
        "url": url,
        "simple_url": url,
        "get": [],
        "env": [],
        "SERVER": server,
        "request_ts_micro": { "sec": seconds, "usec": microseconds },
    });
    writeln!(out, "}},\"meta\":{meta}}}")
}

/// Escapes bytes that are not UTF-8. Replacing them could make two keys one, and lose a cost.
fn json_key(key: &[u8]) -> std::borrow::Cow<'_, str> {
    key.to_str().map(Into::into).unwrap_or_else(|_| {
        let chunks = <[u8]>::utf8_chunks(key);
        chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
    })
}

fn metric_keys(profile: &Profile, spell: impl Fn(&str) -> String) -> Vec<(Metric, String)> {
    profile.metrics.iter().map(|metric| (metric, spell(metric.definition().classic_key))).collect()
}

fn try_for_each(
    array: &EdgeArray,
    mut write: impl FnMut(&[u8], Cost) -> io::Result<()>,
) -> io::Result<()> {
    let mut result = Ok(());
    array.for_each(|key, cost| {
        if result.is_ok() {
            result = write(key, cost);
        }
    });
    result
}

fn write_string(text: &[u8], out: &mut impl Write) -> io::Result<()> {
    write_all(["s:", itoa::Buffer::new().format(text.len()), ":\""], out)?;
    out.write_all(text)?;
    out.write_all(b"\";")
}

fn write_all(parts: [&str; 3], out: &mut impl Write) -> io::Result<()> {
    parts.iter().try_for_each(|part| out.write_all(part.as_bytes()))
}
