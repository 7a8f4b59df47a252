//! Code can be included from a URL, through a stream wrapper.

use std::borrow::Cow;

use bstr::ByteSlice;

use super::{ELLIPSIS, url::scheme_length};
use crate::{Function, Kind};

const DATA: &[u8] = b"data:";

/// Drops a URL's credentials and query, and the body of a `data:` URL. A file's path stays, and
/// so does what PHP appends for `eval()`.
pub fn source_path(path: &[u8]) -> Cow<'_, [u8]> {
    if !starts_with_data(path) && scheme_length(path).is_none() {
        return Cow::Borrowed(path);
    }
    let (address, evals) = split_evals(path);
    Cow::Owned([&source_url(address), evals].concat())
}

/// Parts `/a.php(3) : eval()'d code(1) : eval()'d code` after the file.
fn split_evals(path: &[u8]) -> (&[u8], &[u8]) {
    let strip = |place: &&[u8]| -> Option<usize> {
        let line = place.strip_suffix(b") : eval()'d code")?;
        Some(line.trim_end_with(|digit| digit.is_ascii_digit()).strip_suffix(b"(")?.len())
    };
    let places = std::iter::successors(Some(path), |place| Some(&path[..strip(place)?]));
    path.split_at(places.last().unwrap_or(path).len())
}

fn starts_with_data(text: &[u8]) -> bool {
    text.get(..DATA.len()).is_some_and(|start| start.eq_ignore_ascii_case(DATA))
}

/// One wrapper can take another's URL, as in `php://filter/resource=data:,…`.
fn source_url(url: &[u8]) -> Vec<u8> {
    let is_inner_start = |at: usize| at == 0 || b"/=".contains(&url[at - 1]);
    let data = (0..url.len()).find(|&at| is_inner_start(at) && starts_with_data(&url[at..]));
    let url = &url[..data.map_or(url.len(), |at| at + DATA.len())];
    let Some((scheme, rest)) = scheme_length(url).map(|length| url.split_at(length)) else {
        return url.into();
    };
    let is_a_path = rest.starts_with(b"/") && !rest.contains_str("://");
    // In the name of a real file, `?` and `@` are the file's own.
    if is_a_path && [&b"file://"[..], b"phar://"].contains(&scheme) {
        return url.into();
    }
    let address = if is_a_path { rest } else { rest.rsplit_str("@").next().unwrap_or_default() };
    // An `@` in the query cannot be told from one that ends a password with a `?` in it.
    let is_clear = !rest[..rest.len() - address.len()].contains(&b'?');
    let kept = address.split(|byte| b"?#;".contains(byte)).next().filter(|_| is_clear);
    [scheme, kept.unwrap_or(ELLIPSIS)].concat()
}

/// Cleans a function's file, and its name, which from PHP 8.4 can hold that file's path too.
pub fn source(mut function: Function) -> Function {
    if let Some(file) = &function.file
        && let safe = source_path(file)
        && *safe != **file
    {
        function.name = function.name.replace(&**file, &safe).into();
        function.file = Some(safe.into());
    }
    function
}

/// The same for a function that somebody else has named, perhaps without giving its file.
pub fn foreign_source(function: Function) -> Function {
    let is_clean = function.file.as_ref().is_some_and(|file| *source_path(file) == **file);
    let mut function = source(function);
    if function.kind == Kind::Compile
        && let Some(start) = function.name.find("::").map(|colons| colons + 2)
    {
        let (prefix, path) = function.name.split_at(start);
        let is_its_files = is_clean && function.file.iter().any(|file| file.ends_with(path));
        if prefix == b"eval::" {
            function.name = [prefix, &source_path(path)].concat().into();
        } else if !is_its_files {
            function.name = [prefix, &path_or_tail(path)].concat().into();
        }
    } else if let Some((outer, place)) = function.name.rsplit_once_str("{closure:")
        && let Some(start) = url_start(&function.name)
    {
        let start = start.min(outer.len() + "{closure:".len());
        // Each closure around it adds `:line}`.
        let path = place.trim_end_with(|c| c.is_ascii_digit() || c == ':' || c == '}');
        let (named, lines) = function.name.split_at(function.name.len() - place.len() + path.len());
        function.name = [&named[..start], &source_path(&named[start..]), lines].concat().into();
    }
    function
}

/// Where a URL follows `{closure:`.
fn url_start(name: &[u8]) -> Option<usize> {
    let mut starts = name.find_iter("{closure:").map(|at| at + "{closure:".len());
    starts.find(|&at| starts_with_data(&name[at..]) || scheme_length(&name[at..]).is_some())
}

/// Other profilers keep only a path's last two parts, so a URL may have lost its scheme.
fn path_or_tail(path: &[u8]) -> Vec<u8> {
    let tail = source_path(path);
    if scheme_length(&tail).is_some() {
        return tail.into_owned();
    }
    let tail = tail.split_str("?").next().unwrap_or_default();
    let is_encoded = |part: &[u8]| {
        let has = |test: fn(&u8) -> bool| part.iter().any(test);
        part.len() >= 16
            && !part.contains(&b'.')
            && has(u8::is_ascii_digit)
            && has(u8::is_ascii_uppercase)
    };
    let first = tail.split_str("/").next().unwrap_or_default();
    // Neither `@scope/a.php` nor `pkg@1.0/a.php` has a login.
    let login = first.rfind_byte(b'@').filter(|&at| {
        let is_version = first[at + 1..].iter().all(|byte| b"v.0123456789".contains(byte));
        at > 0 && (first[..at].contains(&b':') || !is_version)
    });
    let tail = match tail.strip_prefix(b"/").filter(|host| !host.contains(&b'/')) {
        Some(host) if host.contains(&b'@') => host.rsplit_str("@").next().unwrap_or_default(),
        _ => &tail[login.map_or(0, |at| at + 1)..],
    };
    let is_no_path = tail.find_byteset(b"=&;,<$\"").is_some()
        || tail.rsplit_str("/").next().is_some_and(is_encoded);
    if is_no_path { ELLIPSIS } else { tail }.into()
}
