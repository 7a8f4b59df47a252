//! Lets the extension save a profile when a signal is about to kill PHP.
//!
//! A builtin that waits may never return to a safe point, so the work is done in the handler,
//! at a moment when the interrupted code holds nothing that the work needs.

use std::{
    ffi::{c_int, c_void},
    mem::{MaybeUninit, zeroed},
    ptr::null_mut,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use super::{Extension, Frame, contain};

const FATAL: [c_int; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];

/// A bit for each signal that would kill the process, unless the program says otherwise.
static KILLING: AtomicU32 = AtomicU32::new(0);

/// At start-up: later, PHP's own handlers hide whether a signal is ignored, as under `nohup`.
pub(super) fn note_dispositions() {
    for signal in FATAL {
        // SAFETY: this only reads the disposition, into a plain C structure.
        let action = unsafe {
            let mut action: libc::sigaction = zeroed();
            libc::sigaction(signal, std::ptr::null(), &raw mut action);
            action
        };
        KILLING.fetch_or(u32::from(action.sa_sigaction == libc::SIG_DFL) << signal, Relaxed);
    }
}

/// A handler that the program sets later replaces ours.
pub fn intercept_fatal<E: Extension>() {
    let killing = FATAL.into_iter().filter(|signal| KILLING.load(Relaxed) >> signal & 1 == 1);
    killing.for_each(intercept::<E>);
}

/// After `pcntl_signal()`: a signal that was given its default action back kills again.
pub fn intercept_if_reset<E: Extension>(pcntl_signal: Frame<'_>) {
    let mut arguments = pcntl_signal.integer_arguments().map(|number| number as c_int);
    if let (Some(signal), Some(0)) = (arguments.next(), arguments.next())
        && FATAL.contains(&signal)
    {
        intercept::<E>(signal);
    }
}

fn intercept<E: Extension>(signal: c_int) {
    // SAFETY: the handler has the signature that SA_SIGINFO asks for. Without SA_RESTART, a system
    // call that it interrupts shows EINTR.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        action.sa_sigaction = on_signal::<E> as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO;
        libc::sigfillset(&raw mut action.sa_mask);
        libc::sigaction(signal, &raw const action, null_mut());
    }
}

/// Before the library is unloaded.
pub(super) fn release_fatal<E: Extension>() {
    for signal in FATAL {
        // SAFETY: this resets only a handler that is ours.
        unsafe {
            let mut action: libc::sigaction = zeroed();
            libc::sigaction(signal, std::ptr::null(), &raw mut action);
            if action.sa_sigaction == on_signal::<E> as *const () as usize {
                libc::signal(signal, libc::SIG_DFL);
            }
        }
    }
}

/// Signals that arrive meanwhile are delivered afterwards.
pub fn while_blocked<R>(work: impl FnOnce() -> R) -> R {
    let (mut all, mut before) = (MaybeUninit::uninit(), MaybeUninit::uninit());
    // SAFETY: each set is filled before it is read.
    unsafe {
        libc::sigfillset(all.as_mut_ptr());
        libc::pthread_sigmask(libc::SIG_SETMASK, all.as_ptr(), before.as_mut_ptr());
        let result = work();
        libc::pthread_sigmask(libc::SIG_SETMASK, before.as_ptr(), null_mut());
        result
    }
}

extern "C" fn on_signal<E: Extension>(
    signal: c_int,
    _: *mut libc::siginfo_t,
    context: *mut c_void,
) {
    // SAFETY: the kernel passes the interrupted context.
    let (address, was_waiting) = interrupted_at(unsafe { &*context.cast() });
    let is_safe =
        !E::with_slot(|slot| slot.is_borrowed()) && (was_waiting || !may_be_in_malloc(address));
    if !is_safe && send_again_soon(signal) {
        return;
    }
    if is_safe {
        contain::<E, _>(|| E::dying(was_waiting));
    }
    // SAFETY: the signal is blocked until this handler returns, and then kills as it would have.
    unsafe {
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
}

/// The next instruction, and whether the one before it was a system call that had been waiting.
fn interrupted_at(context: &libc::ucontext_t) -> (usize, bool) {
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
    // SAFETY: the bytes lie on the same page as the instruction that is about to run.
    let was_waiting = result == -i64::from(libc::EINTR)
        && address % 4096 >= length
        && unsafe {
            std::slice::from_raw_parts(
                std::ptr::with_exposed_provenance::<u8>(address - length),
                length,
            )
        } == system_call;
    (address, was_waiting)
}

/// True in the library that holds `malloc`, and in ours.
fn may_be_in_malloc(address: usize) -> bool {
    // SAFETY: `dladdr` only compares the address, and its lock is recursive.
    let library_of = |address: usize| unsafe {
        let mut info: libc::Dl_info = zeroed();
        libc::dladdr(std::ptr::without_provenance(address), &raw mut info);
        info.dli_fbase
    };
    let unsafe_places =
        [libc::malloc as *const () as usize, may_be_in_malloc as *const () as usize];
    unsafe_places.map(library_of).contains(&library_of(address))
}

/// False once a second's worth of tries has found no safe moment.
fn send_again_soon(signal: c_int) -> bool {
    static TRIES: AtomicU32 = AtomicU32::new(0);
    // SAFETY: plain system calls. The timers die with the process, which is about to.
    TRIES.fetch_add(1, Relaxed) < 1000
        && unsafe {
            let mut event: libc::sigevent = zeroed();
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_SIGNAL, signal);
            let mut once: libc::itimerspec = zeroed();
            once.it_value.tv_nsec = 1_000_000;
            let mut timer = null_mut();
            libc::timer_create(libc::CLOCK_MONOTONIC, &raw mut event, &raw mut timer) == 0
                && libc::timer_settime(timer, 0, &raw const once, null_mut()) == 0
        }
}
