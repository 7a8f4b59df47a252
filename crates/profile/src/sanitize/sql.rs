//! A query's shape, where it is not certain how the server will read the query.

use bstr::ByteSlice;

use super::{
    ELLIPSIS,
    lexer::{Reading, Syntax},
    shape::{QuotedNames, shape},
    shorten::{MAX_SQL_BYTES, shorten},
};
use crate::{Dialect, Text, classic::ARROW};

/// Literals become `?`, lists of them collapse, comments go and white space is normal. A shape ends
/// with `…` only where the query's quoting is broken or doubtful.
pub fn sql(sql: &[u8], dialect: Dialect) -> Text {
    // A cut can take away the context that made a quoted word a name, and a collapse can bring
    // equal groups together, so the shape is taken until it stands still.
    let mut current = capped_shape(sql, dialect);
    if current == sql {
        return current.into();
    }
    for _ in 0..8 {
        let next = capped_shape(&current, dialect);
        if next == current {
            return current.into();
        }
        current = next;
    }
    ELLIPSIS.into()
}

fn capped_shape(sql: &[u8], dialect: Dialect) -> Vec<u8> {
    let mut text = agreed_shape(sql, dialect);
    if text.contains(&b'>') && text.contains_str(ARROW) {
        text = text.replace(ARROW, "== >");
    }
    if text.len() > MAX_SQL_BYTES {
        text = shorten(&text, usual_reading(dialect));
    }
    text
}

fn usual_reading(dialect: Dialect) -> Reading {
    let (syntax, backslash_escapes) = match dialect {
        Dialect::MySql | Dialect::Unknown => (Syntax::MySql, true),
        Dialect::Postgres => (Syntax::Postgres, false),
        Dialect::Sqlite => (Syntax::Sqlite, false),
    };
    Reading { syntax, backslash_escapes, bracketed_names: dialect == Dialect::Sqlite }
}

/// As much of the shape as all likely readings of the query agree on.
fn agreed_shape(sql: &[u8], dialect: Dialect) -> Vec<u8> {
    let usual = usual_reading(dialect);
    let reading = |syntax, backslash_escapes| Reading { syntax, backslash_escapes, ..usual };
    let others: &[Reading] = match dialect {
        // NO_BACKSLASH_ESCAPES and standard_conforming_strings switch the backslash's meaning.
        Dialect::MySql | Dialect::Postgres if sql.find_byte(b'\\').is_some() => {
            &[reading(usual.syntax, !usual.backslash_escapes)]
        }
        Dialect::Unknown if sql.find_byteset(b"\\#-/").is_some() => &[
            reading(Syntax::MySql, false),
            reading(Syntax::Postgres, false),
            reading(Syntax::Postgres, true),
            reading(Syntax::Sqlite, false),
        ],
        _ => &[],
    };
    let names = match dialect {
        Dialect::Postgres => QuotedNames::Everywhere,
        // Where a table in double quotes is valid, only SQLite takes a string in them as well.
        Dialect::Sqlite | Dialect::Unknown => QuotedNames::AsColumns,
        Dialect::MySql => QuotedNames::WhereNoStringFits,
    };
    let mut agreed = shape(sql, usual, names).text;
    for &other in others {
        let other = shape(sql, other, names);
        // A known server that can read the query the usual way, and in no other, does just that.
        let possible = other.well_quoted || dialect == Dialect::Unknown;
        if possible && other.text != agreed {
            let common = agreed.iter().zip(&other.text).take_while(|(a, b)| a == b).count();
            cut(&mut agreed, common);
        }
    }
    agreed
}

/// Keeps the whole words within `length` bytes, and marks the cut.
fn cut(text: &mut Vec<u8>, length: usize) {
    text.truncate(length);
    text.truncate(text.rfind_byteset(b" ,(").map_or(0, |last| last + 1));
    text.extend_from_slice(ELLIPSIS);
}
