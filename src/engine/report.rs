//! Warnings and log lines. Each message is passed as data, never as a format.

use std::ffi::{CString, c_int};

use super::sys;

pub(super) fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "\\0")).unwrap_or_default()
}

/// A warning from the running `xhprof_*` function. It runs the program's error handler.
pub fn warn(message: &str) {
    let message = c_string(message);
    // SAFETY: a request is running, and the format takes one string.
    unsafe {
        sys::php_error_docref(
            std::ptr::null(),
            sys::E_WARNING as c_int,
            c"%s".as_ptr(),
            message.as_ptr(),
        )
    };
}

/// A warning that no error handler sees, and so none can turn into an exception.
pub fn warn_unhandled(message: &str) {
    raise(sys::E_CORE_WARNING, message);
}

pub(super) fn raise(level: u32, message: &str) {
    let message = c_string(message);
    // SAFETY: the format takes one string. A fatal level jumps away and leaks only the message.
    unsafe { sys::zend_error(level as c_int, c"%s".as_ptr(), message.as_ptr()) };
}

/// A line in the error log that the response never shows.
pub fn log(message: &str) {
    let message = c_string(message);
    // SAFETY: a request is running.
    unsafe { sys::php_log_err_with_severity(message.as_ptr(), libc::LOG_WARNING) };
}
