//! Hears of I/O from the engine, and keeps this thread's recording of it.

mod recorder;
mod sections;
mod transfers;

use std::cell::{Cell, RefCell};

use recorder::{IoRecorder, Known};
use xhprof_profile::{Profile, calls::Call, guess};
use xhprof_record::{
    handover::{Divisible, Handover, Receiver},
    heap::Site,
    io::Ledger,
    recorder::FiberSwitch,
};

use super::{heap, lookout};
use crate::engine::{self, Frame, Listener, Object, Request, Stack, Value, WallClock};

#[derive(Clone)]
pub struct Recording {
    pub ledger: Ledger,
    clock: WallClock,
}

impl Divisible for Recording {
    fn start_over(&mut self) {
        self.ledger.start_over(self.clock.ticks());
    }
}

thread_local! {
    /// Both are made at a profile's first event.
    static KNOWN: RefCell<Option<Box<Known>>> = const { RefCell::new(None) };
    static RECORDING: Handover<Option<Recording>> = Handover::default();
    static WITH_DETAILS: Cell<bool> = const { Cell::new(false) };
}

pub fn start(with_details: bool) {
    if KNOWN.take().is_some() {
        RECORDING.with(|recording| recording.with(Option::take));
    }
    WITH_DETAILS.set(with_details);
}

pub fn receiver() -> Receiver<Option<Recording>> {
    RECORDING.with(Handover::receiver)
}

pub fn finish(profile: &mut Profile) {
    // A signal can stop the profile in the middle of an event.
    if KNOWN.with(|known| known.try_borrow_mut().is_err()) {
        return profile.io = guess::io(profile);
    }
    if_any_io(|recorder| recorder.close_what_is_open());
    let take = || RECORDING.with(|recording| recording.with(Option::take));
    add_to(profile, KNOWN.take().and_then(|_| take()));
}

pub fn add_to(profile: &mut Profile, recording: Option<Recording>) {
    profile.capture.io = engine::choice().watches_builtins;
    match recording {
        _ if !profile.capture.io => profile.io = guess::io(profile),
        Some(Recording { ledger, clock }) => ledger.finish(clock.ticks(), clock.scale(), profile),
        None => {}
    }
}

#[inline]
fn with_recorder<R>(request: Request<'_>, use_it: impl FnOnce(&mut IoRecorder) -> R) -> Option<R> {
    KNOWN.with_borrow_mut(|known| {
        known.get_or_insert_with(|| {
            let clock = WallClock::start();
            let ledger = Ledger::new(request.fiber(), clock.ticks_per_microsecond());
            RECORDING.with(|recording| {
                recording.with(|empty| *empty = Some(Recording { ledger, clock }))
            });
            Known::new(WITH_DETAILS.get()).into()
        });
    });
    if_any_io(use_it)
}

#[inline]
fn if_any_io<R>(use_it: impl FnOnce(&mut IoRecorder) -> R) -> Option<R> {
    KNOWN.with_borrow_mut(|known| {
        let known = known.as_deref_mut()?;
        let record = |recording: &mut Option<Recording>| {
            let Recording { ledger, clock } = recording.as_mut()?;
            Some(use_it(&mut IoRecorder { ledger, clock: *clock, known }))
        };
        RECORDING.with(|recording| recording.with(record))
    })
}

pub struct Probes;

impl Listener for Probes {
    fn call_starts(&self, request: Request<'_>, frame: Frame<'_>, call: &'static Call) -> bool {
        lookout::before_io(request, call);
        with_recorder(request, |recorder| recorder.call_starts(request, frame, call))
            .flatten()
            .is_some()
    }

    fn call_ends(
        &self,
        request: Request<'_>,
        frame: Frame<'_>,
        call: &'static Call,
        result: Value<'_>,
    ) {
        if_any_io(|recorder| recorder.call_ends(request, frame, call, result));
    }

    fn fetch_starts(&self, request: Request<'_>, result: Object<'_>) {
        with_recorder(request, |recorder| recorder.fetch_starts(request, result));
    }

    fn fetch_ends(&self, _: Request<'_>, result: Object<'_>) {
        if_any_io(|recorder| recorder.fetch_ends(result));
    }

    fn url_opens(&self, request: Request<'_>, url: &[u8]) {
        with_recorder(request, |recorder| recorder.url_opens(request, url));
    }

    fn url_opened(&self, _: Request<'_>, method: &[u8], status_line: Option<&[u8]>) {
        if_any_io(|recorder| recorder.url_opened(method, status_line));
    }

    fn span_starts(&self, request: Request<'_>, id: usize) {
        with_recorder(request, |recorder| recorder.span_starts(request, id));
    }

    fn span_ends(&self, request: Request<'_>, id: usize) {
        if_any_io(|recorder| recorder.section_ends(request, id));
    }

    fn collection_starts(&self, request: Request<'_>, id: usize) {
        with_recorder(request, |recorder| recorder.collection_starts(request, id));
    }

    fn collection_ends(&self, request: Request<'_>, id: usize, runs: u64, collected: u64) {
        if_any_io(|recorder| recorder.collection_ends(request, id, runs, collected));
    }

    fn warning(&self, _: Request<'_>, message: &[u8]) {
        if_any_io(|recorder| recorder.warning(message));
    }

    fn allocation_site(&self, request: Request<'_>, stack: Stack<'_>, instruction: usize) -> Site {
        heap::site(request, stack, instruction)
    }

    fn script_ends(&self, request: Request<'_>) {
        heap::take_picture(request);
    }

    fn fatal_error(&self, request: Request<'_>) {
        if_any_io(|recorder| recorder.ledger.end_all(recorder.clock.ticks()));
        heap::take_last_picture(request);
    }

    fn fiber_switches(&self, _: Request<'_>, switch: FiberSwitch) {
        if_any_io(|recorder| recorder.ledger.switch_fiber(switch, recorder.clock.ticks()));
    }
}
