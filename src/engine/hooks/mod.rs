//! Connects the engine to the running mode.
//!
//! | | Swapped for each profile | Set once and gated by the thread's slot |
//! |---|---|---|
//! | Proxy | calls, compiles | |
//! | Observer | compiles | calls |
//! | Either, under ZTS | | calls, compiles |

#[cfg(not(observes_builtins))]
mod builtin_handlers;
mod choice;
#[cfg(not(fiber_cleanup))]
mod fiber_safety;
mod generators;
mod hook;
mod hookable;
pub(super) mod interrupt;
mod jit;
mod observer;
#[cfg(property_hooks)]
mod property_hooks;
mod proxy;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub use choice::{Choice, Preference, Source};
pub(super) use hook::Hook;
use parking_lot::RwLock;
use xhprof_profile::recorder::FiberSwitch;

use super::{Extension, Frame, Lane, Mode, contain, frame::id_of, stack, sys};

/// Threads share the engine's pointers, and nothing orders one's swap with another's call.
const MAY_SWAP: bool = !cfg!(php_zts);

static CHOICE: RwLock<Choice> = RwLock::new(Choice { source: Source::None, reason: "" });
static COMPILES_ARE_HOOKED: AtomicBool = AtomicBool::new(false);

/// The calls that a profile must be told about. It is always told about compiles.
#[derive(Clone, Copy, Default)]
pub struct Needs {
    pub user_functions: bool,
    pub builtins: bool,
}

pub fn choice() -> Choice {
    *CHOICE.read()
}

/// Whether the sampler's timer may interrupt PHP code. If not, it needs to be told about all calls.
pub fn may_interrupt() -> bool {
    interrupt::check_jit();
    interrupt::is_safe()
}

/// Starts telling this thread's slot about calls.
pub fn start<E: Extension, L: Lane<E::Mode>>(needs: Needs) {
    let source = choice().source;
    match source {
        Source::None => return,
        Source::Observer => observer::attach::<E>(needs),
        Source::Proxy if needs.user_functions => stack::learn_thread_stack(),
        Source::Proxy => {}
    }
    #[cfg(property_hooks)]
    if needs.user_functions {
        property_hooks::close_shortcuts();
    }
    // SAFETY: without ZTS there is no other thread.
    unsafe {
        if MAY_SWAP {
            proxy::swap_compiles::<E>();
        }
        if MAY_SWAP && source == Source::Proxy && needs.user_functions {
            generators::adopt_before_install();
            proxy::swap_user_calls::<E, L>();
        }
        if MAY_SWAP && source == Source::Proxy && needs.builtins {
            proxy::swap_builtin_calls::<E, L>();
        }
    }
}

/// Restores what `start` swapped.
pub fn stop() {
    let source = choice().source;
    observer::rest();
    // SAFETY: without ZTS there is no other thread.
    unsafe {
        if MAY_SWAP {
            proxy::restore_compiles();
        }
        if MAY_SWAP && source == Source::Proxy {
            proxy::restore_calls();
        }
    }
}

/// Gives the running mode, if there is one, to `event`.
#[inline(always)]
fn tell<E: Extension>(event: impl FnOnce(&mut E::Mode)) {
    contain::<E, _>(|| E::with_slot(|slot| slot.with(event)));
}

/// Like [`tell`], for a lane. `None` where no profile runs.
#[inline(always)]
fn tell_quickly<E: Extension>(event: impl FnOnce(&mut E::Mode) -> bool) -> Option<bool> {
    // SAFETY: PHP is calling us, which it never does during a borrow, and a lane runs no PHP code.
    E::with_slot(
        #[inline(always)]
        |slot| unsafe { slot.with_unchecked(event) },
    )
}

#[inline(always)]
fn try_begin<E: Extension, L: Lane<E::Mode>>(frame: Frame<'_>) -> Option<bool> {
    tell_quickly::<E>(
        #[inline(always)]
        |mode| L::try_begin(mode, frame),
    )
}

// These are `extern "C"` so that their callers need no landing pad, and can jump to them.
#[cold]
#[inline(never)]
extern "C" fn begin_slowly<E: Extension>(frame: Frame<'_>) {
    tell::<E>(|mode| mode.begin(frame));
}

#[cold]
#[inline(never)]
extern "C" fn end_slowly<E: Extension>(frame: *mut sys::zend_execute_data) {
    tell::<E>(|mode| mode.end(id_of(frame)));
}

#[inline(always)]
fn end_call<E: Extension, L: Lane<E::Mode>>(frame: *mut sys::zend_execute_data) {
    if tell_quickly::<E>(
        #[inline(always)]
        |mode| L::try_end(mode, id_of(frame)),
    ) == Some(false)
    {
        end_slowly::<E>(frame);
    }
}

/// # Safety
/// The module is starting.
pub(super) unsafe fn start_module<E: Extension>(is_late: bool) {
    let choice = choice::choose(E::hook_preference(), is_late);
    *CHOICE.write() = choice;
    COMPILES_ARE_HOOKED.store(false, Relaxed);
    // SAFETY: the caller's promise. Observers can be registered only now.
    unsafe {
        match choice.source {
            Source::None => return,
            Source::Proxy => hookable::start_module(),
            Source::Observer => {
                observer::register::<E>();
                #[cfg(not(fiber_cleanup))]
                fiber_safety::start_module();
            }
        }
        sys::zend_observer_fiber_switch_register(switch_fiber::<E>);
        sys::zend_observer_fiber_destroy_register(destroy_fiber::<E>);
    }
}

/// # Safety
/// Every module has started, and no request has.
pub(super) unsafe fn after_startup<E: Extension>() {
    #[cfg(not(observes_builtins))]
    if choice().source == Source::Observer {
        // SAFETY: the caller's promise.
        unsafe { builtin_handlers::wrap_all::<E>() };
    }
    if choice().source == Source::None {
        // SAFETY: the caller's promise.
        unsafe { jit::keep_registers_local() };
    }
    if choice().source == Source::Proxy {
        // SAFETY: the caller's promise.
        unsafe {
            jit::pin_off();
            if !MAY_SWAP {
                proxy::swap_user_calls::<E, E::AnyLane>();
                proxy::swap_builtin_calls::<E, E::AnyLane>();
            }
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
        #[cfg(not(fiber_cleanup))]
        fiber_safety::stop_module();
        interrupt::stop_module();
    }
}

pub(super) fn start_request<E: Extension>() {
    let source = choice().source;
    if source == Source::Proxy {
        hookable::keep_user_calls_general();
    }
    // Not sooner: opcache sets its hook after start-up, and calls ours only for uncached files.
    if !MAY_SWAP && source != Source::None && !COMPILES_ARE_HOOKED.load(Relaxed) {
        let _others_wait = CHOICE.write();
        if !COMPILES_ARE_HOOKED.load(Relaxed) {
            // SAFETY: no thread gets past the start of its first request before this is done.
            unsafe { proxy::swap_compiles::<E>() };
            COMPILES_ARE_HOOKED.store(true, Relaxed);
        }
    }
}

/// Once no PHP code can run.
pub(super) fn end_request() {
    generators::end_request();
    observer::end_request();
    interrupt::end_request();
    #[cfg(property_hooks)]
    property_hooks::end_request();
    stop();
}

unsafe extern "C" fn switch_fiber<E: Extension>(
    from: *mut sys::FiberContext,
    to: *mut sys::FiberContext,
) {
    stack::note_switch();
    // SAFETY: a plain read. PHP makes a fiber the active one just before it starts or resumes it.
    let active = unsafe { (*sys::eg()).active_fiber }.addr();
    let is_return = to.addr() != active + std::mem::offset_of!(sys::Fiber, context);
    tell::<E>(|mode| {
        mode.switch_fiber(FiberSwitch { from: from.addr(), to: to.addr(), is_return })
    });
}

unsafe extern "C" fn destroy_fiber<E: Extension>(fiber: *mut sys::FiberContext) {
    tell::<E>(|mode| mode.forget_fiber(fiber.addr()));
}
