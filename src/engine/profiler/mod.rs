//! The slot that holds this thread's running profile.

mod callbacks;
pub(super) mod lanes;
mod stopwatch;

use std::io;

pub use callbacks::Callbacks;
pub use stopwatch::Stopwatch;
use xhprof_profile::{Metrics, Profile};

use super::{
    Php, Request, Sampler,
    hooks::{self, Needs},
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

per_thread! { static RUNNING: Slot<Profiler> = Slot::empty() }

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

impl Request<'_> {
    /// Does nothing while a profile runs.
    pub fn start_hierarchical(
        self,
        metrics: Metrics,
        builtins: bool,
        mode: Box<dyn Callbacks<Stopwatch>>,
    ) {
        if is_running() != Some(false) {
            return;
        }
        let needs = Needs { user_functions: true, builtins };
        let profiler = if Stopwatch::only_times(metrics) {
            hooks::start::<lanes::Timed>(needs);
            Profiler::Timed(Stopwatch::start(metrics), mode)
        } else {
            hooks::start::<lanes::Measured>(needs);
            Profiler::Measured(Stopwatch::start(metrics), mode)
        };
        RUNNING.with(|slot| slot.fill(profiler));
    }

    /// Likewise.
    pub fn start_sampled(
        self,
        interval_us: u64,
        depth: u32,
        mode: Box<dyn Callbacks<Sampler>>,
    ) -> io::Result<()> {
        if is_running() == Some(false) {
            let sampler = Sampler::start(self, interval_us, depth)?;
            let needs = Needs { user_functions: false, builtins: sampler.interrupts() };
            hooks::start::<lanes::Sampled>(needs);
            RUNNING.with(|slot| slot.fill(Profiler::Sampled(sampler, mode)));
        }
        Ok(())
    }
}

impl Php<'_> {
    pub fn is_profiling(self) -> bool {
        is_running() != Some(false)
    }

    /// At any call's start or end. Zero unless the running profile measures memory.
    pub fn highest_memory_seen(self) -> i64 {
        let highest = |profiler: &mut Profiler| match profiler {
            Profiler::Measured(stopwatch, _) => stopwatch.recorder.highest_used(),
            Profiler::Timed(..) | Profiler::Sampled(..) => 0,
        };
        let mut bytes = 0;
        with_running(|profiler| bytes = highest(profiler));
        bytes
    }

    pub fn stop_profiling(self) -> Option<Profile> {
        let profile = match RUNNING.with(Slot::take)? {
            Profiler::Timed(mut stopwatch, mut mode)
            | Profiler::Measured(mut stopwatch, mut mode) => {
                mode.finish(&mut stopwatch);
                stopwatch.finish()
            }
            Profiler::Sampled(mut sampler, mut mode) => {
                mode.finish(&mut sampler);
                sampler.finish()
            }
        };
        hooks::stop();
        Some(profile)
    }

    /// Stops without making a profile.
    pub fn abandon_profile(self) {
        discard();
    }
}

pub(super) fn discard() {
    drop(RUNNING.with(Slot::take));
    hooks::stop();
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
