//! Finds the query or URL behind a call. Only its sanitised form is ever kept.

use hashbrown::HashMap;
use xhprof_profile::{
    Text,
    sanitize::{self, Dialect},
};

use crate::{
    engine::{Frame, Object, Slot, Watcher, per_thread},
    settings,
};

/// Where a builtin's detail comes from.
#[derive(Clone, Copy)]
pub enum Source {
    /// Its first string argument.
    Query(Dialect),
    PdoQuery,
    PdoStatement,
    /// What its statement object was prepared with.
    Statement,
    /// What was prepared under the name in its first string argument.
    PostgresStatement,
    Curl,
}

impl Source {
    pub fn of(builtin: &[u8]) -> Option<Self> {
        Some(match builtin {
            b"PDO::query" | b"PDO::exec" => Self::PdoQuery,
            b"PDOStatement::execute" => Self::PdoStatement,
            b"mysqli_query"
            | b"mysqli_real_query"
            | b"mysqli_multi_query"
            | b"mysqli_execute_query"
            | b"mysqli::query"
            | b"mysqli::real_query"
            | b"mysqli::multi_query"
            | b"mysqli::execute_query" => Self::Query(Dialect::MySql),
            b"pg_query"
            | b"pg_exec"
            | b"pg_query_params"
            | b"pg_send_query"
            | b"pg_send_query_params" => Self::Query(Dialect::Postgres),
            b"SQLite3::query" | b"SQLite3::querySingle" | b"SQLite3::exec" => {
                Self::Query(Dialect::Sqlite)
            }
            b"mysqli_stmt_execute"
            | b"mysqli_execute"
            | b"mysqli_stmt::execute"
            | b"SQLite3Stmt::execute" => Self::Statement,
            b"pg_execute" | b"pg_send_execute" => Self::PostgresStatement,
            b"curl_exec" => Self::Curl,
            _ => return None,
        })
    }

    /// `None` where the arguments are not of the usual types.
    pub fn detail(self, call: Frame<'_>) -> Option<Text> {
        let text = || call.string_arguments().next();
        match self {
            Self::Query(dialect) => Some(sanitize::sql(text()?, dialect)),
            Self::PdoQuery => Some(sanitize::sql(text()?, pdo_dialect(call.subject()?))),
            Self::PdoStatement => {
                let statement = call.subject()?;
                Some(sanitize::sql(statement.first_string_property()?, pdo_dialect(statement)))
            }
            Self::Statement => {
                recall(|seen| seen.statements.get(&call.subject()?.handle()).cloned())
            }
            Self::PostgresStatement => {
                let name = Text::from(text()?);
                let connections = [call.subject().map(Object::handle), None];
                recall(|seen| {
                    connections
                        .iter()
                        .find_map(|&known| seen.named.get(&(known, name.clone())))
                        .cloned()
                })
            }
            Self::Curl => Some(sanitize::url(call.subject()?.curl_url()?)),
        }
    }
}

/// What PHP's objects do not tell later. Handles are reused, so the tables grow only with the
/// number of live objects, and each new object overwrites its predecessor's entry.
#[derive(Default)]
struct Seen {
    /// PDO connections and their statements.
    dialects: HashMap<u32, Dialect>,
    statements: HashMap<u32, Text>,
    /// PostgreSQL's statements by connection and name. `None` holds the latest of any connection.
    named: HashMap<(Option<u32>, Text), Text>,
}

/// Some programs give every statement a new name.
const MAX_NAMED_STATEMENTS: usize = 20_000;

per_thread! { static SEEN: Slot<Seen> = Slot::empty() }

fn recall<R>(look: impl FnOnce(&mut Seen) -> Option<R>) -> Option<R> {
    SEEN.with(|slot| slot.with(look))?
}

fn remember(note: impl FnOnce(&mut Seen)) {
    SEEN.with(|slot| slot.with_default(note));
}

pub fn end_request() {
    drop(SEEN.with(Slot::take));
}

fn pdo_dialect(object: Object<'_>) -> Dialect {
    recall(|seen| seen.dialects.get(&object.handle()).copied()).unwrap_or(Dialect::Unknown)
}

// These run outside profiles too, since a connection or statement may be older than the profile.

pub const PDO_CONNECTED: Watcher = |call, returned| {
    let Some(connection) = returned.object().or(call.subject()) else { return };
    let dialect =
        match call.string_arguments().next().and_then(|dsn| dsn.split(|&byte| byte == b':').next())
        {
            Some(b"mysql") => Dialect::MySql,
            Some(b"pgsql") => Dialect::Postgres,
            Some(b"sqlite") => Dialect::Sqlite,
            _ => Dialect::Unknown,
        };
    remember(|seen| _ = seen.dialects.insert(connection.handle(), dialect));
};

pub const PDO_MADE_STATEMENT: Watcher = |call, returned| {
    if let Some((connection, statement)) = call.subject().zip(returned.object()) {
        let dialect = pdo_dialect(connection);
        remember(|seen| _ = seen.dialects.insert(statement.handle(), dialect));
    }
};

pub const MYSQLI_PREPARED: Watcher =
    |call, returned| prepared(call, returned.object(), Dialect::MySql);
pub const SQLITE_PREPARED: Watcher =
    |call, returned| prepared(call, returned.object(), Dialect::Sqlite);

/// A connection's `prepare` returns the statement; a statement's own prepares itself.
fn prepared(call: Frame<'_>, returned: Option<Object<'_>>, dialect: Dialect) {
    let Some(statement) = returned.or(call.subject()) else { return };
    match call.string_arguments().next().filter(|_| settings::COLLECT_ADDITIONAL_INFO.get()) {
        Some(sql) => remember(|seen| {
            _ = seen.statements.insert(statement.handle(), sanitize::sql(sql, dialect))
        }),
        None => _ = recall(|seen| seen.statements.remove(&statement.handle())),
    }
}

pub const POSTGRES_PREPARED: Watcher = |call, _| {
    let mut strings = call.string_arguments();
    if let (Some(name), Some(sql)) = (strings.next(), strings.next())
        && settings::COLLECT_ADDITIONAL_INFO.get()
    {
        let shape = sanitize::sql(sql, Dialect::Postgres);
        remember(|seen| {
            if seen.named.len() >= MAX_NAMED_STATEMENTS {
                seen.named.clear();
            }
            for connection in [call.subject().map(Object::handle), None] {
                seen.named.insert((connection, name.into()), shape.clone());
            }
        });
    }
};
