//! Wall time from the CPU's counter where the kernel trusts it, and the thread's CPU time.

use std::sync::LazyLock;

/// The kernel drops the counter as its own clock if cores disagree or its rate drifts.
static COUNTER_IS_TRUSTED: LazyLock<bool> = LazyLock::new(|| {
    const SOURCE: &str = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    cfg!(target_arch = "x86_64") && std::fs::read(SOURCE).is_ok_and(|name| name == b"tsc\n")
});

/// Reads the kernel's choice before FPM forks its workers, which may be confined to a chroot.
pub fn describe() -> &'static str {
    if *COUNTER_IS_TRUSTED { "the CPU's counter" } else { "CLOCK_MONOTONIC" }
}

pub fn uses_counter() -> bool {
    *COUNTER_IS_TRUSTED
}

/// Counts ticks. Their length is found by comparing with the monotonic clock over the whole
/// profile, so starting needs no calibration pause.
pub struct WallClock {
    uses_counter: bool,
    start: (u64, i64),
}

impl WallClock {
    pub fn start() -> Self {
        let mut clock = Self { uses_counter: *COUNTER_IS_TRUSTED, start: (0, 0) };
        clock.start = clock.paired_reading();
        clock
    }

    #[inline(always)]
    pub fn ticks(&self) -> u64 {
        if self.uses_counter { counter() } else { monotonic_nanoseconds() as u64 }
    }

    /// From 4 to 8 µs at the rates that counters run at.
    pub fn ticks_in_a_few_microseconds(&self) -> u64 {
        if self.uses_counter { 16_000 } else { 6_000 }
    }

    pub fn nanoseconds_per_tick(&self) -> f64 {
        self.rate_up_to(self.paired_reading())
    }

    /// The ticks, the monotonic clock, and a tick's length that is good enough for a bound.
    pub fn quick_reading(&self) -> (u64, i64, f64) {
        let (nanoseconds, ticks) = (monotonic_nanoseconds(), self.ticks());
        (ticks, nanoseconds, self.rate_up_to((ticks, nanoseconds)))
    }

    fn rate_up_to(&self, (ticks, nanoseconds): (u64, i64)) -> f64 {
        (nanoseconds - self.start.1) as f64 / ticks.saturating_sub(self.start.0).max(1) as f64
    }

    /// Both clocks at one moment. Being preempted between them would skew every time in the
    /// profile, so the tightest of three tries counts.
    fn paired_reading(&self) -> (u64, i64) {
        let attempt = |_| {
            let (before, nanoseconds) = (self.ticks(), monotonic_nanoseconds());
            let spread = self.ticks().wrapping_sub(before);
            (spread, (before.wrapping_add(spread / 2), nanoseconds))
        };
        let [first, second, third] = [(); 3].map(attempt);
        first.min(second).min(third).1
    }
}

/// The ticks of a clock that uses the counter.
#[inline(always)]
pub fn counter() -> u64 {
    // SAFETY: every x86-64 CPU has the instruction.
    #[cfg(target_arch = "x86_64")]
    return unsafe { std::arch::x86_64::_rdtsc() };
    #[cfg(not(target_arch = "x86_64"))]
    return monotonic_nanoseconds() as u64;
}

pub fn monotonic_nanoseconds() -> i64 {
    read(libc::CLOCK_MONOTONIC)
}

/// A system call. It starts again from zero in a forked child.
pub fn thread_cpu_nanoseconds() -> i64 {
    read(libc::CLOCK_THREAD_CPUTIME_ID)
}

pub fn unix_nanoseconds() -> i64 {
    read(libc::CLOCK_REALTIME)
}

fn read(clock: libc::clockid_t) -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local, and Linux has all of these clocks.
    unsafe { libc::clock_gettime(clock, &raw mut time) };
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}
