//! PHP's heap. The profiler keeps nothing on it, so the readings are the program's alone.

use xhprof_profile::recorder::MemoryReading;

use super::sys;

#[inline(always)]
pub fn read() -> MemoryReading {
    MemoryReading {
        used: sys::zend_memory_usage(false) as i64,
        peak: sys::zend_memory_peak_usage(false) as i64,
    }
}

/// Builds a result that must not kill the program, even one that has just hit `memory_limit`.
pub(super) fn beyond_limit<R>(build: impl FnOnce() -> R) -> R {
    /// What the program gets to work with a result that does not fit under its limit.
    const HEADROOM: usize = 4 << 20;

    sys::zend_set_memory_limit(usize::MAX);
    let result = build();
    // SAFETY: a request is running on this thread. PHP sets this limit again when it ends.
    let limit = unsafe { (*sys::ext_php_rs_process_globals()).memory_limit };
    if sys::zend_set_memory_limit(limit as usize) != sys::SUCCESS {
        sys::zend_set_memory_limit(sys::zend_memory_usage(true) + HEADROOM);
    }
    result
}
