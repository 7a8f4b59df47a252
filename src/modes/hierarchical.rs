//! Counts and times every call.

use hashbrown::HashSet;
use xhprof_profile::{
    Metric, Metrics, Profile, Text,
    recorder::{CallSite, Callee, FiberId, FrameId, Key, MAX_PATHS, Recorder},
};

use super::catalog::Catalog;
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
            meter.ask(clock, 0);
        }
        meter
    }

    /// The nanoseconds spent off the CPU during the `elapsed` ticks that have just passed.
    #[cold]
    fn ask(&mut self, clock: &WallClock, elapsed: u64) -> i64 {
        let cpu = clock::thread_cpu_nanoseconds();
        let (now, nanoseconds_per_tick) = clock.quick_reading();
        let waited = now - cpu - std::mem::replace(&mut self.off_cpu, now - cpu);
        // The upper bound matters after a fork, when the child's CPU clock starts again from zero.
        waited.clamp(0, (elapsed as i64 as f64 * nanoseconds_per_tick).max(0.0) as i64)
    }
}

pub struct Hierarchical {
    recorder: Recorder,
    clock: WallClock,
    flags: Flags,
    waits: WaitMeter,
    catalog: Catalog<Callee>,
}

impl Hierarchical {
    pub fn start(flags: Flags, ignored: HashSet<Text>, with_details: bool) -> Self {
        let mut recorder = Recorder::new(flags.metrics(), MAX_PATHS);
        let catalog = Catalog::new(ignored, with_details);
        let clock = WallClock::start();
        let waits = WaitMeter::start(flags, &clock);
        recorder.start(clock.ticks(), memory::read());
        Self { recorder, clock, flags, waits, catalog }
    }

    pub fn finish(mut self) -> Profile {
        self.charge();
        self.recorder.finish(self.clock.nanoseconds_per_tick())
    }

    /// Gives what has passed since the last event to the call that was running.
    #[inline(always)]
    fn charge(&mut self) {
        let elapsed = self.recorder.charge_time(self.clock.ticks());
        if self.flags.has(Flags::CPU | Flags::MEMORY) {
            self.charge_resources(elapsed);
        }
    }

    #[inline(never)]
    fn charge_resources(&mut self, elapsed: u64) {
        if self.flags.has(Flags::MEMORY) {
            self.recorder.charge_memory(memory::read());
        }
        if elapsed > self.waits.longest_without_asking {
            self.recorder.charge_wait(self.waits.ask(&self.clock, elapsed));
        }
    }

    /// A new call path, a closure, or a function that is ignored or has a detail.
    #[inline(never)]
    fn enter_by_identity(&mut self, frame: Frame<'_>) {
        let Self { recorder, catalog, flags, .. } = self;
        let callee = match frame.is_builtin() && flags.has(Flags::NO_BUILTINS) {
            true => None,
            false => catalog.resolve(frame, |function, address| {
                recorder.register(function, address.map(Key::from_address))
            }),
        };
        self.enter(callee, frame.site());
    }

    #[inline(always)]
    fn enter(&mut self, callee: Option<Callee>, site: CallSite) {
        match callee {
            Some(callee) => self.recorder.enter(callee, site),
            None => self.recorder.enter_ignored(site),
        }
        if self.recorder.is_full() {
            self.fold();
        }
    }

    #[cold]
    fn fold(&mut self) {
        self.recorder.fold(self.clock.nanoseconds_per_tick());
        self.recorder.charge_upkeep(self.clock.ticks());
    }
}

impl Mode for Hierarchical {
    #[inline(always)]
    fn begin(&mut self, frame: Frame<'_>) {
        self.charge();
        let site = frame.site();
        self.recorder.align(site, frame.callers());
        let key = frame.stable_address().map(Key::from_address);
        if !key.is_some_and(|key| self.recorder.try_enter(key, site)) {
            self.enter_by_identity(frame);
        }
    }

    #[inline(always)]
    fn end(&mut self, frame: FrameId) {
        self.charge();
        self.recorder.leave(frame);
    }

    fn begin_compile(&mut self, source: Compile<'_>, site: CallSite) {
        self.charge();
        let function = source.function();
        let callee =
            (!self.catalog.ignores(&function)).then(|| self.recorder.register(function, None));
        self.enter(callee, site);
    }

    fn end_compile(&mut self, frame: FrameId) {
        self.end(frame);
    }

    fn switch_fiber(&mut self, from: FiberId, to: FiberId) {
        self.charge();
        self.recorder.switch_fiber(from, to);
    }

    fn forget_fiber(&mut self, fiber: FiberId) {
        self.recorder.forget_fiber(fiber);
    }
}
