//! Keeps users' data out of the queries and URLs that a profile stores. `docs/queries.md` has the
//! rules.
//!
//! Every result is its own sanitised form, is capped in length, never holds `==>` and never ends
//! in `@n`, so it can stand in a key of the classic array.

mod columns;
mod keywords;
mod lexer;
mod shape;
mod shorten;
mod source;
mod sql;
mod url;
mod words;

pub use source::{source, source_path};
pub use sql::{Dialect, MAX_SQL_BYTES, sql};
pub use url::{MAX_URL_BYTES, url};

use crate::Text;

/// Stands for a tail that was too long, or too doubtful, to show.
const ELLIPSIS: &[u8] = "…".as_bytes();

/// Sanitises the `detail` of a `function_name#detail` that another profiler may have recorded.
/// A detail that is neither a query nor a URL could be anything, and becomes `?`.
pub fn detail(function_name: &[u8], detail: &[u8]) -> Text {
    const DRIVERS: [(&str, Dialect); 6] = [
        ("mysql", Dialect::MySql),
        ("pg_", Dialect::Postgres),
        ("sqlite", Dialect::Sqlite),
        ("pdo", Dialect::Unknown),
        ("oci_", Dialect::Unknown),
        ("sqlsrv_", Dialect::Unknown),
    ];
    let named = |prefix: &str| {
        let start = function_name.get(..prefix.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(prefix.as_bytes()))
    };
    match DRIVERS.iter().find(|(prefix, _)| named(prefix)) {
        Some(&(_, dialect)) => sql(detail, dialect),
        None if named("curl_") || url::scheme_length(detail).is_some() => url(detail),
        None => "?".into(),
    }
}
