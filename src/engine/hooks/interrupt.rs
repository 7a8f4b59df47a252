//! The engine's interrupt, which the sampler's timer raises, and its two hazards.

use std::{
    cell::Cell,
    sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed},
};

use super::{Hook, Source, choice, jit, tell};
use crate::engine::{Extension, Mode, Watcher, per_thread, sys};

static INTERRUPT: Hook<sys::ExecuteEx> = Hook::new();

/// # Safety
/// JIT has not started, since it builds the pointer into its code, and no request has.
pub(in crate::engine) unsafe fn install<E: Extension>() {
    // SAFETY: the caller's promise.
    unsafe { INTERRUPT.install(&raw mut sys::zend_interrupt_function, interrupt::<E>) };
}

/// # Safety
/// The module is stopping.
pub(super) unsafe fn stop_module() {
    // SAFETY: the caller's promise.
    unsafe { INTERRUPT.restore() };
}

unsafe extern "C" fn interrupt<E: Extension>(frame: *mut sys::zend_execute_data) {
    tell::<E>(Mode::interrupt);
    let is_ours = RAISED
        .with(|raised| raised.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_ok());
    // pcntl runs waiting handlers at any interrupt, even where the program wants to choose when.
    let would_surprise =
        is_ours && PCNTL.with(Cell::get) == Pcntl { has_handler: true, is_async: false };
    if let Some(next) = INTERRUPT.original_if_any().filter(|_| !would_surprise) {
        // SAFETY: the engine would have called it with this.
        unsafe { next(frame) };
    }
}

per_thread! {
    /// How many of the coming interrupts may be the timer's.
    static RAISED: AtomicU8 = AtomicU8::new(0)
}

/// Lets another thread interrupt this one.
pub(in crate::engine) struct Interrupter {
    vm_interrupt: &'static AtomicBool,
    raised: &'static AtomicU8,
}

impl Interrupter {
    /// # Safety
    /// It is dropped before this request ends.
    pub(in crate::engine) unsafe fn new() -> Self {
        // SAFETY: both outlive the request. PHP reads its one byte as volatile or atomic.
        unsafe {
            Self {
                vm_interrupt: AtomicBool::from_ptr((&raw mut (*sys::eg()).vm_interrupt).cast()),
                raised: &*RAISED.with(std::ptr::from_ref),
            }
        }
    }

    pub(in crate::engine) fn raise(&self) {
        if is_safe() {
            // Two, since the handler of the tick before may be just about to take one.
            self.raised.store(2, Relaxed);
            self.vm_interrupt.store(true, std::sync::atomic::Ordering::Release);
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Pcntl {
    has_handler: bool,
    is_async: bool,
}

per_thread! { static PCNTL: Cell<Pcntl> = Cell::new(Pcntl { has_handler: false, is_async: false }) }

pub(super) fn end_request() {
    PCNTL.with(Cell::take);
}

/// Once set it stays: the code is in opcache's memory.
static HAS_FRAGILE_CODE: AtomicBool = AtomicBool::new(false);

/// False where JIT would miscompute. The sampler then takes its ticks at calls and returns.
pub fn is_safe() -> bool {
    !HAS_FRAGILE_CODE.load(Relaxed)
}

pub(super) fn check_jit() {
    // With the proxies JIT is pinned off.
    if choice().source != Source::Proxy && jit::miscomputes_if_interrupted() {
        HAS_FRAGILE_CODE.store(true, Relaxed);
    }
}

pub(in crate::engine) const WATCHED: &[(&str, Watcher)] = &[
    ("pcntl_signal", |call, _| {
        // The other actions are the numbers SIG_DFL and SIG_IGN.
        let has_handler = call.integer_arguments().nth(1).is_none();
        PCNTL.with(|pcntl| {
            pcntl.update(|known| Pcntl { has_handler: known.has_handler || has_handler, ..known })
        });
    }),
    ("pcntl_async_signals", |call, _| {
        if let Some(is_async) = call.first_argument_as_bool() {
            PCNTL.with(|pcntl| pcntl.update(|known| Pcntl { is_async, ..known }));
        }
    }),
    ("ini_set", |call, _| {
        if call.string_arguments().next() == Some(b"opcache.jit") {
            check_jit();
        }
    }),
];
