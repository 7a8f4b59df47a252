//! Hears of each run of the garbage collector.

use std::{cell::Cell, ffi::c_int, mem::MaybeUninit};

use xhprof_profile::Collections;

use super::{Hook, frameless};
use crate::engine::{Frameless, Php, os::clock, profiler, sys, thread::per_thread};

static COLLECT: Hook<sys::Callback> = Hook::new();

per_thread! { static TOTALS: Cell<Collections> = Cell::new(Collections { runs: 0, wall_ns: 0, collected: 0 }) }

/// # Safety
/// Every module has started, and no request has.
pub(super) unsafe fn install() {
    // SAFETY: the caller's promise.
    unsafe { COLLECT.install(&raw mut sys::gc_collect_cycles, collect) };
}

/// # Safety
/// The module is stopping.
pub(super) unsafe fn restore() {
    // SAFETY: the caller's promise.
    unsafe { COLLECT.restore() };
}

fn status() -> sys::zend_gc_status {
    let mut status = MaybeUninit::uninit();
    // SAFETY: it fills the structure from this thread's globals.
    unsafe {
        sys::zend_gc_get_status(status.as_mut_ptr());
        status.assume_init()
    }
}

unsafe extern "C" fn collect() -> c_int {
    // SAFETY: the engine would have called it.
    let original = || unsafe { COLLECT.original()() };
    if profiler::is_running() != Some(true) || status().num_roots == 0 {
        return original();
    }
    let (runs_before, started) = (status().runs, clock::monotonic_nanoseconds());
    let collected = frameless(Frameless::Collection, original);
    let wall_ns = (clock::monotonic_nanoseconds() - started) as u64;
    let this = Collections {
        runs: status().runs.wrapping_sub(runs_before).into(),
        wall_ns,
        collected: collected as u64,
    };
    if this.runs > 0 {
        TOTALS.with(|totals| totals.update(|sum| sum.plus(this)));
    }
    collected
}

impl Php<'_> {
    /// Those that a profile saw since the last call.
    pub fn take_collections(self) -> Collections {
        TOTALS.with(Cell::take)
    }
}
