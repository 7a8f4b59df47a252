//! Signal masks, and what a handler may do.

use std::{
    ffi::c_int,
    mem::zeroed,
    ptr::null_mut,
    time::{Duration, Instant},
};

fn set_of(signal: c_int) -> libc::sigset_t {
    // SAFETY: these calls fill a plain C structure.
    unsafe {
        let mut set = zeroed();
        libc::sigemptyset(&raw mut set);
        libc::sigaddset(&raw mut set, signal);
        set
    }
}

/// Gives the thread its mask back, also on a panic.
struct Blocked(libc::sigset_t);

impl Blocked {
    fn new(signals: &libc::sigset_t) -> Self {
        // SAFETY: the call fills the old mask.
        unsafe {
            let mut before = zeroed();
            libc::pthread_sigmask(libc::SIG_BLOCK, signals, &raw mut before);
            Self(before)
        }
    }
}

impl Drop for Blocked {
    fn drop(&mut self) {
        // SAFETY: it is the mask that `new` was given.
        unsafe { libc::pthread_sigmask(libc::SIG_SETMASK, &raw const self.0, null_mut()) };
    }
}

/// Signals that arrive meanwhile are delivered afterwards.
pub fn while_signals_wait<R>(work: impl FnOnce() -> R) -> R {
    // SAFETY: the call fills a plain C structure.
    let all = unsafe {
        let mut all = zeroed();
        libc::sigfillset(&raw mut all);
        all
    };
    let _blocked = Blocked::new(&all);
    work()
}

/// A write past `ulimit -f` then only fails, and neither kills the program nor runs its handler.
pub fn without_file_size_signal<R>(work: impl FnOnce() -> R) -> R {
    let signal = set_of(libc::SIGXFSZ);
    let _blocked = Blocked::new(&signal);
    // SAFETY: the call fills a plain C structure.
    let was_pending = unsafe {
        let mut pending = zeroed();
        libc::sigpending(&raw mut pending);
        libc::sigismember(&raw const pending, libc::SIGXFSZ) == 1
    };
    let result = work();
    if !was_pending {
        let at_once = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: this takes the signal if it has come, and does not wait.
        unsafe { libc::sigtimedwait(&raw const signal, null_mut(), &raw const at_once) };
    }
    result
}

/// A handler must leave `errno` as it found it.
pub struct KeptErrno(c_int);

impl KeptErrno {
    pub fn new() -> Self {
        // SAFETY: every thread has one.
        Self(unsafe { *libc::__errno_location() })
    }
}

impl Drop for KeptErrno {
    fn drop(&mut self) {
        // SAFETY: as in `new`.
        unsafe { *libc::__errno_location() = self.0 };
    }
}

/// False where this process has no such thread. Signal 0 only asks.
pub fn send_to_thread(thread: libc::pid_t, signal: c_int) -> bool {
    // SAFETY: a plain system call.
    unsafe { libc::syscall(libc::SYS_tgkill, libc::getpid(), thread, signal) == 0 }
}

/// The kernel counts a thread for a moment after it has been joined.
pub fn wait_until_gone(thread: libc::pid_t) {
    while send_to_thread(thread, 0) {
        std::thread::yield_now();
    }
}

/// Ends the process as the signal's default action does.
pub fn die_of(signal: c_int) -> ! {
    // SAFETY: plain system calls. The first process of a container cannot kill itself so.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set_of(signal), null_mut());
        libc::raise(signal);
        libc::_exit(128 + signal)
    }
}

/// Sends the process this signal at each period, for the rest of its life.
pub fn repeat(signal: c_int, period: Duration) -> bool {
    let period = libc::timespec { tv_sec: 0, tv_nsec: period.subsec_nanos().into() };
    let times = libc::itimerspec { it_interval: period, it_value: period };
    // SAFETY: plain system calls.
    unsafe {
        let mut event: libc::sigevent = zeroed();
        (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_SIGNAL, signal);
        let mut timer = null_mut();
        libc::timer_create(libc::CLOCK_MONOTONIC, &raw mut event, &raw mut timer) == 0
            && libc::timer_settime(timer, 0, &raw const times, null_mut()) == 0
    }
}

/// Whether the signal ended a system call that had been waiting.
pub fn was_waiting(context: &libc::ucontext_t) -> bool {
    #[cfg(target_arch = "x86_64")]
    let (address, result, system_call) = {
        let registers = &context.uc_mcontext.gregs;
        (
            registers[libc::REG_RIP as usize] as usize,
            registers[libc::REG_RAX as usize],
            [0x0f, 0x05],
        )
    };
    #[cfg(target_arch = "aarch64")]
    let (address, result, system_call) = (
        context.uc_mcontext.pc as usize,
        context.uc_mcontext.regs[0] as i64,
        [0x01, 0x00, 0x00, 0xd4],
    );

    let length = system_call.len();
    let before = std::ptr::with_exposed_provenance::<u8>(address.wrapping_sub(length));
    result == -i64::from(libc::EINTR)
        && address % 4096 >= length
        // SAFETY: the bytes lie on the same page as the instruction that is about to run.
        && unsafe { std::slice::from_raw_parts(before, length) } == system_call
}

/// Runs `work` in a copy of this process that has only this thread, and says whether it finished
/// in time. A handler may call this, whatever it has interrupted.
pub fn in_a_copy(patience: Duration, work: fn()) -> bool {
    // SAFETY: not `fork()`, whose handlers take locks. With these flags the copy shares nothing.
    unsafe {
        let copy = libc::syscall(libc::SYS_clone, libc::SIGCHLD, 0, 0, 0, 0) as libc::pid_t;
        if copy == 0 {
            work();
            libc::_exit(0);
        }
        if copy < 0 {
            return false;
        }
        let (deadline, mut status) = (Instant::now() + patience, 0);
        while Instant::now() < deadline {
            match libc::waitpid(copy, &raw mut status, libc::WNOHANG) {
                0 => std::thread::sleep(Duration::from_millis(2)),
                // A program that ignores SIGCHLD gets no status.
                ended => return ended < 0 || status == 0,
            }
        }
        libc::kill(copy, libc::SIGKILL);
        false
    }
}
