//! Keeps users' data out of the queries, URLs and keys that a profile stores. `docs/queries.md` has the
//! rules.
//!
//! Every result is its own sanitised form, is capped in length, never holds `==>` and never ends
//! in `@n`, so it can stand in a key of the classic array.

mod columns;
mod key;
mod keywords;
mod lexer;
mod shape;
mod shorten;
mod source;
mod sql;
mod url;
mod words;

pub use key::key;
pub use shorten::MAX_SQL_BYTES;
pub use source::{foreign_source, source, source_path};
pub use sql::sql;
pub use url::{MAX_URL_BYTES, url};

use crate::{Detail, DetailKind, Dialect};

/// Stands for a tail that was too long, or too doubtful, to show.
const ELLIPSIS: &[u8] = "…".as_bytes();

/// Stands for what may have been a string or a column.
const DOUBTFUL: &[u8] = b"\"?\"";

/// Whether more than values is hidden in a shape, so that different queries may share it.
pub fn hides_more_than_values(shape: &[u8]) -> bool {
    shape.ends_with(ELLIPSIS) || bstr::ByteSlice::contains_str(shape, DOUBTFUL)
}

pub fn is_url(text: &[u8]) -> bool {
    url::scheme_length(text).is_some()
}

pub fn detail(kind: DetailKind, text: &[u8]) -> Detail {
    let text = match kind {
        DetailKind::Sql(dialect) => sql(text, dialect),
        DetailKind::Url => url(text),
        DetailKind::Key => key(text),
        DetailKind::Hidden => "?".into(),
        DetailKind::Overflow => return Detail::overflow(),
    };
    Detail { kind, text }
}

/// For a detail that claims to have been sanitised already. It stays whole if that is true.
pub fn detail_again(claimed: &Detail) -> Detail {
    let is_shape = |dialect| sql(&claimed.text, dialect) == claimed.text;
    // Format version 1 does not say whose rules a PDO query has passed.
    let may_stay = claimed.kind == DetailKind::Sql(Dialect::Unknown)
        && [Dialect::MySql, Dialect::Sqlite, Dialect::Postgres].into_iter().any(is_shape);
    if may_stay { claimed.clone() } else { detail(claimed.kind, &claimed.text) }
}
