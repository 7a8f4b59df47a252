//! Starts and stops a profile: fills the thread's slot and sets the hooks, and undoes both.

use std::{
    io,
    time::{Duration, Instant},
};

use xhprof_profile::{Metrics, NodeId, Profile};

use super::{
    Callbacks, Chore, Php, Request, Sampler, Sampling, Stopwatch,
    hooks::{self, Needs},
    profiler::{Profiler, RUNNING, is_running, lanes, with_running},
    thread::Slot,
};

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
            Profiler::Timed(Stopwatch::start(metrics, self.fiber()), mode)
        } else {
            hooks::start::<lanes::Measured>(needs);
            Profiler::Measured(Stopwatch::start(metrics, self.fiber()), mode)
        };
        RUNNING.with(|slot| slot.fill(profiler));
    }

    /// Likewise.
    pub fn start_sampled(
        self,
        sampling: Sampling,
        mode: Box<dyn Callbacks<Sampler>>,
    ) -> io::Result<()> {
        if is_running() == Some(false) {
            let choice = hooks::choice();
            let sampler = Sampler::start(
                self,
                sampling,
                choice.interrupt_hazard.is_none(),
                choice.may_run_jit_code,
            )?;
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

    /// Gives the running profile a chore and the time until its first turn, or takes it away.
    pub fn set_chore(self, chore: Option<(Duration, Chore)>) {
        with_running(|profiler| match profiler {
            Profiler::Timed(stopwatch, _) | Profiler::Measured(stopwatch, _) => {
                stopwatch.chore = chore.map(|(pause, chore)| (Instant::now() + pause, chore))
            }
            Profiler::Sampled(sampler, _) => sampler.set_chore(chore),
        });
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

    /// Takes a probe's own work, in a [`WallClock`](super::WallClock)'s ticks, off the call that it describes.
    #[inline]
    pub fn leave_out(self, ticks: u64) {
        with_running(|profiler| {
            if let Profiler::Timed(stopwatch, _) | Profiler::Measured(stopwatch, _) = profiler {
                stopwatch.recorder.leave_out(ticks);
            }
        });
    }

    /// A number for the running call path. [`take_places`](Self::take_places) has its node.
    pub fn place(self) -> usize {
        let mut place = 0;
        with_running(|profiler| {
            place = match profiler {
                Profiler::Timed(stopwatch, mode) | Profiler::Measured(stopwatch, mode) => {
                    mode.place(stopwatch)
                }
                Profiler::Sampled(sampler, mode) => mode.place(sampler),
            }
        });
        place
    }

    /// Just before the profile stops.
    pub fn take_places(self) -> Vec<NodeId> {
        let mut places = Vec::new();
        with_running(|profiler| {
            places = match profiler {
                Profiler::Timed(stopwatch, _) | Profiler::Measured(stopwatch, _) => {
                    stopwatch.recorder.take_pinned()
                }
                Profiler::Sampled(sampler, _) => sampler.take_pinned(),
            }
        });
        places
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
    hooks::allocator::stop();
    hooks::stop();
}
