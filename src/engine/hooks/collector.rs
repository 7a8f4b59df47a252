//! Hears of each run of the garbage collector.

use std::{ffi::c_int, mem::MaybeUninit};

use super::{Hook, frameless};
use crate::engine::{Frameless, listener::notify, profiler, sys};

static COLLECT: Hook<sys::Callback> = Hook::new();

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
    let runs_before = status().runs;
    // A destructor may ask for a collection inside this one.
    let id = (&raw const runs_before).addr();
    // SAFETY: PHP has called us.
    unsafe { notify(|listener, request| listener.collection_starts(request, id)) };
    let collected = frameless(Frameless::Collection, original);
    let runs = status().runs.wrapping_sub(runs_before).into();
    // SAFETY: likewise.
    unsafe {
        notify(|listener, request| listener.collection_ends(request, id, runs, collected as u64))
    };
    collected
}
