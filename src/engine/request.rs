//! Facts about the running request.

use std::{
    ffi::{CStr, CString, OsStr, c_char},
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use ext_php_rs::types::ZendStr;
use xhprof_profile::Text;
use xhprof_record::memory::MemoryReading;

use super::{Php, Request, Value, frames::heap, ini, os::signals, report::c_string, sys};

impl Php<'_> {
    fn server(self) -> *mut sys::sapi_globals_struct {
        // SAFETY: this is one of PHP's threads.
        unsafe { sys::ext_php_rs_sapi_globals() }
    }

    /// The HTTP status so far, or on the command line the exit status.
    pub fn status(self) -> i32 {
        // SAFETY: plain reads of this thread's globals.
        unsafe {
            match (*self.server()).request_info.request_method.is_null() {
                true => (*sys::eg()).exit_status,
                false => (*self.server()).sapi_headers.http_response_code,
            }
        }
    }

    /// A line in the error log, which the response never shows.
    pub fn log(self, message: &str) {
        let message = c_string(message);
        // SAFETY: this is PHP's thread, and its memory manager is up.
        let log = || unsafe { sys::php_log_err_with_severity(message.as_ptr(), libc::LOG_WARNING) };
        signals::without_file_size_signal(|| heap::beyond_limit(log));
    }

    pub fn memory(self) -> MemoryReading {
        heap::read()
    }

    pub fn version(self) -> String {
        // SAFETY: the core module is always there, and so is its version.
        unsafe { copied(sys::zend_get_module_version(c"core".as_ptr())) }
            .unwrap_or_default()
            .to_string()
    }
}

/// # Safety
/// `string` is null, or a C string.
unsafe fn copied(string: *const c_char) -> Option<Text> {
    // SAFETY: the caller's promise.
    unsafe { sys::c_bytes(string) }.map(Text::from)
}

impl Request<'_> {
    /// `None` on the command line.
    pub fn method(self) -> Option<Text> {
        // SAFETY: the request's strings live until it ends.
        unsafe { copied((*self.server()).request_info.request_method) }
    }

    /// `None` where PHP runs no script, as for `php -v`.
    pub fn script(self) -> Option<Text> {
        // SAFETY: as in `method`.
        let found = unsafe { copied((*self.server()).request_info.path_translated) };
        // PHP's own server has found no file, and runs its router script.
        found.or_else(|| self.method().and_then(|_| self.server_variable(c"SCRIPT_FILENAME")))
    }

    pub fn has_opcache(self) -> bool {
        // SAFETY: an entry and its value live until the program changes the setting.
        let value =
            |name| ini::entry(name).and_then(|entry| unsafe { sys::bytes_of((*entry).value) });
        // SAFETY: the server's name lasts.
        let server = unsafe { sys::c_bytes((*sys::ext_php_rs_sapi_module()).name) };
        value(c"opcache.enable").is_some_and(ini::is_on)
            && (!matches!(server, Some(b"cli" | b"phpdbg"))
                || value(c"opcache.enable_cli").is_some_and(ini::is_on))
    }

    pub fn cookies(self) -> Option<Text> {
        // SAFETY: as in `method`.
        unsafe { copied((*self.server()).request_info.cookie_data) }
    }

    /// An entry of `$_SERVER` as the server passed it.
    pub fn server_variable(self, name: &CStr) -> Option<Text> {
        // SAFETY: a request is running, and what PHP returns is copied at once.
        unsafe {
            // Asking the server spares a request that never uses `$_SERVER` from building it.
            if let Some(getenv) = (*sys::ext_php_rs_sapi_module()).getenv {
                return copied(getenv(name.as_ptr(), name.count_bytes()));
            }
            // A stream wrapper can still run once PHP has freed the array.
            super::entry::IS_SERVING.get().then_some(())?;
            heap::beyond_limit(|| {
                sys::zend_is_auto_global(ZendStr::new("_SERVER", false).as_mut_ptr())
            });
            let arrays = &(*sys::ext_php_rs_process_globals()).http_globals;
            let server = Value(&arrays[sys::TRACK_VARS_SERVER as usize]);
            server.entry(name.to_str().ok()?)?.string().map(Text::from)
        }
    }

    /// Does nothing once the headers have gone, or for a line that PHP would warn of.
    pub fn add_response_header(self, line: &str) {
        // SAFETY: the header holds only pointers and numbers, and PHP copies the line.
        unsafe {
            if (*self.server()).headers_sent == 0 && !line.contains(char::is_control) {
                let (line, line_len) = (line.as_ptr().cast(), line.len());
                let mut header = sys::sapi_header_line { line, line_len, ..std::mem::zeroed() };
                let replace = sys::sapi_header_op_enum_SAPI_HEADER_REPLACE;
                heap::beyond_limit(|| sys::sapi_header_op(replace, (&raw mut header).cast()));
            }
        }
    }

    /// Relative to the request's working directory, which under ZTS is not the process's.
    pub fn absolute(self, path: &Path) -> PathBuf {
        let Ok(relative) = CString::new(path.as_os_str().as_bytes()) else { return path.into() };
        let mut buffer = [0; libc::PATH_MAX as usize];
        // SAFETY: the buffer has the size that PHP expects.
        let expanded = heap::beyond_limit(|| unsafe {
            sys::c_bytes(sys::expand_filepath(relative.as_ptr(), buffer.as_mut_ptr()))
        });
        expanded.map_or(path, |bytes| OsStr::from_bytes(bytes).as_ref()).into()
    }

    /// False where `open_basedir` forbids the path.
    pub fn may_write(self, path: &Path) -> bool {
        let path = CString::new(path.as_os_str().as_bytes()).ok();
        // PHP would warn of a longer one.
        path.filter(|path| path.count_bytes() < libc::PATH_MAX as usize).is_some_and(|path| {
            // SAFETY: a request is running.
            heap::beyond_limit(|| unsafe { sys::php_check_open_basedir_ex(path.as_ptr(), 0) } == 0)
        })
    }
}
