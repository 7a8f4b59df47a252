//! Profiles that the settings or a signed token start, with no change to the program.

use std::{
    cell::Cell,
    path::PathBuf,
    time::{Duration, Instant},
};

use hashbrown::HashSet;
use xhprof_profile::{Mode, Profile, Reason, Run, Text, store, token::Grant};

use crate::{
    Xhprof,
    engine::{Slot, Watcher, clock, per_thread, report, request, signals},
    modes::Flags,
    session::{self, Owner, Plan, Stopped},
    settings,
};

/// A full disk fails every save, and must not fill the log as well.
const PAUSE_BETWEEN_COMPLAINTS: Duration = Duration::from_secs(600);

/// Read when the profile starts, so that the program cannot redirect it.
pub struct Destination {
    output_dir: PathBuf,
    max_bytes: u64,
}

impl Destination {
    pub fn save(&self, profile: &Profile) -> store::Result<PathBuf> {
        store::save_auto(profile, &store::output_dir(&self.output_dir)?, self.max_bytes)
    }
}

per_thread! {
    /// Waits until the client has its response.
    static PENDING: Slot<(Profile, Destination)> = Slot::empty()
}
per_thread! {
    /// Waits for the next request, since PHP cannot log once a response is over.
    static COMPLAINT: Slot<String> = Slot::empty()
}
per_thread! { static LAST_COMPLAINT: Cell<Option<Instant>> = Cell::new(None) }

pub fn start_request() {
    log_complaint();
    if let Some(Grant { mode, flags }) = grant() {
        let flags = Flags::new(flags.into()).unwrap_or_default();
        if let Some(id) = start(mode, flags, Run { reason: Reason::Triggered, ..Run::default() }) {
            request::add_response_header(&format!("X-Xhprof-Run: {id}"));
        }
    } else {
        draw();
    }
    if session::owner().is_some() && saves_on_signal() {
        signals::intercept_fatal::<Xhprof>();
    }
}

fn grant() -> Option<Grant> {
    if settings::TRIGGER_KEY.is_empty() {
        return None;
    }
    request::method()?;
    let from_cookie = || {
        let cookies = request::cookies()?;
        let mut pairs = cookies.split(|&byte| byte == b';');
        pairs.find_map(|pair| pair.trim_ascii().strip_prefix(b"xhprof_token=")).map(Text::from)
    };
    let token = request::server_variable(c"HTTP_X_XHPROF_TOKEN").or_else(from_cookie)?;
    settings::TRIGGER_KEY.get()?.verify(&token, clock::unix_nanoseconds() as u64 / 1_000_000_000)
}

fn draw() {
    let Some(mode) = settings::AUTO_START.get() else { return };
    let rate = settings::AUTO_RATE.get();
    if rate < 1.0 && request::random_fraction() >= rate || request::script().is_none() {
        return;
    }
    let min_duration_us = settings::AUTO_MIN_DURATION.get();
    let reason = if min_duration_us > 0 { Reason::Slow } else { Reason::Auto };
    start(
        mode,
        settings::AUTO_FLAGS.get(),
        Run { reason, rate, min_duration_us, ..Run::default() },
    );
}

/// Returns the run's id.
fn start(mode: Mode, flags: Flags, mut run: Run) -> Option<String> {
    session::identify(&mut run);
    let id = run.id.clone();
    let plan = match mode {
        Mode::Hierarchical => Plan::Hierarchical { flags, ignored: HashSet::new() },
        Mode::Sampled => Plan::Sampled,
    };
    let destination =
        Destination { output_dir: crate::output_dir(), max_bytes: settings::AUTO_MAX_SIZE.get() };
    if let Err(obstacle) = session::start(plan, run, Some(destination)) {
        complain(obstacle);
        log_complaint();
        return None;
    }
    Some(id)
}

/// A server's signals belong to its process manager.
fn saves_on_signal() -> bool {
    settings::AUTO_SAVE_ON_SIGNAL.get() && request::method().is_none()
}

/// The program wants a profile of its own.
pub fn give_way() {
    if session::owner() == Some(Owner::Automatic) {
        session::change_run(|run| run.cut_short = true);
        finish();
    }
}

/// After the last destructor.
pub fn end_request() {
    if session::owner() == Some(Owner::Automatic) {
        session::change_run(|run| run.status = Some(request::status()));
        finish();
    }
    // One that gave way to the program's own could not know the status then.
    PENDING.with(|slot| slot.with(|(profile, _)| profile.run.status = Some(request::status())));
}

fn finish() {
    if request::method().is_some() {
        return set_aside(session::stop());
    }
    // A command has no client that waits, and may go on for days or be killed at any moment.
    signals::while_blocked(|| {
        set_aside(session::stop());
        save_pending();
    });
    log_complaint();
}

pub fn save_before_dying(was_waiting: bool) {
    if session::owner() == Some(Owner::Automatic) {
        session::change_run(|run| run.cut_short = true);
        set_aside(session::stop_with(|sampled| sampled.finish_interrupted(was_waiting)));
        save_pending();
    }
}

fn set_aside(stopped: Option<Stopped>) {
    if let Some(Stopped { profile, destination: Some(destination) }) = stopped
        && profile.run.duration_us >= profile.run.min_duration_us
    {
        PENDING.with(|slot| slot.fill((profile, destination)));
    }
}

pub fn save_pending() {
    if let Some((profile, destination)) = PENDING.with(Slot::take)
        && let Err(error) = destination.save(&profile)
    {
        complain(error.to_string());
    }
}

fn complain(problem: String) {
    if LAST_COMPLAINT.with(Cell::get).is_none_or(|last| last.elapsed() >= PAUSE_BETWEEN_COMPLAINTS)
    {
        LAST_COMPLAINT.with(|last| last.set(Some(Instant::now())));
        COMPLAINT.with(|slot| slot.fill(problem));
    }
}

fn log_complaint() {
    if let Some(problem) = COMPLAINT.with(Slot::take) {
        report::log(&format!("xhprof: an automatic profile was lost: {problem}"));
    }
}

/// A child draws for itself and starts afresh, so that no call is in two files.
pub const FORKED: Watcher = |_, returned| {
    if returned.integer() == Some(0) {
        drop(PENDING.with(Slot::take));
        if session::owner() != Some(Owner::Program) {
            drop(session::stop());
            draw();
        }
    }
};

pub const SIGNAL_HANDLER_SET: Watcher = |call, _| {
    if session::owner() == Some(Owner::Automatic) && saves_on_signal() {
        signals::intercept_if_reset::<Xhprof>(call);
    }
};
