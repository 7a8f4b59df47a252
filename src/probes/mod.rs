//! Finds the query or URL behind a builtin's call. Only its sanitised form is ever kept. A probe
//! reads arguments and properties, and runs no PHP code.

mod http;
mod sql;

use xhprof_profile::{
    Detail,
    calls::{CALLS, Source},
};

use crate::engine::{Frame, Watch};

/// `None` where the arguments are not of the usual types.
pub fn detail(call: Frame<'_>, source: Source) -> Option<Detail> {
    match source {
        Source::Argument(dialect) => sql::argument(call, dialect),
        Source::PdoArgument => sql::pdo_argument(call),
        Source::PdoStatement => sql::pdo_statement(call),
        Source::Statement => sql::statement(call),
        Source::NamedStatement => sql::named_statement(call),
        Source::CurlHandle => http::curl_handle(call),
    }
}

pub fn watches() -> impl Iterator<Item = Watch> {
    let detailed = CALLS.iter().filter(|call| call.detail.is_some()).flat_map(|call| call.names);
    detailed.map(|builtin| Watch::for_the_profile(builtin)).chain(sql::WATCHES.iter().copied())
}

pub fn end_request() {
    sql::end_request();
}
