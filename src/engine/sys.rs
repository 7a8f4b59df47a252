//! The parts of PHP's C interface that ext-php-rs does not bind.

use std::ffi::{c_char, c_int, c_void};

pub use ext_php_rs::ffi::*;

pub const SUCCESS: c_int = 0;
pub const FAILURE: c_int = -1;

pub const ZEND_CALL_GENERATOR: u32 = 1 << 24;
pub const ZEND_CALL_DYNAMIC: u32 = 1 << 25;
pub const ZEND_COMPILE_IGNORE_USER_FUNCTIONS: u32 = 1 << 9;
pub const ZEND_INI_STAGE_STARTUP: c_int = 1;
pub const ZEND_INI_STAGE_RUNTIME: c_int = 1 << 4;
pub const ZEND_INI_STAGE_HTACCESS: c_int = 1 << 5;

pub mod opcode {
    pub const JMP: u8 = 42;
    pub const JMPZ: u8 = 43;
    pub const JMPNZ: u8 = 44;
    pub const DO_FCALL: u8 = 60;
    pub const INCLUDE_OR_EVAL: u8 = 73;
    pub const FETCH_OBJ_R: u8 = 82;
    pub const GENERATOR_CREATE: u8 = 139;
    pub const YIELD: u8 = 160;
    pub const YIELD_FROM: u8 = 166;
}

pub type ExecuteEx = unsafe extern "C" fn(*mut zend_execute_data);
pub type ExecuteInternal = unsafe extern "C" fn(*mut zend_execute_data, *mut zval);
pub type CompileFile = unsafe extern "C" fn(*mut zend_file_handle, c_int) -> *mut zend_op_array;
#[cfg(compile_position)]
pub type CompileString = unsafe extern "C" fn(
    *mut zend_string,
    *const c_char,
    zend_compile_position,
) -> *mut zend_op_array;
#[cfg(not(compile_position))]
pub type CompileString =
    unsafe extern "C" fn(*mut zend_string, *const c_char) -> *mut zend_op_array;
pub type Callback = unsafe extern "C" fn() -> c_int;

#[repr(C)]
pub struct ObserverHandlers {
    pub begin: Option<ExecuteEx>,
    pub end: Option<ExecuteInternal>,
}

/// The start of `zend_fiber`.
#[repr(C)]
pub struct Fiber {
    object: zend_object,
    flags: u8,
    pub context: FiberContext,
}

/// The start of `zend_fiber_context`.
#[repr(C)]
pub struct FiberContext {
    handle: *mut c_void,
    pub kind: *mut zend_class_entry,
    function: *mut c_void,
    #[cfg(fiber_cleanup)]
    cleanup: *mut c_void,
    pub stack: *const FiberStack,
}

/// The start of `zend_fiber_stack`.
#[repr(C)]
pub struct FiberStack {
    pub low: usize,
    pub size: usize,
}

unsafe extern "C" {
    pub static mut zend_execute_ex: Option<ExecuteEx>;
    pub static mut zend_execute_internal: Option<ExecuteInternal>;
    pub static mut zend_compile_file: Option<CompileFile>;
    pub static mut zend_post_startup_cb: Option<Callback>;
    pub static zend_ce_fiber: *mut zend_class_entry;

    pub fn execute_internal(frame: *mut zend_execute_data, result: *mut zval);
    pub fn zend_generator_check_placeholder_frame(
        frame: *mut zend_execute_data,
    ) -> *mut zend_execute_data;
    pub fn zend_add_system_entropy(
        module: *const c_char,
        hook: *const c_char,
        data: *const c_void,
        size: usize,
    ) -> c_int;
    pub fn zend_get_extension(name: *const c_char) -> *mut c_void;
    pub fn php_get_module_initialized() -> bool;

    pub fn zend_observer_fcall_register(
        init: unsafe extern "C" fn(*mut zend_execute_data) -> ObserverHandlers,
    );
    #[cfg(observes_builtins)]
    pub fn zend_observer_add_begin_handler(function: *mut zend_function, handler: ExecuteEx);
    #[cfg(observes_builtins)]
    pub fn zend_observer_add_end_handler(function: *mut zend_function, handler: ExecuteInternal);
    pub fn zend_observer_fiber_switch_register(
        handler: unsafe extern "C" fn(*mut FiberContext, *mut FiberContext),
    );
    pub fn zend_observer_fiber_destroy_register(handler: unsafe extern "C" fn(*mut FiberContext));

    pub safe fn zend_memory_usage(real: bool) -> usize;
    pub safe fn zend_memory_peak_usage(real: bool) -> usize;
    pub safe fn zend_set_memory_limit(limit: usize) -> c_int;

    pub fn cfg_get_string(name: *const c_char, value: *mut *const c_char) -> c_int;
    pub fn zend_unregister_ini_entries(module_number: c_int);
    pub fn display_ini_entries(module: *mut zend_module_entry);

    pub fn zend_parse_parameters(count: u32, format: *const c_char, ...) -> c_int;
    pub fn zend_argument_type_error(position: u32, format: *const c_char, ...);
    pub fn zend_argument_value_error(position: u32, format: *const c_char, ...);
    pub fn zend_error(level: c_int, format: *const c_char, ...);
    pub fn php_log_err_with_severity(message: *const c_char, severity: c_int);
    pub fn php_check_open_basedir_ex(path: *const c_char, warn: c_int) -> c_int;
    pub fn expand_filepath(path: *const c_char, absolute: *mut c_char) -> *mut c_char;
}

/// `EG(...)` of this thread.
#[inline(always)]
pub fn eg() -> *mut zend_executor_globals {
    #[cfg(not(php_zts))]
    return &raw mut executor_globals;
    // SAFETY: only PHP's threads run this extension's code, apart from the timer.
    #[cfg(php_zts)]
    unsafe {
        ext_php_rs_executor_globals()
    }
}

/// `CG(...)` of this thread.
pub fn cg() -> *mut zend_compiler_globals {
    // SAFETY: as in `eg`.
    unsafe { ext_php_rs_compiler_globals() }
}

/// # Safety
/// `string` is null, or a PHP string that outlives `'a`.
#[inline]
pub unsafe fn bytes_of<'a>(string: *const zend_string) -> Option<&'a [u8]> {
    // SAFETY: a PHP string's bytes follow its header in the same allocation.
    (!string.is_null()).then(|| unsafe {
        std::slice::from_raw_parts((&raw const (*string).val).cast(), (*string).len)
    })
}

/// # Safety
/// `string` is null, or a C string that outlives `'a`.
pub unsafe fn c_bytes<'a>(string: *const c_char) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!string.is_null()).then(|| unsafe { std::ffi::CStr::from_ptr(string) }.to_bytes())
}

/// The structure under `key` in one of the engine's tables of pointers.
///
/// # Safety
/// `table` is such a table, and holds `T`s.
pub unsafe fn find_pointer<T>(table: *const HashTable, key: &[u8]) -> Option<*mut T> {
    // SAFETY: the caller's promise.
    unsafe {
        let entry = zend_hash_str_find(table, key.as_ptr().cast(), key.len()).as_ref()?;
        Some(entry.value.ptr.cast())
    }
}

/// The structures in one of the engine's tables of pointers, newest first.
///
/// # Safety
/// `table` is such a table with string keys, holds `T`s, and does not change meanwhile.
pub unsafe fn pointers_in<T>(table: *const HashTable) -> impl Iterator<Item = *mut T> {
    // SAFETY: a table with string keys is an array of buckets, and a deleted one is undefined.
    unsafe {
        (0..(*table).nNumUsed as usize).rev().filter_map(move |index| {
            let value = &(*(*table).bucket_array().add(index)).val;
            (u32::from(value.u1.v.type_) != IS_UNDEF).then_some(value.value.ptr.cast())
        })
    }
}

pub trait BucketArray {
    fn bucket_array(&self) -> *mut Bucket;
}

impl BucketArray for HashTable {
    /// `arData`, which is a plain field in PHP 8.1 and the member of a union later.
    fn bucket_array(&self) -> *mut Bucket {
        const OFFSET: usize = std::mem::offset_of!(HashTable, nTableMask) + size_of::<u32>();
        // SAFETY: the pointer directly follows the mask in every version.
        unsafe { *std::ptr::from_ref(self).byte_add(OFFSET).cast() }
    }
}
