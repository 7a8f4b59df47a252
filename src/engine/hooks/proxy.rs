//! The proxies: each calls the mode's `begin`, the original, and the mode's `end`.
//!
//! A fatal error jumps from the original over the rest of a proxy, so nothing with a destructor
//! and no borrow is held across that call. The frame is never read after it: it may be freed.

use std::{
    cell::Cell,
    ffi::{c_char, c_int},
};

use super::{Hook, begin_in_lane, begin_slowly, end_call, frameless, generators, stack};
use crate::engine::{
    Frame, Frameless,
    profiler::lanes::Lane,
    sys::{self, zend_execute_data, zend_op_array, zval},
    thread::per_thread,
};

static EXECUTE_EX: Hook<sys::ExecuteEx> = Hook::new();
static EXECUTE_INTERNAL: Hook<sys::ExecuteInternal> = Hook::new();
static COMPILE_FILE: Hook<sys::CompileFile> = Hook::new();
static COMPILE_STRING: Hook<sys::CompileString> = Hook::new();

per_thread! { static RESTORE_IS_OWED: Cell<bool> = Cell::new(false) }

/// # Safety
/// For this and the other swaps and restores: no other thread is running PHP code.
pub(super) unsafe fn swap_user_calls<L: Lane>() {
    RESTORE_IS_OWED.with(|owed| owed.set(false));
    // SAFETY: the caller's promise.
    unsafe { EXECUTE_EX.install(&raw mut sys::zend_execute_ex, execute_ex::<L>) };
}

pub(super) unsafe fn swap_builtin_calls<L: Lane>() {
    // SAFETY: the caller's promise.
    unsafe {
        let is_foreign =
            |hook| !std::ptr::fn_addr_eq(hook, sys::execute_internal as sys::ExecuteInternal);
        let proxy = match { sys::zend_execute_internal }.is_some_and(is_foreign) {
            true => execute_internal::<L, OtherExtension>,
            false => execute_internal::<L, Handler>,
        };
        EXECUTE_INTERNAL.install(&raw mut sys::zend_execute_internal, proxy);
    }
}

pub(super) unsafe fn swap_compiles() {
    // SAFETY: the caller's promise.
    unsafe {
        COMPILE_FILE.install(&raw mut sys::zend_compile_file, compile_file);
        COMPILE_STRING.install(&raw mut sys::zend_compile_string, compile_string);
    }
}

pub(super) unsafe fn restore_calls() {
    let must_wait = generators::are_in_creation();
    RESTORE_IS_OWED.with(|owed| owed.set(must_wait));
    // SAFETY: the caller's promise.
    unsafe {
        if !must_wait {
            EXECUTE_EX.restore();
            generators::return_adopted();
        }
        EXECUTE_INTERNAL.restore();
    }
}

pub(super) unsafe fn restore_compiles() {
    // SAFETY: the caller's promise.
    unsafe {
        COMPILE_FILE.restore();
        COMPILE_STRING.restore();
    }
}

unsafe extern "C" fn execute_ex<L: Lane>(raw: *mut zend_execute_data) {
    // SAFETY: the engine passes a frame that it has set up to run.
    unsafe {
        if stack::may_be_low() || begin_in_lane::<L>(Frame::new(raw)) != Some(true) {
            return execute_slowly::<L>(raw);
        }
        EXECUTE_EX.original()(raw);
        end_call::<L>(raw);
    }
}

#[cold]
#[inline(never)]
unsafe extern "C" fn execute_slowly<L: Lane>(raw: *mut zend_execute_data) {
    // SAFETY: as in `execute_ex`.
    unsafe {
        let frame = Frame::new(raw);
        let execute = || {
            if generators::release_adopted() {
                stack::note_switch();
            }
            if frame.creates_generator() {
                create_generator(raw);
            } else if frame.is_recorded() {
                begin_slowly(frame);
                EXECUTE_EX.original()(raw);
                end_call::<L>(raw);
            } else {
                EXECUTE_EX.original()(raw);
            }
        };
        if stack::may_be_low() { stack::run_with_room(frame, execute) } else { execute() }
    }
}

#[inline(never)]
unsafe fn create_generator(raw: *mut zend_execute_data) {
    // SAFETY: as in `execute_ex`. A restore is owed only where swapping is safe.
    unsafe {
        generators::during_creation(|| EXECUTE_EX.original()(raw));
        if !generators::are_in_creation() && RESTORE_IS_OWED.with(Cell::take) {
            EXECUTE_EX.restore();
        }
    }
}

/// What the proxy for builtins calls.
pub(super) trait Original {
    /// # Safety
    /// `raw` is the frame of a builtin that is about to run.
    unsafe fn of(raw: *mut zend_execute_data) -> sys::ExecuteInternal;
}

/// PHP's own `execute_internal` only jumps to the handler, so we can too.
struct Handler;

impl Original for Handler {
    #[inline(always)]
    unsafe fn of(raw: *mut zend_execute_data) -> sys::ExecuteInternal {
        // SAFETY: every builtin has a handler.
        unsafe { (*(*raw).func).internal_function.handler.unwrap_unchecked() }
    }
}

struct OtherExtension;

impl Original for OtherExtension {
    #[inline(always)]
    unsafe fn of(_: *mut zend_execute_data) -> sys::ExecuteInternal {
        // SAFETY: this proxy is installed only over a hook.
        unsafe { EXECUTE_INTERNAL.original() }
    }
}

pub(super) unsafe extern "C" fn execute_internal<L: Lane, O: Original>(
    raw: *mut zend_execute_data,
    result: *mut zval,
) {
    // SAFETY: the engine passes the frame of a builtin.
    unsafe {
        match begin_in_lane::<L>(Frame::new(raw)) {
            Some(true) => O::of(raw)(raw, result),
            Some(false) => return execute_internal_slowly::<L, O>(raw, result),
            None => return O::of(raw)(raw, result),
        }
        end_call::<L>(raw);
    }
}

#[cold]
#[inline(never)]
unsafe extern "C" fn execute_internal_slowly<L: Lane, O: Original>(
    raw: *mut zend_execute_data,
    result: *mut zval,
) {
    // SAFETY: as in `execute_internal`.
    unsafe {
        let frame = Frame::new(raw);
        if !frame.is_call() {
            return O::of(raw)(raw, result);
        }
        begin_slowly(frame);
        O::of(raw)(raw, result);
        end_call::<L>(raw);
    }
}

unsafe extern "C" fn compile_file(
    file: *mut sys::zend_file_handle,
    kind: c_int,
) -> *mut zend_op_array {
    // SAFETY: the engine passes an open or named file, which goes to the original unchanged.
    unsafe {
        let path = sys::bytes_of((*file).filename).unwrap_or_default();
        frameless(Frameless::File(path), || COMPILE_FILE.original()(file, kind))
    }
}

unsafe extern "C" fn compile_string(
    source: *mut sys::zend_string,
    place: *const c_char,
    #[cfg(compile_position)] position: sys::zend_compile_position,
) -> *mut zend_op_array {
    // SAFETY: the engine's own arguments go to the original unchanged.
    unsafe {
        frameless(Frameless::Eval(sys::c_bytes(place).unwrap_or_default()), || {
            COMPILE_STRING.original()(
                source,
                place,
                #[cfg(compile_position)]
                position,
            )
        })
    }
}
