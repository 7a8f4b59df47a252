//! Reads PHP's strings, values and properties through a [`Memory`], and allocates nothing. So the
//! same code serves PHP's own thread, the timer thread and a signal handler.

use std::mem::offset_of;

use crate::engine::{
    os::memory::Memory,
    sys::{self, Bucket, HashTable, zend_class_entry, zend_string, zval},
};

/// No name or path is longer, so such a string is not one.
pub const MAX_STRING_BYTES: usize = 16 << 10;
const MAX_PROPERTIES: u32 = 1024;

/// Reads a field of the structure at an address.
macro_rules! field {
    ($memory:expr, $address:expr, $type:ty, $($path:tt)*) => {
        $memory.read(usize::checked_add($address, std::mem::offset_of!($type, $($path)*))?)?
    };
}
pub(in crate::engine) use field;

/// A PHP string that was found at an address.
#[derive(Clone, Copy)]
pub struct Text {
    pub address: usize,
    pub length: usize,
    /// It is written in some code, and stays where it is until the request is over.
    pub is_interned: bool,
}

impl Text {
    #[inline]
    pub fn at(memory: &mut impl Memory, address: usize) -> Option<Self> {
        (address != 0).then_some(())?;
        let flags: u32 = field!(memory, address, zend_string, gc.u);
        let length: usize = field!(memory, address, zend_string, len);
        let is_string = flags & sys::GC_TYPE_MASK == sys::IS_STRING && length <= MAX_STRING_BYTES;
        is_string.then_some(Self { address, length, is_interned: flags & sys::GC_IMMUTABLE != 0 })
    }

    /// Fills `into` with its bytes from `start` on.
    pub fn copy(self, memory: &mut impl Memory, start: usize, into: &mut [u8]) -> Option<()> {
        (start + into.len() <= self.length).then_some(())?;
        memory.copy(self.address + offset_of!(zend_string, val) + start, into)
    }

    pub fn starts_with(self, memory: &mut impl Memory, start: &[u8]) -> bool {
        let mut buffer = [0; 256];
        buffer
            .get_mut(..start.len())
            .is_some_and(|own| self.copy(memory, 0, own).is_some() && own == start)
    }

    pub fn equals(self, memory: &mut impl Memory, text: &str) -> bool {
        self.length == text.len() && self.starts_with(memory, text.as_bytes())
    }
}

/// The type of the value in a slot, and what it points to.
#[inline]
pub fn value(memory: &mut impl Memory, mut slot: usize) -> Option<(u32, usize)> {
    for _ in 0..2 {
        let kind: u8 = field!(memory, slot, zval, u1);
        let has_pointer = (sys::IS_STRING..=sys::IS_REFERENCE).contains(&kind.into());
        let pointer: usize = if has_pointer { memory.read(slot)? } else { 0 };
        if u32::from(kind) != sys::IS_REFERENCE {
            return Some((kind.into(), pointer));
        }
        slot = pointer.checked_add(offset_of!(sys::zend_reference, val))?;
    }
    None
}

/// The slot of an object's property, as `class` knows it.
pub fn property(
    memory: &mut impl Memory,
    object: usize,
    class: usize,
    name: &str,
) -> Option<usize> {
    (class != 0).then_some(())?;
    let table = class.checked_add(offset_of!(zend_class_entry, properties_info))?;
    let count: u32 = field!(memory, table, HashTable, nNumUsed);
    let buckets: usize = memory.read(table + sys::XHPROF_BUCKETS_OFFSET)?;
    for index in 0..count.min(MAX_PROPERTIES) as usize {
        let bucket = buckets.checked_add(index * size_of::<Bucket>())?;
        let (kind, key): (u8, usize) =
            (field!(memory, bucket, zval, u1), field!(memory, bucket, Bucket, key));
        if u32::from(kind) == sys::IS_UNDEF || !Text::at(memory, key)?.equals(memory, name) {
            continue;
        }
        let info: usize = memory.read(bucket)?;
        let flags: u32 = field!(memory, info, sys::zend_property_info, flags);
        let offset: u32 = field!(memory, info, sys::zend_property_info, offset);
        let slots: u32 = field!(memory, class, zend_class_entry, default_properties_count);
        // A virtual property has no slot.
        let index =
            (offset as usize).checked_sub(offset_of!(sys::zend_object, properties_table))?;
        let has_slot =
            flags & sys::ZEND_ACC_STATIC == 0 && index / size_of::<zval>() < slots as usize;
        return object.checked_add(offset as usize).filter(|_| has_slot);
    }
    None
}
