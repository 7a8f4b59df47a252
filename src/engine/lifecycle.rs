//! The stages of PHP's life, passed on to the extension with panics contained.

use std::{
    any::Any,
    ffi::c_int,
    panic::{self, AssertUnwindSafe},
};

use ext_php_rs::{
    builders::ModuleBuilder,
    info_table_end, info_table_start,
    zend::{IniEntryDef, ModuleEntry},
};

use super::{
    Lane, Mode, Slot, clock,
    hooks::{self, Hook, Preference},
    report, signals, stack,
    sys::{self, Callback},
    timer,
    watch::{self, Watcher},
};

/// What the engine layer needs from the rest of the extension.
pub trait Extension: 'static {
    type Mode: Mode;

    /// For the hooks that are set once and serve every profile.
    type AnyLane: Lane<Self::Mode>;

    /// Builtins to be told about after each call, by lower-case name.
    const WATCHED: &[(&str, Watcher)];

    /// This thread's running profile.
    fn with_slot<R>(use_it: impl FnOnce(&Slot<Self::Mode>) -> R) -> R;

    fn settings() -> Vec<IniEntryDef>;

    fn hook_preference() -> Preference;

    fn info_rows() -> Vec<(&'static str, String)>;

    /// `is_preload` marks the request in which opcache runs its preload script.
    fn request_started(is_preload: bool);

    /// After the last destructor. It must empty the slot.
    fn request_ending();

    /// The client has its whole response. PHP's request data is gone.
    fn response_sent();

    /// In a signal handler, just before the signal kills the process.
    fn dying(was_waiting: bool);
}

static POST_STARTUP: Hook<Callback> = Hook::new();
static SAPI_DEACTIVATE: Hook<Callback> = Hook::new();

pub fn register<E: Extension>(module: ModuleBuilder<'_>) -> ModuleBuilder<'_> {
    module
        .startup_function(start_module::<E>)
        .shutdown_function(stop_module::<E>)
        .request_startup_function(start_request::<E>)
        .request_shutdown_function(end_request::<E>)
        .post_deactivate_function(after_request)
        .info_function(print_info::<E>)
}

/// Runs our code at an entry from PHP. A panic ends the profile with a warning, and PHP goes on.
#[inline(always)]
pub fn contain<E: Extension, R>(work: impl FnOnce() -> R) -> Option<R> {
    panic::catch_unwind(AssertUnwindSafe(work)).map_err(report_panic::<E>).ok()
}

#[cold]
fn report_panic<E: Extension>(payload: Box<dyn Any + Send>) {
    drop(E::with_slot(Slot::take));
    hooks::stop();
    let cause =
        payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
    let cause = cause.unwrap_or("unknown cause");
    report::warn_unhandled(&format!("xhprof stopped profiling after an internal error: {cause}"));
}

/// Runs again when Apache reloads, so nothing here may count on running once.
unsafe extern "C" fn start_module<E: Extension>(_: c_int, module_number: c_int) -> c_int {
    // `report_panic` says it once, in PHP's way. The hook belongs to this library alone.
    panic::set_hook(Box::new(|_| {}));
    let mut settings = E::settings();
    settings.push(IniEntryDef::end());
    clock::describe();
    signals::note_dispositions();
    // SAFETY: modules start before any other thread does, and PHP copies the settings.
    unsafe {
        sys::zend_register_ini_entries(settings.as_ptr(), module_number);
        SAPI_DEACTIVATE
            .install(&raw mut (*sys::ext_php_rs_sapi_module()).deactivate, after_response::<E>);
        // By `dl()`, or by a setting of one FPM pool.
        let is_late = sys::php_get_module_initialized();
        hooks::start_module::<E>(is_late);
        if is_late {
            hooks::interrupt::install::<E>();
        } else {
            POST_STARTUP.install(&raw mut sys::zend_post_startup_cb, after_startup::<E>);
        }
    }
    sys::SUCCESS
}

/// Opcache calls this before it starts its JIT and preloads.
unsafe extern "C" fn after_startup<E: Extension>() -> c_int {
    // SAFETY: every module has started, and no request has.
    unsafe {
        watch::install::<E>();
        // Only now, so that it comes before those of all other extensions.
        hooks::interrupt::install::<E>();
        hooks::after_startup::<E>();
        POST_STARTUP.original_if_any().map_or(sys::SUCCESS, |next| next())
    }
}

unsafe extern "C" fn stop_module<E: Extension>(_: c_int, module_number: c_int) -> c_int {
    timer::shut_down();
    signals::release_fatal::<E>();
    // SAFETY: no request is left, and nothing may point into this library once it is unloaded.
    unsafe {
        hooks::stop_module();
        SAPI_DEACTIVATE.restore();
        sys::zend_unregister_ini_entries(module_number);
    }
    sys::SUCCESS
}

unsafe extern "C" fn start_request<E: Extension>(_: c_int, _: c_int) -> c_int {
    hooks::start_request::<E>();
    // SAFETY: a plain read. Opcache clears the server's callbacks while it preloads.
    let is_preload = unsafe { (*sys::ext_php_rs_sapi_module()).deactivate.is_none() };
    contain::<E, _>(|| E::request_started(is_preload));
    sys::SUCCESS
}

unsafe extern "C" fn end_request<E: Extension>(_: c_int, _: c_int) -> c_int {
    contain::<E, _>(E::request_ending);
    hooks::stop();
    sys::SUCCESS
}

/// No PHP code runs any more.
unsafe extern "C" fn after_request() -> c_int {
    hooks::end_request();
    stack::end_request();
    sys::SUCCESS
}

/// FPM ends the response in the callback that this wraps.
unsafe extern "C" fn after_response<E: Extension>() -> c_int {
    // SAFETY: this is when PHP would have called it.
    let result =
        SAPI_DEACTIVATE.original_if_any().map_or(sys::SUCCESS, |original| unsafe { original() });
    // PHP can no longer raise a warning.
    drop(panic::catch_unwind(E::response_sent));
    result
}

unsafe extern "C" fn print_info<E: Extension>(module: *mut ModuleEntry) {
    info_table_start!();
    for (name, value) in contain::<E, _>(E::info_rows).unwrap_or_default() {
        let (name, value) = (report::c_string(name), report::c_string(&value));
        // SAFETY: two strings follow the count. PHP escapes them for HTML.
        unsafe { sys::php_info_print_table_row(2, name.as_ptr(), value.as_ptr()) };
    }
    info_table_end!();
    // SAFETY: PHP passes this module's entry.
    unsafe { sys::display_ini_entries(module) };
}
