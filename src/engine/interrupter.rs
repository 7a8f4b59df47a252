//! Raises the engine's interrupt: a flag that makes PHP call us at its next safe point.

use std::sync::atomic::{
    AtomicBool, AtomicU8, AtomicUsize,
    Ordering::{Relaxed, Release},
};

use super::{sys, thread::per_thread};

/// The address of our handler, which is set before any request.
pub(super) static OURS: AtomicUsize = AtomicUsize::new(0);

fn handler() -> &'static AtomicUsize {
    // SAFETY: it is one aligned word that lasts.
    unsafe { AtomicUsize::from_ptr((&raw mut sys::zend_interrupt_function).cast()) }
}

/// An extension that puts its handler before ours would act on our interrupts. Swoole does, and
/// `dl()` may load it at any time.
fn comes_first() -> bool {
    handler().load(Relaxed) == OURS.load(Relaxed)
}

/// # Safety
/// This is one of PHP's threads, and the flag is not used after that has ended.
unsafe fn flag() -> &'static AtomicBool {
    // SAFETY: PHP reads its one byte as volatile or atomic.
    unsafe { AtomicBool::from_ptr((&raw mut (*sys::eg()).vm_interrupt).cast()) }
}

/// On PHP's thread, once a fatal signal has been noted. Our handler then never returns, and so
/// neither JIT code nor a coroutine can suffer from the interrupt.
pub(super) fn raise_for_good() {
    handler().store(OURS.load(Relaxed), Relaxed);
    // SAFETY: the flag is used at once.
    unsafe { flag() }.store(true, Release);
}

per_thread! {
    /// How many of the coming interrupts may be the timer's.
    static RAISED: AtomicU8 = AtomicU8::new(0)
}

/// Lets another thread interrupt this one.
pub(super) struct Interrupter {
    flag: &'static AtomicBool,
    raised: &'static AtomicU8,
}

impl Interrupter {
    /// `None` where another extension would act on the interrupt.
    ///
    /// # Safety
    /// This is one of PHP's threads, and the result is not used after that has ended.
    pub(super) unsafe fn new() -> Option<Self> {
        // SAFETY: the caller's promise.
        comes_first()
            .then(|| unsafe { Self { flag: flag(), raised: &*RAISED.with(std::ptr::from_ref) } })
    }

    pub(super) fn raise(&self) {
        if comes_first() {
            // Two, since the handler of the tick before may be just about to take one.
            self.raised.store(2, Relaxed);
            self.flag.store(true, Release);
        }
    }
}

/// Whether the interrupt that is being handled may be an `Interrupter`'s.
pub(super) fn take_one() -> bool {
    RAISED
        .with(|raised| raised.fetch_update(Relaxed, Relaxed, |count| count.checked_sub(1)).is_ok())
}
