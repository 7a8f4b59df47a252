//! Reads what a builtin's I/O call is about, with one file per family.

pub mod cache;
pub mod http;
mod shapes;
pub mod sql;
pub mod streams;

use std::rc::Rc;

use xhprof_profile::{
    Detail, IoKind, Role, Verb,
    calls::{self, CALLS, Call, Probe},
};

use crate::engine::{Builtins, Frame, Watch};

/// One query, request, command or wait.
pub struct Subject {
    pub kind: IoKind,
    pub role: Role,
    pub verb: Verb,
    /// Only its sanitised form is ever kept.
    pub detail: Option<Rc<Detail>>,
}

impl Subject {
    pub fn of(call: &Call) -> Self {
        Self { kind: call.kind, role: call.role, verb: Verb::default(), detail: None }
    }
}

pub fn watches(builtins: Builtins<'_>) -> impl Iterator<Item = Watch> {
    CALLS.iter().flat_map(move |call| {
        let names = call.names().flat_map(move |name| match name.strip_suffix("::*") {
            None => vec![name.into()],
            Some(class) => (builtins.methods_of(class))
                .map(|method| format!("{class}::{}", String::from_utf8_lossy(method)))
                .filter(|name| {
                    calls::find(name.as_bytes()).is_some_and(|found| std::ptr::eq(found, call))
                })
                .map(Into::into)
                .collect(),
        });
        names.map(move |name| Watch::io(name, call))
    })
}

/// A query's shape or curl's URL. `None` where the arguments are not of the usual types.
pub fn detail(frame: Frame<'_>, call: &Call) -> Option<Rc<Detail>> {
    match call.probe {
        Probe::Query(source) => sql::shape(frame, source),
        Probe::Curl => http::url_of(frame.subject()?.curl()?),
        _ => None,
    }
}
