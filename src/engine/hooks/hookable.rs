//! Makes PHP compile calls that a later swap will see.
//!
//! While no hook is set, the compiler and the optimizer emit call instructions that never look at
//! the hooks, and opcache keeps them.

use std::ffi::c_char;

use super::Hook;
use crate::engine::sys::{self, CompileString, ExecuteInternal};

static COMPILE_STRING: Hook<CompileString> = Hook::new();
static EXECUTE_INTERNAL: Hook<ExecuteInternal> = Hook::new();

/// # Safety
/// The module is starting.
pub(super) unsafe fn start_module() {
    keep_user_calls_general();
    // SAFETY: the caller's promise.
    unsafe {
        COMPILE_STRING.install(&raw mut sys::zend_compile_string, compile_string);
        // For good, not only around compiles: the optimizer looks again after they have returned.
        if { sys::zend_execute_internal }.is_none() {
            EXECUTE_INTERNAL.install(&raw mut sys::zend_execute_internal, sys::execute_internal);
        }
        // A file cache that was written without all this must not be reused.
        sys::zend_add_system_entropy(
            c"xhprof".as_ptr(),
            c"hookable calls".as_ptr(),
            std::ptr::null(),
            0,
        );
    }
}

/// # Safety
/// The module is stopping.
pub(super) unsafe fn stop_module() {
    // SAFETY: the caller's promise.
    unsafe {
        COMPILE_STRING.restore();
        EXECUTE_INTERNAL.restore();
    }
}

pub(super) fn keep_user_calls_general() {
    // SAFETY: the options are this thread's, and no compile is under way.
    unsafe { (*sys::cg()).compiler_options |= sys::ZEND_COMPILE_IGNORE_USER_FUNCTIONS };
}

/// `php -r` clears the compiler's options just before it gets here.
unsafe extern "C" fn compile_string(
    source: *mut sys::zend_string,
    place: *const c_char,
    #[cfg(compile_position)] position: sys::zend_compile_position,
) -> *mut sys::zend_op_array {
    keep_user_calls_general();
    // SAFETY: the engine's own arguments go to the function that it would have called.
    unsafe {
        COMPILE_STRING.original()(
            source,
            place,
            #[cfg(compile_position)]
            position,
        )
    }
}
