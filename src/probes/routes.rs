//! The route of a run, as its framework names it.

use std::cell::{Cell, RefCell};

use bstr::ByteSlice;
use xhprof_profile::{Kind, Profile};
use xhprof_record::handover::{Handover, Receiver};

use super::{
    frameworks::ROUTERS,
    sections::{COMMAND, TEST},
};
use crate::engine::{Request, Watch};

const LABEL: &[u8] = b"route";
const MAX_BYTES: usize = 256;
const MAX_EARLY_LOOKS: u8 = 32;
/// These only run other code's jobs.
const WORKERS: [&[u8]; 4] = [b"queue:work", b"queue:listen", b"horizon:work", b"messenger:consume"];

thread_local! {
    static FOUND: RefCell<Option<Vec<u8>>> = const { RefCell::new(None) };
    /// For a checkpoint. A router may yet change its mind.
    static LIKELY: Handover<Option<Vec<u8>>> = Handover::default();
    static EARLY_LOOKS: Cell<u8> = const { Cell::new(0) };
}

/// Some frameworks free their request once it is answered, and all of them send headers before that.
pub const WATCH: Watch = Watch::before("header", |request, _| {
    if request.is_profiling()
        && FOUND.with_borrow(Option::is_none)
        && EARLY_LOOKS.get() < MAX_EARLY_LOOKS
    {
        EARLY_LOOKS.set(EARLY_LOOKS.get() + 1);
        request.request().map(look);
    }
});

pub fn forget() {
    FOUND.take();
    LIKELY.with(|likely| likely.with(Option::take));
    EARLY_LOOKS.take();
}

/// A command has no route of this kind, though its tests may ask for many.
fn find(request: Request<'_>) -> Option<Vec<u8>> {
    request.method()?;
    ROUTERS.iter().find_map(|route_of| route_of(request)).filter(|route| route.len() <= MAX_BYTES)
}

pub fn look(request: Request<'_>) {
    if let Some(route) = find(request) {
        FOUND.set(Some(route));
    }
}

pub fn look_ahead(request: Request<'_>) {
    LIKELY.with(|likely| likely.with(|route| *route = route.take().or_else(|| find(request))));
}

pub fn receiver() -> Receiver<Option<Vec<u8>>> {
    LIKELY.with(Handover::receiver)
}

pub fn take_found() -> Option<Vec<u8>> {
    FOUND.take()
}

pub fn label(profile: &mut Profile, is_web_request: bool, found: Option<Vec<u8>>) {
    let route = if is_web_request { found } else { of_command(profile) };
    if let Some(route) = route.filter(|_| profile.run.label(LABEL).is_none()) {
        profile.run.set_label(LABEL.into(), route.into());
    }
}

/// The command, or else the one job or test that ran, or the one class of its tests.
fn of_command(profile: &Profile) -> Option<Vec<u8>> {
    let sections =
        profile.functions.as_slice().iter().filter(|function| function.kind == Kind::Job);
    // An outer frame is named before an inner one.
    let mut sections = sections.filter_map(|function| function.name.split_once_str(" ")).peekable();
    let command = sections.next_if(|(word, _)| *word == COMMAND.as_bytes()).map(|(_, name)| name);
    if command.is_some_and(|name| !WORKERS.contains(&name)) {
        return command.map(Into::into);
    }
    let Some(&(word, first)) = sections.peek() else { return command.map(Into::into) };
    let others: Vec<&[u8]> =
        sections.filter(|other| other.0 == word).map(|other| other.1).collect();
    let class = first.split_str("::").next();
    let shared = match others.len() {
        1 => Some(first),
        _ if word == TEST.as_bytes()
            && others.iter().all(|name| name.split_str("::").next() == class) =>
        {
            class
        }
        _ => None,
    };
    shared.or(command).map(Into::into)
}
