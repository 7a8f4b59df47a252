//! The engine's interrupt: a flag that makes PHP call us at its next safe point.

use std::{
    cell::Cell,
    sync::atomic::{
        AtomicBool, AtomicU8, AtomicUsize,
        Ordering::{Relaxed, Release},
    },
};

use super::{Hook, Watch, choice};
use crate::engine::{dying, profiler::tell, sys, thread::per_thread};

static INTERRUPT: Hook<sys::ExecuteEx> = Hook::new();

/// # Safety
/// No other thread runs PHP code. JIT builds the pointer into its code, and so sees it only if it
/// has not started.
pub(super) unsafe fn install() {
    // SAFETY: the caller's promise.
    unsafe { INTERRUPT.install(&raw mut sys::zend_interrupt_function, interrupt) };
}

/// # Safety
/// The module is stopping.
pub(super) unsafe fn stop_module() {
    // SAFETY: the caller's promise.
    unsafe { INTERRUPT.restore() };
}

fn handler() -> &'static AtomicUsize {
    // SAFETY: it is one aligned word that lasts.
    unsafe { AtomicUsize::from_ptr((&raw mut sys::zend_interrupt_function).cast()) }
}

/// An extension that puts its handler before ours would act on our interrupts. Swoole does, and
/// `dl()` may load it at any time.
fn comes_first() -> bool {
    handler().load(Relaxed) == interrupt as *const () as usize
}

/// # Safety
/// This is one of PHP's threads, and the flag is not used after that has ended.
unsafe fn flag() -> &'static AtomicBool {
    // SAFETY: PHP reads its one byte as volatile or atomic.
    unsafe { AtomicBool::from_ptr((&raw mut (*sys::eg()).vm_interrupt).cast()) }
}

/// On PHP's thread, once a fatal signal has been noted. Our handler then never returns, and so
/// neither JIT code nor a coroutine can suffer from the interrupt.
pub(in crate::engine) fn raise_for_good() {
    handler().store(interrupt as *const () as usize, Relaxed);
    // SAFETY: the flag is used at once.
    unsafe { flag() }.store(true, Release);
}

unsafe extern "C" fn interrupt(frame: *mut sys::zend_execute_data) {
    tell!(interrupt());
    dying::save_and_die_if_noted();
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
    flag: &'static AtomicBool,
    raised: &'static AtomicU8,
}

impl Interrupter {
    /// `None` where an interrupt could harm the program.
    ///
    /// # Safety
    /// This is one of PHP's threads, and the result is not used after that has ended.
    pub(in crate::engine) unsafe fn new() -> Option<Self> {
        let is_safe = choice().interrupt_hazard.is_none() && comes_first();
        // SAFETY: the caller's promise.
        is_safe.then(|| unsafe { Self { flag: flag(), raised: &*RAISED.with(std::ptr::from_ref) } })
    }

    pub(in crate::engine) fn raise(&self) {
        if comes_first() {
            // Two, since the handler of the tick before may be just about to take one.
            self.raised.store(2, Relaxed);
            self.flag.store(true, Release);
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

pub(super) const WATCHES: [Watch; 2] = [
    Watch::after("pcntl_signal", |_, call, _| {
        // The other actions are the numbers SIG_DFL and SIG_IGN.
        let has_handler = call.integer_arguments().nth(1).is_none();
        PCNTL.with(|pcntl| {
            pcntl.update(|known| Pcntl { has_handler: known.has_handler || has_handler, ..known })
        });
    }),
    Watch::after("pcntl_async_signals", |_, call, _| {
        if let Some(is_async) = call.first_argument_as_bool() {
            PCNTL.with(|pcntl| pcntl.update(|known| Pcntl { is_async, ..known }));
        }
    }),
];
