//! What the program has loaded and made so far.

use super::{Array, Class, Object, Value};
use crate::engine::{
    Request,
    sys::{self, zend_class_entry},
};

/// Frameworks make the objects that we look for as they start.
const OBJECTS_SEARCHED: u32 = 100_000;

impl<'a> Request<'a> {
    /// By its name in lower case. It is never autoloaded.
    pub fn class(self, name: &str) -> Option<Class<'a>> {
        // SAFETY: the table holds classes, which live until the request is over.
        unsafe { Some(Class(&*sys::find_pointer((*sys::eg()).class_table, name.as_bytes())?)) }
    }

    /// Those of PHP code, newest first.
    pub fn classes(self) -> impl Iterator<Item = Class<'a>> {
        // SAFETY: as in `class`. Only PHP code could add one meanwhile.
        unsafe {
            sys::pointers_in::<zend_class_entry>((*sys::eg()).class_table)
                .map(|class| Class(&*class))
        }
        .filter(|class| !class.is_builtin())
    }

    pub fn global(self, name: &str) -> Option<Value<'a>> {
        // SAFETY: the table is there while a request runs.
        Array(unsafe { &(*sys::eg()).symbol_table }).get(name.as_bytes())
    }

    pub fn constant(self, name: &str) -> Option<Value<'a>> {
        // SAFETY: as in `global`. A constant's value never changes.
        unsafe { sys::zend_get_constant_str(name.as_ptr().cast(), name.len()).as_ref() }.map(Value)
    }

    /// The live object with this [handle](Object::handle).
    pub fn object(self, handle: u32) -> Option<Object<'a>> {
        // SAFETY: the buckets from 1 up to `top` are filled, and `php.h` checks how a free one is marked.
        unsafe {
            let store = &(*sys::eg()).objects_store;
            (1..store.top).contains(&handle).then_some(())?;
            let object = *store.object_buckets.add(handle as usize);
            let is_live =
                object.addr() & 1 == 0 && (*object).gc.u.type_info & sys::IS_OBJ_FREE_CALLED == 0;
            is_live.then(|| Object(&*object))
        }
    }

    /// The live objects of a class, by its name in lower case, and of its subclasses.
    pub fn objects_of(self, class: &str) -> impl Iterator<Item = Object<'a>> {
        // SAFETY: a plain read of this thread's globals.
        let count = unsafe { (*sys::eg()).objects_store.top }.min(OBJECTS_SEARCHED);
        self.class(class).into_iter().flat_map(move |class| {
            let objects = (1..count).filter_map(move |handle| self.object(handle));
            objects.filter(move |object| object.class().is_a(class))
        })
    }
}
