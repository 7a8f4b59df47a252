//! Warnings and errors. Each message is passed as data, never as a format.
//!
//! All can run PHP code: an error handler, or an output handler.

use std::ffi::{CStr, CString, c_char, c_int};

use super::sys;

const ONE_STRING: &CStr = c"%s";

pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// A warning from the running `xhprof_*` function.
pub(super) fn warn(message: &str) {
    let (level, message) = (sys::E_WARNING as c_int, c_string(message));
    // SAFETY: a request is running, and the format takes one string.
    unsafe {
        sys::php_error_docref(std::ptr::null(), level, ONE_STRING.as_ptr(), message.as_ptr())
    };
}

/// A warning that no error handler sees, and so none can turn into an exception.
pub(super) fn warn_unhandled(message: &str) {
    raise(sys::E_CORE_WARNING, message);
}

pub(super) fn raise(level: u32, message: &str) {
    let message = c_string(message);
    // SAFETY: the format takes one string. A fatal level jumps away and leaks only the message.
    unsafe { sys::zend_error(level as c_int, ONE_STRING.as_ptr(), message.as_ptr()) };
}

/// Throws an error such as `TypeError: f(): Argument #n ($name) <problem>`.
pub(super) fn throw(
    thrower: unsafe extern "C" fn(u32, *const c_char, ...),
    position: u32,
    problem: &str,
) {
    let problem = c_string(problem);
    // SAFETY: a builtin of ours is running, and the format takes one string.
    unsafe { thrower(position, ONE_STRING.as_ptr(), problem.as_ptr()) };
}
