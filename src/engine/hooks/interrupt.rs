//! Handles the engine's interrupt.

use std::{cell::Cell, sync::atomic::Ordering::Relaxed};

use super::{Hook, Watch};
use crate::engine::{dying, interrupter, profiler::tell, sys, thread::per_thread};

static INTERRUPT: Hook<sys::ExecuteEx> = Hook::new();

/// # Safety
/// No other thread runs PHP code. JIT builds the pointer into its code, and so sees it only if it
/// has not started.
pub(super) unsafe fn install() {
    interrupter::OURS.store(interrupt as *const () as usize, Relaxed);
    // SAFETY: the caller's promise.
    unsafe { INTERRUPT.install(&raw mut sys::zend_interrupt_function, interrupt) };
}

/// # Safety
/// The module is stopping.
pub(super) unsafe fn stop_module() {
    // SAFETY: the caller's promise.
    unsafe { INTERRUPT.restore() };
}

unsafe extern "C" fn interrupt(frame: *mut sys::zend_execute_data) {
    tell!(interrupt());
    dying::save_and_die_if_noted();
    let is_ours = interrupter::take_one();
    // pcntl runs waiting handlers at any interrupt, even where the program wants to choose when.
    let would_surprise =
        is_ours && PCNTL.with(Cell::get) == Pcntl { has_handler: true, is_async: false };
    if let Some(next) = INTERRUPT.original_if_any().filter(|_| !would_surprise) {
        // SAFETY: the engine would have called it with this.
        unsafe { next(frame) };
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
        dying::after_pcntl_signal(call);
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
