//! The slot that holds this thread's running profile.

mod callbacks;
pub(super) mod lanes;
mod stopwatch;

pub use callbacks::Callbacks;
pub use stopwatch::Stopwatch;

use super::{
    Sampler,
    thread::{Slot, per_thread},
};

/// One variant per lane, so that a lane knows its own by one comparison.
#[repr(u8)]
pub(super) enum Profiler {
    /// Hierarchical, and reading nothing but the CPU's counter.
    Timed(Stopwatch, Box<dyn Callbacks<Stopwatch>>),
    /// Any other hierarchical profile.
    Measured(Stopwatch, Box<dyn Callbacks<Stopwatch>>),
    Sampled(Sampler, Box<dyn Callbacks<Sampler>>),
}

per_thread! { pub(super) static RUNNING: Slot<Profiler> = Slot::empty() }

/// Calls a method of the running mode, if there is one.
macro_rules! tell {
    ($event:ident($($argument:expr),*)) => {{
        use $crate::engine::profiler::{Profiler, with_running};
        with_running(|profiler| match profiler {
            Profiler::Timed(stopwatch, mode) | Profiler::Measured(stopwatch, mode) => {
                mode.$event(stopwatch, $($argument),*)
            }
            Profiler::Sampled(sampler, mode) => mode.$event(sampler, $($argument),*),
        })
    }};
}
pub(super) use tell;

#[inline(always)]
pub(super) fn with_running(event: impl FnOnce(&mut Profiler)) {
    super::entry::contain(|| RUNNING.with(|slot| slot.with(event)));
}

/// `None` in the middle of an event.
pub(super) fn is_running() -> Option<bool> {
    RUNNING.with(|slot| (!slot.is_borrowed()).then(|| slot.is_filled()))
}

fn with_stopwatch(use_it: fn(&mut Stopwatch)) {
    with_running(|profiler| match profiler {
        Profiler::Timed(stopwatch, _) | Profiler::Measured(stopwatch, _) => use_it(stopwatch),
        Profiler::Sampled(..) => {}
    });
}

/// While the program's memory is still there.
pub(super) fn end_request() {
    with_stopwatch(Stopwatch::charge);
}

pub(super) fn after_request() {
    with_stopwatch(Stopwatch::stop_measuring_memory);
}

pub(super) fn resume_in_child() {
    with_running(|profiler| {
        if let Profiler::Sampled(sampler, _) = profiler {
            sampler.resume_in_child();
        }
    });
}
