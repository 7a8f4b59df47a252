//! The variables from which all live values can be reached.

use std::ffi::c_void;

use hashbrown::HashSet;

use super::{Array, Class, Frame, Stack, Value};
use crate::engine::sys::{
    self, HashTable, zend_class_entry, zend_function, zend_op_array, zend_property_info,
    zend_string, zval,
};

/// A variable or a property. Its name is empty unless it is written in code.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Place<'a> {
    Global(&'a [u8]),
    /// With the class and the name of its function, each empty where there is none.
    Local {
        class: &'a [u8],
        function: &'a [u8],
        name: &'a [u8],
    },
    Static {
        class: &'a [u8],
        name: &'a [u8],
    },
    Property {
        class: &'a [u8],
        name: &'a [u8],
    },
}

/// # Safety
/// `string` is null, or a PHP string that outlives `'a`.
pub(super) unsafe fn name_from_code<'a>(string: *const zend_string) -> &'a [u8] {
    // SAFETY: the caller's promise.
    unsafe {
        let is_interned =
            string.as_ref().is_some_and(|string| string.gc.u.type_info & sys::GC_IMMUTABLE != 0);
        sys::bytes_of(string).filter(|_| is_interned).unwrap_or_default()
    }
}

/// A private or protected property's name starts with its scope, between NUL bytes.
pub(super) fn property_name(info: &zend_property_info) -> &[u8] {
    // SAFETY: a property keeps its name alive.
    unsafe { sys::bytes_of(info.name) }
        .and_then(|name| name.rsplit(|&byte| byte == 0).next())
        .unwrap_or_default()
}

/// `ZEND_MAP_PTR_GET`.
unsafe fn mapped<T>(pointer: *mut c_void) -> *mut T {
    // SAFETY: an odd pointer is an offset into this thread's table.
    unsafe {
        match pointer.addr() {
            0 => std::ptr::null_mut(),
            offset if offset & 1 == 1 => *(*sys::cg()).map_ptr_base.byte_add(offset).cast(),
            _ if sys::XHPROF_MAP_PTR_IS_VALUE != 0 => pointer.cast(),
            _ => *pointer.cast(),
        }
    }
}

pub(super) struct Roots<'a, Visit> {
    visit: Visit,
    tables: HashSet<usize>,
    live: std::marker::PhantomData<&'a zval>,
}

impl<'a, Visit: FnMut(Place<'a>, &'a zval)> Roots<'a, Visit> {
    /// Visits each variable once.
    ///
    /// # Safety
    /// A request runs, and PHP stays stopped for `'a`.
    pub(super) unsafe fn visit_all(stack: Stack<'a>, visit: Visit) {
        let mut roots = Self { visit, tables: HashSet::new(), live: std::marker::PhantomData };
        // SAFETY: the caller's promise.
        unsafe {
            for class in sys::pointers_in::<zend_class_entry>((*sys::eg()).class_table) {
                if !Class(&*class).is_builtin() && roots.tables.insert(class.addr()) {
                    roots.static_properties(&*class);
                    roots.static_variables(&raw const (*class).function_table);
                }
            }
            roots.static_variables((*sys::eg()).function_table);
            roots.table(&raw const (*sys::eg()).symbol_table, Place::Global);
            stack.frames().rev().for_each(|frame| roots.locals(frame));
        }
    }

    unsafe fn table(&mut self, table: *const HashTable, place: impl Fn(&'a [u8]) -> Place<'a>) {
        // SAFETY: the promise made to `visit_all`. An indirect value points to a variable's slot.
        unsafe {
            let Some(table) = table.as_ref().filter(|_| self.tables.insert(table.addr())) else {
                return;
            };
            for (_, bucket, slot) in Array(table).slots(0) {
                let slot = if Value(slot).is(sys::IS_INDIRECT) { &*slot.value.zv } else { slot };
                (self.visit)(
                    place(bucket.map_or(&[][..], |bucket| name_from_code(bucket.key))),
                    slot,
                );
            }
        }
    }

    unsafe fn static_properties(&mut self, class: &'a zend_class_entry) {
        // SAFETY: as in `table`. The slots exist once the class has used any, and it owns only its own.
        unsafe {
            let slots = mapped::<zval>(class.static_members_table__ptr.cast());
            for info in sys::pointers_in::<zend_property_info>(&raw const class.properties_info)
                .map(|info| &*info)
            {
                if !slots.is_null()
                    && info.flags & sys::ZEND_ACC_STATIC != 0
                    && std::ptr::eq(info.ce, class)
                {
                    let place =
                        Place::Static { class: Class(class).name(), name: property_name(info) };
                    (self.visit)(place, &*slots.add(info.offset as usize));
                }
            }
        }
    }

    unsafe fn static_variables(&mut self, functions: *const HashTable) {
        // SAFETY: as in `table`.
        unsafe {
            for function in sys::pointers_in::<zend_function>(functions) {
                if u32::from((*function).type_) == sys::ZEND_USER_FUNCTION
                    && !(*function).op_array.static_variables.is_null()
                {
                    let code = &*(&raw const (*function).op_array).cast::<zend_op_array>();
                    self.table(mapped(code.static_variables_ptr__ptr.cast()), |name| {
                        local(code, name)
                    });
                }
            }
        }
    }

    unsafe fn locals(&mut self, frame: Frame<'a>) {
        let Some(code) = frame.op_array().filter(|_| !frame.is_forwarder()) else { return };
        // SAFETY: as in `table`. A frame with a table of symbols may have passed its variables on
        // to a file that it includes, and only the table knows.
        unsafe {
            let raw = frame.as_ptr();
            if (*raw).This.u1.type_info & sys::ZEND_CALL_HAS_SYMBOL_TABLE != 0 {
                self.table((*raw).symbol_table, |name| local(code, name));
            } else {
                for index in 0..code.last_var as usize {
                    let slot = &*raw.cast::<zval>().add(sys::XHPROF_FRAME_SLOTS + index);
                    (self.visit)(
                        local(code, sys::bytes_of(*code.vars.add(index)).unwrap_or_default()),
                        slot,
                    );
                }
            }
            (self.visit)(local(code, b"this"), &(*raw).This);
        }
    }
}

fn local<'a>(code: &'a zend_op_array, name: &'a [u8]) -> Place<'a> {
    // SAFETY: code keeps its class and its name alive.
    let (class, function) = unsafe { (code.scope.as_ref(), sys::bytes_of(code.function_name)) };
    Place::Local {
        class: class.map_or(&[][..], |class| Class(class).name()),
        function: function.unwrap_or_default(),
        name,
    }
}
