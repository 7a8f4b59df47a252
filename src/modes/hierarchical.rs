//! Counts and times every call.

use std::cell::Cell;

use hashbrown::HashSet;
use xhprof_profile::{
    Metric, Metrics, Profile, Text,
    recorder::{CallSite, Charge, FiberId, FiberSwitch, FrameId, MAX_PATHS, Recorder, Spare},
};

use super::catalog::{Catalog, Resolved};
use crate::engine::{
    Compile, Frame, Mode,
    clock::{self, WallClock},
    memory,
};

/// A sum of the `XHPROF_FLAGS_*` constants.
#[derive(Clone, Copy, Default)]
pub struct Flags(i64);

impl Flags {
    pub const NO_BUILTINS: i64 = 1;
    pub const CPU: i64 = 2;
    pub const MEMORY: i64 = 4;

    pub fn new(bits: i64) -> Option<Self> {
        (bits & !(Self::NO_BUILTINS | Self::CPU | Self::MEMORY) == 0).then_some(Self(bits))
    }

    #[inline(always)]
    pub fn has(self, flag: i64) -> bool {
        self.0 & flag != 0
    }

    pub fn read_only_the_counter(self) -> bool {
        clock::uses_counter() && !self.has(Self::CPU | Self::MEMORY)
    }

    fn metrics(self) -> Metrics {
        let is_measured = |metric: &Metric| match metric {
            Metric::Calls | Metric::Wall => true,
            Metric::Cpu => self.has(Self::CPU),
            Metric::Memory | Metric::Peak => self.has(Self::MEMORY),
        };
        Metric::ALL.into_iter().filter(is_measured).collect()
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
    fn start(flags: Flags, clock: &WallClock) -> Self {
        let mut meter = Self { longest_without_asking: u64::MAX, off_cpu: 0 };
        if flags.has(Flags::CPU) {
            meter.longest_without_asking = clock.ticks_in_a_few_microseconds();
            let cpu = clock::thread_cpu_nanoseconds();
            meter.off_cpu = clock::monotonic_nanoseconds() - cpu;
        }
        meter
    }

    /// The nanoseconds spent off the CPU during the time that was just charged.
    #[cold]
    fn ask(&mut self, clock: &WallClock, charge: Charge) -> i64 {
        let cpu = clock::thread_cpu_nanoseconds();
        let (ticks, now, nanoseconds_per_tick) = clock.quick_reading();
        let nanoseconds = |ticks: u64| (ticks as i64 as f64 * nanoseconds_per_tick).max(0.0) as i64;
        let unexplained = now - cpu - self.off_cpu;
        // The bound matters after a fork, when the child's CPU clock starts again from zero.
        let waited = unexplained.clamp(0, nanoseconds(charge.ticks));
        // Asking is a likely moment to be preempted, and that wait belongs to the next charge.
        let waited_since =
            (unexplained - waited).clamp(0, nanoseconds(ticks.wrapping_sub(charge.until)));
        self.off_cpu = now - cpu - waited_since;
        waited
    }
}

// Not a `Slot`: it outlives requests, and must be freed when a thread of a ZTS server ends.
thread_local! { static SPARE: Cell<Option<Spare>> = const { Cell::new(None) } }

pub struct Hierarchical {
    recorder: Recorder,
    clock: WallClock,
    flags: Flags,
    waits: WaitMeter,
    catalog: Catalog,
}

impl Hierarchical {
    pub fn start(flags: Flags, ignored: HashSet<Text>, with_details: bool) -> Self {
        let spare = SPARE.take().unwrap_or_default();
        let mut recorder = Recorder::new(flags.metrics(), MAX_PATHS, spare);
        let catalog = Catalog::new(ignored, with_details);
        let clock = WallClock::start();
        let waits = WaitMeter::start(flags, &clock);
        recorder.start(clock.ticks(), memory::read());
        Self { recorder, clock, flags, waits, catalog }
    }

    pub fn reads_only_the_counter(&self) -> bool {
        self.flags.read_only_the_counter()
    }

    pub fn finish(mut self) -> Profile {
        self.charge();
        let (profile, spare) = self.recorder.finish(self.clock.nanoseconds_per_tick());
        SPARE.set(Some(spare));
        profile
    }

    /// Without `MEASURES`, only for a profile that reads nothing but the counter.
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

    /// Gives what has passed since the last event to the call that was running.
    #[inline(always)]
    fn charge(&mut self) {
        let charge = self.recorder.charge_time(self.clock.ticks());
        self.complete::<true>(Some(charge));
    }

    /// Adds memory and waiting to a charge of time, and says whether there was one.
    #[inline(always)]
    fn complete<const MEASURES: bool>(&mut self, charge: Option<Charge>) -> bool {
        let Some(charge @ Charge { node, ticks, .. }) = charge else { return false };
        if MEASURES && self.flags.has(Flags::MEMORY) {
            self.recorder.charge_memory(node, memory::read());
        }
        if MEASURES && ticks > self.waits.longest_without_asking {
            self.recorder.charge_wait(node, self.waits.ask(&self.clock, charge));
        }
        true
    }

    /// A new call path, or a function that is ignored or has a detail.
    #[inline(never)]
    fn enter_by_name(&mut self, frame: Frame<'_>) {
        match self.resolve(frame) {
            Some(Resolved { function, key }) => {
                self.recorder.enter(function, key, frame.site());
                self.fold_if_full();
            }
            None => self.recorder.enter_ignored(frame.site()),
        }
    }

    #[cold]
    fn enter_under_left_call(&mut self, frame: Frame<'_>) {
        match self.resolve(frame) {
            Some(Resolved { function, .. }) => {
                self.recorder.enter_under_left_call(function, frame.site())
            }
            None => self.recorder.enter_ignored(frame.site()),
        }
    }

    #[inline]
    fn resolve(&mut self, frame: Frame<'_>) -> Option<Resolved> {
        let is_left_out = frame.is_builtin() && self.flags.has(Flags::NO_BUILTINS);
        (!is_left_out).then(|| self.catalog.resolve(frame, &mut self.recorder.functions))?
    }

    fn fold_if_full(&mut self) {
        if self.recorder.is_full() {
            self.recorder.fold(self.clock.nanoseconds_per_tick());
            self.recorder.skip_time(self.clock.ticks());
        }
    }
}

impl Mode for Hierarchical {
    #[inline(always)]
    fn begin(&mut self, frame: Frame<'_>) {
        self.charge();
        let site = frame.site();
        if self.recorder.was_left_early(site.caller) && frame.is_called_by_php_function() {
            return self.enter_under_left_call(frame);
        }
        self.recorder.align(site, frame.callers());
        if !frame.key().is_some_and(|key| self.recorder.enter_known(key, site)) {
            self.enter_by_name(frame);
        }
    }

    #[inline(always)]
    fn end(&mut self, frame: FrameId) {
        self.charge();
        self.recorder.leave(frame);
    }

    fn end_early(&mut self, frame: FrameId) {
        self.charge();
        self.recorder.leave_early(frame);
    }

    fn begin_compile(&mut self, source: Compile<'_>, site: CallSite) {
        self.charge();
        let function = source.function();
        if self.catalog.ignores(&function) {
            return self.recorder.enter_ignored(site);
        }
        let function = self.recorder.functions.intern(function);
        self.recorder.enter(function, None, site);
        self.fold_if_full();
    }

    fn end_compile(&mut self, frame: FrameId) {
        self.end(frame);
    }

    fn switch_fiber(&mut self, switch: FiberSwitch) {
        self.charge();
        self.recorder.switch_fiber(switch);
    }

    fn forget_fiber(&mut self, fiber: FiberId) {
        self.recorder.forget_fiber(fiber);
    }
}
