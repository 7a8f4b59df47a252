//! One thread that wakes at the ticks of all sampling PHP threads. It sends no signal, so no sleep
//! is cut short. It starts with the first use and sleeps while nobody samples.

use std::{
    io,
    panic::{self, AssertUnwindSafe},
    sync::Arc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex, MutexGuard};

use crate::engine::os::{signals, system, time_limit::Refunds};

pub trait Target: Send + Sync + 'static {
    /// Returns the time until it wants to be called again.
    fn tick(&self) -> Duration;
}

struct Entry {
    target: Arc<dyn Target>,
    due: Instant,
}

struct Schedule {
    entries: Vec<Entry>,
    /// It ends with its id.
    thread: Option<JoinHandle<libc::pid_t>>,
    /// When the thread will look again without being woken.
    wakes_at: Option<Instant>,
    stopping: bool,
}

/// Targets are called with this held, so that none is called once it has been removed.
static SCHEDULE: Mutex<Schedule> =
    Mutex::new(Schedule { entries: Vec::new(), thread: None, wakes_at: None, stopping: false });
static CHANGED: Condvar = Condvar::new();

pub(super) fn add(target: Arc<dyn Target>, first_in: Duration) -> io::Result<()> {
    let mut schedule = SCHEDULE.lock();
    schedule.ensure_thread()?;
    let due = Instant::now() + first_in;
    schedule.entries.push(Entry { target, due });
    wake_by(due, schedule);
    Ok(())
}

pub(super) fn reschedule(target: &Arc<impl Target>, next_in: Duration) {
    let (mut schedule, due) = (SCHEDULE.lock(), Instant::now() + next_in);
    schedule.entries.iter_mut().filter(|entry| entry.is(target)).for_each(|entry| entry.due = due);
    wake_by(due, schedule);
}

pub(super) fn remove(target: &Arc<impl Target>) {
    SCHEDULE.lock().entries.retain(|entry| !entry.is(target));
}

fn wake_by(due: Instant, schedule: MutexGuard<'_, Schedule>) {
    let wakes_in_time = schedule.wakes_at.is_some_and(|wakes_at| wakes_at <= due);
    drop(schedule);
    if !wakes_in_time {
        CHANGED.notify_one();
    }
}

impl Entry {
    /// False after a panic.
    fn tick(&mut self) -> bool {
        let pause = panic::catch_unwind(AssertUnwindSafe(|| self.target.tick()));
        pause.map(|pause| self.due = Instant::now() + pause).is_ok()
    }

    fn is(&self, target: &Arc<impl Target>) -> bool {
        std::ptr::addr_eq(Arc::as_ptr(&self.target), Arc::as_ptr(target))
    }
}

impl Schedule {
    fn ensure_thread(&mut self) -> io::Result<()> {
        if self.thread.is_none() && !self.stopping {
            let builder = thread::Builder::new().name("xhprof timer".into()).stack_size(256 << 10);
            // A thread inherits the mask, and this one must never take a signal meant for PHP.
            let thread = signals::while_signals_wait(|| builder.spawn(run));
            let explain =
                |error| io::Error::other(format!("the timer thread did not start: {error}"));
            self.thread = Some(thread.map_err(explain)?);
        }
        Ok(())
    }

    fn go_on(&mut self) {
        if !self.entries.is_empty() {
            // A process that is out of threads goes on unsampled; its next enable reports the cause.
            drop(self.ensure_thread());
        }
    }
}

fn run() -> libc::pid_t {
    system::ask_for_punctuality();
    let mut refunds = Refunds::default();
    let mut schedule = SCHEDULE.lock();
    while !schedule.stopping {
        let now = Instant::now();
        schedule.entries.retain_mut(|entry| entry.due > now || entry.tick());
        refunds.settle();
        schedule.wakes_at = schedule.entries.iter().map(|entry| entry.due).min();
        match schedule.wakes_at {
            Some(deadline) => drop(CHANGED.wait_until(&mut schedule, deadline)),
            None => CHANGED.wait(&mut schedule),
        }
    }
    system::thread_id()
}

/// Returns with the lock held, and the id of the thread that has ended if there was one.
fn stop_thread() -> (MutexGuard<'static, Schedule>, Option<libc::pid_t>) {
    let mut schedule = SCHEDULE.lock();
    let Some(thread) = schedule.thread.take() else { return (schedule, None) };
    schedule.stopping = true;
    CHANGED.notify_one();
    let id = MutexGuard::unlocked(&mut schedule, || thread.join().ok());
    (schedule.stopping, schedule.wakes_at) = (false, None);
    (schedule, id)
}

pub(super) fn shut_down() {
    drop(stop_thread());
}

/// Leaves the process with one thread less, until it is called with false.
pub(in crate::engine) fn stay_away(is_away: bool) {
    if !is_away {
        return SCHEDULE.lock().go_on();
    }
    if let (_, Some(id)) = stop_thread() {
        signals::wait_until_gone(id);
    }
}

/// A child inherits parking_lot's table of parked threads but not the threads, and would hang on
/// them. So the timer thread does not exist during a fork.
pub(in crate::engine) fn pause() {
    std::mem::forget(stop_thread());
}

/// # Safety
/// This thread has called `pause`, and nothing here since.
pub(in crate::engine) unsafe fn resume() {
    // SAFETY: `pause` left the lock held by this thread.
    unsafe { SCHEDULE.make_guard_unchecked() }.go_on();
}

/// In a child, in place of `resume`.
///
/// # Safety
/// As for `resume`.
pub(in crate::engine) unsafe fn start_afresh() {
    // SAFETY: as in `resume`.
    unsafe { SCHEDULE.make_guard_unchecked() }.entries.clear();
}
