//! Builtins under the observer on PHP 8.1, whose observers do not see them and whose JIT calls
//! their handlers past `zend_execute_internal`. So the proxy becomes every builtin's handler.

use std::{
    ffi::c_void,
    sync::atomic::{AtomicUsize, Ordering::Relaxed},
};

use super::proxy::{Original, execute_internal};
use crate::engine::{
    profiler::lanes::Any,
    sys::{self, ExecuteInternal, zend_class_entry, zend_execute_data, zend_function},
};

/// Which of a function's reserved pointers holds its real handler. Every copy of it keeps that.
static RESERVED_INDEX: AtomicUsize = AtomicUsize::new(0);

struct Reserved;

impl Original for Reserved {
    #[inline(always)]
    unsafe fn of(raw: *mut zend_execute_data) -> ExecuteInternal {
        // SAFETY: `wrap_all` put it there when it replaced the handler.
        unsafe {
            let reserved = &(*(*raw).func).internal_function.reserved;
            std::mem::transmute::<*mut c_void, ExecuteInternal>(
                *reserved.get_unchecked(RESERVED_INDEX.load(Relaxed)),
            )
        }
    }
}

/// # Safety
/// Every module has started, and no request has.
pub(super) unsafe fn wrap_all() {
    let proxy: ExecuteInternal = execute_internal::<Any, Reserved>;
    // SAFETY: the tables hold only builtins so far, and nothing else uses them yet.
    unsafe {
        let Ok(index) = usize::try_from(sys::zend_get_resource_handle(c"xhprof".as_ptr())) else {
            return;
        };
        RESERVED_INDEX.store(index, Relaxed);
        let methods = sys::pointers_in::<zend_class_entry>((*sys::cg()).class_table)
            .flat_map(|class| sys::pointers_in(&raw const (*class).function_table));
        for function in
            sys::pointers_in::<zend_function>((*sys::cg()).function_table).chain(methods)
        {
            let builtin = &mut (*function).internal_function;
            // An abstract method has no handler, and a class's alias brings its methods twice.
            if let Some(handler) =
                builtin.handler.filter(|&handler| !std::ptr::fn_addr_eq(handler, proxy))
            {
                builtin.reserved[index] = handler as *mut c_void;
                builtin.handler = Some(proxy);
            }
        }
    }
}
