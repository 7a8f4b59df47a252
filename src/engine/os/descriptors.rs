//! Files that a helper thread opens, out of the program's sight.
//!
//! A daemon closes descriptors 0 to 2 and counts on getting them back from its next `fopen()`s. And
//! a forked child would inherit a lock.

use std::{
    cell::Cell,
    fs::File,
    io,
    sync::mpsc::{self, Sender},
    thread::{self, JoinHandle},
};

use super::{signals, system};

/// Gives this thread an empty table of descriptors, which Linux can from 5.9. Returns whether it
/// may open files now: with a shared table, only while 0 to 2 are taken.
pub fn stand_apart() -> bool {
    thread_local! { static IS_APART: Cell<bool> = const { Cell::new(false) } }
    // SAFETY: the other threads keep their table, and this one has no file open.
    unsafe {
        let unshare =
            || libc::syscall(libc::SYS_close_range, 0u32, u32::MAX, libc::CLOSE_RANGE_UNSHARE) == 0;
        IS_APART.set(IS_APART.get() || unshare());
        IS_APART.get() || (0..3).all(|descriptor| libc::fcntl(descriptor, libc::F_GETFD) >= 0)
    }
}

/// A thread that only holds a file. The timer thread cannot, since it ends for every fork.
pub struct KeptOpen {
    holder: Option<(Sender<()>, JoinHandle<libc::pid_t>)>,
    process: u32,
}

impl KeptOpen {
    /// On the thread that has opened it.
    pub fn new(file: File) -> io::Result<Self> {
        let (release, released) = mpsc::channel();
        let hold = move || {
            let _ = released.recv();
            drop(file);
            system::thread_id()
        };
        let builder = thread::Builder::new().name("xhprof lock".into()).stack_size(64 << 10);
        let thread = signals::while_signals_wait(|| builder.spawn(hold))?;
        Ok(Self { holder: Some((release, thread)), process: std::process::id() })
    }

    /// False in a forked child, which has neither the thread nor the file.
    pub fn is_ours(&self) -> bool {
        self.process == std::process::id()
    }
}

impl Drop for KeptOpen {
    fn drop(&mut self) {
        match self.holder.take() {
            Some((release, thread)) if self.is_ours() => {
                drop(release);
                thread.join().into_iter().for_each(signals::wait_until_gone);
            }
            inherited => std::mem::forget(inherited),
        }
    }
}
