//! Finds the shape of a query.

use std::{cell::RefCell, rc::Rc};

use hashbrown::HashMap;
use xhprof_profile::{Detail, DetailKind, Dialect, Text, calls::Source};

use super::shapes;
use crate::{
    engine::{After, Frame, Object, Request, Value, Watch},
    settings,
};

pub fn shape(call: Frame<'_>, source: Source) -> Option<Rc<Detail>> {
    match source {
        Source::Argument(dialect) => argument(call, 0, dialect),
        Source::NamedArgument => argument(call, 1, Dialect::Postgres),
        Source::PdoArgument => argument(call, 0, pdo_dialect(call.subject()?)),
        Source::PdoStatement => statement(call).or_else(|| first_execution(call.subject()?)),
        Source::Statement => statement(call),
        Source::NamedStatement => named_statement(call),
    }
}

/// Only strings count towards the index.
fn argument(call: Frame<'_>, index: usize, dialect: Dialect) -> Option<Rc<Detail>> {
    Some(shapes::of(DetailKind::Sql(dialect), call.string_arguments().nth(index)?))
}

fn first_execution(statement: Object<'_>) -> Option<Rc<Detail>> {
    let sql = statement.first_declared_property()?.string()?;
    let shape = shapes::of(DetailKind::Sql(pdo_dialect(statement)), sql);
    SEEN.with_borrow_mut(|seen| seen.statements.insert(statement.handle(), shape.clone()));
    Some(shape)
}

fn statement(call: Frame<'_>) -> Option<Rc<Detail>> {
    SEEN.with_borrow(|seen| seen.statements.get(&call.subject()?.handle()).cloned())
}

fn named_statement(call: Frame<'_>) -> Option<Rc<Detail>> {
    let name = Text::from(call.string_arguments().next()?);
    let mut connections = [call.subject().map(Object::handle), None].into_iter();
    SEEN.with_borrow(|seen| {
        connections.find_map(|known| seen.named.get(&(known, name.clone()))).cloned()
    })
}

/// These run outside profiles too, since a connection or statement may be older than the profile.
pub const WATCHES: [Watch; 14] = [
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
    statements: HashMap<u32, Rc<Detail>>,
    /// PostgreSQL's statements by connection and name. `None` holds the latest of any connection.
    named: HashMap<(Option<u32>, Text), Rc<Detail>>,
}

/// Some programs give every statement a new name.
const MAX_NAMED_STATEMENTS: usize = 20_000;

thread_local! { static SEEN: RefCell<Seen> = RefCell::default() }

pub fn end_request() {
    SEEN.take();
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
        SEEN.with_borrow_mut(|seen| {
            seen.dialects.insert(statement.handle(), dialect);
            seen.statements.remove(&statement.handle());
        });
    }
}

const MYSQLI_PREPARED: After =
    |request, call, returned| prepared(request, call, returned, Dialect::MySql);
const SQLITE_PREPARED: After =
    |request, call, returned| prepared(request, call, returned, Dialect::Sqlite);

/// A connection's `prepare` returns the statement; a statement's own prepares itself.
fn prepared(request: Request<'_>, call: Frame<'_>, returned: Value<'_>, dialect: Dialect) {
    let Some(statement) = returned.object().or(call.subject()) else { return };
    let shape = settings::COLLECT_ADDITIONAL_INFO.get(request).then(|| argument(call, 0, dialect));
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
        let shape = shapes::of(DetailKind::Sql(Dialect::Postgres), sql);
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
