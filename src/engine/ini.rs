//! INI settings: ours, which reject a bad value with a warning and keep the one they had, and
//! those of other extensions.

use std::{
    cell::Cell,
    ffi::{CStr, c_int, c_void},
};

use ext_php_rs::{flags::IniEntryPermission, zend::IniEntryDef};

use super::{Request, report, sys, thread::per_thread};

/// Where a setting can be changed.
#[derive(Clone, Copy)]
pub enum Access {
    Anywhere,
    /// It is read before the program's first line, so `ini_set()` would come too late.
    BeforeRequest,
    System,
}

pub struct Setting<T> {
    pub name: &'static CStr,
    pub default: &'static CStr,
    pub access: Access,
    /// The error says what a value must be.
    pub parse: fn(&[u8]) -> Result<T, &'static str>,
    /// A program may set it only to a path that `open_basedir` allows. At most one setting is such.
    pub is_path: bool,
}

per_thread! { static PATH_IS_THE_PROGRAMS: Cell<bool> = Cell::new(false) }

impl<T> Setting<T> {
    /// The value in force for this request.
    pub fn get(&self, _: Request<'_>) -> T {
        self.current()
    }

    pub fn is_empty(&self, _: Request<'_>) -> bool {
        self.with_text(<[u8]>::is_empty)
    }

    /// Whether this path came from `ini_set()` or `.user.ini`, and not from the administrator.
    pub fn is_the_programs(&self, _: Request<'_>) -> bool {
        self.is_path && PATH_IS_THE_PROGRAMS.with(Cell::get)
    }

    pub(super) fn current(&self) -> T {
        self.with_text(self.parse).expect("only valid values are accepted")
    }

    fn with_text<R>(&self, read: impl FnOnce(&[u8]) -> R) -> R {
        // SAFETY: the value is read before any code can change it.
        let text = unsafe { entry(self.name).and_then(|entry| sys::bytes_of((*entry).value)) };
        read(text.unwrap_or(self.default.to_bytes()))
    }

    pub fn definition(&'static self) -> Definition {
        let permission = match self.access {
            Access::Anywhere => IniEntryPermission::All,
            Access::BeforeRequest => IniEntryPermission::PerDir | IniEntryPermission::System,
            Access::System => IniEntryPermission::System,
        };
        Definition(IniEntryDef {
            on_modify: Some(validate::<T>),
            mh_arg1: std::ptr::from_ref(self).cast_mut().cast(),
            ..IniEntryDef::new(self.name, self.default, permission)
        })
    }
}

/// A setting of any type, for PHP to register.
pub struct Definition(pub(super) IniEntryDef);

pub(super) type OnModify = unsafe extern "C" fn(
    *mut sys::zend_ini_entry,
    *mut sys::zend_string,
    *mut c_void,
    *mut c_void,
    *mut c_void,
    c_int,
) -> c_int;

pub(super) fn entry(name: &CStr) -> Option<*mut sys::zend_ini_entry> {
    // SAFETY: this thread's table of INI entries exists from before any module starts.
    unsafe { sys::find_pointer((*sys::eg()).ini_directives, name.to_bytes()) }
}

/// A value from php.ini or `-d`, even for an extension that has not started yet.
pub(super) fn configured(name: &CStr) -> Option<&'static [u8]> {
    let mut value = std::ptr::null_mut();
    // SAFETY: the configuration lives as long as the modules do.
    unsafe {
        sys::cfg_get_string(name.as_ptr(), &raw mut value);
        sys::c_bytes(value)
    }
}

/// Makes another extension act on a value as if php.ini had it, and returns the value.
///
/// # Safety
/// PHP is starting, so that the string lasts, and the entry is alive.
pub(super) unsafe fn apply(entry: *mut sys::zend_ini_entry, text: &str) -> *mut sys::zend_string {
    // SAFETY: the caller's promise.
    unsafe {
        let intern = sys::zend_string_init_interned.expect("the engine has started");
        let value = intern(text.as_ptr().cast(), text.len(), true);
        if let Some(on_modify) = (*entry).on_modify {
            let stage = sys::ZEND_INI_STAGE_STARTUP as c_int;
            on_modify(entry, value, (*entry).mh_arg1, (*entry).mh_arg2, (*entry).mh_arg3, stage);
        }
        value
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
    let parse = setting.parse;
    let outcome = std::panic::catch_unwind(|| parse(text).map(drop));
    if let Err(requirement) = outcome.unwrap_or(Err("something else")) {
        let name = setting.name.to_string_lossy();
        // Without the value, which could be a secret key in the wrong place.
        report::raise(sys::E_WARNING, &format!("{name} must be {requirement}"));
        return sys::FAILURE;
    }
    if setting.is_path {
        let stages = sys::ZEND_INI_STAGE_RUNTIME | sys::ZEND_INI_STAGE_HTACCESS;
        let is_the_programs = stage as u32 & stages != 0 && !text.is_empty();
        // SAFETY: as above. PHP warns by itself.
        let is_allowed = || unsafe { sys::php_check_open_basedir_ex(text.as_ptr().cast(), 1) } == 0;
        if is_the_programs && !is_allowed() {
            return sys::FAILURE;
        }
        PATH_IS_THE_PROGRAMS.with(|flag| flag.set(is_the_programs));
    }
    sys::SUCCESS
}
