//! What particular calls mean. A probe reads arguments and properties, and runs no PHP code.
//! `ARCHITECTURE.md` shows how to add one.

mod catalog;
mod descriptions;
mod frameworks;
pub mod heap;
mod io;
mod lookout;
mod onlooker;
mod recording;
mod routes;
mod sections;
mod stacks;
mod templates;

pub use catalog::{Catalog, Resolved};
pub use onlooker::Onlooker;
pub use recording::Probes;
pub use sections::{SECTIONS, SPAN};
use xhprof_profile::Profile;

use crate::engine::{Builtins, Php, Request, Watch};

pub fn watches(builtins: Builtins<'_>) -> impl Iterator<Item = Watch> {
    io::sql::WATCHES.into_iter().chain([routes::WATCH]).chain(io::watches(builtins))
}

/// A profile starts.
pub fn start(with_details: bool) {
    recording::start(with_details);
    heap::forget();
    routes::forget();
    templates::take();
    lookout::forget();
}

/// Reads what is gone once the request is over, as it is when an automatic profile stops.
pub fn look(request: Request<'_>) {
    heap::make_sure_of_a_picture(request);
    routes::look(request);
    templates::look(request);
}

/// Adds the I/O, the templates' names and the route to a profile that has just stopped.
pub fn complete(php: Php<'_>, profile: &mut Profile) {
    recording::finish(profile);
    if profile.run.part > 0 {
        profile.prune();
    }
    templates::rename(profile, &templates::take());
    let method = profile.run.method.clone().or_else(|| php.request()?.method());
    routes::label(profile, method.is_some(), routes::take_found());
    lookout::forget();
}

pub fn end_request() {
    io::sql::end_request();
    start(false);
}
