//! Swoole and OpenSwoole, whose coroutines switch stacks without PHP's fibers.
//!
//! PHP's observers follow freed frames unless they hear of each switch. Swoole 5.1 and later can
//! tell them. OpenSwoole cannot, and even on fibers hides each coroutine's first call from them.

use std::{
    ffi::{CStr, c_int, c_long, c_void},
    sync::atomic::{AtomicPtr, Ordering::Relaxed},
};

use super::Hook;
use crate::engine::{ini, sys};

const FIBER_MOCK: &CStr = c"swoole.enable_fiber_mock";

static ON_MODIFY: Hook<ini::OnModify> = Hook::new();
static ON: AtomicPtr<sys::zend_string> = AtomicPtr::new(std::ptr::null_mut());
/// The function that gives the running coroutine's id, where switches are not told.
static CURRENT_ID: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

/// All of php.ini's extensions are registered before the first one starts.
fn module(name: &str) -> Option<&'static sys::zend_module_entry> {
    // SAFETY: the registry holds module entries, which last as long as we do.
    unsafe {
        sys::find_pointer(&raw const sys::module_registry, name.as_bytes()).map(|entry| &*entry)
    }
}

fn is_at_least(module: &sys::zend_module_entry, wanted: [u32; 2]) -> bool {
    // SAFETY: a module's version is null or a C string.
    let version =
        String::from_utf8_lossy(unsafe { sys::c_bytes(module.version) }.unwrap_or_default());
    version.split('.').map_while(|part| part.parse::<u32>().ok()).ge(wanted)
}

pub(super) fn is_loaded() -> bool {
    module("swoole").or(module("openswoole")).is_some()
}

pub(super) fn why_observers_crash() -> Option<&'static str> {
    if module("swoole").is_some_and(|swoole| !is_at_least(swoole, [5, 1])) {
        Some("PHP's observers are not safe beside Swoole before 5.1")
    } else if module("openswoole").is_some() {
        Some("PHP's observers are not safe beside OpenSwoole")
    } else {
        None
    }
}

/// The program still sees the setting that it has or sets, and cannot switch the telling off.
///
/// # Safety
/// Every module has started, and no request has.
pub(super) unsafe fn have_switches_told() {
    // SAFETY: the caller's promise.
    unsafe {
        if let Some(entry) = ini::entry(FIBER_MOCK) {
            ON.store(ini::apply(entry, "1"), Relaxed);
            ON_MODIFY.replace(&raw mut (*entry).on_modify, stay_on);
        } else if let Some(module) = module("swoole").or(module("openswoole")) {
            let names =
                [c"openswoole_coroutine_get_current_id", c"swoole_coroutine_get_current_id"];
            let mut found = names.iter().map(|name| libc::dlsym(module.handle, name.as_ptr()));
            CURRENT_ID.store(found.find(|found| !found.is_null()).unwrap_or_default(), Relaxed);
        }
    }
}

unsafe extern "C" fn stay_on(
    entry: *mut sys::zend_ini_entry,
    _: *mut sys::zend_string,
    first: *mut c_void,
    second: *mut c_void,
    third: *mut c_void,
    stage: c_int,
) -> c_int {
    // SAFETY: but for the value, these are PHP's own arguments for that handler.
    unsafe { ON_MODIFY.original()(entry, ON.load(Relaxed), first, second, third, stage) }
}

#[inline(always)]
pub(super) fn switches_silently() -> bool {
    !CURRENT_ID.load(Relaxed).is_null()
}

/// Only where [switches are silent](switches_silently). Zero outside any coroutine.
pub(super) fn current_coroutine() -> usize {
    // SAFETY: it is null, or a function with this signature.
    let current_id: Option<extern "C" fn() -> c_long> =
        unsafe { std::mem::transmute(CURRENT_ID.load(Relaxed)) };
    current_id.map_or(0, |current_id| current_id().max(0) as usize)
}

/// Swoole tells observers of a coroutine through a fiber context that is only a stand-in.
pub(super) fn is_stand_in(context: &sys::zend_fiber_context) -> bool {
    context.kind.addr() == usize::MAX
}
