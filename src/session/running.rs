//! This thread's running profile: starting it, labelling it and stopping it.

use std::cell::RefCell;

use hashbrown::HashSet;
use xhprof_profile::{Capture, End, Flags, Hooks, Profile, Run, Text};
use xhprof_record::handover::Handover;

use super::{destination::Destination, interim, record::Record};
use crate::{
    engine::{self, Php, Request, Sampling, Watch},
    modes::{Hierarchical, Sampled},
    probes, settings,
};

pub enum Plan {
    Hierarchical { flags: Flags, ignored: HashSet<Text> },
    Sampled { flags: Flags },
}

/// A plan that has passed [`allow`].
pub struct Allowed(Plan);

struct Facts {
    record: Handover<Record>,
    destination: Option<Destination>,
}

pub struct Stopped {
    pub profile: Profile,
    /// Only an automatic profile has one.
    pub destination: Option<Destination>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    Program,
    Automatic,
}

#[derive(Default)]
struct State {
    /// False during the PHP code that can still run after the request's shutdown.
    is_open: bool,
    facts: Option<Facts>,
    /// A profile that `xhprof_save()` could not write.
    unsaved: Option<Profile>,
}

thread_local! { static STATE: RefCell<State> = RefCell::default() }

/// The engine ends a profile by itself after a panic, so facts alone do not prove that one runs.
fn with_facts<R>(php: Php<'_>, use_them: impl FnOnce(&mut Facts) -> R) -> Option<R> {
    php.is_profiling().then(|| STATE.with_borrow_mut(|state| state.facts.as_mut().map(use_them)))?
}

pub fn open_request() {
    STATE.set(State { is_open: true, ..State::default() });
}

/// An automatic profile goes on, for what other extensions do as they shut down.
pub fn close_request(php: Php<'_>) {
    if owner(php) == Some(Owner::Program) {
        php.abandon_profile();
    }
    STATE.with_borrow_mut(|state| (state.is_open, state.unsaved) = (false, None));
}

/// Who started the profile that is running.
pub fn owner(php: Php<'_>) -> Option<Owner> {
    with_facts(
        php,
        |facts| if facts.destination.is_some() { Owner::Automatic } else { Owner::Program },
    )
}

/// The error says why a profile of this kind cannot start.
pub fn allow(plan: Plan) -> Result<Allowed, String> {
    let choice = engine::choice();
    if !STATE.with_borrow(|state| state.is_open) {
        Err("cannot profile while the request is shutting down".into())
    } else if matches!(plan, Plan::Hierarchical { .. }) && choice.source == Hooks::None {
        Err(format!(
            "cannot see calls: the hooks are \"none\" because {}; only sampling works",
            choice.reason
        ))
    } else {
        Ok(Allowed(plan))
    }
}

/// Nothing may be running. The error says why it did not start.
pub fn start(
    request: Request<'_>,
    Allowed(plan): Allowed,
    run: Run,
    destination: Option<Destination>,
) -> Result<(), String> {
    let with_details = settings::COLLECT_ADDITIONAL_INFO.get(request);
    let mut capture = capture(request, &plan, with_details);
    request.forget_fatal_error();
    probes::start(with_details);
    let (Plan::Hierarchical { flags, .. } | Plan::Sampled { flags }) = plan;
    if flags.heap {
        capture.no_heap = probes::heap::start(request).err().map(Into::into);
    }
    // A request's length counts only as a whole, and a leak shows only over the whole run.
    let may_be_cut = run.method.is_none() && !flags.heap;
    let record = Handover::new(Record::start(*request, run, capture));
    let automatic = destination.clone().map(|destination| (record.receiver(), destination));
    let facts = Some(Facts { record, destination });
    STATE.with_borrow_mut(|state| (state.facts, state.unsaved) = (facts, None));
    let is_sampled = matches!(plan, Plan::Sampled { .. });
    start_mode(request, plan, with_details)?;
    if let Some((record, destination)) = automatic {
        let part_length = settings::AUTO_FLUSH.get(request).filter(|_| may_be_cut);
        interim::start(request, record, destination, is_sampled, part_length);
    }
    Ok(())
}

fn start_mode(request: Request<'_>, plan: Plan, with_details: bool) -> Result<(), String> {
    let (Plan::Hierarchical { flags, .. } | Plan::Sampled { flags }) = plan;
    if let Plan::Hierarchical { ignored, .. } = plan {
        let mode = Box::new(Hierarchical::new(flags, ignored, with_details));
        request.start_hierarchical(flags.metrics(), !flags.no_builtins, mode);
        return Ok(());
    }
    let sampling = Sampling {
        interval_us: settings::SAMPLING_INTERVAL.get(request),
        depth: settings::SAMPLING_DEPTH.get(request),
        measures_cpu: flags.cpu,
        sections: probes::SECTIONS,
    };
    request.start_sampled(sampling, Box::new(Sampled::new(with_details))).map_err(|error| {
        request.abandon_profile();
        format!("cannot sample: {error}")
    })
}

fn capture(request: Request<'_>, plan: &Plan, with_details: bool) -> Capture {
    let (hooks, jit) = (engine::choice().source, engine::choice().may_run_jit_code);
    let mut capture =
        Capture { details: Some(with_details), hooks: Some(hooks), jit, ..Capture::default() };
    capture.opcache = Some(request.has_opcache());
    match plan {
        Plan::Hierarchical { flags, ignored } => {
            capture.builtins = Some(!flags.no_builtins);
            capture.ignored = ignored.iter().cloned().collect();
            capture.ignored.sort_unstable();
        }
        Plan::Sampled { .. } => {
            capture.builtins = Some(true);
            capture.interval_us = Some(settings::SAMPLING_INTERVAL.get(request));
        }
    }
    capture
}

/// Gives the profile with all of its facts.
pub fn stop(php: Php<'_>) -> Option<Stopped> {
    php.is_profiling().then_some(())?;
    php.set_chore(None);
    let Facts { record, destination } = STATE.with_borrow_mut(|state| state.facts.take())?;
    let mut record = record.into_inner();
    record.read_clocks();
    record.read_peak(php);
    let run = &mut record.run;
    run.memory_limit = php.exhausted_memory_limit();
    // A fatal error says more than whatever ended the profile after it.
    run.end = match php.end_so_far() {
        End::Normal | End::Unknown if run.end.is_cut_short() => run.end.clone(),
        end => end,
    };
    php.request().map(probes::look);
    let mut profile = record.describe(probes::heap::stop_profiling(php)?);
    probes::complete(php, &mut profile);
    record.arrange_timeline(&mut profile);
    Some(Stopped { profile, destination })
}

pub const WATCHES: [Watch; 5] = [
    Watch::before("memory_reset_peak_usage", |request, _| {
        with_facts(*request, |facts| {
            facts.record.with(|record| record.before_peak_reset(*request))
        });
    }),
    // It needs a process of one thread. The next checkpoint follows in a second.
    Watch::before("pcntl_unshare", |request, _| {
        with_facts(*request, |facts| {
            facts.destination.iter().for_each(Destination::remove_checkpoint)
        });
    }),
    Watch::after("fastcgi_finish_request", NOTE_RESPONSE),
    Watch::after("frankenphp_finish_request", NOTE_RESPONSE),
    Watch::after("litespeed_finish_request", NOTE_RESPONSE),
];

const NOTE_RESPONSE: engine::After = |request, _, _| {
    with_facts(*request, |facts| facts.record.with(Record::note_response));
};

/// Gives the running profile's facts to `change`, if one is running.
pub fn change_run<R>(php: Php<'_>, change: impl FnOnce(&mut Run) -> R) -> Option<R> {
    with_facts(php, |facts| facts.record.with(|record| change(&mut record.run)))
}

pub fn keep_unsaved(profile: Profile) {
    STATE.with_borrow_mut(|state| state.unsaved = Some(profile));
}

pub fn take_unsaved() -> Option<Profile> {
    STATE.with_borrow_mut(|state| state.unsaved.take())
}
