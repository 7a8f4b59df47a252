use crate::engine::sys::{self, zval};

/// A live PHP value, which is read without any conversion.
#[derive(Clone, Copy)]
pub struct Value<'a>(pub(in crate::engine) &'a zval);

impl<'a> Value<'a> {
    pub(super) fn is(self, kind: u32) -> bool {
        // SAFETY: every member of this union is made of plain numbers.
        u32::from(unsafe { self.0.u1.v.type_ }) == kind
    }

    pub fn is_null(self) -> bool {
        self.is(sys::IS_NULL)
    }

    pub fn string(self) -> Option<&'a [u8]> {
        // SAFETY: the type says which member is set.
        self.is(sys::IS_STRING).then(|| unsafe { sys::bytes_of(self.0.value.str_) })?
    }

    /// What an array holds under a key.
    pub fn entry(self, key: &str) -> Option<Self> {
        self.0.array()?.get(key).map(|value| Self(value.dereference()))
    }

    /// `None` for anything but an array.
    pub fn elements(self) -> Option<impl Iterator<Item = Self>> {
        Some(self.0.array()?.values().map(|value| Self(value.dereference())))
    }
}
