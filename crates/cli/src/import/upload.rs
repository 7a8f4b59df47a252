//! The facts that XHGui's and Buggregator's clients send beside a profile.
//!
//! Only what is named here is kept. The clients also send the environment and query values.

use serde_json::Value;
use xhprof_profile::{Run, Text, sanitize};

use super::Error;

const MAX_FACT_BYTES: usize = 4 << 20;
const MAX_LABELS: usize = 64;

pub(super) fn check_size(bytes: usize) -> Result<(), Error> {
    if bytes > MAX_FACT_BYTES {
        let limit = MAX_FACT_BYTES >> 20;
        return Err(Error::Invalid(format!("its meta data is above the limit of {limit} MiB")));
    }
    Ok(())
}

#[derive(Default)]
pub(super) struct Upload(Value);

impl Upload {
    pub(super) const KEYS: [&str; 5] = ["meta", "tags", "app_name", "hostname", "date"];

    pub(super) fn set(&mut self, key: &str, value: Value) {
        self.0[key] = value;
    }

    pub(super) fn describe(&self, run: &mut Run) {
        let facts = &self.0;
        describe_xhgui(&facts["meta"], run);
        run.host = text(&facts["hostname"]).or(run.host.take());
        if let Some(seconds) = number(&facts["date"]) {
            run.started_us = seconds.saturating_mul(1_000_000);
        }
        if let Some(app) = text(&facts["app_name"]) {
            run.set_label("app".into(), app);
        }
        for (name, value) in facts["tags"].as_object().into_iter().flatten().take(MAX_LABELS) {
            let Some(mut value) = text(value) else { continue };
            // Framework bridges put the request's address among the tags.
            let is_address = ["url", "uri"].contains(&name.to_ascii_lowercase().as_str());
            if is_address
                || sanitize::is_url(&value)
                || (value.starts_with(b"/") && value.contains(&b'?'))
            {
                value = sanitize::url(&value);
            }
            if is_address {
                run.url.get_or_insert_with(|| value.clone());
            } else if name == "method" {
                run.method.get_or_insert_with(|| value.clone());
            }
            run.set_label(name.as_str().into(), value);
        }
    }
}

fn describe_xhgui(meta: &Value, run: &mut Run) {
    let server = &meta["SERVER"];
    run.method = text(&server["REQUEST_METHOD"]);
    run.host = text(&server["SERVER_NAME"]);
    if let Some(url) = meta["url"].as_str().filter(|url| !url.is_empty()) {
        // For a command, the client sends the script's name and its arguments as the URL.
        if run.method.is_none() && !url.starts_with('/') && !url.contains("://") {
            run.script = url.split([' ', '?']).next().map(Text::from);
        } else {
            run.url = Some(sanitize::url(url.split(' ').next().unwrap_or(url).as_bytes()));
        }
    }
    let time = &meta["request_ts_micro"];
    if let Some(seconds) = number(&time["sec"]).or_else(|| number(&server["REQUEST_TIME"])) {
        let microseconds = number(&time["usec"]).unwrap_or(0);
        run.started_us = seconds.saturating_mul(1_000_000).saturating_add(microseconds);
    }
}

fn text(value: &Value) -> Option<Text> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.as_str().into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    }
}

/// Some clients send numbers as strings, and MongoDB's exports wrap those.
fn number(value: &Value) -> Option<u64> {
    let wrapped = ["$numberLong", "$numberInt"].into_iter().find_map(|key| value.get(key));
    value.as_u64().or_else(|| wrapped.unwrap_or(value).as_str()?.parse().ok())
}
