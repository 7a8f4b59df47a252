//! Keeps this thread's CPU time from counting against `max_execution_time`.
//!
//! Without ZTS that limit is `ITIMER_PROF`, which runs on the time of all threads.

use super::clock;

/// This thread's time as that timer counts it: a whole kernel tick for each one that it ran in.
const CHARGED_TIME: libc::clockid_t = -4;
/// The timer cannot have run this far between two calls. Somebody has set it.
const SLACK_US: i64 = 50_000;

#[derive(Default)]
pub struct Refunds {
    /// How much of the thread's time has been given back, or had no limit to count against.
    settled_us: i64,
}

impl Refunds {
    pub fn settle(&mut self) {
        let used = clock::read(CHARGED_TIME) / 1000;
        if used <= self.settled_us {
            return;
        }
        let (left, owed) = (time_left(), used - self.settled_us);
        self.settled_us = used;
        if left > 0 && extend(left, left + owed) {
            // The kernel adds a tick to every new limit.
            self.settled_us += clock::kernel_tick_nanoseconds() / 1000;
        }
    }
}

/// PHP may set the timer at any moment, and then its value must stand.
fn extend(mut expected: i64, mut wanted: i64) -> bool {
    const MAX_ATTEMPTS: u32 = 8;
    let attempt = (0..MAX_ATTEMPTS).find(|_| {
        let found = swap(wanted);
        let was_untouched = (found - expected).abs() < SLACK_US && (found == 0) == (expected == 0);
        (expected, wanted) = (wanted, found);
        was_untouched
    });
    attempt == Some(0)
}

fn time_left() -> i64 {
    // SAFETY: the call fills a plain C structure.
    unsafe {
        let mut timer = std::mem::zeroed();
        libc::syscall(libc::SYS_getitimer, libc::ITIMER_PROF, &raw mut timer);
        microseconds(timer)
    }
}

fn swap(time_left: i64) -> i64 {
    // SAFETY: both are plain C structures.
    unsafe {
        let [mut new, mut old]: [libc::itimerval; 2] = std::mem::zeroed();
        (new.it_value.tv_sec, new.it_value.tv_usec) =
            (time_left / 1_000_000, time_left % 1_000_000);
        libc::syscall(libc::SYS_setitimer, libc::ITIMER_PROF, &raw const new, &raw mut old);
        microseconds(old)
    }
}

/// Zero for a timer that repeats too, which is another profiler's and no limit.
fn microseconds(timer: libc::itimerval) -> i64 {
    let repeats = timer.it_interval.tv_sec != 0 || timer.it_interval.tv_usec != 0;
    if repeats { 0 } else { timer.it_value.tv_sec * 1_000_000 + timer.it_value.tv_usec }
}
