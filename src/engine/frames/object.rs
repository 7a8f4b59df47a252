use super::{Class, Value, peek};
use crate::engine::{
    os::memory::Trusted,
    sys::{self, zend_object},
};

/// A live PHP object, which is read without running any of its handlers.
#[derive(Clone, Copy)]
pub struct Object<'a>(pub(in crate::engine) &'a zend_object);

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

    pub fn class(self) -> Class<'a> {
        // SAFETY: an object's class is alive.
        Class(unsafe { &*self.0.ce })
    }

    /// One that its class declares or inherits, whatever its visibility.
    pub fn property(self, name: &str) -> Option<Value<'a>> {
        let (object, class) = (std::ptr::from_ref(self.0), self.0.ce);
        // SAFETY: the object and its class are alive, and so the slot is too.
        unsafe {
            let (object, class) = (object.expose_provenance(), class.expose_provenance());
            let slot = peek::property(&mut Trusted::new(), object, class, name)?;
            Some(Value::in_slot(&*std::ptr::with_exposed_provenance(slot)))
        }
    }

    /// A property of a property, and so on.
    pub fn path(self, names: &[&str]) -> Option<Value<'a>> {
        let (last, outer) = names.split_last()?;
        outer.iter().try_fold(self, |object, name| object.property(name)?.object())?.property(last)
    }
}
