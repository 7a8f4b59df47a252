//! PHP 8.1's observers know nothing of fibers. When a request ends they follow the last observed
//! frame, which must not be one that has been freed by then.

use std::ffi::c_int;

use super::Hook;
use crate::engine::sys::{self, zend_execute_data, zend_string, zval};

type ErrorCallback = unsafe extern "C" fn(c_int, *mut zend_string, u32, *mut zend_string);

static ERROR: Hook<ErrorCallback> = Hook::new();

/// With the main script observed, its end makes PHP forget every frame.
pub(super) extern "C" fn end_of_file(_: *mut zend_execute_data, _: *mut zval) {}

/// # Safety
/// The module is starting.
pub(super) unsafe fn start_module() {
    // SAFETY: the caller's promise.
    unsafe { ERROR.install(&raw mut sys::zend_error_cb, on_error) };
}

/// # Safety
/// The module is stopping.
pub(super) unsafe fn stop_module() {
    // SAFETY: the caller's promise.
    unsafe { ERROR.restore() };
}

/// A fatal error frees a fiber's frames without ending them, so they are ended first.
unsafe extern "C" fn on_error(
    kind: c_int,
    file: *mut zend_string,
    line: u32,
    message: *mut zend_string,
) {
    let is_fatal = kind as u32 & sys::E_FATAL_ERRORS != 0 && kind as u32 & sys::E_DONT_BAIL == 0;
    // SAFETY: the frames are still there, and the error goes on as it would have.
    unsafe {
        if is_fatal && !(*sys::eg()).active_fiber.is_null() {
            sys::zend_observer_fcall_end_all();
        }
        ERROR.original()(kind, file, line, message);
    }
}
