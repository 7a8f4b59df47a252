//! This thread's running profile: starting it, labelling it and stopping it.

use hashbrown::HashSet;
use xhprof_profile::{Profile, Run, Text, sanitize, store};

use crate::{
    Xhprof,
    automatic::Destination,
    engine::{
        Slot, clock,
        hooks::{self, Needs, Source},
        per_thread, request,
    },
    modes::{Flags, Hierarchical, Profiler, Sampled, lanes},
    settings,
};

pub enum Plan {
    Hierarchical { flags: Flags, ignored: HashSet<Text> },
    Sampled,
}

/// What is known of the running profile besides its calls.
struct Facts {
    run: Run,
    started: i64,
    destination: Option<Destination>,
}

pub struct Stopped {
    pub profile: Profile,
    /// Only an automatic profile has one.
    pub destination: Option<Destination>,
}

#[derive(Default)]
struct Request {
    facts: Option<Facts>,
    /// A profile that `xhprof_save()` could not write.
    unsaved: Option<Profile>,
}

per_thread! { static PROFILER: Slot<Profiler> = Slot::empty() }
per_thread! {
    /// Empty outside a request, and during the PHP code that can still run after its shutdown.
    static REQUEST: Slot<Request> = Slot::empty()
}

#[inline(always)]
pub fn with_profiler<R>(use_it: impl FnOnce(&Slot<Profiler>) -> R) -> R {
    PROFILER.with(use_it)
}

fn with_request<R>(use_it: impl FnOnce(&mut Request) -> Option<R>) -> Option<R> {
    REQUEST.with(|slot| slot.with(use_it))?
}

fn with_facts<R>(use_them: impl FnOnce(&mut Facts) -> R) -> Option<R> {
    with_request(|request| {
        request.facts.as_mut().filter(|_| with_profiler(Slot::is_filled)).map(use_them)
    })
}

pub fn open_request() {
    REQUEST.with(|slot| slot.fill(Request::default()));
}

pub fn close_request() {
    drop(with_profiler(Slot::take));
    drop(REQUEST.with(Slot::take));
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Program,
    Automatic,
}

/// Who started the profile that is running.
pub fn owner() -> Option<Owner> {
    with_facts(|facts| if facts.destination.is_some() { Owner::Automatic } else { Owner::Program })
}

/// Why a profile of this kind cannot start.
pub fn obstacle(plan: &Plan) -> Option<String> {
    let choice = hooks::choice();
    if !REQUEST.with(Slot::is_filled) {
        Some("cannot profile while the request is shutting down".into())
    } else if matches!(plan, Plan::Hierarchical { .. }) && choice.source == Source::None {
        Some(format!(
            "cannot see calls: the hooks are \"none\" because {}; only sampling works",
            choice.reason
        ))
    } else if choice.source == Source::None && !hooks::may_interrupt() {
        Some(
            "cannot sample: this JIT mode must not be interrupted, and the hooks are \"none\""
                .into(),
        )
    } else {
        None
    }
}

/// Nothing may be running. The error says why it did not start.
pub fn start(plan: Plan, run: Run, destination: Option<Destination>) -> Result<(), String> {
    if let Some(obstacle) = obstacle(&plan) {
        return Err(obstacle);
    }
    match &plan {
        Plan::Hierarchical { flags, .. } => {
            let needs = Needs { user_functions: true, builtins: !flags.has(Flags::NO_BUILTINS) };
            match flags.read_only_the_counter() {
                true => hooks::start::<Xhprof, lanes::Counting>(needs),
                false => hooks::start::<Xhprof, lanes::Measuring>(needs),
            }
        }
        Plan::Sampled => {
            let needs = Needs { user_functions: !hooks::may_interrupt(), builtins: true };
            hooks::start::<Xhprof, lanes::Sampling>(needs);
        }
    }
    let with_details = settings::COLLECT_ADDITIONAL_INFO.get();
    let run = Run { started_us: clock::unix_nanoseconds() as u64 / 1000, ..run };
    let facts = Some(Facts { run, started: clock::monotonic_nanoseconds(), destination });
    REQUEST.with(|slot| slot.fill(Request { facts, unsaved: None }));

    let profiler = match plan {
        Plan::Hierarchical { flags, ignored } => {
            Hierarchical::start(flags, ignored, with_details).into()
        }
        Plan::Sampled => {
            let (interval, depth) =
                (settings::SAMPLING_INTERVAL.get(), settings::SAMPLING_DEPTH.get());
            Profiler::Sampled(Sampled::start(interval, depth, with_details).map_err(|error| {
                hooks::stop();
                format!("cannot start the timer thread: {error}")
            })?)
        }
    };
    with_profiler(|slot| slot.fill(profiler));
    Ok(())
}

pub fn stop() -> Option<Stopped> {
    stop_with(Sampled::finish)
}

pub fn stop_with(finish_sampled: impl FnOnce(Sampled) -> Profile) -> Option<Stopped> {
    let profiler = with_profiler(Slot::take)?;
    let stopped = clock::monotonic_nanoseconds();
    let mut profile = match profiler {
        Profiler::Quick(mode) | Profiler::Hierarchical(mode) => mode.finish(),
        Profiler::Sampled(mode) => finish_sampled(mode),
    };
    hooks::stop();
    let Facts { run, started, destination } = with_request(|request| request.facts.take())?;
    profile.run = Run { duration_us: (stopped - started) as u64 / 1000, ..run };
    Some(Stopped { profile, destination })
}

/// Gives the running profile's facts to `change`, if one is running.
pub fn change_run<R>(change: impl FnOnce(&mut Run) -> R) -> Option<R> {
    with_facts(|facts| change(&mut facts.run))
}

pub fn keep_unsaved(profile: Profile) {
    with_request(|request| request.unsaved.replace(profile));
}

pub fn take_unsaved() -> Option<Profile> {
    with_request(|request| request.unsaved.take())
}

/// Adds the facts that only a saved profile needs. No argument, query value, cookie, header or
/// environment variable is among them.
pub fn identify(run: &mut Run) {
    run.id = store::new_run_id();
    run.host = request::host_name();
    run.pid = Some(std::process::id());
    run.php_version = Some(request::php_version());
    run.script = request::script();
    run.method = request::method();
    let target = run.method.as_ref().and_then(|_| request::server_variable(c"REQUEST_URI"));
    run.url = target.map(|target| sanitize::url(&target));
}
