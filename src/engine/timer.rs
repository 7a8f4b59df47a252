//! One thread that tells sampling PHP threads when a tick has passed. It sends no signal, so no
//! sleep is cut short. It starts with the first use and sleeps while nobody samples.

use std::{
    io,
    sync::{
        Arc, Once,
        atomic::{AtomicBool, Ordering},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{hooks::interrupt::Interrupter, signals};

struct Target {
    due: Arc<AtomicBool>,
    interrupter: Interrupter,
    php_thread: libc::pthread_t,
    next_tick: Instant,
    interval: Duration,
}

struct Schedule {
    targets: Vec<Target>,
    thread: Option<JoinHandle<()>>,
    /// When the thread will look again without being woken.
    wakes_at: Option<Instant>,
    stopping: bool,
}

static SCHEDULE: Mutex<Schedule> =
    Mutex::new(Schedule { targets: Vec::new(), thread: None, wakes_at: None, stopping: false });
static CHANGED: Condvar = Condvar::new();

/// Ticks for this PHP thread until it is dropped, which is before the request ends.
pub struct Ticker {
    due: Arc<AtomicBool>,
}

impl Ticker {
    pub fn start(first_tick: Instant, interval: Duration) -> io::Result<Self> {
        static FORK_HANDLERS: Once = Once::new();
        // SAFETY: glibc forgets a library's handlers when it is unloaded.
        FORK_HANDLERS.call_once(|| unsafe {
            libc::pthread_atfork(Some(before_fork), Some(after_fork), Some(after_fork_in_child));
        });

        let due = Arc::new(AtomicBool::new(false));
        // SAFETY: the target goes with the ticker, which the end of the request drops at the latest.
        let interrupter = unsafe { Interrupter::new() };
        let mut schedule = SCHEDULE.lock();
        schedule.ensure_thread()?;
        let php_thread = this_thread();
        schedule.targets.push(Target {
            due: due.clone(),
            interrupter,
            php_thread,
            next_tick: first_tick,
            interval,
        });
        let wakes_in_time = schedule.wakes_at.is_some_and(|wakes_at| wakes_at <= first_tick);
        drop(schedule);
        if !wakes_in_time {
            CHANGED.notify_one();
        }
        Ok(Self { due })
    }

    #[inline(always)]
    pub fn is_due(&self) -> bool {
        self.due.load(Ordering::Relaxed)
    }

    pub fn clear(&self) {
        self.due.store(false, Ordering::Relaxed);
    }
}

impl Drop for Ticker {
    fn drop(&mut self) {
        SCHEDULE.lock().targets.retain(|target| !Arc::ptr_eq(&target.due, &self.due));
    }
}

impl Schedule {
    fn ensure_thread(&mut self) -> io::Result<()> {
        if self.thread.is_none() && !self.stopping {
            let builder = thread::Builder::new().name("xhprof timer".into()).stack_size(256 << 10);
            // A thread inherits the mask, and this one must never take a signal meant for PHP.
            self.thread = Some(signals::while_blocked(|| builder.spawn(run))?);
        }
        Ok(())
    }
}

fn run() {
    // SAFETY: this only drops the 50 µs by which Linux may delay this thread's timers.
    unsafe { libc::prctl(libc::PR_SET_TIMERSLACK, 1) };
    let mut schedule = SCHEDULE.lock();
    while !schedule.stopping {
        let now = Instant::now();
        for target in schedule.targets.iter_mut().filter(|target| target.next_tick <= now) {
            let late = (now - target.next_tick).as_nanos() % target.interval.as_nanos();
            target.next_tick = now + target.interval - Duration::from_nanos(late as u64);
            target.due.store(true, Ordering::Relaxed);
            target.interrupter.raise();
        }
        schedule.wakes_at = schedule.targets.iter().map(|target| target.next_tick).min();
        match schedule.wakes_at {
            Some(deadline) => drop(CHANGED.wait_until(&mut schedule, deadline)),
            None => CHANGED.wait(&mut schedule),
        }
    }
}

/// Returns with the lock held and no thread.
fn stop_thread() -> MutexGuard<'static, Schedule> {
    let mut schedule = SCHEDULE.lock();
    if let Some(thread) = schedule.thread.take() {
        schedule.stopping = true;
        CHANGED.notify_one();
        MutexGuard::unlocked(&mut schedule, || drop(thread.join()));
        (schedule.stopping, schedule.wakes_at) = (false, None);
    }
    schedule
}

/// Before the library is unloaded.
pub(super) fn shut_down() {
    drop(stop_thread());
}

fn this_thread() -> libc::pthread_t {
    // SAFETY: it cannot fail, and a forked child gets the same answer as its parent.
    unsafe { libc::pthread_self() }
}

// A child inherits parking_lot's table of parked threads but not the threads, and would hang on
// them. So the timer thread does not exist during a fork.
extern "C" fn before_fork() {
    std::mem::forget(stop_thread());
}

extern "C" fn after_fork() {
    resume(|_| true);
}

extern "C" fn after_fork_in_child() {
    resume(|target| target.php_thread == this_thread());
}

fn resume(survives: impl FnMut(&Target) -> bool) {
    // SAFETY: `before_fork` left the lock held by this thread.
    let mut schedule = unsafe { SCHEDULE.make_guard_unchecked() };
    schedule.targets.retain(survives);
    if !schedule.targets.is_empty() {
        // A process that is out of threads goes on unsampled; its next enable reports the cause.
        drop(schedule.ensure_thread());
    }
}
