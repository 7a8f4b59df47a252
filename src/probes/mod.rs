//! What particular calls mean. A probe finds the query or URL behind a builtin's call, and only its
//! sanitised form is ever kept. It reads arguments and properties, and runs no PHP code.

mod http;
mod sql;

use xhprof_profile::Text;

use crate::engine::{Frame, Watch};

/// `None` where the arguments are not of the usual types.
pub type Probe = fn(Frame<'_>) -> Option<Text>;

fn table() -> impl Iterator<Item = (&'static str, Probe)> {
    let rows = [sql::PROBES, http::PROBES].into_iter().flatten();
    rows.flat_map(|&(builtins, probe)| builtins.iter().map(move |&builtin| (builtin, probe)))
}

pub fn find(builtin: &[u8]) -> Option<Probe> {
    table().find_map(|(name, probe)| (name.as_bytes() == builtin).then_some(probe))
}

pub fn watches() -> impl Iterator<Item = Watch> {
    table().map(|(builtin, _)| Watch::for_the_profile(builtin)).chain(sql::WATCHES.iter().copied())
}

pub fn end_request() {
    sql::end_request();
}
