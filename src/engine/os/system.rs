//! Facts about the machine and the process.

use std::ffi::CStr;

use xhprof_profile::Text;

fn names() -> libc::utsname {
    // SAFETY: the call fills a plain C structure.
    unsafe {
        let mut names = std::mem::zeroed();
        libc::uname(&raw mut names);
        names
    }
}

pub fn host_name() -> Text {
    // SAFETY: the kernel ends each field with a NUL.
    unsafe { CStr::from_ptr(names().nodename.as_ptr()) }.to_bytes().into()
}

/// As in `[6, 1]`.
pub fn kernel_version() -> [u32; 2] {
    let names = names();
    // SAFETY: as in `host_name`.
    let release = unsafe { CStr::from_ptr(names.release.as_ptr()) }.to_string_lossy();
    let mut numbers = release.split(|character: char| !character.is_ascii_digit());
    [(); 2].map(|()| numbers.next().and_then(|number| number.parse().ok()).unwrap_or(0))
}

pub fn thread_id() -> libc::pid_t {
    // SAFETY: it cannot fail.
    unsafe { libc::syscall(libc::SYS_gettid) as libc::pid_t }
}

/// From 0 up to 1. It comes from the kernel, so that forked workers draw independently.
pub fn random_fraction() -> f64 {
    let mut bits = 0u32;
    // SAFETY: the length is that of the local.
    unsafe { libc::getrandom((&raw mut bits).cast(), size_of_val(&bits), libc::GRND_NONBLOCK) };
    f64::from(bits) / (f64::from(u32::MAX) + 1.0)
}

/// Asks the scheduler to run this thread on time. Both are hints that need no privilege.
pub fn ask_for_punctuality() {
    /// The start of `struct sched_attr`.
    #[repr(C)]
    #[derive(Default)]
    struct Attributes {
        size: u32,
        policy: u32,
        flags: u64,
        nice: i32,
        priority: u32,
        /// From Linux 6.12, a thread with a shorter one may preempt one with a longer.
        slice: u64,
        deadline_and_period: [u64; 2],
    }
    const SHORTEST_SLICE_NS: u64 = 100_000;

    let (mut attributes, size) = (Attributes::default(), size_of::<Attributes>());
    // SAFETY: the structure has the size that is passed.
    unsafe {
        // Linux may otherwise delay this thread's timers by 50 µs.
        libc::prctl(libc::PR_SET_TIMERSLACK, 1);
        if libc::syscall(libc::SYS_sched_getattr, 0, &raw mut attributes, size, 0) == 0 {
            attributes.slice = SHORTEST_SLICE_NS;
            libc::syscall(libc::SYS_sched_setattr, 0, &raw const attributes, 0);
        }
    }
}
