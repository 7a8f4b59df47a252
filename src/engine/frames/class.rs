use super::Code;
use crate::engine::sys::{self, zend_class_entry, zend_function};

/// A class that is loaded.
#[derive(Clone, Copy)]
pub struct Class<'a>(pub(in crate::engine) &'a zend_class_entry);

impl<'a> Class<'a> {
    pub fn name(self) -> &'a [u8] {
        // SAFETY: a class keeps its name alive.
        unsafe { sys::bytes_of(self.0.name) }.unwrap_or_default()
    }

    pub fn is_builtin(self) -> bool {
        self.0.type_ as u32 == sys::ZEND_INTERNAL_CLASS
    }

    /// It is `other`, or extends it.
    pub(super) fn is_a(self, other: Self) -> bool {
        // SAFETY: a class with objects is linked, so it points to its parent.
        let parent =
            |class: &&'a zend_class_entry| unsafe { class.__bindgen_anon_1.parent.as_ref() };
        std::iter::successors(Some(self.0), parent).any(|class| std::ptr::eq(class, other.0))
    }

    /// The code of a method, by its name in lower case.
    pub fn method(self, name: &str) -> Option<Code<'a>> {
        // SAFETY: the table holds functions, which live as long as the class.
        unsafe {
            let table = &raw const self.0.function_table;
            let method = &*sys::find_pointer::<zend_function>(table, name.as_bytes())?;
            (u32::from(method.type_) == sys::ZEND_USER_FUNCTION).then_some(())?;
            Some(Code(&method.op_array))
        }
    }
}
