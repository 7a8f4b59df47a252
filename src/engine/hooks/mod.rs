//! Connects the engine to the running profile.
//!
//! | | Swapped for each profile | Set once and gated by the thread's slot |
//! |---|---|---|
//! | Proxy | calls, compiles | |
//! | Observer | compiles | calls |
//! | Either, under ZTS | | calls, compiles |

pub(super) mod allocator;
#[cfg(not(observes_builtins))]
mod builtin_handlers;
mod choice;
mod collector;
#[cfg(not(observes_fibers))]
mod fiber_safety;
mod fibers;
mod generators;
mod hook;
mod hookable;
mod http_streams;
mod interrupt;
mod iterators;
mod jit;
mod observer;
#[cfg(property_hooks)]
mod property_hooks;
mod proxy;
mod stack;
mod swoole;
pub(super) mod watch;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub use choice::{Choice, Preference};
pub(super) use generators::release_adopted;
pub(super) use hook::Hook;
use parking_lot::RwLock;
pub use watch::Watch;

use xhprof_profile::Hooks;
use xhprof_record::recorder::{CallSite, FrameId};

use super::{
    Frame, Frameless, Request,
    frames::{self, id_of},
    profiler::{
        Profiler,
        lanes::{self, Lane},
        tell, with_running,
    },
    sys,
};

/// Threads share the engine's pointers, and nothing orders one's swap with another's call.
const MAY_SWAP: bool = !cfg!(php_zts);

static CHOICE: RwLock<Choice> = RwLock::new(Choice::NONE);
static COMPILES_ARE_HOOKED: AtomicBool = AtomicBool::new(false);

/// The calls that a profile must be told about. It is always told about compiles.
#[derive(Clone, Copy, Default)]
pub(super) struct Needs {
    pub user_functions: bool,
    pub builtins: bool,
}

pub fn choice() -> Choice {
    *CHOICE.read()
}

/// Starts telling this thread's slot about calls.
pub(super) fn start<L: Lane>(mut needs: Needs) {
    let source = choice().source;
    // Such a switch shows first when the builtin that made it returns.
    needs.builtins |= needs.user_functions && swoole::switches_silently();
    match source {
        Hooks::None => return,
        Hooks::Observer => observer::attach(needs),
        Hooks::Proxy if needs.user_functions => {
            stack::learn_thread_stack();
            // To catch up with those that were made while no profile ran.
            fibers::notice_silent_switch();
        }
        Hooks::Proxy => {}
    }
    #[cfg(property_hooks)]
    if needs.user_functions {
        property_hooks::clear_all_marks();
    }
    // SAFETY: without ZTS there is no other thread.
    unsafe {
        if MAY_SWAP {
            proxy::swap_compiles();
        }
        if MAY_SWAP && source == Hooks::Proxy && needs.user_functions {
            generators::adopt_before_install();
            proxy::swap_user_calls::<L>();
        }
        if MAY_SWAP && source == Hooks::Proxy && needs.builtins {
            proxy::swap_builtin_calls::<L>();
        }
    }
}

/// Restores what `start` swapped. It runs no PHP code.
pub(super) fn stop() {
    let source = choice().source;
    observer::rest();
    // SAFETY: without ZTS there is no other thread.
    unsafe {
        if MAY_SWAP {
            proxy::restore_compiles();
        }
        if MAY_SWAP && source == Hooks::Proxy {
            proxy::restore_calls();
        }
    }
}

/// Like [`Lane::try_begin`], but a call that is new at its place in the tree is shown the way.
///
/// # Safety
/// PHP has called us.
#[inline(always)]
unsafe fn begin_in_lane<L: Lane>(frame: Frame<'_>) -> Option<bool> {
    loop {
        // SAFETY: the caller's promise.
        match unsafe { L::try_begin(frame) } {
            Some(false) if pave(frame) => {}
            outcome => return outcome,
        }
    }
}

// These are `extern "C"` so that their callers need no landing pad, and can jump to them.
#[cold]
#[inline(never)]
extern "C" fn pave(frame: Frame<'_>) -> bool {
    let mut is_paved = false;
    with_running(|profiler| {
        if let Profiler::Timed(stopwatch, mode) | Profiler::Measured(stopwatch, mode) = profiler {
            is_paved = mode.pave(stopwatch, frame);
        }
    });
    is_paved
}

#[cold]
#[inline(never)]
extern "C" fn begin_slowly(frame: Frame<'_>) {
    fibers::notice_silent_switch();
    tell!(begin(frame));
}

#[cold]
#[inline(never)]
extern "C" fn end_slowly(frame: *mut sys::zend_execute_data) {
    fibers::notice_silent_switch();
    tell!(end(id_of(frame)));
}

/// # Safety
/// PHP has called us.
#[inline(always)]
unsafe fn end_call<L: Lane>(frame: *mut sys::zend_execute_data) {
    // SAFETY: the caller's promise.
    if unsafe { L::try_end(id_of(frame)) } == Some(false) {
        end_slowly(frame);
    }
}

/// It borrows the frame that is running, which is the caller that an autoloader, an error handler or a
/// destructor inside it will have.
fn frameless<R>(work: Frameless<'_>, original: impl FnOnce() -> R) -> R {
    /// The main script has no includer, and null would match the caller of a shutdown function.
    const NO_FRAME: CallSite = CallSite { frame: FrameId(1), caller: FrameId(1) };
    // SAFETY: the current frame is null or live.
    let site = unsafe { (*sys::eg()).current_execute_data.as_ref() }.map_or(NO_FRAME, |running| {
        CallSite { frame: id_of(running), caller: id_of(running.prev_execute_data) }
    });
    tell!(begin_frameless(work, site));
    let result = original();
    tell!(end_frameless(site.frame));
    result
}

/// # Safety
/// The module is starting.
pub(super) unsafe fn start_module(preference: Preference, is_late: bool) {
    let choice = choice::choose(preference, is_late);
    *CHOICE.write() = choice;
    COMPILES_ARE_HOOKED.store(false, Relaxed);
    // SAFETY: the caller's promise. Observers can be registered only now.
    unsafe {
        match choice.source {
            Hooks::None if is_late => return interrupt::install(),
            Hooks::None => {}
            Hooks::Proxy => hookable::start_module(),
            Hooks::Observer => {
                observer::register();
                #[cfg(not(observes_fibers))]
                fiber_safety::start_module();
            }
        }
        fibers::register();
    }
}

/// # Safety
/// Every module has started, and no request has.
pub(super) unsafe fn after_startup(watches: impl Iterator<Item = Watch>) {
    let Choice { source, pins_jit_off, .. } = choice();
    // SAFETY: the caller's promise.
    unsafe {
        watch::install(interrupt::WATCHES.into_iter().chain(allocator::WATCHES).chain(watches));
        collector::install();
        iterators::install();
        http_streams::install();
        // Only now, so that it comes before those of all other extensions.
        interrupt::install();
        if source != Hooks::None {
            swoole::have_switches_told();
        }
        if pins_jit_off {
            jit::pin_off();
        }
        #[cfg(not(observes_builtins))]
        if source == Hooks::Observer {
            builtin_handlers::wrap_all();
        }
        if source == Hooks::Proxy && !MAY_SWAP {
            proxy::swap_user_calls::<lanes::Any>();
            proxy::swap_builtin_calls::<lanes::Any>();
        }
    }
}

/// # Safety
/// The module is stopping.
pub(super) unsafe fn stop_module() {
    // SAFETY: the caller's promise.
    unsafe {
        proxy::restore_calls();
        proxy::restore_compiles();
        hookable::stop_module();
        collector::restore();
        http_streams::restore();
        #[cfg(not(observes_fibers))]
        fiber_safety::stop_module();
        interrupt::stop_module();
    }
}

pub(super) fn start_request(request: Request<'_>) {
    let source = choice().source;
    if source == Hooks::Proxy {
        hookable::keep_user_calls_general();
        jit::log_ignored_setting(request);
    }
    // Not sooner: opcache sets its hook after start-up, and calls ours only for uncached files.
    if !MAY_SWAP && source != Hooks::None && !COMPILES_ARE_HOOKED.load(Relaxed) {
        let _others_wait = CHOICE.write();
        if !COMPILES_ARE_HOOKED.load(Relaxed) {
            // SAFETY: no thread gets past the start of its first request before this is done.
            unsafe { proxy::swap_compiles() };
            COMPILES_ARE_HOOKED.store(true, Relaxed);
        }
    }
}

/// Once no PHP code can run, and its functions and objects are gone.
pub(super) fn forget_request() {
    frames::stack::end_request();
    generators::end_request();
    observer::end_request();
    interrupt::end_request();
    fibers::end_request();
    stack::end_request();
    #[cfg(property_hooks)]
    property_hooks::end_request();
}
