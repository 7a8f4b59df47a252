//! Wall time from the CPU's counter where the kernel trusts it, and the thread's CPU time.

use std::sync::LazyLock;

use xhprof_record::time::Scale;

#[cfg(target_arch = "aarch64")]
macro_rules! system_register {
    ($name:literal) => {{
        let value: u64;
        // SAFETY: Linux lets every program read the counter's registers.
        unsafe {
            std::arch::asm!(concat!("mrs {}, ", $name), out(reg) value, options(nomem, nostack))
        };
        value
    }};
}

/// On x86-64 the kernel drops the counter as its own clock if cores disagree or its rate drifts.
/// On arm64 the architecture rules both out.
static COUNTER_IS_TRUSTED: LazyLock<bool> = LazyLock::new(|| {
    const SOURCE: &str = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
    cfg!(target_arch = "aarch64") || std::fs::read(SOURCE).is_ok_and(|name| name == b"tsc\n")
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
#[derive(Clone, Copy)]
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

    /// Roughly.
    pub fn ticks_per_microsecond(&self) -> u64 {
        if self.uses_counter { (counter_rate() / 1_000_000).max(1) } else { 1000 }
    }

    /// To the monotonic clock.
    pub fn scale(&self) -> Scale {
        let (ticks, nanoseconds) = self.start;
        Scale { ticks, nanoseconds, nanoseconds_per_tick: self.rate_up_to(self.paired_reading()) }
    }

    /// The ticks, the monotonic clock, and a tick's length that is good enough for a bound.
    pub fn rough_reading(&self) -> (u64, i64, f64) {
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
    #[cfg(target_arch = "aarch64")]
    return system_register!("cntvct_el0");
}

/// Roughly, in ticks a second. On arm64 it ranges from 24 MHz to 1 GHz.
fn counter_rate() -> u64 {
    #[cfg(target_arch = "x86_64")]
    return 2_660_000_000;
    #[cfg(target_arch = "aarch64")]
    return system_register!("cntfrq_el0");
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

/// The time between two of the kernel's own ticks.
pub fn kernel_tick_nanoseconds() -> i64 {
    ask(libc::clock_getres, libc::CLOCK_MONOTONIC_COARSE)
}

/// A thread's CPU clock, which other threads can read too.
#[derive(Clone, Copy)]
pub struct CpuClock(libc::clockid_t);

impl CpuClock {
    pub fn of_this_thread() -> Self {
        let mut clock = 0;
        // SAFETY: the pointer is to a local, and the thread is alive.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &raw mut clock) };
        Self(clock)
    }

    /// Two readings are equal only if the thread did not run in between.
    pub fn nanoseconds(self) -> u64 {
        read(self.0) as u64
    }
}

pub(super) fn read(clock: libc::clockid_t) -> i64 {
    ask(libc::clock_gettime, clock)
}

fn ask(
    question: unsafe extern "C" fn(libc::clockid_t, *mut libc::timespec) -> libc::c_int,
    clock: libc::clockid_t,
) -> i64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a local. A clock that does not exist leaves it at zero.
    unsafe { question(clock, &raw mut time) };
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}
