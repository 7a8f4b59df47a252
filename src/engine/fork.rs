//! What a fork does, whichever extension makes it.

use std::sync::Once;

use super::{
    Extension, Frame, Request, Watch, dying,
    entry::{IS_SERVING, in_request},
    profiler,
    sampler::timer,
};

pub(super) fn start_module<E: Extension>() {
    static HANDLERS: Once = Once::new();
    // SAFETY: a C library that can unload us forgets our handlers then.
    HANDLERS.call_once(|| unsafe {
        libc::pthread_atfork(Some(before::<E>), Some(in_parent), Some(in_child::<E>));
    });
}

extern "C" fn before<E: Extension>() {
    if_php_forks(E::forking);
    timer::pause();
}

extern "C" fn in_parent() {
    // SAFETY: `before` has paused it.
    unsafe { timer::resume() };
}

extern "C" fn in_child<E: Extension>() {
    // SAFETY: `before` has paused it.
    unsafe { timer::start_afresh() };
    if_php_forks(|request| {
        dying::resume_in_child();
        profiler::resume_in_child();
        E::forked(request);
    });
}

/// Only for the handlers of a fork.
fn if_php_forks(tell: impl FnOnce(Request<'_>)) {
    if !IS_SERVING.get() {
        return;
    }
    // SAFETY: a builtin is forking on PHP's thread, so PHP stands as it does for any callback.
    unsafe {
        // That child only sets up its descriptors and becomes another program.
        if Frame::running().next().and_then(Frame::builtin_name) != Some(b"proc_open") {
            in_request(tell);
        }
    }
}

/// The kernel gives a new user namespace only to a process of one thread.
pub(super) const WATCHES: [Watch; 2] = [
    Watch::before("pcntl_unshare", |_, _| timer::stay_away(true)),
    Watch::after("pcntl_unshare", |_, _, _| timer::stay_away(false)),
];
