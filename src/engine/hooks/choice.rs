//! Chooses, once at start-up, how the profiler learns of calls.

use std::ffi::CStr;

use crate::engine::{ini, sys};

/// The setting `xhprof.hooks`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Preference {
    Auto,
    Forced(Source),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Proxy,
    Observer,
    None,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Proxy => "proxy",
            Self::Observer => "observer",
            Self::None => "none",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Choice {
    pub source: Source,
    pub reason: &'static str,
}

pub(super) fn choose(preference: Preference, is_late: bool) -> Choice {
    let (source, reason) = match preference {
        _ if is_late => (Source::None, "the extension was loaded after start-up, not by php.ini"),
        Preference::Forced(source) => (source, "xhprof.hooks asks for it"),
        _ if cfg!(php_zts) => (Source::Observer, "this PHP is thread-safe (ZTS)"),
        _ if jit() == Jit::On => (Source::Observer, "JIT is on"),
        _ => (Source::Proxy, "JIT is off and this PHP is not thread-safe"),
    };
    Choice { source, reason }
}

#[derive(PartialEq, Eq)]
pub(super) enum Jit {
    Impossible,
    /// `ini_set()` could still switch it on.
    Off,
    On,
}

/// From the raw configuration: opcache has not registered its settings yet when modules start.
pub(super) fn jit() -> Jit {
    const DEFAULTS: (&[u8], &[u8]) =
        if cfg!(jit_disabled_by_default) { (b"disable", b"64M") } else { (b"tracing", b"0") };
    let setting = |name: &CStr, default: &'static [u8]| ini::configured(name).unwrap_or(default);

    // SAFETY: plain look-ups during start-up.
    let (is_loaded, server) = unsafe {
        let is_loaded = !sys::zend_get_extension(c"Zend OPcache".as_ptr()).is_null();
        (is_loaded || cfg!(opcache_built_in), sys::c_bytes((*sys::ext_php_rs_sapi_module()).name))
    };
    let is_command_line = matches!(server, Some(b"cli" | b"phpdbg"));
    let has_buffer = setting(c"opcache.jit_buffer_size", DEFAULTS.1)
        .iter()
        .any(|digit| matches!(digit, b'1'..=b'9'));
    let is_possible = is_loaded
        && has_buffer
        && ini::is_on(setting(c"opcache.enable", b"1"))
        && (!is_command_line || ini::is_on(setting(c"opcache.enable_cli", b"0")))
        && !ini::is_on(setting(c"opcache.file_cache_only", b"0"));
    match setting(c"opcache.jit", DEFAULTS.0).to_ascii_lowercase().as_slice() {
        _ if !is_possible => Jit::Impossible,
        b"disable" => Jit::Impossible,
        b"" | b"0" | b"off" | b"no" | b"false" => Jit::Off,
        _ => Jit::On,
    }
}
