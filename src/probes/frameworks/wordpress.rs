use bstr::ByteSlice;
use regex_lite::RegexBuilder;

use crate::engine::{ArrayKey, Request, Value};

/// Flags of the main query without their `is_`, the more particular first.
const KINDS_OF_PAGE: [&str; 20] = [
    "404",
    "robots",
    "favicon",
    "trackback",
    "embed",
    "comment_feed",
    "feed",
    "search",
    "home",
    "attachment",
    "page",
    "single",
    "category",
    "tag",
    "tax",
    "author",
    "date",
    "post_type_archive",
    "archive",
    "singular",
];

/// `single`, `REST /wp/v2/posts/{id}` or `admin-ajax.php heartbeat`. Other scripts go by their paths.
pub fn route(request: Request<'_>) -> Option<Vec<u8>> {
    request.constant("WPINC")?;
    let is_set = |constant| request.constant(constant).is_some_and(Value::is_true);
    if is_set("DOING_AJAX") {
        Some(
            ajax_action(request)
                .map_or(b"admin-ajax.php".into(), |action| [b"admin-ajax.php ", action].concat()),
        )
    } else if is_set("REST_REQUEST") {
        Some(rest_route(request).map_or(b"REST".into(), |route| [&b"REST "[..], &route].concat()))
    } else if is_set("WP_USE_THEMES") {
        let query = request.global("wp_the_query")?.object()?;
        // The main query gets this property when it runs. Until then no flag is worth a search.
        query.property("query")?.array()?;
        let is = |kind: &&str| query.property(&format!("is_{kind}")).is_some_and(Value::is_true);
        KINDS_OF_PAGE.into_iter().find(is).map(Into::into)
    } else {
        None
    }
}

/// Only one that has a handler, since a visitor can send any.
fn ajax_action(request: Request<'_>) -> Option<&[u8]> {
    let action = request.global("_REQUEST")?.entry("action")?.string()?;
    let hooks = request.global("wp_filter")?;
    let has_handler = |start: &str| hooks.entry([start.as_bytes(), action].concat()).is_some();
    ["wp_ajax_", "wp_ajax_nopriv_"].into_iter().any(has_handler).then_some(action)
}

/// The server does not keep which of its patterns matched, so they are tried again.
fn rest_route(request: Request<'_>) -> Option<Vec<u8>> {
    let path =
        request.global("wp")?.object()?.property("query_vars")?.entry("rest_route")?.string()?;
    let path = path.to_str().ok()?.trim_end_matches('/');
    let endpoints = request.global("wp_rest_server")?.object()?.property("endpoints")?.array()?;
    for (key, _) in endpoints.entries() {
        let ArrayKey::Text(pattern) = key else { continue };
        let pattern = pattern.to_str().ok()?;
        let fixed = &pattern[..pattern
            .find(['(', '[', '\\', '?', '*', '+', '{', '|', '.'])
            .unwrap_or(pattern.len())];
        if !path.get(..fixed.len()).is_some_and(|start| start.eq_ignore_ascii_case(fixed)) {
            continue;
        }
        let matches = match fixed == pattern {
            true => path.len() == fixed.len(),
            false => RegexBuilder::new(&format!("^{pattern}$"))
                .case_insensitive(true)
                .build()
                .ok()?
                .is_match(path),
        };
        if matches {
            return Some(with_placeholders(pattern).into());
        }
    }
    None
}

/// `(?P<id>[\d]+)` becomes `{id}`.
fn with_placeholders(pattern: &str) -> String {
    let (mut route, mut depth, mut is_escaped, mut is_in_set) = (String::new(), 0, false, false);
    for (at, character) in pattern.char_indices() {
        let is_outside = depth == 0;
        match character {
            _ if std::mem::take(&mut is_escaped) => {}
            '\\' => is_escaped = true,
            '[' | ']' => is_in_set = character == '[',
            '(' if !is_in_set => depth += 1,
            ')' if !is_in_set => depth -= 1,
            _ => {}
        }
        if is_outside && depth > 0 {
            let name = pattern[at..].strip_prefix("(?P<").and_then(|rest| rest.split('>').next());
            route.extend(["{", name.unwrap_or("…"), "}"]);
        } else if is_outside && !is_escaped {
            route.push(character);
        }
    }
    route
}
