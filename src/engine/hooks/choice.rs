//! Chooses, once at start-up, how the profiler learns of calls and whether it may interrupt PHP.

use xhprof_profile::Hooks;

use super::{jit::Jit, swoole};

/// The setting `xhprof.hooks`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Preference {
    Auto,
    Forced(Hooks),
}

#[derive(Clone, Copy)]
pub struct Choice {
    pub source: Hooks,
    pub reason: &'static str,
    /// Only at start-up can their handlers be replaced.
    pub watches_builtins: bool,
    /// JIT could otherwise be switched on later.
    pub pins_jit_off: bool,
    pub may_run_jit_code: bool,
    /// Why the sampler must not raise PHP's interrupt.
    pub interrupt_hazard: Option<&'static str>,
}

const LATE: &str = "the extension was loaded after start-up, not by php.ini";

impl Choice {
    pub(super) const NONE: Self = Self {
        source: Hooks::None,
        reason: LATE,
        watches_builtins: false,
        pins_jit_off: false,
        may_run_jit_code: true,
        interrupt_hazard: Some(LATE),
    };
}

pub(super) fn choose(preference: Preference, is_late: bool) -> Choice {
    if is_late {
        return Choice::NONE;
    }
    let jit = Jit::configured();
    let (source, reason) = match preference {
        Preference::Forced(source) => (source, "xhprof.hooks asks for it"),
        _ if cfg!(php_zts) => (Hooks::Observer, "this PHP is thread-safe (ZTS)"),
        _ if jit == Jit::On => (Hooks::Observer, "JIT is on"),
        _ => (Hooks::Proxy, "JIT is off and this PHP is not thread-safe"),
    };
    let (source, reason) = match swoole::why_observers_crash() {
        Some(reason) if source == Hooks::Observer && jit == Jit::On => (Hooks::None, reason),
        Some(reason) if source == Hooks::Observer => (Hooks::Proxy, reason),
        _ => (source, reason),
    };
    let pins_jit_off = source == Hooks::Proxy && jit != Jit::Impossible;
    // Compiled code is shared, so it runs even in a process whose own JIT is off.
    let may_run_jit_code = jit != Jit::Impossible && !pins_jit_off;
    let interrupt_hazard = match () {
        _ if may_run_jit_code => Some("an interrupt makes JIT code miscompute"),
        _ if swoole::is_loaded() => Some("an interrupt makes Swoole switch coroutines"),
        _ => None,
    };
    Choice {
        source,
        reason,
        watches_builtins: true,
        pins_jit_off,
        may_run_jit_code,
        interrupt_hazard,
    }
}
