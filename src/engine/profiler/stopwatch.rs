//! The hierarchical mode's instrument: a recorder, and the readings that it is charged with.

use std::{cell::Cell, time::Instant};

use xhprof_profile::{Function, Metric, Metrics, Profile};
use xhprof_record::recorder::{Caps, Charge, FiberId, FrameId, MAX_KEPT_PATHS, Recorder, Spare};

use crate::engine::{
    Chore, Frame, Progress,
    frames::heap,
    os::clock::{self, WallClock},
};

// Not `per_thread`: it outlives requests, and must be freed when a thread of a ZTS server ends.
thread_local! { static SPARE: Cell<Option<Spare>> = const { Cell::new(None) } }

pub struct Stopwatch {
    pub recorder: Recorder,
    clock: WallClock,
    measures_memory: bool,
    waits: WaitMeter,
    pub(in crate::engine) chore: Option<(Instant, Chore)>,
}

impl Stopwatch {
    /// Whether such a profile reads nothing but the CPU's counter.
    pub(in crate::engine) fn only_times(metrics: Metrics) -> bool {
        clock::uses_counter() && !metrics.contains(Metric::Cpu) && !metrics.contains(Metric::Memory)
    }

    pub(in crate::engine) fn start(metrics: Metrics, fiber: FiberId) -> Self {
        let (clock, spare) = (WallClock::start(), SPARE.take().unwrap_or_default());
        let mut recorder =
            Recorder::new(metrics, Caps::default(), clock.ticks_per_microsecond(), spare);
        let waits = WaitMeter::start(metrics.contains(Metric::Cpu), &clock);
        recorder.start(clock.ticks(), heap::read(), fiber);
        let measures_memory = metrics.contains(Metric::Memory);
        Self { recorder, clock, measures_memory, waits, chore: None }
    }

    pub(in crate::engine) fn finish(mut self) -> Profile {
        self.charge();
        let (profile, spare) = self.recorder.finish(self.clock.scale());
        SPARE.set(Some(spare));
        profile
    }

    /// Keeps a saved profile's memory for the next. Fresh pages would cost more than filling them does.
    pub fn recycle(profile: Profile) {
        let spare = SPARE.take().map(|mut spare| {
            spare.nodes = Some(profile.nodes)
                .filter(|nodes| nodes.capacity() <= MAX_KEPT_PATHS)
                .unwrap_or_default();
            spare
        });
        SPARE.set(spare);
    }

    /// What PHP frees as it ends a request is none of the program's doing.
    pub(super) fn stop_measuring_memory(&mut self) {
        self.measures_memory = false;
    }

    /// Without `MEASURES`, only for a profile that [only times](Self::only_times).
    #[inline(always)]
    pub(super) fn try_begin<const MEASURES: bool>(&mut self, frame: Frame<'_>) -> bool {
        let now = || if MEASURES { self.clock.ticks() } else { clock::counter() };
        let charge = frame.key().and_then(|key| self.recorder.try_enter(key, frame.site(), now));
        self.complete::<MEASURES>(charge)
    }

    #[inline(always)]
    pub(super) fn try_end<const MEASURES: bool>(&mut self, frame: FrameId) -> bool {
        let now = || if MEASURES { self.clock.ticks() } else { clock::counter() };
        let charge = self.recorder.try_leave(frame, now);
        self.complete::<MEASURES>(charge)
    }

    /// Gives what has passed since the last event to the call that is running.
    #[inline(always)]
    pub fn charge(&mut self) {
        let charge = self.recorder.charge_time(self.clock.ticks());
        self.complete::<true>(Some(charge));
    }

    /// Adds memory and waiting to a charge of time, and says whether there was one.
    #[inline(always)]
    fn complete<const MEASURES: bool>(&mut self, charge: Option<Charge>) -> bool {
        let Some(charge @ Charge { node, ticks, .. }) = charge else { return false };
        if MEASURES && self.measures_memory {
            self.recorder.charge_memory(node, heap::read());
        }
        if MEASURES && ticks > self.waits.longest_without_asking {
            self.recorder.charge_wait(node, self.waits.ask(&self.clock, charge));
        }
        true
    }

    /// After a call's end: now and then it reads the memory for the timeline, and does the chore.
    #[inline]
    pub fn look_around(&mut self) {
        if self.recorder.follow_memory(|| heap::read().used)
            && let Some((_, mut chore)) = self.chore.take_if(|(due, _)| Instant::now() >= *due)
        {
            let pause = chore(self);
            self.chore = Some((Instant::now() + pause, chore));
            self.skip_time();
        }
    }

    #[inline]
    pub fn fold_if_full(&mut self) {
        if self.recorder.is_full() {
            self.recorder.fold(self.clock.scale().nanoseconds_per_tick);
            self.skip_time();
        }
    }

    /// What has passed since the last charge was the profiler's own work.
    #[inline]
    pub fn skip_time(&mut self) {
        self.recorder.skip_time(self.clock.ticks());
    }
}

impl Progress for Stopwatch {
    fn snapshot(&mut self, _: Option<&Function>) -> Option<Profile> {
        None
    }

    fn cut(&mut self, _: Option<&Function>) -> Profile {
        self.recorder.cut(self.clock.scale())
    }
}

/// The CPU clock is a system call, which costs as much as dozens of profiled calls. But an
/// interval of a few microseconds cannot hide a wait, so only a longer one has to ask.
struct WaitMeter {
    longest_without_asking: u64,
    /// Wall time less CPU time when it last asked.
    off_cpu: i64,
}

impl WaitMeter {
    fn start(measures_cpu: bool, clock: &WallClock) -> Self {
        let mut meter = Self { longest_without_asking: u64::MAX, off_cpu: 0 };
        if measures_cpu {
            meter.longest_without_asking = 6 * clock.ticks_per_microsecond();
            let cpu = clock::thread_cpu_nanoseconds();
            meter.off_cpu = clock::monotonic_nanoseconds() - cpu;
        }
        meter
    }

    /// The nanoseconds spent off the CPU during the time that was just charged.
    #[cold]
    fn ask(&mut self, clock: &WallClock, charge: Charge) -> i64 {
        let cpu = clock::thread_cpu_nanoseconds();
        let (ticks, now, nanoseconds_per_tick) = clock.rough_reading();
        let nanoseconds = |ticks: u64| (ticks as i64 as f64 * nanoseconds_per_tick).max(0.0) as i64;
        let unexplained = now - cpu - self.off_cpu;
        // The bound matters after a fork, when the child's CPU clock starts again from zero.
        let waited = unexplained.min(nanoseconds(charge.ticks)).max(0);
        // Asking is a likely moment to be preempted, and that wait belongs to the next charge.
        let waited_since =
            (unexplained - waited).min(nanoseconds(ticks.wrapping_sub(charge.until))).max(0);
        self.off_cpu = now - cpu - waited_since;
        waited
    }
}
