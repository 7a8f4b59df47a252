//! Facts about the running request and its process.

use std::{
    ffi::{CStr, CString, OsStr},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use ext_php_rs::types::{ZendStr, Zval};
use xhprof_profile::Text;

use super::{frame::string_in, memory, sys};

fn globals() -> *mut sys::sapi_globals_struct {
    // SAFETY: this is one of PHP's threads.
    unsafe { sys::ext_php_rs_sapi_globals() }
}

fn copied(string: *const std::ffi::c_char) -> Option<Text> {
    // SAFETY: the request's strings live until it ends.
    unsafe { sys::c_bytes(string) }.map(Text::from)
}

/// `None` on the command line.
pub fn method() -> Option<Text> {
    // SAFETY: a request is running.
    copied(unsafe { (*globals()).request_info.request_method })
}

/// `None` where PHP runs no script, as for `php -v`.
pub fn script() -> Option<Text> {
    // SAFETY: a request is running.
    copied(unsafe { (*globals()).request_info.path_translated })
}

pub fn cookies() -> Option<Text> {
    // SAFETY: a request is running.
    copied(unsafe { (*globals()).request_info.cookie_data })
}

/// The HTTP status so far, or on the command line the exit status.
pub fn status() -> i32 {
    // SAFETY: a request is running.
    unsafe {
        match (*globals()).request_info.request_method.is_null() {
            true => (*sys::eg()).exit_status,
            false => (*globals()).sapi_headers.http_response_code,
        }
    }
}

/// An entry of `$_SERVER` as the server passed it.
pub fn server_variable(name: &CStr) -> Option<Text> {
    // SAFETY: a request is running, and what PHP returns is copied at once.
    unsafe {
        // Asking the server spares a request that never uses `$_SERVER` from building it.
        if let Some(getenv) = (*sys::ext_php_rs_sapi_module()).getenv {
            return copied(getenv(name.as_ptr(), name.count_bytes()));
        }
        memory::beyond_limit(|| {
            sys::zend_is_auto_global(ZendStr::new("_SERVER", false).as_mut_ptr())
        });
        let server: &Zval =
            &(*sys::ext_php_rs_process_globals()).http_globals[sys::TRACK_VARS_SERVER as usize];
        string_in(server.array()?.get(name.to_str().ok()?)?).map(Text::from)
    }
}

pub fn add_response_header(line: &str) {
    let mut header = sys::sapi_header_line {
        line: line.as_ptr().cast(),
        line_len: line.len(),
        ..zeroed_header()
    };
    // SAFETY: a request is starting, and PHP copies the line.
    unsafe {
        sys::sapi_header_op(sys::sapi_header_op_enum_SAPI_HEADER_REPLACE, (&raw mut header).cast())
    };
}

fn zeroed_header() -> sys::sapi_header_line {
    // SAFETY: it holds only pointers and numbers.
    unsafe { std::mem::zeroed() }
}

/// Relative to the request's working directory, which under ZTS is not the process's.
pub fn absolute(path: &Path) -> PathBuf {
    let Ok(relative) = CString::new(path.as_os_str().as_bytes()) else { return path.into() };
    let mut buffer = [0; libc::PATH_MAX as usize];
    // SAFETY: the buffer has the size that PHP expects.
    let expanded =
        unsafe { sys::c_bytes(sys::expand_filepath(relative.as_ptr(), buffer.as_mut_ptr())) };
    expanded.map_or(path, |bytes| OsStr::from_bytes(bytes).as_ref()).into()
}

/// False where `open_basedir` forbids the path.
pub fn may_write(path: &Path) -> bool {
    // SAFETY: a request is running.
    CString::new(path.as_os_str().as_bytes())
        .is_ok_and(|path| unsafe { sys::php_check_open_basedir_ex(path.as_ptr(), 0) } == 0)
}

pub fn php_version() -> String {
    unsafe extern "C" {
        fn zend_get_module_version(name: *const std::ffi::c_char) -> *const std::ffi::c_char;
    }
    // SAFETY: the core module is always there.
    copied(unsafe { zend_get_module_version(c"core".as_ptr()) }).unwrap_or_default().to_string()
}

pub fn host_name() -> Option<Text> {
    let mut buffer = [0; 256];
    // SAFETY: the last byte stays zero.
    (unsafe { libc::gethostname(buffer.as_mut_ptr(), buffer.len() - 1) } == 0)
        .then(|| copied(buffer.as_ptr()))?
}

/// From 0 up to 1. It comes from the kernel, so that forked workers draw independently.
pub fn random_fraction() -> f64 {
    let mut bits = 0u32;
    // SAFETY: the length is that of the local.
    unsafe { libc::getrandom((&raw mut bits).cast(), size_of_val(&bits), libc::GRND_NONBLOCK) };
    f64::from(bits) / (f64::from(u32::MAX) + 1.0)
}
