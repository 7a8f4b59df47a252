use super::Value;
use crate::engine::sys::{self, zend_object};

/// A live PHP object, which is read without running any of its handlers.
#[derive(Clone, Copy)]
pub struct Object<'a>(pub(super) &'a zend_object);

impl<'a> Value<'a> {
    pub fn object(self) -> Option<Object<'a>> {
        // SAFETY: the type says which member is set.
        self.is(sys::IS_OBJECT).then(|| Object(unsafe { &*self.0.value.obj }))
    }
}

impl<'a> Object<'a> {
    /// Distinct among live objects, and small.
    pub fn handle(self) -> u32 {
        self.0.handle
    }

    pub fn first_declared_property(self) -> Option<Value<'a>> {
        // SAFETY: an object's class is alive, and the table has as many slots as it declares.
        let declared = unsafe { (*self.0.ce).default_properties_count };
        (declared > 0).then_some(Value(&self.0.properties_table[0]))
    }

    /// `None` for anything but a `CurlHandle`. PHP's `curl_getinfo()` allocates, and is a call.
    pub fn curl_url(self) -> Option<Vec<u8>> {
        use std::{
            ffi::{c_char, c_int, c_void},
            sync::LazyLock,
        };
        type GetInfo = unsafe extern "C" fn(*mut c_void, c_int, ...) -> c_int;
        const CURLINFO_EFFECTIVE_URL: c_int = 0x10_0001;
        // SAFETY: PHP loads extensions with global symbols, and this is libcurl's signature.
        static GET_INFO: LazyLock<Option<GetInfo>> = LazyLock::new(|| unsafe {
            std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, c"curl_easy_getinfo".as_ptr()))
        });

        // SAFETY: the class is final, and its objects end a `php_curl`, whose first field is the
        // libcurl handle.
        unsafe {
            let class = &*self.0.ce;
            let is_builtin = class.type_ as u32 == sys::ZEND_INTERNAL_CLASS;
            if !cfg!(known_curl_handle)
                || !is_builtin
                || sys::bytes_of(class.name)? != b"CurlHandle"
            {
                return None;
            }
            let offset = (*self.0.handlers).offset as usize;
            let handle = *std::ptr::from_ref(self.0).byte_sub(offset).cast::<*mut c_void>();
            let mut url: *const c_char = std::ptr::null();
            (*GET_INFO)?(handle, CURLINFO_EFFECTIVE_URL, &raw mut url);
            sys::c_bytes(url).map(<[u8]>::to_vec)
        }
    }
}
