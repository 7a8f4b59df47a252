//! Profiles that the settings or a signed token start, with no change to the program.

use std::cell::{Cell, RefCell};

use hashbrown::HashSet;
use xhprof_profile::{End, Flags, Hooks, Mode, Profile, Reason, Run, Text, token::Grant};

use super::{
    complaints,
    destination::Destination,
    facts,
    running::{self, Owner, Plan, Stopped},
};
use crate::{
    engine::{self, Php, Request, Stopwatch, Watch},
    settings,
};

thread_local! {
    /// Waits until the client has its response.
    static PENDING: RefCell<Option<(Profile, Destination)>> = const { RefCell::new(None) };
    /// `pcntl_exec()` has ended the profile, and may yet fail.
    static IS_IN_EXEC: Cell<bool> = const { Cell::new(false) };
    /// Once a command has forked, the id that the runs of all of its processes share.
    static COMMAND: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// When a web request's profile is written. A command has no client that waits, and may go on for
/// days or be killed at any moment, so its own is always written at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Save {
    AtOnce,
    AfterTheResponse,
}

pub fn start_request(request: Request<'_>) {
    complaints::log(*request);
    if let Some(Grant { mode, flags }) = grant(request) {
        let run = Run { reason: Reason::Triggered, ..Run::default() };
        if let Some(id) = start(request, mode, flags, run) {
            request.add_response_header(&format!("X-Xhprof-Run: {id}"));
        }
    } else {
        draw(request);
    }
    // A server's signals belong to its process manager.
    if request.is_profiling()
        && settings::AUTO_SAVE_ON_SIGNAL.get(request)
        && request.method().is_none()
    {
        request.intercept_fatal_signals();
    }
}

fn grant(request: Request<'_>) -> Option<Grant> {
    if settings::TRIGGER_KEY.is_empty(request) {
        return None;
    }
    request.method()?;
    let from_cookie = || {
        let cookies = request.cookies()?;
        let mut pairs = cookies.split(|&byte| byte == b';');
        pairs.find_map(|pair| pair.trim_ascii().strip_prefix(b"xhprof_token=")).map(Text::from)
    };
    let token = request.server_variable(c"HTTP_X_XHPROF_TOKEN").or_else(from_cookie)?;
    let now = engine::unix_nanoseconds() as u64 / 1_000_000_000;
    settings::TRIGGER_KEY.get(request)?.verify(&token, now)
}

fn draw(request: Request<'_>) {
    let rate = || settings::AUTO_RATE.get(request);
    if let Some(mode) = settings::AUTO_START.get(request)
        && (rate() == 1.0 || engine::random_fraction() < rate())
    {
        start_as_configured(request, mode);
    }
}

fn start_as_configured(request: Request<'_>, mode: Mode) {
    if request.script().is_some() {
        let min_duration_us = settings::AUTO_MIN_DURATION.get(request);
        let reason = if min_duration_us > 0 { Reason::Slow } else { Reason::Auto };
        let (mode, mode_share) = choose_mode(request, mode);
        let rate = settings::AUTO_RATE.get(request) * mode_share;
        let command = COMMAND.with_borrow(Clone::clone);
        let run = Run { reason, rate, mode_share, min_duration_us, command, ..Run::default() };
        start(request, mode, settings::AUTO_FLAGS.get(request), run);
    }
}

/// With the chance that it had.
fn choose_mode(request: Request<'_>, configured: Mode) -> (Mode, f64) {
    let can_trace = configured == Mode::Sampled && engine::choice().source != Hooks::None;
    match settings::AUTO_HIERARCHICAL_SHARE.get(request) {
        share if !can_trace || share == 0.0 => (configured, 1.0),
        share if engine::random_fraction() < share => (Mode::Hierarchical, share),
        share => (Mode::Sampled, 1.0 - share),
    }
}

/// Returns the run's id.
fn start(request: Request<'_>, mode: Mode, flags: Flags, mut run: Run) -> Option<String> {
    facts::identify(request, &mut run);
    let id = run.id.clone();
    let plan = match mode {
        Mode::Hierarchical => Plan::Hierarchical { flags, ignored: HashSet::new() },
        Mode::Sampled => Plan::Sampled { flags },
    };
    let start = || {
        let destination = Destination::configured(request)?;
        running::start(request, running::allow(plan)?, run, Some(destination))
    };
    if let Err(problem) = start() {
        complaints::note(problem);
        complaints::log(*request);
        return None;
    }
    Some(id)
}

/// Ends the automatic profile, if there is one, before the program does.
pub fn cut_short(php: Php<'_>, end: End, save: Save) {
    finish(php, save, |run| run.end = end);
}

pub fn end_request(php: Php<'_>) {
    let status = Some(php.status());
    // One that gave way to the program's own could not know the status then.
    PENDING.with_borrow_mut(|pending| {
        pending.iter_mut().for_each(|(profile, _)| profile.run.status = status)
    });
    finish(php, Save::AfterTheResponse, |run| run.status = status);
}

fn finish(php: Php<'_>, save: Save, complete: impl FnOnce(&mut Run)) {
    if running::owner(php) != Some(Owner::Automatic) {
        return;
    }
    let is_command = running::change_run(php, |run| {
        complete(run);
        run.method.is_none()
    });
    if save == Save::AfterTheResponse && is_command == Some(false) {
        return set_aside(running::stop(php));
    }
    engine::while_signals_wait(|| {
        set_aside(running::stop(php));
        save_pending();
    });
    complaints::log(php);
}

fn set_aside(stopped: Option<Stopped>) {
    if let Some(Stopped { profile, destination: Some(destination) }) = stopped
        && (profile.run.duration_us >= profile.run.min_duration_us || profile.run.part > 0)
    {
        PENDING.set(Some((profile, destination)));
    }
}

pub fn save_pending() {
    if let Some((profile, destination)) = PENDING.take() {
        destination.save(&profile).err().into_iter().for_each(complaints::note);
        Stopwatch::recycle(profile);
    }
}

/// A command's run and those of its children are to count as one.
pub fn expect_child(php: Php<'_>) {
    if running::owner(php) == Some(Owner::Automatic) {
        running::change_run(php, |run| {
            if run.method.is_none() {
                COMMAND.set(Some(run.command.get_or_insert_with(|| run.id.clone()).clone()));
            }
        });
    }
}

/// A child draws for itself and starts afresh, so that no call is in two files.
pub fn restart_in_child(request: Request<'_>) {
    PENDING.take();
    if running::owner(*request) != Some(Owner::Program) {
        request.abandon_profile();
        draw(request);
    }
}

/// The process becomes another program, with no shutdown. If that fails, a second profile follows.
pub const WATCHES: [Watch; 2] = [
    Watch::before("pcntl_exec", |request, _| {
        IS_IN_EXEC.set(running::owner(*request) == Some(Owner::Automatic));
        cut_short(*request, End::Exec, Save::AtOnce);
        save_pending();
    }),
    Watch::after("pcntl_exec", |request, _, _| {
        if let Some(mode) = settings::AUTO_START.get(request).filter(|_| IS_IN_EXEC.take())
            && !request.is_profiling()
        {
            start_as_configured(request, mode);
        }
    }),
];
