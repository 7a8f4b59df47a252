use std::cell::RefCell;

use hashbrown::HashMap;
use xhprof_profile::{Detail, DetailKind, Dialect, Text, sanitize};

use crate::{
    engine::{After, Frame, Object, Request, Value, Watch},
    settings,
};

pub fn argument(call: Frame<'_>, dialect: Dialect) -> Option<Detail> {
    Some(shape(call.string_arguments().next()?, dialect))
}

pub fn pdo_argument(call: Frame<'_>) -> Option<Detail> {
    argument(call, pdo_dialect(call.subject()?))
}

pub fn pdo_statement(call: Frame<'_>) -> Option<Detail> {
    let statement = call.subject()?;
    Some(shape(statement.first_declared_property()?.string()?, pdo_dialect(statement)))
}

pub fn statement(call: Frame<'_>) -> Option<Detail> {
    SEEN.with_borrow(|seen| seen.statements.get(&call.subject()?.handle()).cloned())
}

pub fn named_statement(call: Frame<'_>) -> Option<Detail> {
    let name = Text::from(call.string_arguments().next()?);
    let mut connections = [call.subject().map(Object::handle), None].into_iter();
    SEEN.with_borrow(|seen| {
        connections.find_map(|known| seen.named.get(&(known, name.clone()))).cloned()
    })
}

/// These run outside profiles too, since a connection or statement may be older than the profile.
pub const WATCHES: &[Watch] = &[
    Watch::after("PDO::__construct", pdo_connected),
    Watch::after("PDO::connect", pdo_connected),
    Watch::after("PDO::prepare", pdo_made_statement),
    Watch::after("PDO::query", pdo_made_statement),
    Watch::after("mysqli_prepare", MYSQLI_PREPARED),
    Watch::after("mysqli_stmt_prepare", MYSQLI_PREPARED),
    Watch::after("mysqli_stmt_init", MYSQLI_PREPARED),
    Watch::after("mysqli::stmt_init", MYSQLI_PREPARED),
    Watch::after("mysqli::prepare", MYSQLI_PREPARED),
    Watch::after("mysqli_stmt::prepare", MYSQLI_PREPARED),
    Watch::after("mysqli_stmt::__construct", MYSQLI_PREPARED),
    Watch::after("SQLite3::prepare", SQLITE_PREPARED),
    Watch::after("pg_prepare", postgres_prepared),
    Watch::after("pg_send_prepare", postgres_prepared),
];

/// What PHP's objects do not tell later. Handles are reused, so the tables grow only with the
/// number of live objects, and each new object overwrites its predecessor's entry.
#[derive(Default)]
struct Seen {
    /// PDO connections and their statements.
    dialects: HashMap<u32, Dialect>,
    statements: HashMap<u32, Detail>,
    /// PostgreSQL's statements by connection and name. `None` holds the latest of any connection.
    named: HashMap<(Option<u32>, Text), Detail>,
}

/// Some programs give every statement a new name.
const MAX_NAMED_STATEMENTS: usize = 20_000;

thread_local! { static SEEN: RefCell<Seen> = RefCell::default() }

pub fn end_request() {
    SEEN.take();
}

fn shape(sql: &[u8], dialect: Dialect) -> Detail {
    sanitize::detail(DetailKind::Sql(dialect), sql)
}

fn pdo_dialect(object: Object<'_>) -> Dialect {
    SEEN.with_borrow(|seen| seen.dialects.get(&object.handle()).copied())
        .unwrap_or(Dialect::Unknown)
}

fn pdo_connected(_: Request<'_>, call: Frame<'_>, returned: Value<'_>) {
    let Some(connection) = returned.object().or(call.subject()) else { return };
    let driver =
        call.string_arguments().next().and_then(|dsn| dsn.split(|&byte| byte == b':').next());
    let dialect = match driver {
        Some(b"mysql") => Dialect::MySql,
        Some(b"pgsql") => Dialect::Postgres,
        Some(b"sqlite") => Dialect::Sqlite,
        _ => Dialect::Unknown,
    };
    SEEN.with_borrow_mut(|seen| seen.dialects.insert(connection.handle(), dialect));
}

fn pdo_made_statement(_: Request<'_>, call: Frame<'_>, returned: Value<'_>) {
    if let Some((connection, statement)) = call.subject().zip(returned.object()) {
        let dialect = pdo_dialect(connection);
        SEEN.with_borrow_mut(|seen| seen.dialects.insert(statement.handle(), dialect));
    }
}

const MYSQLI_PREPARED: After =
    |request, call, returned| prepared(request, call, returned, Dialect::MySql);
const SQLITE_PREPARED: After =
    |request, call, returned| prepared(request, call, returned, Dialect::Sqlite);

/// A connection's `prepare` returns the statement; a statement's own prepares itself.
fn prepared(request: Request<'_>, call: Frame<'_>, returned: Value<'_>, dialect: Dialect) {
    let Some(statement) = returned.object().or(call.subject()) else { return };
    let shape = settings::COLLECT_ADDITIONAL_INFO.get(request).then(|| argument(call, dialect));
    SEEN.with_borrow_mut(|seen| match shape.flatten() {
        Some(shape) => seen.statements.insert(statement.handle(), shape),
        None => seen.statements.remove(&statement.handle()),
    });
}

fn postgres_prepared(request: Request<'_>, call: Frame<'_>, _: Value<'_>) {
    let mut strings = call.string_arguments();
    if let (Some(name), Some(sql)) = (strings.next(), strings.next())
        && settings::COLLECT_ADDITIONAL_INFO.get(request)
    {
        let shape = shape(sql, Dialect::Postgres);
        SEEN.with_borrow_mut(|seen| {
            if seen.named.len() >= MAX_NAMED_STATEMENTS {
                seen.named.clear();
            }
            for connection in [call.subject().map(Object::handle), None] {
                seen.named.insert((connection, name.into()), shape.clone());
            }
        });
    }
}
