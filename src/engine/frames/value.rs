use crate::engine::sys::{self, HashTable, zval};

/// A live PHP value, which is read without any conversion.
#[derive(Clone, Copy)]
pub struct Value<'a>(pub(in crate::engine) &'a zval);

impl<'a> Value<'a> {
    /// What a variable, a property or an element stands for.
    pub(in crate::engine) fn in_slot(slot: &'a zval) -> Self {
        let mut value = Self(slot);
        // SAFETY: the type says which member is set.
        unsafe {
            if value.is(sys::IS_INDIRECT) {
                value = Self(&*value.0.value.zv);
            }
            if value.is(sys::IS_REFERENCE) {
                value = Self(&(*value.0.value.ref_).val);
            }
        }
        value
    }

    pub(super) fn is(self, kind: u32) -> bool {
        // SAFETY: every member of this union is made of plain numbers.
        u32::from(unsafe { self.0.u1.v.type_ }) == kind
    }

    pub fn is_null(self) -> bool {
        self.is(sys::IS_NULL)
    }

    pub fn is_true(self) -> bool {
        self.is(sys::IS_TRUE)
    }

    pub fn integer(self) -> Option<i64> {
        // SAFETY: the type says which member is set.
        self.is(sys::IS_LONG).then_some(unsafe { self.0.value.lval })
    }

    pub fn string(self) -> Option<&'a [u8]> {
        // SAFETY: the type says which member is set.
        self.is(sys::IS_STRING).then(|| unsafe { sys::bytes_of(self.0.value.str_) })?
    }

    pub fn array(self) -> Option<Array<'a>> {
        // SAFETY: the type says which member is set.
        self.is(sys::IS_ARRAY).then(|| Array(unsafe { &*self.0.value.arr }))
    }

    /// What an array holds under a key that is no number.
    pub fn entry(self, key: impl AsRef<[u8]>) -> Option<Self> {
        self.array()?.get(key.as_ref())
    }
}

#[derive(Clone, Copy)]
pub enum ArrayKey<'a> {
    Number(i64),
    Text(&'a [u8]),
}

/// A live PHP array.
#[derive(Clone, Copy)]
pub struct Array<'a>(pub(in crate::engine) &'a HashTable);

impl<'a> Array<'a> {
    pub fn get(self, key: &[u8]) -> Option<Value<'a>> {
        // SAFETY: the table is alive, and a look-up changes nothing.
        unsafe { sys::zend_hash_str_find(self.0, key.as_ptr().cast(), key.len()).as_ref() }
            .map(Value::in_slot)
    }

    pub fn count(self) -> u32 {
        self.0.nNumOfElements
    }

    pub fn values(self) -> impl DoubleEndedIterator<Item = Value<'a>> {
        self.entries().map(|(_, value)| value)
    }

    pub fn entries(self) -> impl DoubleEndedIterator<Item = (ArrayKey<'a>, Value<'a>)> {
        self.slots(0).filter_map(|(index, key, slot)| {
            let value = Value::in_slot(slot);
            let key = match key {
                _ if value.is(sys::IS_UNDEF) => return None,
                None => ArrayKey::Number(index as i64),
                // SAFETY: a key is null or alive while its element is.
                Some(bucket) => unsafe { sys::bytes_of(bucket.key) }
                    .map_or(ArrayKey::Number(bucket.h as i64), ArrayKey::Text),
            };
            Some((key, value))
        })
    }

    /// The index, the bucket if it has one, and the value of each element from `start` on.
    pub(super) fn slots(
        self,
        start: usize,
    ) -> impl DoubleEndedIterator<Item = (usize, Option<&'a sys::Bucket>, &'a zval)> {
        // SAFETY: every member of this union is made of plain numbers.
        let is_packed = unsafe { self.0.u.flags } & sys::HASH_FLAG_PACKED != 0;
        let step =
            if is_packed { sys::XHPROF_PACKED_ELEMENT_SIZE } else { size_of::<sys::Bucket>() };
        let first = sys::buckets_of(self.0);
        // SAFETY: so many elements are in use. Each starts with its value, and only a bucket has a key.
        (start..self.0.nNumUsed as usize).filter_map(move |index| unsafe {
            let element = first.byte_add(index * step);
            let slot = &*element.cast::<zval>();
            (!Value(slot).is(sys::IS_UNDEF)).then(|| (index, (!is_packed).then(|| &*element), slot))
        })
    }
}
