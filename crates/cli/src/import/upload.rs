//! The facts that XHGui's and Buggregator's clients send beside a profile.
//!
//! Only what is named here is kept. The clients also send the environment and query values.

use serde_json::{Value, value::RawValue};
use xhprof_profile::{Run, Text, sanitize};

use super::Error;

const MAX_FACT_BYTES: usize = 4 << 20;
const MAX_LABELS: usize = 64;

#[derive(Default)]
pub(super) struct Upload<'a> {
    meta: Option<&'a RawValue>,
    tags: Option<&'a RawValue>,
    app_name: Option<&'a RawValue>,
    hostname: Option<&'a RawValue>,
    date: Option<&'a RawValue>,
}

impl<'a> Upload<'a> {
    pub(super) fn field(&mut self, key: &str) -> Option<&mut Option<&'a RawValue>> {
        match key {
            "meta" => Some(&mut self.meta),
            "tags" => Some(&mut self.tags),
            "app_name" => Some(&mut self.app_name),
            "hostname" => Some(&mut self.hostname),
            "date" => Some(&mut self.date),
            _ => None,
        }
    }

    pub(super) fn describe(&self, run: &mut Run) -> Result<(), Error> {
        describe_xhgui(&parse(self.meta)?, run);
        run.host = text(&parse(self.hostname)?).or(run.host.take());
        if let Some(seconds) = number(&parse(self.date)?) {
            run.started_us = seconds.saturating_mul(1_000_000);
        }
        if let Some(app) = text(&parse(self.app_name)?) {
            run.set_label("app".into(), app);
        }
        for (name, value) in parse(self.tags)?.as_object().into_iter().flatten().take(MAX_LABELS) {
            let Some(value) = text(value) else { continue };
            // Framework bridges put the request's address among the tags.
            let is_url = ["url", "uri"].contains(&name.to_ascii_lowercase().as_str())
                || value.starts_with(b"http://")
                || value.starts_with(b"https://")
                || (value.starts_with(b"/") && value.contains(&b'?'));
            run.set_label(name.as_str().into(), if is_url { sanitize::url(&value) } else { value });
        }
        Ok(())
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

fn parse(field: Option<&RawValue>) -> Result<Value, Error> {
    let json = field.map_or("null", RawValue::get);
    if json.len() > MAX_FACT_BYTES {
        let limit = MAX_FACT_BYTES >> 20;
        return Err(Error::Invalid(format!("its meta data is above the limit of {limit} MiB")));
    }
    serde_json::from_str(json).map_err(|error| Error::Invalid(error.to_string()))
}

fn text(value: &Value) -> Option<Text> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.as_str().into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    }
}

/// Some clients send numbers as strings.
fn number(value: &Value) -> Option<u64> {
    value.as_u64().or_else(|| value.as_str()?.parse().ok())
}
