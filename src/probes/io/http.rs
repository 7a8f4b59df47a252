//! Reads a request's URL, method and status.

use std::rc::Rc;

use bstr::ByteSlice;
use xhprof_profile::{Detail, DetailKind, Verb};
use xhprof_record::io::Answer;

use super::shapes;
use crate::engine::Curl;

pub fn url(text: &[u8]) -> Rc<Detail> {
    shapes::of(DetailKind::Url, text)
}

pub fn url_of(curl: Curl<'_>) -> Option<Rc<Detail>> {
    curl.url().map(url)
}

pub fn answer_of(curl: Curl<'_>) -> Answer {
    // A redirect turns a POST into a GET, and libcurl tells only the last.
    let method = curl.method().filter(|&method| method != b"GET" || !curl.was_redirected());
    Answer {
        method: Verb::new(method.unwrap_or_default()),
        status: curl.status().try_into().unwrap_or(0),
    }
}

/// From `HTTP/1.1 404 Not Found`.
pub fn status_in(line: &[u8]) -> Option<u16> {
    line.split_str(" ").nth(1)?.trim_ascii().to_str().ok()?.parse().ok()
}

/// PHP opens no stream for an error's status, and tells it only in its warning.
pub fn status_in_warning(message: &[u8]) -> Option<u16> {
    status_in(message.rsplit_once_str("HTTP request failed! ")?.1)
}
