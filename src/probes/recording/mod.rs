//! Hears of I/O from the engine, and keeps this thread's recording of it.

mod recorder;
mod transfers;

use std::cell::{Cell, RefCell};

use recorder::IoRecorder;
use xhprof_profile::{Profile, calls::Call, guess};
use xhprof_record::{heap::Site, recorder::FiberSwitch};

use super::heap;
use crate::engine::{self, Frame, Listener, Object, Request, Stack, Value};

thread_local! {
    /// Made at a profile's first I/O.
    static RECORDER: RefCell<Option<Box<IoRecorder>>> = const { RefCell::new(None) };
    static WITH_DETAILS: Cell<bool> = const { Cell::new(false) };
}

pub fn start(with_details: bool) {
    RECORDER.take();
    WITH_DETAILS.set(with_details);
}

pub fn finish(profile: &mut Profile) {
    // A signal can stop the profile in the middle of an event.
    let recorder = RECORDER.with(|recorder| Some(recorder.try_borrow_mut().ok()?.take()));
    profile.capture.io = recorder.is_some() && engine::choice().watches_builtins;
    match recorder.flatten() {
        Some(recorder) if profile.capture.io => recorder.finish(profile),
        _ if profile.capture.io => {}
        _ => profile.io = guess::io(profile),
    }
}

#[inline]
fn with_recorder<R>(use_it: impl FnOnce(&mut IoRecorder) -> R) -> R {
    RECORDER.with_borrow_mut(|recorder| {
        use_it(recorder.get_or_insert_with(|| IoRecorder::new(WITH_DETAILS.get()).into()))
    })
}

#[inline]
fn if_any_io(use_it: impl FnOnce(&mut IoRecorder)) {
    RECORDER.with_borrow_mut(|recorder| recorder.as_deref_mut().map(use_it));
}

pub struct Probes;

impl Listener for Probes {
    fn call_starts(&self, request: Request<'_>, frame: Frame<'_>, call: &'static Call) -> bool {
        with_recorder(|recorder| recorder.call_starts(request, frame, call)).is_some()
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
        with_recorder(|recorder| recorder.fetch_starts(request, result));
    }

    fn fetch_ends(&self, _: Request<'_>, result: Object<'_>) {
        if_any_io(|recorder| recorder.fetch_ends(result));
    }

    fn url_opens(&self, request: Request<'_>, url: &[u8]) {
        with_recorder(|recorder| recorder.url_opens(request, url));
    }

    fn url_opened(&self, _: Request<'_>, method: &[u8], status_line: Option<&[u8]>) {
        if_any_io(|recorder| recorder.url_opened(method, status_line));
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
        if_any_io(IoRecorder::fatal_error);
        heap::take_last_picture(request);
    }

    fn fiber_switches(&self, _: Request<'_>, switch: FiberSwitch) {
        if_any_io(|recorder| recorder.switch_fiber(switch));
    }
}
