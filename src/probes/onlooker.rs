//! Completes a profile that is still running, from snapshots of what the probes know.

use xhprof_profile::{Function, Profile};
use xhprof_record::handover::Receiver;

use super::{
    lookout,
    recording::{self, Recording},
    routes,
    templates::{self, Templates},
};
use crate::engine::Request;

/// Any thread can use it.
pub struct Onlooker {
    recording: Receiver<Option<Recording>>,
    route: Receiver<Option<Vec<u8>>>,
    templates: Receiver<Templates>,
}

impl Onlooker {
    /// `now_and_then` is called on PHP's thread, before I/O and at most once a second.
    pub fn start(now_and_then: fn(Request<'_>)) -> Self {
        lookout::start(now_and_then);
        let (route, templates) = (routes::receiver(), templates::receiver());
        Self { recording: recording::receiver(), route, templates }
    }

    /// `mode` gets the builtin that PHP is in. With `cuts`, the I/O starts over.
    pub fn so_far(
        &self,
        cuts: bool,
        mode: impl FnOnce(Option<&Function>) -> Option<Profile>,
    ) -> Option<Profile> {
        let recording = if cuts { self.recording.cut() } else { self.recording.snapshot() };
        let mut profile =
            mode(recording.as_ref().and_then(|recording| recording.ledger.waiting_in()))?;
        recording::add_to(&mut profile, recording);
        profile.prune();
        templates::rename(&mut profile, &self.templates.snapshot());
        let is_web_request = profile.run.method.is_some();
        routes::label(&mut profile, is_web_request, self.route.snapshot());
        Some(profile)
    }
}
