//! Reads the route and the templates' names early, for a profile that may be saved while it runs.

use std::{
    cell::Cell,
    time::{Duration, Instant},
};

use xhprof_profile::calls::{Call, Probe};

use super::{routes, templates};
use crate::engine::Request;

const PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy)]
struct Lookout {
    calls: u64,
    next_look: Instant,
    at_each_look: fn(Request<'_>),
}

thread_local! { static LOOKOUT: Cell<Option<Lookout>> = const { Cell::new(None) } }

pub fn start(at_each_look: fn(Request<'_>)) {
    LOOKOUT.set(Some(Lookout { calls: 0, next_look: Instant::now() + PAUSE, at_each_look }));
}

pub fn forget() {
    LOOKOUT.take();
}

/// The call may never return.
#[inline]
pub fn before_io(request: Request<'_>, call: &Call) {
    let lookout = LOOKOUT.get().filter(|_| call.probe != Probe::Fetch);
    let Some((mut lookout, request)) = lookout.zip(request.request()) else { return };
    lookout.calls += 1;
    // Routing comes early, or never.
    if lookout.calls <= 32 || lookout.calls.is_multiple_of(16) {
        routes::look_ahead(request);
    }
    if Instant::now() >= lookout.next_look {
        lookout.next_look = Instant::now() + PAUSE;
        routes::look_ahead(request);
        templates::look(request);
        (lookout.at_each_look)(request);
    }
    LOOKOUT.set(Some(lookout));
}
