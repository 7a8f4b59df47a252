//! The stages of PHP's life, passed on to the extension.

use std::{ffi::c_int, marker::PhantomData, panic};

use ext_php_rs::{
    builders::ModuleBuilder,
    info_table_end, info_table_start,
    zend::{IniEntryDef, ModuleEntry},
};

use super::{
    Builtins, Extension, api, control, dying,
    entry::{self, in_php, in_request},
    fatal, fork,
    hooks::{self, Hook},
    listener::LISTENER,
    os::clock,
    profiler, report, sampler,
    sys::{self, Callback},
};

/// Makes this library a PHP module.
macro_rules! export {
    ($extension:ty) => {
        #[ext_php_rs::php_module]
        pub fn get_module(
            module: ext_php_rs::builders::ModuleBuilder,
        ) -> ext_php_rs::builders::ModuleBuilder {
            $crate::engine::register::<$extension>(module)
        }
    };
}
pub(crate) use export;

static POST_STARTUP: Hook<Callback> = Hook::new();
static SAPI_DEACTIVATE: Hook<Callback> = Hook::new();

pub fn register<E: Extension>(module: ModuleBuilder<'_>) -> ModuleBuilder<'_> {
    api::register::<E>(module)
        .startup_function(start_module::<E>)
        .shutdown_function(stop_module)
        .request_startup_function(start_request::<E>)
        .request_shutdown_function(end_request::<E>)
        .post_deactivate_function(after_request::<E>)
        .info_function(print_info::<E>)
}

/// Runs again when Apache reloads, so nothing here may count on running once.
unsafe extern "C" fn start_module<E: Extension>(_: c_int, module_number: c_int) -> c_int {
    // `contain` says it once, in PHP's way. The hook belongs to this library alone.
    panic::set_hook(Box::new(|_| {}));
    entry::ON_PANIC.get_or_init(|| control::discard);
    LISTENER.get_or_init(|| E::LISTENER);
    let settings = E::settings().into_iter().map(|definition| definition.0);
    let settings: Vec<_> = settings.chain([IniEntryDef::end()]).collect();
    clock::describe();
    dying::start_module(E::dying);
    fork::start_module::<E>();
    // SAFETY: modules start before any other thread does, and PHP copies the settings.
    unsafe {
        sys::zend_register_ini_entries(settings.as_ptr(), module_number);
        SAPI_DEACTIVATE
            .install(&raw mut (*sys::ext_php_rs_sapi_module()).deactivate, after_response::<E>);
        // By `dl()`, or by a setting of one FPM pool.
        let is_late = sys::php_get_module_initialized() as u8 != 0;
        hooks::start_module(E::HOOKS.current(), is_late);
        if !is_late {
            fatal::listen();
            POST_STARTUP.install(&raw mut sys::zend_post_startup_cb, after_startup::<E>);
        }
    }
    sys::SUCCESS
}

/// Opcache calls this before it starts its JIT and preloads.
unsafe extern "C" fn after_startup<E: Extension>() -> c_int {
    // SAFETY: every module has started, and no request has.
    unsafe {
        hooks::after_startup(fork::WATCHES.into_iter().chain(E::watches(Builtins(PhantomData))));
        POST_STARTUP.original_if_any().map_or(sys::SUCCESS, |next| next())
    }
}

unsafe extern "C" fn stop_module(_: c_int, module_number: c_int) -> c_int {
    sampler::stop_module();
    // SAFETY: no request is left, and nothing may point into this library once it is unloaded.
    unsafe {
        hooks::stop_module();
        SAPI_DEACTIVATE.restore();
        sys::zend_unregister_ini_entries(module_number);
    }
    sys::SUCCESS
}

unsafe extern "C" fn start_request<E: Extension>(_: c_int, _: c_int) -> c_int {
    entry::IS_SERVING.set(true);
    // SAFETY: the request is starting. Opcache clears the server's callbacks while it preloads.
    unsafe {
        let is_preload = (*sys::ext_php_rs_sapi_module()).deactivate.is_none();
        in_request(|request| {
            hooks::start_request(request);
            super::frames::input_names::start_request(request);
            E::request_started(request, is_preload);
        });
    }
    sys::SUCCESS
}

unsafe extern "C" fn end_request<E: Extension>(_: c_int, _: c_int) -> c_int {
    // SAFETY: the request's data is still there.
    unsafe { in_request(E::request_ending) };
    hooks::allocator::detach();
    hooks::release_adopted();
    profiler::end_request();
    entry::IS_SERVING.set(false);
    sys::SUCCESS
}

unsafe extern "C" fn after_request<E: Extension>() -> c_int {
    hooks::forget_request();
    profiler::after_request();
    // SAFETY: the server hears of the end only after this.
    unsafe { in_php(E::request_over) };
    control::discard();
    dying::end_request();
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
    // SAFETY: every server starts a request for this.
    for (name, value) in unsafe { in_request(E::info_rows) }.unwrap_or_default() {
        let (name, value) = (report::c_string(name), report::c_string(&value));
        // SAFETY: two strings follow the count. PHP escapes them for HTML.
        unsafe { sys::php_info_print_table_row(2, name.as_ptr(), value.as_ptr()) };
    }
    info_table_end!();
    // SAFETY: PHP passes this module's entry.
    unsafe { sys::display_ini_entries(module) };
}
