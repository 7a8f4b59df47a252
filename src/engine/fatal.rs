//! Notes the fatal error that ends a script. `error_get_last()` forgets it at the next notice.

use std::{
    cell::RefCell,
    ffi::c_int,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use xhprof_profile::{End, Fatal, sanitize};

use super::{Php, hooks::allocator, listener::notify, sys};

/// PHP's exit status after a fatal error.
const DIED: c_int = 255;

static IS_LISTENING: AtomicBool = AtomicBool::new(false);

struct Noted {
    end: End,
    memory_limit: Option<u64>,
    /// An error handler may let the script go on after this one.
    is_recoverable: bool,
}

thread_local! { static NOTED: RefCell<Option<Noted>> = const { RefCell::new(None) } }

/// # Safety
/// The module is starting, along with PHP. An observer cannot be removed, so one that `dl()` had
/// added would outlive its code.
pub(super) unsafe fn listen() {
    // SAFETY: the caller's promise.
    unsafe { sys::zend_observer_error_register(Some(on_error)) };
    IS_LISTENING.store(true, Relaxed);
}

unsafe extern "C" fn on_error(
    level: c_int,
    file: *mut sys::zend_string,
    line: u32,
    message: *mut sys::zend_string,
) {
    let is = |levels: u32| level as u32 & levels != 0;
    let is_recoverable = is(sys::E_USER_ERROR | sys::E_RECOVERABLE_ERROR);
    let is_of_compiler = is(sys::E_PARSE | sys::E_COMPILE_ERROR);
    // SAFETY: both strings outlive this call.
    let (file, message) = unsafe { (sys::bytes_of(file), sys::bytes_of(message)) };
    let is_fatal = is_of_compiler || is(sys::E_ERROR | sys::E_CORE_ERROR);
    // SAFETY: PHP has called us.
    unsafe {
        if is_fatal {
            notify(|listener, request| listener.fatal_error(request));
            allocator::detach();
        } else if is(sys::E_WARNING) {
            notify(|listener, request| listener.warning(request, message.unwrap_or_default()));
        }
    }
    if !is_fatal && !is_recoverable {
        return;
    }
    let says = |start: &str| message.is_some_and(|message| message.starts_with(start.as_bytes()));
    let kind = match () {
        _ if is_of_compiler => Fatal::Compile,
        _ if is_recoverable => Fatal::Error,
        _ if says("Allowed memory size") => Fatal::MemoryLimit,
        _ if says("Maximum execution time") => Fatal::TimeLimit,
        _ if says("Uncaught ") => Fatal::Exception,
        _ => Fatal::Error,
    };
    let end = End::Fatal { kind, file: file.map(|file| sanitize::source_path(file).into()), line };
    let limit = message.and_then(|message| {
        message.strip_prefix(b"Allowed memory size of ")?.split(|&byte| byte == b' ').next()
    });
    let memory_limit = limit.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok());
    // PHP can still raise errors while its thread ends.
    let _ = NOTED.try_with(|noted| {
        if noted.borrow().as_ref().is_none_or(|first| first.is_recoverable) {
            noted.replace(Some(Noted { end, memory_limit, is_recoverable }));
        }
    });
}

impl Php<'_> {
    pub fn forget_fatal_error(self) {
        NOTED.take();
    }

    /// The one that the script has died at.
    pub fn exhausted_memory_limit(self) -> Option<u64> {
        NOTED.with_borrow(|noted| noted.as_ref()?.memory_limit)
    }

    /// How the script has fared since [`forget_fatal_error`](Self::forget_fatal_error).
    pub fn end_so_far(self) -> End {
        // SAFETY: a plain read of this thread's globals.
        let may_have_died = unsafe { (*sys::eg()).exit_status } == DIED;
        match NOTED.take() {
            Some(Noted { end, is_recoverable, .. }) if may_have_died || !is_recoverable => end,
            _ if may_have_died && !IS_LISTENING.load(Relaxed) => End::Unknown,
            _ => End::Normal,
        }
    }
}
