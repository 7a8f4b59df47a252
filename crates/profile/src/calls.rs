//! The builtins that mean something. The extension's probes and the importers read this one table.

use crate::{
    Dialect::{self, MySql, Postgres, Sqlite},
    Kind,
};

/// Where the extension finds a call's detail.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    /// The first string among the arguments.
    Argument(Dialect),
    /// Likewise, in the dialect of the connection.
    PdoArgument,
    PdoStatement,
    /// What the statement was prepared with.
    Statement,
    /// What PostgreSQL's statement of that name was prepared with.
    NamedStatement,
    CurlHandle,
}

pub struct Call {
    pub names: &'static [&'static str],
    pub kind: Kind,
    pub detail: Option<Source>,
}

const fn query(source: Source, names: &'static [&'static str]) -> Call {
    Call { names, kind: Kind::Sql, detail: Some(source) }
}

pub const CALLS: &[Call] = &[
    query(Source::PdoArgument, &["PDO::query", "PDO::exec"]),
    query(Source::PdoStatement, &["PDOStatement::execute"]),
    query(
        Source::Argument(MySql),
        &["mysqli_query", "mysqli_real_query", "mysqli_multi_query", "mysqli_execute_query"],
    ),
    query(
        Source::Argument(MySql),
        &["mysqli::query", "mysqli::real_query", "mysqli::multi_query", "mysqli::execute_query"],
    ),
    query(Source::Statement, &["mysqli_stmt_execute", "mysqli_execute", "mysqli_stmt::execute"]),
    query(
        Source::Argument(Postgres),
        &["pg_query", "pg_exec", "pg_query_params", "pg_send_query", "pg_send_query_params"],
    ),
    query(Source::NamedStatement, &["pg_execute", "pg_send_execute"]),
    query(Source::Argument(Sqlite), &["SQLite3::query", "SQLite3::querySingle", "SQLite3::exec"]),
    query(Source::Statement, &["SQLite3Stmt::execute"]),
    // These send a query of their own making, or belong to drivers whose queries are not read.
    Call {
        names: &[
            "pg_insert",
            "pg_select",
            "pg_update",
            "pg_delete",
            "mysql_query",
            "oci_execute",
            "odbc_exec",
            "odbc_execute",
            "sqlsrv_query",
            "sqlsrv_execute",
        ],
        kind: Kind::Sql,
        detail: None,
    },
    Call { names: &["curl_exec"], kind: Kind::Http, detail: Some(Source::CurlHandle) },
];

pub fn find(builtin: &[u8]) -> Option<&'static Call> {
    CALLS.iter().find(|call| call.names.iter().any(|name| name.as_bytes() == builtin))
}

pub fn kind_of(builtin: &[u8]) -> Kind {
    find(builtin).map_or(Kind::Builtin, |call| call.kind)
}
