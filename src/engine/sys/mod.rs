//! PHP's C interface. Every layout, constant and signature comes from the headers of the PHP being
//! built for: through ext-php-rs, and the rest through `build.rs` and `php.h`.

use std::ffi::{c_char, c_int};

pub use bound::{XHPROF_FAILURE as FAILURE, XHPROF_SUCCESS as SUCCESS, *};

#[allow(warnings, clippy::all, clippy::undocumented_unsafe_blocks)]
mod bound {
    pub use ext_php_rs::ffi::*;
    include!(concat!(env!("OUT_DIR"), "/php.rs"));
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

/// `EG(...)` of this thread.
#[inline(always)]
pub fn eg() -> *mut zend_executor_globals {
    #[cfg(not(php_zts))]
    return &raw mut executor_globals;
    // SAFETY: nothing but PHP's threads calls this.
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
            let value = &(*buckets_of(&*table).add(index)).val;
            (u32::from(value.u1.v.type_) != IS_UNDEF).then_some(value.value.ptr.cast())
        })
    }
}

/// `arData`, whatever the version calls it.
pub fn buckets_of(table: &HashTable) -> *mut Bucket {
    // SAFETY: the offset is that of this field.
    unsafe { *std::ptr::from_ref(table).byte_add(XHPROF_BUCKETS_OFFSET).cast() }
}
