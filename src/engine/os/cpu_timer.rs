//! A signal at each of the kernel's ticks for which a thread is on the CPU.
//!
//! It cuts no wait short, since the kernel raises it only on the way back to the program's code.
//! It is signal 32, which the C library keeps for itself: no program can handle, block or wait
//! for that one through it.

use std::{
    ffi::{c_int, c_void},
    mem::zeroed,
    ptr::{null, null_mut},
    sync::{
        LazyLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;

use super::{memory, signals, system};

const SIGNAL: c_int = 32;

/// What had the signal before us. glibc sets a handler once a thread is cancelled.
static PREVIOUS: Mutex<Action> = Mutex::new(Action::DEFAULT);
/// Its handler, for ours to read.
static PREVIOUS_HANDLER: AtomicUsize = AtomicUsize::new(libc::SIG_DFL);

/// What is called at each tick, in a signal handler.
pub struct Callback {
    /// It gets the register in which PHP's VM keeps the running instruction.
    pub function: unsafe fn(*const (), usize),
    pub argument: *const (),
}

pub struct CpuTimer {
    id: libc::timer_t,
    /// A forked child has no timers, and its own may get the same id.
    process: u32,
    _callback: Box<Callback>,
}

impl CpuTimer {
    /// `None` where the kernel would cut waits short, or has no timer to spare.
    ///
    /// # Safety
    /// The callback may be called at any instruction of this thread, until the timer is dropped.
    pub unsafe fn start(callback: Callback) -> Option<Self> {
        /// From these on, CPU timers fire on the return from the kernel and not in its interrupt.
        static IS_HARMLESS: LazyLock<bool> = LazyLock::new(|| {
            let first = if cfg!(target_arch = "x86_64") { [5, 10] } else { [5, 16] };
            system::kernel_version() >= first && memory::can_probe()
        });
        IS_HARMLESS.then(install)??;

        let callback = Box::new(callback);
        let at_once = libc::timespec { tv_sec: 0, tv_nsec: 100_000 };
        let times = libc::itimerspec { it_interval: at_once, it_value: at_once };
        // SAFETY: the callback outlives the timer.
        unsafe {
            let mut event: libc::sigevent = zeroed();
            (event.sigev_notify, event.sigev_signo) = (libc::SIGEV_THREAD_ID, SIGNAL);
            event.sigev_notify_thread_id = system::thread_id();
            event.sigev_value.sival_ptr = (&raw const *callback).cast_mut().cast();
            let mut id = null_mut();
            let clock = libc::CLOCK_THREAD_CPUTIME_ID;
            (libc::timer_create(clock, &raw mut event, &raw mut id) == 0).then_some(())?;
            libc::timer_settime(id, 0, &raw const times, null_mut());
            Some(Self { id, process: std::process::id(), _callback: callback })
        }
    }
}

impl Drop for CpuTimer {
    fn drop(&mut self) {
        if self.process == std::process::id() {
            // SAFETY: it is our timer. Its signal is never blocked, so none is left after this.
            unsafe { libc::timer_delete(self.id) };
        }
    }
}

/// The kernel's `struct sigaction`. The C library's own call refuses this signal.
#[repr(C)]
#[derive(Clone, Copy)]
struct Action {
    handler: usize,
    flags: u64,
    restorer: usize,
    mask: u64,
}

impl Action {
    const DEFAULT: Self = Self { handler: libc::SIG_DFL, flags: 0, restorer: 0, mask: 0 };

    /// Returns the action that was in force.
    fn swap(new: Option<&Self>) -> Option<Self> {
        let (new, mut old) = (new.map_or(null(), std::ptr::from_ref), Self::DEFAULT);
        // SAFETY: both structures have the kernel's layout, whose mask has eight bytes.
        let outcome =
            unsafe { libc::syscall(libc::SYS_rt_sigaction, SIGNAL, new, &raw mut old, 8usize) };
        (outcome == 0).then_some(old)
    }
}

#[cfg(target_arch = "x86_64")]
fn with_restorer(action: Action) -> Action {
    const SA_RESTORER: u64 = 0x0400_0000;
    /// `rt_sigreturn`, in the very bytes by which unwinders know a signal's frame.
    // SAFETY: only the kernel calls it, with a signal's frame on the stack.
    #[unsafe(naked)]
    unsafe extern "C" fn restorer() {
        std::arch::naked_asm!("nop", "mov rax, 15", "syscall");
    }
    // Past the `nop`, since an unwinder looks up the byte before a return address.
    let restorer = restorer as *const () as usize + 1;
    Action { flags: action.flags | SA_RESTORER, restorer, ..action }
}

#[cfg(target_arch = "aarch64")]
fn with_restorer(action: Action) -> Action {
    action
}

fn our_handler() -> usize {
    on_signal as *const () as usize
}

/// Also after glibc has put its own handler in our place, which ignores our ticks.
pub fn install() -> Option<()> {
    let flags = (libc::SA_SIGINFO | libc::SA_ONSTACK | libc::SA_RESTART) as u64;
    let ours = with_restorer(Action { handler: our_handler(), flags, ..Action::DEFAULT });
    let previous = Action::swap(Some(&ours))?;
    if previous.handler != ours.handler {
        PREVIOUS_HANDLER.store(previous.handler, Relaxed);
        *PREVIOUS.lock() = previous;
    }
    Some(())
}

/// Before the library is unloaded, when no timer is left.
pub fn uninstall() {
    if Action::swap(None).is_some_and(|action| action.handler == our_handler()) {
        Action::swap(Some(&PREVIOUS.lock()));
    }
}

type Handler = unsafe extern "C-unwind" fn(c_int, *mut libc::siginfo_t, *mut c_void);

/// Cancelling a thread unwinds through this.
unsafe extern "C-unwind" fn on_signal(
    signal: c_int,
    info: *mut libc::siginfo_t,
    context: *mut c_void,
) {
    // SAFETY: the C library's own timers go to a thread that waits for them, so this one is ours.
    unsafe {
        match PREVIOUS_HANDLER.load(Relaxed) {
            _ if (*info).si_code == libc::SI_TIMER => {
                tick(&*(*info).si_value().sival_ptr.cast(), &*context.cast())
            }
            libc::SIG_IGN => {}
            libc::SIG_DFL => {
                Action::swap(Some(&Action::DEFAULT));
                signals::send_to_thread(system::thread_id(), signal);
            }
            previous => std::mem::transmute::<usize, Handler>(previous)(signal, info, context),
        }
    }
}

#[inline(never)]
extern "C" fn tick(callback: &Callback, context: &libc::ucontext_t) {
    #[cfg(target_arch = "x86_64")]
    let instruction = context.uc_mcontext.gregs[libc::REG_R15 as usize];
    #[cfg(target_arch = "aarch64")]
    let instruction = context.uc_mcontext.regs[28];
    let _errno = signals::KeptErrno::new();
    // SAFETY: the promise made to `start`.
    unsafe { (callback.function)(callback.argument, instruction as usize) };
}
