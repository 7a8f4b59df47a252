//! What safe code outside `engine` must be unable to do. `check` compiles each case by itself, as
//! part of the extension, and expects the error that its comment names.

#![allow(dead_code, unused_imports)]

use std::cell::Cell;

use xhprof_record::recorder::FrameId;

use crate::engine::{self, Frame, Php, Request, Sampler};

#[cfg(misuse = "write_a_lane")] // module `profiler` is private
use engine::profiler::lanes::Lane;
#[cfg(misuse = "warn_while_holding_a_frame")] // module `report` is private
use engine::report::warn;
#[cfg(misuse = "share_a_threads_state")] // module `thread` is private
use engine::thread::OnlyThread;

#[cfg(misuse = "keep_a_request")] // borrowed data escapes
fn keep(request: Request<'_>, place: &Cell<Option<Request<'static>>>) {
    place.set(Some(request));
}

#[cfg(misuse = "keep_a_frames_bytes")] // lifetime may not live long enough
fn keep(frame: Frame<'_>) -> Option<&'static [u8]> {
    frame.string_arguments().next()
}

#[cfg(misuse = "read_a_request_that_is_over")] // no method named `method`
fn read(php: Php<'_>) {
    php.method();
}

#[cfg(misuse = "make_up_a_request")] // private fields
fn make_up(php: Php<'_>) -> Request<'_> {
    Request(php)
}

#[cfg(misuse = "take_php_to_a_thread")] // cannot be sent between threads safely
fn send(php: Php<'_>) {
    std::thread::scope(|scope| drop(scope.spawn(move || php.stop_profiling())));
}

#[cfg(misuse = "take_the_sampler_to_a_thread")] // cannot be sent between threads safely
fn send(sampler: &mut Sampler) {
    std::thread::scope(|scope| drop(scope.spawn(|| sampler.claim(FrameId(0)))));
}

#[cfg(misuse = "use_unsafe")] // usage of an `unsafe` block
fn cheat() {
    unsafe { libc::abort() }
}
