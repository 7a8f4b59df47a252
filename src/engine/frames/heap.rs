//! PHP's heap. The profiler keeps nothing on it, so the readings are the program's alone.

use xhprof_record::memory::MemoryReading;

use crate::engine::sys;

#[inline(always)]
pub fn read() -> MemoryReading {
    // SAFETY: plain reads of this thread's heap, which exists whenever PHP calls us.
    let (used, peak) =
        unsafe { (sys::zend_memory_usage(false), sys::zend_memory_peak_usage(false)) };
    MemoryReading { used: used as i64, peak: peak as i64 }
}

/// For work of ours that allocates on it. That must not kill the program, even one that has just
/// hit `memory_limit`.
pub fn beyond_limit<R>(work: impl FnOnce() -> R) -> R {
    /// What the program gets to work with a result that does not fit under its limit.
    const HEADROOM: usize = 4 << 20;

    // SAFETY: as in `read`. PHP sets its own limit again when the request ends.
    unsafe {
        sys::zend_set_memory_limit(usize::MAX);
        let result = work();
        let limit = (*sys::ext_php_rs_process_globals()).memory_limit;
        if sys::zend_set_memory_limit(limit as usize) != sys::SUCCESS {
            sys::zend_set_memory_limit(sys::zend_memory_usage(true) + HEADROOM);
        }
        result
    }
}
