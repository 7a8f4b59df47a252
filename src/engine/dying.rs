//! Lets the extension save a profile when a signal is about to kill PHP.
//!
//! | PHP is | The profile is saved |
//! |---|---|
//! | running its own code, or a builtin that soon returns | at the next safe point, which never returns |
//! | waiting in a system call, and so neither in `malloc` nor in our code | in the handler, since going back would cut the wait short |
//! | busy in one builtin | by a copy of the process, whose failure could harm nothing |

use std::{
    ffi::{c_int, c_void},
    mem::zeroed,
    ptr::null_mut,
    sync::{
        OnceLock,
        atomic::{AtomicI32, AtomicU32, Ordering::Relaxed},
    },
    time::Duration,
};

use parking_lot::Mutex;

use super::{
    Frame, Php, Request,
    entry::in_php,
    interrupter,
    os::{signals, system::thread_id},
    profiler,
};

const FATAL: [c_int; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];
/// How long PHP has to reach a safe point.
const PATIENCE: Duration = Duration::from_millis(100);
/// A copy hangs if the signal came while a lock was held.
const TIME_PER_COPY: Duration = Duration::from_secs(3);
const MAX_COPIES: u32 = 3;

static SAVE: OnceLock<fn(Php<'_>, i32)> = OnceLock::new();
/// A bit for each signal that would kill the process, unless the program says otherwise.
static KILLING: AtomicU32 = AtomicU32::new(0);
/// The thread whose profile is to be saved.
static PHP_THREAD: AtomicI32 = AtomicI32::new(0);
static REPLACED: Mutex<Vec<(c_int, libc::sigaction)>> = Mutex::new(Vec::new());
/// The signal that has come, or zero.
static NOTED: AtomicI32 = AtomicI32::new(0);

/// Later, PHP's own handlers hide whether a signal is ignored, as under `nohup`.
pub(super) fn start_module(save: fn(Php<'_>, i32)) {
    SAVE.get_or_init(|| save);
    for signal in FATAL {
        KILLING.fetch_or(u32::from(handler_of(signal) == libc::SIG_DFL) << signal, Relaxed);
    }
}

/// PHP checks that its own handlers are back, and may unload us next.
pub(super) fn end_request() {
    if PHP_THREAD.load(Relaxed) == 0 || PHP_THREAD.load(Relaxed) != thread_id() {
        return;
    }
    for (signal, replaced) in REPLACED.lock().drain(..) {
        if handler_of(signal) == our_handler() {
            // SAFETY: it is the action that the signal had.
            unsafe { libc::sigaction(signal, &raw const replaced, null_mut()) };
        }
    }
    PHP_THREAD.store(0, Relaxed);
    die_if_noted();
}

impl Request<'_> {
    /// From now on [`Extension::dying`](super::Extension::dying) is called before SIGHUP, SIGINT
    /// or SIGTERM kills the process. A handler that the program sets later replaces ours.
    pub fn intercept_fatal_signals(self) {
        // The first process of a container is not killed by a signal that it does not handle.
        // And of several threads, only one can have the signals.
        let take = || PHP_THREAD.compare_exchange(0, thread_id(), Relaxed, Relaxed).is_ok();
        if std::process::id() == 1 || !take() {
            return;
        }
        let kills = |signal: &c_int| KILLING.load(Relaxed) >> signal & 1 == 1;
        FATAL.into_iter().filter(kills).for_each(intercept);
    }
}

/// A child has its parent's handlers, and none of its signals.
pub(super) fn resume_in_child() {
    NOTED.store(0, Relaxed);
    if PHP_THREAD.load(Relaxed) != 0 {
        PHP_THREAD.store(thread_id(), Relaxed);
    }
}

/// A signal that the program gives its default action back kills again.
pub(super) fn after_pcntl_signal(call: Frame<'_>) {
    let mut arguments = call.integer_arguments().map(|number| number as c_int);
    if let (Some(signal), Some(0)) = (arguments.next(), arguments.next())
        && FATAL.contains(&signal)
        && PHP_THREAD.load(Relaxed) != 0
    {
        intercept(signal);
    }
}

fn our_handler() -> usize {
    on_signal as *const () as usize
}

fn handler_of(signal: c_int) -> usize {
    // SAFETY: this only reads the disposition, into a plain C structure.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action);
        action.sa_sigaction
    }
}

fn intercept(signal: c_int) {
    // SAFETY: the handler has the signature that SA_SIGINFO asks for. Without SA_RESTART, a system
    // call that it interrupts shows EINTR.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        action.sa_sigaction = our_handler();
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigfillset(&raw mut action.sa_mask);
        let mut replaced = zeroed();
        libc::sigaction(signal, &raw const action, &raw mut replaced);
        let mut all = REPLACED.lock();
        all.retain(|&(known, _)| known != signal);
        all.push((signal, replaced));
    }
}

extern "C" fn on_signal(signal: c_int, info: *mut libc::siginfo_t, context: *mut c_void) {
    let _errno = signals::KeptErrno::new();
    let php_thread = PHP_THREAD.load(Relaxed);
    if thread_id() != php_thread {
        if !signals::send_to_thread(php_thread, signal) {
            signals::die_of(signal);
        }
        return;
    }
    let is_first = NOTED.compare_exchange(0, signal, Relaxed, Relaxed).is_ok();
    // SAFETY: the kernel passes both.
    let (is_reminder, was_waiting) =
        unsafe { ((*info).si_code == libc::SI_TIMER, signals::was_waiting(&*context.cast())) };
    match profiler::is_running() {
        Some(false) => die_if_noted(),
        Some(true) if was_waiting => save_and_die_if_noted(),
        Some(true) if is_reminder => save_in_a_copy(),
        _ => {}
    }
    interrupter::raise_for_good();
    if is_first && !signals::repeat(signal, PATIENCE) {
        die_if_noted();
    }
}

/// Call it only where PHP could have called us.
pub(super) fn save_and_die_if_noted() {
    if NOTED.load(Relaxed) != 0 && PHP_THREAD.load(Relaxed) == thread_id() {
        signals::while_signals_wait(|| {
            save();
            die_if_noted();
        });
    }
}

fn save() {
    // SAFETY: a profile runs, so a request does, and PHP never goes on after this.
    unsafe { in_php(|php| SAVE.get().map(|save| save(php, NOTED.load(Relaxed)))) };
}

fn die_if_noted() {
    if let signal @ 1.. = NOTED.load(Relaxed) {
        signals::die_of(signal);
    }
}

/// Returns where another try, at another moment, may do better.
fn save_in_a_copy() {
    static COPIES: AtomicU32 = AtomicU32::new(0);
    let is_saved = signals::in_a_copy(TIME_PER_COPY, save);
    if is_saved || COPIES.fetch_add(1, Relaxed) + 1 == MAX_COPIES {
        die_if_noted();
    }
}
