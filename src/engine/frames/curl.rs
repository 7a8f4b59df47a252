//! Asks libcurl about a handle. PHP's `curl_getinfo()` allocates, and is a call.

use std::{
    ffi::{c_char, c_int, c_long, c_void},
    marker::PhantomData,
    sync::LazyLock,
};

use super::Object;
use crate::engine::sys;

type GetInfo = unsafe extern "C" fn(*mut c_void, c_int, ...) -> c_int;

// SAFETY: PHP loads extensions with global symbols, and this is libcurl's signature.
static GET_INFO: LazyLock<Option<GetInfo>> = LazyLock::new(|| unsafe {
    std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"curl_easy_getinfo".as_ptr()))
});

// The high bits of each name the type of its answer.
const EFFECTIVE_URL: c_int = 0x10_0001;
const EFFECTIVE_METHOD: c_int = 0x10_003a;
const RESPONSE_CODE: c_int = 0x20_0002;
const REDIRECT_COUNT: c_int = 0x20_0014;
const TOTAL_TIME_T: c_int = 0x60_0032;

#[derive(Clone, Copy)]
pub struct Curl<'a>(*mut c_void, PhantomData<Object<'a>>);

impl<'a> Object<'a> {
    /// `None` for anything but a `CurlHandle`.
    pub fn curl(self) -> Option<Curl<'a>> {
        let class = self.class();
        (cfg!(known_curl_handle) && class.is_builtin() && class.name() == b"CurlHandle")
            .then_some(())?;
        // SAFETY: the class is final, and its objects end a `php_curl`, whose first field is the
        // libcurl handle.
        let handle = unsafe {
            let offset = (*self.0.handlers).offset as usize;
            *std::ptr::from_ref(self.0).byte_sub(offset).cast::<*mut c_void>()
        };
        (!handle.is_null()).then_some(Curl(handle, PhantomData))
    }
}

impl<'a> Curl<'a> {
    /// # Safety
    /// `T` is the type that `info` names.
    unsafe fn ask<T>(self, info: c_int, mut answer: T) -> Option<T> {
        // SAFETY: the caller's promise, and the handle lives as long as its object.
        (unsafe { (*GET_INFO)?(self.0, info, &raw mut answer) } == 0).then_some(answer)
    }

    fn text(self, info: c_int) -> Option<&'a [u8]> {
        // SAFETY: both callers name a string, which stays until PHP code uses the handle again.
        unsafe { sys::c_bytes(self.ask(info, std::ptr::null::<c_char>())?) }
    }

    fn number(self, info: c_int) -> i64 {
        // SAFETY: every caller names a `long` or a `curl_off_t`, and both have 64 bits.
        unsafe { self.ask::<c_long>(info, 0) }.unwrap_or(0)
    }

    /// Before a transfer, the one that it will ask for.
    pub fn url(self) -> Option<&'a [u8]> {
        self.text(EFFECTIVE_URL)
    }

    /// That of the last transfer's last request.
    pub fn method(self) -> Option<&'a [u8]> {
        self.text(EFFECTIVE_METHOD)
    }

    pub fn status(self) -> i64 {
        self.number(RESPONSE_CODE)
    }

    pub fn was_redirected(self) -> bool {
        self.number(REDIRECT_COUNT) > 0
    }

    pub fn microseconds(self) -> i64 {
        self.number(TOTAL_TIME_T)
    }
}
