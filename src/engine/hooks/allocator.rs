//! Samples PHP's allocations. The handlers forward to the same heap, so its figures and its limit stay.

use std::{ffi::c_int, mem::transmute};

use xhprof_record::heap::HeapSampler;

use super::{Watch, choice};
use crate::engine::{
    Php, Request,
    frames::heap,
    os::{clock, system},
    sys,
    thread::{Slot, per_thread},
};

struct Tracking {
    /// Its first field says whether it uses the handlers.
    heap: *mut c_int,
    sampler: HeapSampler,
    started: i64,
    /// The main script's code, which PHP frees as soon as that has ended.
    script: usize,
    is_attached: bool,
}

per_thread! { static TRACKING: Slot<Tracking> = Slot::empty() }

/// Those that ask whether PHP's own allocator is in use. They free nothing that we could miss much.
pub(super) const WATCHES: [Watch; 4] = [
    Watch::before("gc_mem_caches", |_, _| use_handlers(false)),
    Watch::after("gc_mem_caches", |_, _, _| use_handlers(true)),
    Watch::before("FFI::free", |_, _| use_handlers(false)),
    Watch::after("FFI::free", |_, _, _| use_handlers(true)),
];

fn with_tracking<R>(use_it: impl FnOnce(&mut Tracking) -> R) -> Option<R> {
    TRACKING.with(|slot| slot.with(use_it))
}

fn use_handlers(is_on: bool) {
    with_tracking(|tracking| {
        // SAFETY: the heap lasts as long as its thread, and has our handlers while we are attached.
        tracking.is_attached.then(|| unsafe { tracking.heap.write(is_on.into()) })
    });
}

/// Before PHP ends the request, which it would do in another way for a heap with handlers.
pub(in crate::engine) fn detach() {
    use_handlers(false);
    with_tracking(|tracking| tracking.is_attached = false);
}

pub(in crate::engine) fn stop() -> Option<HeapSampler> {
    detach();
    TRACKING.with(Slot::take).map(|tracking| tracking.sampler)
}

impl Request<'_> {
    /// The error says why the heap cannot be recorded here.
    pub fn start_heap(self) -> Result<(), &'static str> {
        stop();
        let patch = |minor: &str| {
            self.version()
                .strip_prefix(minor)?
                .split(|c: char| !c.is_ascii_digit())
                .next()?
                .parse::<u32>()
                .ok()
        };
        let has_jit_fault = [("8.1.", 21), ("8.2.", 8), ("8.4.", 7)]
            .into_iter()
            .any(|(minor, fixed)| patch(minor).is_some_and(|patch| patch < fixed));
        if !choice().watches_builtins {
            return Err("the extension was loaded after start-up");
        } else if choice().may_run_jit_code && has_jit_fault {
            return Err(
                "JIT code of this PHP release can crash a profiler of the heap; update PHP",
            );
        }
        // SAFETY: a request runs. A debug build may pass its handlers more, which they ignore.
        unsafe {
            if !sys::is_zend_mm() {
                return Err("another extension, or USE_ZEND_ALLOC=0, has replaced PHP's allocator");
            }
            let (heap, started) = (sys::zend_mm_get_heap(), clock::monotonic_nanoseconds());
            let sampler = HeapSampler::new(heap::read().used, system::random_fraction().to_bits());
            TRACKING.with(|slot| {
                slot.fill(Tracking {
                    heap: heap.cast(),
                    sampler,
                    started,
                    script: 0,
                    is_attached: true,
                })
            });
            #[allow(clippy::missing_transmute_annotations, reason = "they differ between builds")]
            sys::zend_mm_set_custom_handlers(
                heap,
                transmute(handlers::malloc as *const ()),
                transmute(handlers::free as *const ()),
                transmute(handlers::realloc as *const ()),
            );
        }
        Ok(())
    }
}

impl Php<'_> {
    /// With the usage and the peak brought up to date.
    pub fn with_heap<R>(self, use_it: impl FnOnce(&HeapSampler) -> R) -> Option<R> {
        with_tracking(|tracking| {
            tracking.note_usage();
            tracking.sampler.note_peak();
            use_it(&tracking.sampler)
        })
    }

    pub fn stop_heap(self) -> Option<HeapSampler> {
        stop()
    }
}

impl Tracking {
    fn note_usage(&mut self) -> i64 {
        let (used, microseconds) =
            (heap::read().used, (clock::monotonic_nanoseconds() - self.started) / 1000);
        self.sampler.usage.note(microseconds as u64, used);
        used
    }
}

mod handlers {
    use std::ffi::c_void;

    use xhprof_record::heap::{LARGEST_SMALL, rounded_size};

    use super::*;
    use crate::engine::{Stack, entry::contain, listener::notify};

    /// A debug build wants to know the place in C that asks.
    macro_rules! call {
        ($function:ident($($argument:expr),*)) => {{
            #[cfg(php_debug)]
            let result = sys::$function($($argument),*, c"xhprof".as_ptr(), 0, std::ptr::null(), 0);
            #[cfg(not(php_debug))]
            let result = sys::$function($($argument),*);
            result
        }};
    }

    /// Passes the VM's register of the running instruction on, since not every instruction saves it.
    macro_rules! with_instruction {
        ($name:ident($($argument:ident: $type:ty),*) => $body:ident, $x86:literal, $arm:literal) => {
            // SAFETY: it only fills the register of the next argument, and jumps.
            #[unsafe(naked)]
            pub unsafe extern "C" fn $name($($argument: $type),*) -> *mut c_void {
                #[cfg(target_arch = "x86_64")]
                std::arch::naked_asm!($x86, "jmp {}", sym $body);
                #[cfg(target_arch = "aarch64")]
                std::arch::naked_asm!($arm, "b {}", sym $body);
            }
        };
    }
    with_instruction!(malloc(size: usize) => allocate, "mov rsi, r15", "mov x1, x28");
    with_instruction!(realloc(block: *mut c_void, size: usize) => reallocate, "mov rdx, r15", "mov x2, x28");

    /// # Safety
    /// PHP has called a handler, which it never does while the slot is borrowed.
    #[inline(always)]
    unsafe fn quickly<R>(use_it: impl FnOnce(&mut Tracking) -> R) -> Option<R> {
        // SAFETY: the caller's promise, and none of the callers' closures names the slot.
        TRACKING.with(|slot| unsafe { slot.with_unchecked(use_it) })
    }

    /// With its handlers in use, a heap does not collect its free pages before it hits the limit.
    /// A fatal error leaves them off, and that ends the recording too.
    #[inline(always)]
    unsafe fn forward<R>(heap: *mut c_int, call: impl FnOnce(*mut sys::zend_mm_heap) -> R) -> R {
        // SAFETY: the heap's first field is this flag, and it was set for PHP to call us.
        unsafe {
            heap.write(0);
            let result = call(heap.cast());
            heap.write(1);
            result
        }
    }

    #[inline(always)]
    unsafe fn heap_or(known: Option<*mut c_int>) -> *mut c_int {
        // SAFETY: another extension may still call us as its predecessor.
        known.unwrap_or_else(|| unsafe { sys::zend_mm_get_heap() }.cast())
    }

    unsafe extern "C" fn allocate(size: usize, instruction: usize) -> *mut c_void {
        // SAFETY: PHP has called us, and gets what its own allocator gives.
        unsafe {
            let heap = heap_or(quickly(|tracking| tracking.heap));
            let block = forward(heap, |heap| call!(_zend_mm_alloc(heap, size)));
            // A request past the limit gives null, or never returns.
            if !block.is_null() && quickly(|tracking| tracking.sampler.is_due(size)) == Some(true) {
                sample(block, size, 0, instruction);
            }
            block
        }
    }

    pub unsafe extern "C" fn free(block: *mut c_void) {
        // SAFETY: as in `allocate`. A free neither asks for the flag nor fails.
        unsafe {
            let state = quickly(|tracking| {
                (
                    tracking.heap,
                    tracking.sampler.may_have(block.addr()) | (tracking.script == block.addr()),
                )
            });
            if state.is_some_and(|state| state.1) {
                return free_slowly(block);
            }
            call!(_zend_mm_free(heap_or(state.map(|state| state.0)).cast(), block));
        }
    }

    #[cold]
    #[inline(never)]
    unsafe extern "C" fn free_slowly(block: *mut c_void) {
        let was_script = |tracking: &mut Tracking| {
            tracking.sampler.forget(block.addr());
            let was_script = !block.is_null() && tracking.script == block.addr();
            tracking.script = if was_script { 0 } else { tracking.script };
            was_script
        };
        // SAFETY: as in `free`.
        unsafe {
            if contain(|| with_tracking(was_script)) == Some(Some(true)) {
                notify(|listener, request| listener.script_ends(request));
            }
            call!(_zend_mm_free(sys::zend_mm_get_heap(), block));
        }
    }

    unsafe extern "C" fn reallocate(
        old: *mut c_void,
        size: usize,
        instruction: usize,
    ) -> *mut c_void {
        // SAFETY: as in `allocate`.
        unsafe {
            // A small block stays where it is only if it keeps its size.
            let is_small = size <= LARGEST_SMALL;
            let (old_size, block) = forward(heap_or(quickly(|tracking| tracking.heap)), |heap| {
                let is_needed = !is_small && !old.is_null();
                let old_size = if is_needed { call!(_zend_mm_block_size(heap, old)) } else { 0 };
                (old_size, call!(_zend_mm_realloc(heap, old, size)))
            });
            if block.is_null() || block == old && (is_small || rounded_size(size) == old_size) {
                return block;
            }
            if quickly(|tracking| tracking.sampler.may_have(old.addr())) == Some(true) {
                contain(|| with_tracking(|tracking| tracking.sampler.forget(old.addr())));
            }
            if quickly(|tracking| tracking.sampler.is_due(size)) == Some(true) {
                sample(block, size, if block == old { old_size } else { 0 }, instruction);
            }
            block
        }
    }

    #[cold]
    #[inline(never)]
    unsafe extern "C" fn sample(block: *mut c_void, size: usize, kept: usize, instruction: usize) {
        const MAX_DEPTH: usize = 512;
        // SAFETY: PHP has called us, and a listener runs no PHP code.
        unsafe {
            notify(|listener, request| {
                let (site, script) = Stack::with_running(MAX_DEPTH, |stack| {
                    (
                        listener.allocation_site(request, stack, instruction),
                        stack.script().map(|script| script.function().addr()),
                    )
                });
                with_tracking(|tracking| {
                    let used = tracking.note_usage();
                    tracking.sampler.sample(block.addr(), size, kept, site, used);
                    tracking.script = script.unwrap_or(tracking.script);
                });
            });
        }
    }
}
