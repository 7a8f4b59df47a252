//! What JIT-compiled code can bear.

use super::choice::{Jit, jit};
use crate::engine::{ini, sys};

/// `opcache.jit` as a number, whose digits are CPU flags, register allocation, trigger and level.
#[derive(Clone, Copy)]
struct JitMode(u32);

impl JitMode {
    /// `None` where it is off.
    fn parse(text: &[u8]) -> Option<Self> {
        match text.trim_ascii().to_ascii_lowercase().as_slice() {
            b"tracing" | b"1" | b"on" | b"yes" | b"true" => Some(Self(1254)),
            b"function" => Some(Self(1205)),
            digits => str::from_utf8(digits).ok()?.parse().ok().filter(|&mode| mode > 0).map(Self),
        }
    }

    /// This request's mode and the one at start-up.
    fn in_force() -> impl Iterator<Item = Self> {
        let entry = ini::entry(c"opcache.jit").filter(|_| jit() != Jit::Impossible);
        // SAFETY: the values are read before any code can change them.
        let values = entry.map(|entry| unsafe {
            [(*entry).value, (*entry).orig_value]
                .map(|value| sys::bytes_of(value).and_then(Self::parse))
        });
        values.into_iter().flatten().flatten()
    }

    fn allocates_registers_globally(self) -> bool {
        self.0 / 100 % 10 >= 2
    }

    fn is_tracing(self) -> bool {
        self.0 / 10 % 10 == 5
    }
}

/// An interrupt in a loop makes compiled code lose variables that it keeps in registers, and on
/// PHP 8.1 derails any trace. These are PHP's own faults, but a sampler would meet them at each tick.
pub(super) fn miscomputes_if_interrupted() -> bool {
    JitMode::in_force().any(|mode| {
        mode.allocates_registers_globally() || mode.is_tracing() && !cfg!(interruptible_traces)
    })
}

/// Compiled code skips the proxies, and a trace that is recorded through them is miscompiled.
///
/// # Safety
/// Opcache has registered its settings and has not started its JIT.
pub(super) unsafe fn pin_off() {
    if jit() != Jit::Impossible {
        // SAFETY: the caller's promise.
        unsafe { set("disable") };
    }
}

/// Without hooks, interrupts are the sampler's only way in.
///
/// # Safety
/// As for [`pin_off`].
pub(super) unsafe fn keep_registers_local() {
    if let Some(JitMode(mode)) =
        JitMode::in_force().find(|mode| mode.allocates_registers_globally())
    {
        // SAFETY: the caller's promise.
        unsafe { set(&(mode / 1000 * 1000 + 100 + mode % 100).to_string()) };
    }
}

unsafe fn set(mode: &str) {
    let Some(entry) = ini::entry(c"opcache.jit") else { return };
    // SAFETY: the promise made to `pin_off`. Strings interned during start-up last, as the old value does.
    unsafe {
        let (Some(intern), Some(apply)) = (sys::zend_string_init_interned, (*entry).on_modify)
        else {
            return;
        };
        let value = intern(mode.as_ptr().cast(), mode.len(), true);
        let stage = sys::ZEND_INI_STAGE_STARTUP;
        apply(entry, value, (*entry).mh_arg1, (*entry).mh_arg2, (*entry).mh_arg3, stage);
        (*entry).value = value;
    }
}
