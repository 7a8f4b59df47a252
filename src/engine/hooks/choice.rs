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
enum Jit {
    Impossible,
    /// `ini_set()` could still switch it on.
    Off,
    On,
}

/// From the raw configuration: opcache has not registered its settings yet when modules start.
fn jit() -> Jit {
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

/// Function JIT with global register allocation, now or at start-up.
pub(super) fn jit_keeps_variables_in_registers() -> bool {
    let is_such = |mode: &[u8]| match mode.trim_ascii() {
        // The last three digits are register allocation, trigger and level. Trigger 5 is tracing.
        [.., registers @ b'0'..=b'9', trigger, _] => *registers >= b'2' && *trigger != b'5',
        name => name.eq_ignore_ascii_case(b"function"),
    };
    // SAFETY: the value is read before any code can change it.
    let current =
        ini::entry(c"opcache.jit").and_then(|entry| unsafe { sys::bytes_of((*entry).value) });
    // The proxies have pinned it off.
    super::choice().source != Source::Proxy
        && [current, ini::configured(c"opcache.jit")].into_iter().flatten().any(is_such)
        && jit() != Jit::Impossible
}

/// JIT-compiled code skips the proxies, and a trace that is recorded through them is miscompiled.
///
/// # Safety
/// Opcache has registered its settings and has not started its JIT.
pub(super) unsafe fn pin_jit_off() {
    let Some(entry) = ini::entry(c"opcache.jit").filter(|_| jit() != Jit::Impossible) else {
        return;
    };
    // SAFETY: the caller's promise. Strings interned during start-up last, as the old value does.
    unsafe {
        let (Some(intern), Some(apply)) = (sys::zend_string_init_interned, (*entry).on_modify)
        else {
            return;
        };
        let disable = intern(c"disable".as_ptr(), "disable".len(), true);
        apply(
            entry,
            disable,
            (*entry).mh_arg1,
            (*entry).mh_arg2,
            (*entry).mh_arg3,
            sys::ZEND_INI_STAGE_STARTUP,
        );
        (*entry).value = disable;
    }
}
