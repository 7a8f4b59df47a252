//! Reads a curl handle's URL without running PHP's `curl_getinfo()`, which allocates and is a call.

use std::{
    ffi::{c_char, c_int, c_void},
    sync::LazyLock,
};

use super::{Object, sys};

type GetInfo = unsafe extern "C" fn(*mut c_void, c_int, ...) -> c_int;

const CURLINFO_EFFECTIVE_URL: c_int = 0x10_0001;

// SAFETY: PHP loads extensions with global symbols, and this is libcurl's signature for the name.
static GET_INFO: LazyLock<Option<GetInfo>> = LazyLock::new(|| unsafe {
    std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"curl_easy_getinfo".as_ptr()))
});

impl<'a> Object<'a> {
    /// `None` for anything but a `CurlHandle`.
    pub fn curl_url(self) -> Option<&'a [u8]> {
        // SAFETY: the class is final, and its objects end a `php_curl`, whose first field is the
        // libcurl handle. libcurl keeps the string until the handle is next used.
        unsafe {
            if sys::bytes_of((*self.0.ce).name)? != b"CurlHandle" {
                return None;
            }
            let offset = (*self.0.handlers).offset as usize;
            let handle = *std::ptr::from_ref(self.0).byte_sub(offset).cast::<*mut c_void>();
            let mut url: *const c_char = std::ptr::null();
            (*GET_INFO)?(handle, CURLINFO_EFFECTIVE_URL, &raw mut url);
            sys::c_bytes(url)
        }
    }
}
