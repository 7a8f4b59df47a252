//! Whether PHP's JIT can run, and keeping it from running beside the proxies.

use std::{
    ffi::{CStr, c_int, c_void},
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use super::Hook;
use crate::engine::{Request, ini, sys};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Jit {
    Impossible,
    /// `ini_set()` or a pool could still switch it on.
    Off,
    On,
}

impl Jit {
    /// From the raw configuration: opcache has not registered its settings yet when modules start.
    pub(super) fn configured() -> Self {
        const DEFAULTS: (&[u8], &[u8]) =
            if cfg!(jit_disabled_by_default) { (b"disable", b"64M") } else { (b"tracing", b"0") };
        let setting =
            |name: &CStr, default: &'static [u8]| ini::configured(name).unwrap_or(default);

        // SAFETY: plain look-ups during start-up.
        let (is_loaded, server) = unsafe {
            let is_loaded = !sys::zend_get_extension(c"Zend OPcache".as_ptr()).is_null();
            (
                is_loaded || cfg!(opcache_built_in),
                sys::c_bytes((*sys::ext_php_rs_sapi_module()).name),
            )
        };
        let is_command_line = matches!(server, Some(b"cli" | b"phpdbg"));
        // It may be hexadecimal, so all but a plain zero counts.
        let buffer = setting(c"opcache.jit_buffer_size", DEFAULTS.1);
        let is_possible = is_loaded
            && buffer.iter().any(|byte| !b"0 kKmMgG".contains(byte))
            && ini::is_on(setting(c"opcache.enable", b"1"))
            && (!is_command_line || ini::is_on(setting(c"opcache.enable_cli", b"0")))
            && !ini::is_on(setting(c"opcache.file_cache_only", b"0"));
        if is_possible {
            Self::parse(setting(c"opcache.jit", DEFAULTS.0))
        } else {
            Self::Impossible
        }
    }

    fn parse(setting: &[u8]) -> Self {
        match setting.to_ascii_lowercase().as_slice() {
            b"disable" => Self::Impossible,
            b"" | b"0" | b"off" | b"no" | b"false" => Self::Off,
            _ => Self::On,
        }
    }
}

static ON_MODIFY: Hook<ini::OnModify> = Hook::new();
static WAS_ASKED_FOR: AtomicBool = AtomicBool::new(false);

/// Compiled code skips the proxies, and a trace that is recorded through them is miscompiled.
///
/// # Safety
/// Opcache has registered its settings and has not started its JIT.
pub(super) unsafe fn pin_off() {
    let Some(entry) = ini::entry(c"opcache.jit") else { return };
    // SAFETY: the caller's promise. The old value is interned too, and needs no freeing.
    unsafe {
        (*entry).value = ini::apply(entry, "disable");
        ON_MODIFY.replace(&raw mut (*entry).on_modify, on_modify);
    }
}

/// PHP then refuses every change, but says so only to `ini_set()`.
unsafe extern "C" fn on_modify(
    entry: *mut sys::zend_ini_entry,
    value: *mut sys::zend_string,
    first: *mut c_void,
    second: *mut c_void,
    third: *mut c_void,
    stage: c_int,
) -> c_int {
    // SAFETY: PHP's own arguments go to the handler that it would have called.
    unsafe {
        let is_silent =
            stage as u32 & (sys::ZEND_INI_STAGE_ACTIVATE | sys::ZEND_INI_STAGE_HTACCESS) != 0;
        if is_silent && sys::bytes_of(value).map(Jit::parse) == Some(Jit::On) {
            WAS_ASKED_FOR.store(true, Relaxed);
        }
        ON_MODIFY.original()(entry, value, first, second, third, stage)
    }
}

/// Once per process. A pool's settings are applied before there is a log to write to.
pub(super) fn log_ignored_setting(request: Request<'_>) {
    static IS_LOGGED: AtomicBool = AtomicBool::new(false);
    if WAS_ASKED_FOR.load(Relaxed) && !IS_LOGGED.swap(true, Relaxed) {
        request.log(
            "xhprof: the opcache.jit of this pool or folder is ignored, since xhprof's proxies keep \
             JIT off. To have both, set xhprof.hooks=observer in php.ini.",
        );
    }
}
