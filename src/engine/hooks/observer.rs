//! PHP's observer API as the source of `begin` and `end`, where swapping is unsafe.
//!
//! The engine asks once per function and request which handlers to call. Handlers cost time even
//! when they do nothing, so a function gets them only once a profile needs them.

use super::{Needs, begin_in_lane, begin_slowly, end_call};
use crate::engine::{
    Frame,
    frames::id_of,
    profiler::{
        is_running,
        lanes::{Any, Lane, Measured},
        tell,
    },
    sys::{self, zend_execute_data, zend_observer_fcall_handlers as ObserverHandlers, zval},
};

const NO_HANDLERS: ObserverHandlers = ObserverHandlers { begin: None, end: None };

/// # Safety
/// The module is starting.
pub(super) unsafe fn register() {
    // SAFETY: the caller's promise.
    unsafe { sys::zend_observer_fcall_register(Some(first_call)) };
}

unsafe extern "C" fn first_call(raw: *mut zend_execute_data) -> ObserverHandlers {
    // SAFETY: the engine passes a frame that is about to run.
    let frame = unsafe { Frame::new(raw) };
    #[cfg(property_hooks)]
    if frame.is_property_hook() {
        return ObserverHandlers { begin: Some(begin), end: Some(end_property_hook) };
    }
    // PHP asks again each time that a file is included.
    if frame.is_file() && frame.is_recorded() && is_running() == Some(true) {
        return ObserverHandlers { begin: Some(begin), end: Some(end) };
    }
    #[cfg(not(observes_fibers))]
    if !frame.is_call() {
        return ObserverHandlers { begin: None, end: Some(super::fiber_safety::end_of_file) };
    }
    if !frame.is_call() || waiting::defer(frame) {
        return NO_HANDLERS;
    }
    ObserverHandlers { begin: Some(begin), end: Some(end) }
}

unsafe extern "C" fn begin(raw: *mut zend_execute_data) {
    #[inline(never)]
    unsafe extern "C" fn otherwise(frame: Frame<'_>) {
        // SAFETY: as below.
        if unsafe {
            Measured::try_begin(frame) == Some(false) && begin_in_lane::<Any>(frame) == Some(false)
        } {
            begin_slowly(frame);
        }
    }
    // SAFETY: the engine has called us, with a frame that is about to run.
    unsafe {
        if Any::try_begin(Frame::new(raw)) == Some(false) {
            otherwise(Frame::new(raw));
        }
    }
}

unsafe extern "C" fn end(raw: *mut zend_execute_data, result: *mut zval) {
    #[cold]
    #[inline(never)]
    extern "C" fn by_throw(raw: *mut zend_execute_data) {
        tell!(end_early(id_of(raw)));
    }
    #[inline(never)]
    unsafe extern "C" fn otherwise(raw: *mut zend_execute_data) {
        // SAFETY: as below.
        unsafe { end_call::<Measured>(raw) }
    }
    // SAFETY: the engine has called us.
    unsafe {
        if result.is_null() {
            by_throw(raw);
        } else if Any::try_end(id_of(raw)) == Some(false) {
            otherwise(raw);
        }
    }
}

#[cfg(property_hooks)]
unsafe extern "C" fn end_property_hook(raw: *mut zend_execute_data, result: *mut zval) {
    // SAFETY: observers are told of an end while the frame is still there.
    unsafe {
        if is_running() == Some(true) {
            super::property_hooks::keep_long_way(Frame::new(raw));
        }
        end(raw, result);
    }
}

pub(super) use waiting::{attach, end_request, rest};

#[cfg(observes_builtins)]
mod waiting {
    use super::*;
    use crate::engine::thread::{Slot, per_thread};

    /// A function's handlers lie in its run-time cache, which may outlive it: all closures that one
    /// piece of code makes mostly share one.
    type Cache = *mut *mut std::ffi::c_void;

    /// Those of functions that were first called while no profile needed them.
    #[derive(Default)]
    struct Waiting {
        needs: Needs,
        builtins: Vec<Cache>,
        user_functions: Vec<Cache>,
    }

    per_thread! { static WAITING: Slot<Waiting> = Slot::empty() }

    /// False where the function must have its handlers now.
    pub(super) fn defer(frame: Frame<'_>) -> bool {
        // With these flags the run-time cache could be freed while it waits.
        frame.flags() & (sys::ZEND_ACC_HEAP_RT_CACHE | sys::ZEND_ACC_NEVER_CACHE) == 0
            && WAITING.with(|slot| {
                slot.with_default(|waiting| {
                    let (needed, list) = match frame.is_builtin() {
                        true => (waiting.needs.builtins, &mut waiting.builtins),
                        false => (waiting.needs.user_functions, &mut waiting.user_functions),
                    };
                    if !needed {
                        // SAFETY: every kind of function starts with the common fields.
                        list.push(unsafe { (*frame.function()).common.run_time_cache__ptr });
                    }
                    !needed
                })
            }) == Some(true)
    }

    /// Handlers then stay until the request ends, so that enabling again costs nothing.
    pub fn attach(needs: Needs) {
        WAITING.with(|slot| {
            slot.with_default(|waiting| {
                waiting.needs = needs;
                if needs.builtins {
                    add_handlers(sys::ZEND_INTERNAL_FUNCTION, &mut waiting.builtins);
                }
                if needs.user_functions {
                    add_handlers(sys::ZEND_USER_FUNCTION, &mut waiting.user_functions);
                }
            })
        });
    }

    fn add_handlers(kind: u32, caches: &mut Vec<Cache>) {
        // SAFETY: PHP reads only the type and the cache. That lasts for the request, and our place
        // among its handlers is free, since it waits only once.
        unsafe {
            let mut function: sys::zend_function = std::mem::zeroed();
            function.type_ = kind as u8;
            for cache in caches.drain(..) {
                function.common.run_time_cache__ptr = cache;
                sys::zend_observer_add_begin_handler(&raw mut function, Some(begin));
                sys::zend_observer_add_end_handler(&raw mut function, Some(end));
            }
        }
    }

    pub fn rest() {
        WAITING.with(|slot| slot.with(|waiting| waiting.needs = Needs::default()));
    }

    pub fn end_request() {
        drop(WAITING.with(Slot::take));
    }
}

/// PHP 8.1 cannot add handlers later.
#[cfg(not(observes_builtins))]
mod waiting {
    use super::*;

    pub(super) fn defer(_: Frame<'_>) -> bool {
        false
    }

    pub fn attach(_: Needs) {}

    pub fn rest() {}

    pub fn end_request() {}
}
