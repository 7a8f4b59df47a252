//! Hears of `http://` streams. Most builtins close theirs before they return, and its headers with it.

use std::{
    ffi::{c_char, c_int},
    ptr::null_mut,
    sync::atomic::{AtomicPtr, Ordering::Relaxed},
};

use crate::engine::{
    Value,
    listener::notify,
    sys::{self, php_stream, php_stream_context, php_stream_wrapper, php_stream_wrapper_ops},
};

/// PHP's own wrapper is read-only, so a copy takes its place.
#[repr(C)]
struct Copy {
    wrapper: php_stream_wrapper,
    operations: php_stream_wrapper_ops,
    original: *mut php_stream_wrapper,
}

static COPY: AtomicPtr<Copy> = AtomicPtr::new(null_mut());

/// # Safety
/// No request runs.
unsafe fn exchange(old: *mut php_stream_wrapper, new: *mut php_stream_wrapper) {
    for scheme in ["http", "https"] {
        // SAFETY: the caller's promise, and the table holds wrappers.
        unsafe {
            let wrappers = sys::php_stream_get_url_stream_wrappers_hash_global();
            let entry = sys::zend_hash_str_find(wrappers, scheme.as_ptr().cast(), scheme.len());
            if !entry.is_null() && (*entry).value.ptr == old.cast() {
                (*entry).value.ptr = new.cast();
            }
        }
    }
}

/// # Safety
/// Every module has started, and no request has.
pub(super) unsafe fn install() {
    // SAFETY: the caller's promise. The copy stays until `restore`.
    unsafe {
        let wrappers = sys::php_stream_get_url_stream_wrappers_hash_global();
        let Some(original) = sys::find_pointer::<php_stream_wrapper>(wrappers, b"http") else {
            return;
        };
        let operations = php_stream_wrapper_ops { stream_opener: Some(open), ..*(*original).wops };
        let copy = Box::into_raw(Box::new(Copy { wrapper: original.read(), operations, original }));
        (*copy).wrapper.wops = &raw const (*copy).operations;
        COPY.store(copy, Relaxed);
        exchange(original, copy.cast());
    }
}

/// # Safety
/// The module is stopping.
pub(super) unsafe fn restore() {
    let copy = COPY.swap(null_mut(), Relaxed);
    if !copy.is_null() {
        // SAFETY: the caller's promise. No such stream outlives its request.
        unsafe { exchange(copy.cast(), Box::from_raw(copy).original) };
    }
}

unsafe extern "C" fn open(
    wrapper: *mut php_stream_wrapper,
    url: *const c_char,
    mode: *const c_char,
    options: c_int,
    opened_path: *mut *mut sys::zend_string,
    context: *mut php_stream_context,
    #[cfg(php_debug)] depth: c_int,
    #[cfg(php_debug)] file: *const c_char,
    #[cfg(php_debug)] line: u32,
    #[cfg(php_debug)] first_file: *const c_char,
    #[cfg(php_debug)] first_line: u32,
) -> *mut php_stream {
    // SAFETY: only the copy has this function, and the engine's arguments go to the original's.
    unsafe {
        let original = (*(*(*COPY.load(Relaxed)).original).wops).stream_opener;
        notify(|listener, request| {
            listener.url_opens(request, sys::c_bytes(url).unwrap_or_default())
        });
        #[cfg(not(php_debug))]
        let stream = original
            .map_or(null_mut(), |open| open(wrapper, url, mode, options, opened_path, context));
        #[cfg(php_debug)]
        let stream = original.map_or(null_mut(), |open| {
            open(
                wrapper,
                url,
                mode,
                options,
                opened_path,
                context,
                depth,
                file,
                line,
                first_file,
                first_line,
            )
        });
        notify(|listener, request| {
            let options =
                context.as_ref().and_then(|context| Value(&context.options).entry("http"));
            let method = options
                .and_then(|options| options.entry("method")?.string())
                .filter(|method| !method.is_empty());
            // After a redirect it has the headers of every answer.
            let headers = stream.as_ref().and_then(|stream| Value(&stream.wrapperdata).array());
            let mut lines =
                headers.into_iter().flat_map(|headers| headers.values()).filter_map(Value::string);
            let status_line = lines.rfind(|line| line.starts_with(b"HTTP/"));
            listener.url_opened(request, method.unwrap_or(b"GET"), status_line);
        });
        stream
    }
}
