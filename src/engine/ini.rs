//! INI settings that reject a bad value with a warning and keep the one they had.

use std::ffi::{CStr, c_int, c_void};

use ext_php_rs::{flags::IniEntryPermission, zend::IniEntryDef};

use super::{report, sys};

pub struct Setting<T> {
    pub name: &'static CStr,
    pub default: &'static CStr,
    pub changeable: IniEntryPermission,
    /// The error says what a value must be.
    pub parse: fn(&[u8]) -> Result<T, &'static str>,
    /// A program may set it only to a path that `open_basedir` allows.
    pub is_path: bool,
}

impl<T> Setting<T> {
    /// The value in force for this request.
    pub fn get(&self) -> T {
        self.with_text(self.parse).expect("only valid values are accepted")
    }

    pub fn is_empty(&self) -> bool {
        self.with_text(<[u8]>::is_empty)
    }

    fn with_text<R>(&self, read: impl FnOnce(&[u8]) -> R) -> R {
        // SAFETY: the value is read before any code can change it.
        let text = unsafe { entry(self.name).and_then(|entry| sys::bytes_of((*entry).value)) };
        read(text.unwrap_or(self.default.to_bytes()))
    }

    pub fn definition(&'static self) -> IniEntryDef {
        IniEntryDef {
            on_modify: Some(validate::<T>),
            mh_arg1: std::ptr::from_ref(self).cast_mut().cast(),
            ..IniEntryDef::new(
                self.name,
                self.default,
                IniEntryPermission::from_bits_retain(self.changeable.bits()),
            )
        }
    }
}

pub(super) fn entry(name: &CStr) -> Option<*mut sys::zend_ini_entry> {
    // SAFETY: this thread's table of INI entries exists from before any module starts.
    unsafe { sys::find_pointer((*sys::eg()).ini_directives, name.to_bytes()) }
}

/// A value from php.ini or `-d`, even for an extension that has not started yet.
pub(super) fn configured(name: &CStr) -> Option<&'static [u8]> {
    let mut value = std::ptr::null();
    // SAFETY: the configuration lives as long as the modules do.
    unsafe {
        sys::cfg_get_string(name.as_ptr(), &raw mut value);
        sys::c_bytes(value)
    }
}

/// As `zend_ini_parse_bool` reads it.
pub fn is_on(value: &[u8]) -> bool {
    let mut leading_digits = value.iter().take_while(|byte| byte.is_ascii_digit());
    leading_digits.any(|&digit| digit != b'0')
        || [&b"on"[..], b"yes", b"true"].iter().any(|word| value.eq_ignore_ascii_case(word))
}

unsafe extern "C" fn validate<T>(
    _: *mut sys::zend_ini_entry,
    value: *mut sys::zend_string,
    setting: *mut c_void,
    _: *mut c_void,
    _: *mut c_void,
    stage: c_int,
) -> c_int {
    // SAFETY: `definition` stored the setting, and PHP keeps the value alive and NUL-terminated.
    let (setting, text) =
        unsafe { (&*setting.cast::<Setting<T>>(), sys::bytes_of(value).unwrap_or_default()) };
    if let Err(requirement) = (setting.parse)(text) {
        let name = setting.name.to_string_lossy();
        // Without the value, which could be a secret key in the wrong place.
        report::raise(sys::E_WARNING, &format!("{name} must be {requirement}"));
        return sys::FAILURE;
    }
    let by_program = stage & (sys::ZEND_INI_STAGE_RUNTIME | sys::ZEND_INI_STAGE_HTACCESS) != 0;
    if setting.is_path && by_program && !text.is_empty() {
        // SAFETY: as above. PHP warns by itself.
        return unsafe { sys::php_check_open_basedir_ex(text.as_ptr().cast(), 1) };
    }
    sys::SUCCESS
}
